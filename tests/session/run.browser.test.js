// The main job: what `run` lets through, what it leaves behind, and how it ends.
import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { diff, edits } from '../support/diff.js';
import { certificate, origin } from '../support/origin.js';
import { WEBWITNESS, launch, playwright, readers, record, scratch, start, startRun, until, webwitness } from '../support/webwitness.js';

for (const scheme of ['HTTP', 'HTTPS']) {
  test(`over ${scheme}, what is blocked never arrives and what is allowed does, in a new context too`, async (t) => {
    const tls = scheme === 'HTTPS' ? certificate(['live.test']) : undefined;
    const [shop, live] = [await origin(t, { '/': '<h1>Shop</h1>' }, { tls }), await origin(t, {}, { tls })];
    const run = await record(
      [
        '--allow',
        `POST(${shop.host}/cart)`,
        '--production',
        'live.test',
        '--resolve',
        'live.test=127.0.0.1',
        ...(tls ? ['--upstream-ca', tls.caFile] : []),
      ],
      playwright(
        async ({ browser, page: first, mark, shop, live }) => {
          const statuses = [];
          for (const page of [first, await browser.newPage()]) {
            await page.goto(shop);
            statuses.push(
              await page.evaluate(
                (live) =>
                  Promise.all(
                    [fetch('/cart', { method: 'POST', body: 'tea' }), fetch('/order', { method: 'POST' }), fetch(`${live}/stock`)].map(
                      async (answer) => (await answer).status,
                    ),
                  ),
                live,
              ),
            );
          }
          await mark('all sent');
          return statuses;
        },
        { shop: shop.url, live: live.url.replace('127.0.0.1', 'live.test') },
      ),
    );

    assert.deepEqual(
      JSON.parse(run.stdout),
      [
        [200, 403, 403],
        [200, 403, 403],
      ],
      run.stderr,
    );
    assert.deepEqual(
      shop.received.filter(({ method }) => method === 'POST').map(({ path, body }) => `${path} ${body}`),
      ['/cart tea', '/cart tea'],
    );
    assert.equal(live.connections, 0);
    assert.deepEqual([run.status, run.manifest().status, run.manifest().exit_code], [3, 'failed', 3]);
    assert.deepEqual(
      run.steps().map(({ action, tab }) => [action, tab]),
      [
        ['navigate', 1],
        ['navigate', 2],
        ['mark', 2],
      ],
    );
    assert.deepEqual(
      run
        .network()
        .filter(({ url }) => url.endsWith('/order'))
        .map(({ step, decision }) => [step, decision]),
      [
        [1, 'blocked'],
        [2, 'blocked'],
      ],
    );
    assert.match(run.stderr, /^webwitness: recording run; the pages' clock is frozen at today \(--clock or/);
    assert.match(run.stderr, /3 steps, \d+ requests, 4 blocked[^]*recorded in runs\/run[^]*add: --allow 'POST\(localhost\/order\)'/);
    assert.equal((await webwitness(['verify', run.dir])).status, 0);
  });
}

test('the demo blocks the order and the production call, and its fix shows as the changed total', async () => {
  const { status, stdout, stderr, cwd } = await webwitness(['demo']);
  assert.equal(status, 0, stderr);
  const names = readdirSync(join(cwd, 'runs'));
  const [withBug, fixed] = ['-demo-bug', '-demo-fixed'].map((suffix) => names.find((name) => name.endsWith(suffix)));
  const blocked = readers(join(cwd, 'runs', withBug))
    .guard()
    .filter(({ decision }) => decision === 'blocked');
  assert.deepEqual(blocked.map(({ method, url }) => (url.includes('api.shop.test') ? 'production' : method)).sort(), [
    'POST',
    'production',
  ]);
  const [[wrong, right], ...others] = edits(await diff(cwd, withBug, fixed));
  assert.deepEqual(others, []);
  assert.ok(parseFloat(wrong.replace('$', '')) < parseFloat(right.replace('$', '')) && stdout.includes(right), stdout);
  assert.equal(names.filter((name) => name.endsWith('.html')).length, 2);
});

test('four runs of the unchanged shop at once, in one folder, are whole and give empty diffs', async (t) => {
  const [shop, cwd] = [start(['demo-shop']), scratch()];
  t.after(() => shop.child.kill());
  const url = await until(() => shop.stdout.trim());
  const command = ['sh', '-c', 'echo "$WEBWITNESS_RUN_ID $WEBWITNESS_PROXY $WEBWITNESS_BROWSER"; "$0" demo-agent "$1"', WEBWITNESS, url];
  const runs = await Promise.all(
    [1, 2, 3, 4].map(() => webwitness(['run', '--loopback-only', '--fail-on', 'none', '--', ...command], { cwd })),
  );
  assert.deepEqual(
    runs.map(({ status }) => status),
    [0, 0, 0, 0],
    runs[0].stderr,
  );
  const facts = runs.map(({ stdout }) => stdout.split('\n')[0].split(' '));
  assert.equal(new Set(facts.flat()).size, 12);
  for (const [id] of facts.slice(1)) {
    const found = await diff(cwd, facts[0][0], id);
    assert.equal(found.verdict, 'same', JSON.stringify(found));
  }
});

test('a mistake gets one message with its remedy, the documented status, and no run', async () => {
  const cwd = scratch();
  writeFileSync(join(cwd, 'notes.txt'), '');
  const mistakes = [
    [['run', '--browser', './chrome', '--', 'true'], 125, /the browser .*chrome is not a program; point --browser/],
    [['run', '--', 'no-such-agent'], 127, /no-such-agent was not found; check its spelling/],
    [['run', '--', './notes.txt'], 126, /notes.txt cannot be run.*chmod \+x/],
    [['run', '--runs-dir', 'notes.txt/runs', '--', 'true'], 125, /cannot write to the runs folder.*--runs-dir/],
    [['run', '--allow', 'POST localhost', '--', 'true'], 125, /POST localhost[^]*\(/],
    [['run', '--baseline', 'yesterday', '--', 'true'], 125, /--baseline.*yesterday/],
    [['show', 'yesterday'], 2, /yesterday/],
    [['mark', 'here'], 2, /works only inside a run/],
  ];
  for (const [args, wanted, message] of mistakes) {
    const { status, stdout, stderr } = await webwitness(args, { cwd });
    assert.deepEqual([status, stdout, stderr.match(/^webwitness:/gm).length], [wanted, '', 1], stderr);
    assert.match(stderr, message);
  }
  assert.deepEqual(readdirSync(cwd), ['notes.txt']);
});

test('the command keeps stdin, stdout and its status; one that used no browser has not passed', async () => {
  const failing = startRun([], ['sh', '-c', 'cat; exit 7']);
  failing.child.stdin.end('piped through');
  await failing.ended;
  assert.deepEqual([failing.status, failing.stdout, failing.manifest().status], [7, 'piped through', 'failed']);

  const idle = await record([], ['true'], { cwd: failing.cwd, id: 'idle' });
  assert.equal(idle.status, 125);
  assert.match(idle.stderr, /no browser attached.*webwitness doctor/);
  const again = await record([], ['true'], { cwd: failing.cwd });
  assert.match(again.stderr, /never overwritten/);
  assert.equal(failing.manifest().exit_code, 7);
});

test('a browser that will not start is named, with its last words', async () => {
  const cwd = scratch();
  writeFileSync(join(cwd, 'broken'), '#!/bin/sh\necho "libnss3.so is missing" >&2\n', { mode: 0o755 });
  const run = await record(
    ['--browser', './broken'],
    playwright(() => {}),
    { cwd },
  );
  assert.equal(run.status, 125);
  assert.match(run.manifest().failure, /broken did not start.*libnss3.so is missing/);
});

test('--fail-on counts console errors and HTTP errors only when asked', async (t) => {
  const app = await origin(t, {
    '/': '<script>fetch("/gone"); console.error("no stock")</script>',
    '/gone': (_, response) => response.writeHead(500).end(),
  });
  const visit = playwright(({ page, url }) => page.goto(url).then(() => null), { url: app.url });
  const runs = await Promise.all(
    [[], ['--fail-on', 'console-error'], ['--fail-on', 'blocked,http-error']].map((flags) => record(flags, visit)),
  );
  assert.deepEqual(
    runs.map((run) => run.manifest().failure ?? run.status),
    [0, '--fail-on console-error: 1 console error', '--fail-on http-error: 1 HTTP error'],
  );
});

for (const [whom, sign] of [
  ['the terminal', -1],
  ['a supervisor', 1],
]) {
  test(`SIGINT from ${whom} reaches the command once, and the run is sealed`, async () => {
    const listen =
      "let heard = 0; process.on('SIGINT', () => heard++ || setTimeout(() => process.exit(40 + heard), 500)); setInterval(() => {}, 99); console.log('ready')";
    const run = startRun([], [process.execPath, '-e', listen], { detached: true });
    await until(() => run.stdout);
    process.kill(sign * run.child.pid, 'SIGINT');
    await run.ended;
    assert.deepEqual([run.status, run.manifest().status], [41, 'interrupted']);
    assert.ok(existsSync(join(run.dir, 'SHA256SUMS')));
  });
}

test('under nohup, a hang-up ends neither the run nor the command', async () => {
  const command = ['sh', '-c', 'echo ready; read line; exit 9'];
  const run = launch('nohup', [WEBWITNESS, 'run', '--loopback-only', '--run-id', 'run', '--', ...command], { detached: true });
  await until(() => run.stdout);
  process.kill(-run.child.pid, 'SIGHUP');
  run.child.stdin.end('go on\n');
  assert.equal((await run.ended).status, 9);
  assert.equal(JSON.parse(readFileSync(join(run.cwd, 'runs/run/run.json'))).status, 'failed');
});

test('--profile keeps a sign-in for the next run, and without it nothing is kept', async (t) => {
  const app = await origin(t, { '/in': (_, response) => response.writeHead(200, { 'set-cookie': 'user=7; Max-Age=3600' }).end('in') });
  const profile = join(scratch(), 'profile');
  mkdirSync(profile);
  const visit = (flags, path) =>
    record(
      flags,
      playwright(({ page, url }) => page.goto(url).then(() => null), { url: app.url + path }),
    );
  await visit(['--profile', profile], '/in');
  await Promise.all([visit(['--profile', profile], '/kept'), visit([], '/fresh')]);
  const cookieAt = (wanted) => app.received.find(({ path }) => path === wanted).headers.cookie;
  assert.deepEqual([cookieAt('/kept'), cookieAt('/fresh')], ['user=7', undefined]);
});
