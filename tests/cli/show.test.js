// `list` and `show`.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { scratch, webwitness } from '../support/webwitness.js';
import { writeRun } from '../support/written-run.js';

const ORDER = { step: 2, method: 'POST', url: 'http://shop.test/order', kind: 'write', decision: 'blocked', reason: 'a write' };
const CHECKOUT = {
  manifest: {
    status: 'failed',
    failure: 'a request was blocked',
    command: ['node', 'my script.js'],
    counts: { steps: 2, requests: 4, blocked: 2, console_errors: 1 },
  },
  steps: [{ action: 'navigate', label: 'navigate to the shop' }, { label: 'click button "Order"' }],
  network: [
    { step: 1 },
    { step: 1, url: 'http://shop.test/stock', status: 500 },
    { ...ORDER, status: 403 },
    { ...ORDER, status: 403 },
    { url: 'http://beacon.test/', decision: 'dropped', status: null },
  ],
  guard: Array(2).fill({ ...ORDER, remedy: "--allow 'POST(shop.test/order)'" }),
  console: [{ step: 2, level: 'error', text: 'order failed\n    at pay (app.js:3)' }, { text: 'chatter' }],
};

function folder() {
  const cwd = scratch();
  writeRun(cwd, 'checkout', CHECKOUT);
  writeRun(cwd, 'abandoned', { manifest: { status: 'running', started: '2026-07-05T10:00:00.000Z', ended: null } });
  return cwd;
}

test('list has a line for each run, oldest first, and shows a dead one as incomplete', async () => {
  const cwd = folder();
  assert.equal(
    (await webwitness(['list'], { cwd })).stdout,
    `\
RUN        STATUS       STARTED (UTC)     STEPS  REQUESTS  BLOCKED  ERRORS  COMMAND
checkout   failed       2026-07-04 09:30      2         4        2       1  node 'my script.js'
abandoned  incomplete   2026-07-05 10:00      -         -        -       -  npm test
`,
  );
  const listed = JSON.parse((await webwitness(['list', '--json'], { cwd })).stdout);
  assert.deepEqual(
    listed.map(({ id, status }) => [id, status]),
    [
      ['checkout', 'failed'],
      ['abandoned', 'incomplete'],
    ],
  );
});

test('list names a damaged run and goes on, and says how to record a first one', async () => {
  const cwd = folder();
  fs.writeFileSync(join(cwd, 'runs/abandoned/run.json'), '{');
  const { status, stdout, stderr } = await webwitness(['list'], { cwd });
  assert.equal(status, 0);
  assert.match(stdout, /^checkout/m);
  assert.match(stderr, /warning: .*abandoned/);
  assert.match((await webwitness(['list'])).stderr, /no runs in runs; record one/);
  assert.deepEqual(JSON.parse((await webwitness(['list', '--json'])).stdout), []);
});

test('show puts what was blocked and what went wrong ahead of the steps', async () => {
  const cwd = folder();
  const { status, stdout } = await webwitness(['show', 'check'], { cwd });
  assert.equal(status, 0);
  assert.equal(
    stdout,
    `failed (a request was blocked): 2 steps, 4 requests, 2 blocked, 1 console error
run      checkout
command  node 'my script.js'
started  2026-07-04T09:30:00.000Z, took 5.0 s
folder   ${cwd}/runs/checkout

blocked
  2× POST http://shop.test/order: a write (step 2)
    to allow it: --allow 'POST(shop.test/order)'

console errors
  order failed (step 2)

steps
   1  navigate to the shop (2 requests)
        500 GET http://shop.test/stock
   2  click button "Order" (2 requests)
`,
  );
});

test('show --requests lists every request, and --json has the same facts', async () => {
  const cwd = folder();
  const { stdout } = await webwitness(['show', 'previous', '--requests'], { cwd });
  assert.match(stdout, /"Order".*\n +403 POST http:\/\/shop.test\/order \(blocked\)/);
  assert.match(stdout, /requests outside any step\n +--- GET http:\/\/beacon.test\/ \(dropped\)/);
  const shown = JSON.parse((await webwitness(['show', 'checkout', '--json'], { cwd })).stdout);
  assert.deepEqual(
    [shown.id, shown.steps.length, shown.blocked[0].count, shown.requests.map((it) => it.status)],
    ['checkout', 2, 2, [500]],
  );
});

test('text from a run cannot act on the terminal', async () => {
  const [cwd, text] = [scratch(), 'x\x1b[2J\x07\r\u202e'];
  const run = {
    manifest: { id: text, failure: text, command: [text], started: text, warnings: [text], git_commit: text },
    steps: [{ label: text, url: text, unsettled: text, gap: text, after: { text } }],
    network: [{ step: 1, method: text, url: text, status: 500, error: text }],
    guard: [{ ...ORDER, url: text, reason: text, remedy: text }],
    console: [{ level: 'error', text }],
  };
  writeRun(cwd, 'odd', run);
  writeRun(cwd, 'plain', { steps: [{}] });
  for (const args of [['list'], ['show', 'odd'], ['diff', 'plain', 'odd']]) {
    const { stdout } = await webwitness(args, { cwd, env: { CLICOLOR_FORCE: '1', NO_COLOR: undefined } });
    assert.ok(stdout.includes('x\\u{1b}[2J'), stdout);
    for (const active of ['\x1b[2J', '\x07', '\r', '\u202e']) assert.ok(!stdout.includes(active), stdout);
  }
});

test('an unknown run gets its remedy, and status 2', async () => {
  const { status, stderr } = await webwitness(['show', 'nope'], { cwd: folder() });
  assert.equal(status, 2);
  assert.match(stderr, /no run matches "nope".*webwitness list/);
});
