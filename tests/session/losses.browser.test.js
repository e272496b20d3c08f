// No input ends the record, and housekeeping destroys nothing that is needed.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { origin, serve } from '../support/origin.js';
import { repository } from '../support/repository.js';
import { playwright, record, scratch, sleep, startRun, until, webwitness } from '../support/webwitness.js';
import { writeRun } from '../support/written-run.js';

const gaps = (run) => run.console().flatMap(({ kind, text }) => (kind === 'gap' ? [text] : []));

test('a binary body with a secret of 70,000 digits is stored, and so is what follows it', async (t) => {
  const app = await origin(t, { '/odd': serve('application/octet-stream', `\x01{"pin":${'7'.repeat(70_000)}}`) });
  const drive = async ({ page, url }) => {
    await page.goto(url);
    await page.evaluate(() => fetch('/odd').then((it) => it.text()));
    await page.evaluate(() => fetch('/save', { method: 'POST' }).then((it) => it.text()));
  };
  const run = await record(['--allow', `write(${app.host})`], playwright(drive, { url: app.url }));
  const stored = run.network().filter(({ url, response_body }) => /odd|save/.test(url) && response_body.sha256);
  assert.deepEqual([run.status, stored.length, run.manifest().status, gaps(run)], [0, 2, 'passed', []], run.stderr);
});

test('output is written as it comes, around a line of JSON-RPC too', async () => {
  const script = `echo before; echo '{"jsonrpc":"2.0","id":1,"result":{}}'; echo after; exec sleep 60`;
  const run = startRun([], ['sh', '-c', script]);
  const kept = () => run.output().map(({ text }) => text);
  await until(() => kept().join().includes('after'));
  run.child.kill('SIGKILL');
  await run.ended;
  assert.equal(kept().join('\n'), 'before\nafter');
});

test('a page that logs without end, to a client that has stopped reading, leaves gaps and a bounded file', async (t) => {
  const app = await origin(t, {
    '/': `<script>async function flood() {
      for (let batch = 0; batch < 60; batch++) {
        for (let line = 0; line < 50; line++) console.log('-'.repeat(15_000));
        await new Promise((resolve) => setTimeout(resolve, 50));
      }
      console.error('the last error');
    }</script>`,
  });
  const drive = async ({ page, url }) => {
    await page.goto(url);
    await page.evaluate(() => void window.flood());
    const { readFileSync } = await import('node:fs');
    // The client's one thread is kept busy until the page is done.
    while (!readFileSync(`${process.env.WEBWITNESS_RUN_DIR}/console.jsonl`).includes('the last error')) {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 500);
    }
    return page.evaluate(() => 'still connected');
  };
  const run = await record([], playwright(drive, { url: app.url }));
  assert.deepEqual([run.status, run.stdout.trim()], [0, '"still connected"'], run.stderr);
  assert.deepEqual(gaps(run).sort(), [
    'a client missed console messages: it had left over the limit of 32 MiB unread',
    'later console messages are missing: the pages logged over the limit of 32 MiB',
  ]);
  assert.ok(fs.statSync(join(run.dir, 'console.jsonl')).size < 33 << 20);
});

test('steps that finish while another stays open are written once, and stand in order in the sealed run', async (t) => {
  const app = await origin(t, { '/': '<button onclick="alert(1)">Ask</button><input type="checkbox">' });
  const drive = async ({ page, context, url, mark }) => {
    const other = await context.browser().newPage();
    await page.goto(url);
    const opened = page.waitForEvent('dialog');
    page.click('button').catch(() => {});
    const dialog = await opened;
    await other.goto(url);
    for (let click = 0; click < 3; click++) await other.click('input');
    await mark('done');
    const written = (await import('node:fs')).readFileSync(`${process.env.WEBWITNESS_RUN_DIR}/steps.jsonl`, 'utf8');
    await dialog.accept();
    return written.trim().split('\n').map(JSON.parse);
  };
  const run = await record([], playwright(drive, { url: app.url }));
  const isOpen = JSON.parse(run.stdout || assert.fail(run.stderr)).map(({ gap }) => /under way/.test(gap));
  assert.deepEqual([isOpen.includes(true), isOpen], [true, isOpen.toSorted()], 'only the open steps are in the tail that is rewritten');
  const numbers = run.steps().map(({ step }) => step);
  assert.deepEqual(
    numbers,
    [...numbers.keys()].map((index) => index + 1),
  );
});

test('a signal ends a run whose sealing is stuck', async (t) => {
  const [app, cwd] = [await origin(t), scratch()];
  const command = playwright(({ page, url }) => page.goto(url).then(() => 'visited'), { url: app.url });
  // Opening a named pipe that no one reads never returns.
  const summary = join(cwd, 'summary');
  execFileSync('mkfifo', [summary]);
  const run = startRun([], command, { cwd, env: { GITHUB_STEP_SUMMARY: summary } });
  await until(() => fs.existsSync(join(run.dir, 'SHA256SUMS')));
  await sleep(200);
  run.child.kill('SIGTERM');
  assert.equal((await run.ended).status, 143);
});

test('git ignores the runs folder, unless that holds other things', async () => {
  const { cwd, git } = repository({ '.gitignore': 'node_modules\n' });
  await webwitness(['init'], { cwd });
  await record([], ['true'], { cwd });
  fs.mkdirSync(join(cwd, 'notes'));
  fs.writeFileSync(join(cwd, 'notes/mine.txt'), '');
  await record(['--runs-dir', 'notes'], ['true'], { cwd });
  git('add', '-A');
  const staged = git('diff', '--cached', '--name-only');
  assert.doesNotMatch(staged, /^runs/m);
  assert.match(staged, /notes\/mine.txt/);
});

const showing = (...texts) => texts.map((text) => ({ label: `click ${text[0]}`, url: 'http://shop.test/', after: { text } }));

test("prune spares the runs that main's baseline names", async () => {
  const { cwd, git, commit, first } = repository();
  const second = commit();
  git('switch', '-c', 'topic');
  const own = commit();
  const write = (id, git_commit, day, status = 'passed') =>
    writeRun(cwd, id, { manifest: { git_commit, status, started: `2026-01-0${day}T00:00:00.000Z` }, steps: showing('a') });
  write('old-main', first, 1);
  write('main', second, 2);
  write('topic', own, 3);
  write('failed', own, 4, 'failed');
  const { stdout } = await webwitness(['prune', '--keep', '1'], { cwd });
  assert.deepEqual(fs.readdirSync(join(cwd, 'runs')).sort(), ['failed', 'main']);
  assert.match(stdout, /kept main .*a git: baseline names it/);
});

test('accept refuses a run with a cut log, and --prune one whose server was down', async () => {
  const cwd = scratch();
  const accept = (...words) => webwitness(['accept', ...words], { cwd });
  const accepted = () => fs.readdirSync(join(cwd, 'webwitness.accepted'), { recursive: true });
  const manifest = { counts: { steps: 3 } };
  writeRun(cwd, 'a', { manifest, steps: showing('apple', 'berry', 'cherry') });
  const log = join(writeRun(cwd, 'cut', { manifest, steps: showing('apple', 'berry', 'cherry') }), 'steps.jsonl');
  fs.truncateSync(log, fs.statSync(log).size - 20);
  const refused = await accept('a', 'cut');
  assert.deepEqual([refused.status, fs.existsSync(join(cwd, 'webwitness.accepted'))], [2, false]);
  assert.match(refused.stderr, /nothing was accepted.*only 2 of its 3 steps/);

  writeRun(cwd, 'b', { manifest, steps: showing('apple', 'berry', 'citron') });
  assert.equal((await accept('a', 'b')).status, 0);
  const needed = accepted();
  const network = [{ url: 'http://shop.test/api', status: null, net_error: 'ERR_CONNECTION_REFUSED', error: 'the connection was refused' }];
  writeRun(cwd, 'down', { manifest, steps: showing('apple', 'berry', 'cannot connect'), network });
  const pruned = await accept('--prune', 'a', 'down');
  assert.deepEqual([pruned.status, accepted()], [2, needed]);
  assert.match(pruned.stderr, /nothing was removed.*shop.test\/api got no answer/);
});
