// What a project meets on its first run: its own browser, its own NODE_OPTIONS, and a block that it must get past.
import assert from 'node:assert/strict';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { PUPPETEER_REVISIONS } from 'puppeteer-core/internal/revisions.js';
import { FORM, MODULES, assertWitnessed, env, project, script } from '../support/clients.js';
import { origin } from '../support/origin.js';
import { browserPath } from '../support/reviewer.js';
import { launch, playwright, record, webwitness } from '../support/webwitness.js';

/** A browser that leaves a file beside itself when it is started. */
const TELLING = `#!/bin/sh\n: > "$0.started"\nexec '${browserPath()}' "$@"\n`;

test('Playwright gets its pinned build, and so does a rerun, unless --browser names another', async (t) => {
  const shop = await origin(t, { '/': FORM });
  const { browsers } = JSON.parse(readFileSync(join(MODULES, 'playwright-core/browsers.json')));
  const { revision } = browsers.find(({ name }) => name === 'chromium-headless-shell');
  const platform = { linux: process.arch === 'x64' ? 'linux64' : 'linux-arm64', darwin: `mac-${process.arch}` }[process.platform];
  const pinned = `cache/chromium_headless_shell-${revision}/chrome-headless-shell-${platform}/chrome-headless-shell`;
  const cwd = project({ [pinned]: TELLING });
  const options = { cwd, env: { ...env, PLAYWRIGHT_BROWSERS_PATH: join(cwd, 'cache') } };
  const started = join(cwd, `${pinned}.started`);
  const command = [process.execPath, script('playwright.js'), shop.url];

  assertWitnessed(await record(['--browser', browserPath()], command, { ...options, id: 'named' }), shop);
  assert.ok(!existsSync(started));
  assertWitnessed(await record([], command, options), shop);
  rmSync(started);
  await webwitness(['rerun', 'run', '--loopback-only'], options);
  assert.ok(existsSync(started));
});

test('Puppeteer gets its own download, or what its variable names', async (t) => {
  const shop = await origin(t, { '/': FORM });
  const download = `cache/chrome/linux-${PUPPETEER_REVISIONS.chrome}/chrome-linux64/chrome`;
  const cwd = project({ [download]: TELLING, named: TELLING });
  for (const [program, named] of [[download], ['named', join(cwd, 'named')]]) {
    const variables = { ...env, PUPPETEER_CACHE_DIR: join(cwd, 'cache'), PUPPETEER_EXECUTABLE_PATH: named };
    const run = await record([], [process.execPath, script('puppeteer.js'), `${shop.url}/`], {
      cwd,
      env: variables,
      id: named ? 'b' : 'a',
    });
    assertWitnessed(run, shop);
    assert.ok(existsSync(join(cwd, `${program}.started`)), program);
  }
});

test("our preload survives .npmrc, and shares one --require with the user's for Next.js", async () => {
  const report = `console.log(globalThis.hasOwn, Object.keys(require.cache).some((file) => file.endsWith('/playwright-test.cjs')),
    process.env.NODE_OPTIONS.match(/--require|-r /g).length, process.env.NODE_OPTIONS.includes('--no-warnings'))`;
  const cwd = project({
    '.npmrc': 'node-options=--no-warnings -r ./own.cjs',
    'package.json': JSON.stringify({ scripts: { dev: `'${process.execPath}' next` } }),
    'own.cjs': "globalThis.hasOwn = module.parent.id === 'internal/preload';",
    next: "require('node:child_process').fork('worker.cjs');",
    'worker.cjs': report,
  });
  const run = await record([], ['npm', 'run', '--silent', 'dev'], { cwd, env });
  assert.equal(run.stdout, 'true true 1 true\n', run.stderr);
});

test('a module that a script preloads ahead of ours cannot reach production', async (t) => {
  const production = await origin(t);
  const line = (node) => `NODE_OPTIONS="--require ./early.cjs $NODE_OPTIONS" ${node} -e 0`;
  const cwd = project({
    'early.cjs': `fetch('${production.url}/early', { method: 'POST' }).then(({ status }) => console.log(status));`,
    'parent.cjs': `require('node:child_process').spawn(process.execPath, ['-e', '0'], {
      stdio: 'inherit', env: { ...process.env, NODE_OPTIONS: '-r ./early.cjs ' + process.env.NODE_OPTIONS } });`,
  });
  const run = await record(['--production', production.host], ['sh', '-c', `${line('node')}; node parent.cjs`], { cwd, env });
  assert.deepEqual([run.stdout, production.received], ['403\n403\n', []], run.stderr);
});

test('a worker whose tests were not announced is reported, and so is the command for Chromium alone', async () => {
  const cwd = project({
    'playwright.config.js': `export default { projects: [{ name: 'desktop' }, { name: 'gecko', use: { browserName: 'firefox' } }] };`,
  });
  const line = '"$WEBWITNESS_BROWSER" -juggler-pipe; TEST_WORKER_INDEX=0 "$WEBWITNESS_BROWSER" --dump-dom about:blank';
  const run = await record([], ['sh', '-c', line], { cwd });
  assert.match(run.manifest().warnings.join('\n'), /Firefox .*--project=desktop\)\n.*Playwright Test .*no test was announced/);
});

test('the one proposal passes on the next port and id, and leaves out production and third parties', async (t) => {
  const [production, tracker] = await Promise.all([origin(t), origin(t)]);
  const drive = async ({ page, url, others, id }) => {
    await page.goto(url);
    const send = (addresses) => Promise.allSettled(addresses.map((address) => fetch(address, { method: 'POST' })));
    await page.evaluate(send, [`/carts/${id}/items`, ...others]);
  };
  const flags = ['--production', production.host, '--resolve', 'tracker.test=127.0.0.1'];
  const others = [`${production.url}/pay`, `http://tracker.test:${tracker.port}/hit`];
  const [first, second] = await Promise.all([origin(t), origin(t)]);

  const blocked = await record(flags, playwright(drive, { url: first.url, others, id: 17 }));
  assert.match(blocked.stderr, /first block: POST [^]*failed \(--fail-on blocked/);
  const [, proposal] = /on any port, add: (.*)/.exec(blocked.stderr);
  assert.equal(proposal, "--allow 'POST(localhost/carts/*/items)'");
  assert.ok(!blocked.stderr.includes(`POST(${first.host}`));

  const words = (await launch('sh', ['-c', `printf '%s\\n' ${proposal}`]).ended).stdout.trim().split('\n');
  const passed = await record([...flags, ...words], playwright(drive, { url: second.url, others: [], id: 18 }));
  assert.deepEqual([passed.status, second.saw('POST', '/carts/18/items')], [0, true]);
  assert.deepEqual([first.saw('POST', '/carts/17/items'), production.connections, tracker.connections], [false, 0, 0]);
});
