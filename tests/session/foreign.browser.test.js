// Automated browsers that the command starts and that are not ours.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { PYTHON_BIN, env, isRunning, project } from '../support/clients.js';
import { origin } from '../support/origin.js';
import { unguarded } from '../support/reviewer.js';
import { WEBWITNESS, launch, playwright, record, scratch, startRun, until, webwitness } from '../support/webwitness.js';

const { executablePath: REAL, args: FENCE } = unguarded();
const ORDERS = `<script>const order = new XMLHttpRequest(); order.open('POST', '/order', false); order.send();</script>`;
const STOPPED = /error: a browser that is not guarded was stopped: /;

/** A shell's line that has the real browser load `url` and exit. */
const visit = (url, flags = '') =>
  `'${REAL}' --headless ${process.getuid() ? '' : '--no-sandbox'} '${FENCE}' --user-data-dir=${scratch()} ${flags} --dump-dom ${url}/ >/dev/null 2>&1`;

function assertStopped(run, shop) {
  assert.equal(shop.connections, 0);
  assert.equal(run.status, 125, run.stderr);
  assert.match(run.stderr, STOPPED);
  assert.match(run.stderr, /warning a browser that is not guarded was stopped/);
  assert.deepEqual([...new Set(run.manifest().foreign_browsers.map(({ fate }) => fate))], ['stopped']);
  return run.manifest().foreign_browsers[0];
}

describe('a foreign browser', () => {
  test('is stopped before it loads a page, though ours has attached and the command passes', async (t) => {
    const shop = await origin(t, { '/': ORDERS });
    const command = playwright(
      async ({ browser, options, url }) => {
        const stray = async () => (await (await browser.browserType().launch(options)).newPage()).goto(url);
        await stray().catch(() => {});
      },
      { options: unguarded(), url: shop.url },
    );
    const found = assertStopped(await record([], command), shop);
    assert.match(found.started_by, /drive\.js/);
    assert.equal(found.remedy, 'write launch({ executablePath: process.env.WEBWITNESS_BROWSER })');
  });

  test('is stopped when it has left the session and lost its parent', async (t) => {
    const shop = await origin(t, { '/': ORDERS });
    const leave = `require('child_process').spawn('sh', ['-c', 'sleep 0.3; exec ' + process.argv[1]], { detached: true, stdio: 'ignore' }).unref()`;
    const run = startRun([], ['sh', '-c', '"$0" -e "$1" "$2"; read -r _', process.execPath, leave, visit(shop.url)]);
    await until(() => STOPPED.test(run.stderr));
    run.child.stdin.end('\n');
    assertStopped(await run.ended, shop);
  });

  test('is named at once, and in the record when the run is then ended by a signal', async (t) => {
    const shop = await origin(t, { '/': ORDERS });
    const run = startRun([], ['sh', '-c', `${visit(shop.url)}; exec sleep 100`]);
    await until(() => STOPPED.test(run.stderr));
    assert.equal(run.manifest().foreign_browsers.length, 1);
    run.child.kill('SIGTERM');
    assert.match(assertStopped(await run.ended, shop).remedy, /^run "\$WEBWITNESS_BROWSER" in place of/);
  });

  for (const [client, files, command, remedy] of [
    [
      'Playwright Test',
      (url) => ({
        'playwright.config.js': `module.exports = { use: { launchOptions: ${JSON.stringify(unguarded())} } };`,
        'order.spec.js': `require('@playwright/test').test('orders', ({ page }) => page.goto('${url}'));`,
      }),
      () => ['playwright', 'test'],
      /^set use: { launchOptions: { executablePath: process\.env\.WEBWITNESS_BROWSER/,
    ],
    [
      'pytest-playwright',
      (url) => ({
        'test_order.py': `import pytest\n@pytest.fixture(scope="session")\ndef browser_type_launch_args():\n    return {"executable_path": "${REAL}"}\ndef test_order(page):\n    page.goto("${url}")\n`,
      }),
      () => [join(PYTHON_BIN, 'pytest'), '-q', 'test_order.py'],
      /browser_type_launch_args/,
    ],
    [
      'a runner that empties the environment',
      () => ({}),
      (url) => ['env', '-i', '/bin/sh', '-c', `${visit(url)}; true`],
      /not given the run's environment/,
    ],
  ]) {
    test(`from ${client} gets the change for that`, async (t) => {
      const shop = await origin(t, { '/': ORDERS });
      const run = await record([], command(shop.url), { cwd: project(files(shop.url)), env });
      assert.match(assertStopped(run, shop).remedy, remedy);
      assert.doesNotMatch(run.stderr, /freeze may be why/);
    });
  }

  test('runs under --foreign-browsers allow, and every report and export says so', async (t) => {
    const shop = await origin(t, { '/': ORDERS });
    const run = await record(['--foreign-browsers', 'allow'], ['sh', '-c', `${visit(shop.url)}; "$@"`, 'sh', ...playwright(() => {})]);
    assert.deepEqual([run.status, shop.saw('POST', '/order')], [0, true], run.stderr);
    const said = /a browser ran unguarded/;
    assert.match(run.stderr, said);
    for (const words of [
      ['show'],
      ['show', '--json'],
      ['diff', 'run'],
      ...['markdown', 'junit', 'har'].map((format) => ['export', format]),
    ]) {
      const { stdout, stderr } = await webwitness([...words, 'run'], { cwd: run.cwd });
      assert.match(stdout, said, `${words}: ${stderr}`);
    }
  });
});

describe('what is spared', () => {
  test('a browser that a setting names', async (t) => {
    const shop = await origin(t, { '/': ORDERS });
    const cwd = project({
      'webwitness.toml': 'spare_browsers = ["--print-to-pdf"]',
      'render.sh': visit(shop.url, '--print-to-pdf=invoice.pdf'),
    });
    const run = await record([], ['sh', '-c', 'sh render.sh; "$@"', 'sh', ...playwright(() => {})], { cwd });
    assert.deepEqual([run.status, shop.saw('GET', '/'), run.manifest().foreign_browsers[0].fate], [0, true, 'spared'], run.stderr);
  });

  test('a browser that sends everything to our proxy, but not one that would go round it on loopback', async (t) => {
    const [shop, other] = await Promise.all([origin(t, { '/': ORDERS }), origin(t, { '/': ORDERS })]);
    const proxied = await record([], ['sh', '-c', visit(shop.url, `--proxy-server=$WEBWITNESS_PROXY '--proxy-bypass-list=<-loopback>'`)]);
    assert.deepEqual([proxied.status, shop.saw('GET', '/'), shop.saw('POST', '/order')], [3, true, false], proxied.stderr);
    const leaky = await record([], ['sh', '-c', visit(other.url, '--proxy-server=$WEBWITNESS_PROXY')]);
    assert.match(assertStopped(leaky, other).remedy, /--proxy-bypass-list='<-loopback>'/);
  });

  test("a nested run's browser", async (t) => {
    const shop = await origin(t, { '/': ORDERS });
    const inner = [
      WEBWITNESS,
      'run',
      '--loopback-only',
      '--',
      ...playwright(({ page, url }) => page.goto(url).then(() => 1), { url: shop.url }),
    ];
    const run = await record([], inner);
    assert.deepEqual(
      [run.status, run.manifest().foreign_browsers, shop.saw('GET', '/'), shop.saw('POST', '/order')],
      [3, undefined, true, false],
      run.stderr,
    );
  });

  test("a person's browser that is only given a link, and an automated one that is no descendant", async (t) => {
    const cwd = project({ 'bin/firefox': '#!/bin/sh\nread -r _\n' });
    const outside = launch(join(cwd, 'bin/firefox'), ['--headless']);
    t.after(() => outside.child.stdin.end());
    const run = await record(
      [],
      ['sh', '-c', 'sleep 0.5 | bin/firefox http://app.test/; echo $? > link; sleep 0.5 | bin/firefox --headless; echo $? > headless'],
      { cwd },
    );
    assert.deepEqual(
      ['link', 'headless'].map((name) => readFileSync(join(cwd, name), 'utf8')),
      ['1\n', '137\n'],
    );
    assert.match(run.manifest().foreign_browsers[0].remedy, /^use Chromium/);
    assert.ok(isRunning(outside.child.pid));
  });
});
