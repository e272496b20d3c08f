// What a diff makes of requests, and of runs that took different steps. The runs are written, not recorded.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import test from 'node:test';
import { diff, edits } from '../support/diff.js';
import { scratch, webwitness } from '../support/webwitness.js';
import { writeRun } from '../support/written-run.js';

const T = Date.parse('2026-07-04T09:30:00Z');

/** `build(bad)` gives a run. Returns the diff of the two, with its `text`. */
async function compare(build) {
  const cwd = scratch();
  for (const id of ['good', 'bad']) writeRun(cwd, id, build(id === 'bad'));
  return { ...(await diff(cwd, 'good', 'bad')), text: (await webwitness(['diff', 'good', 'bad'], { cwd })).stdout };
}

const sent = (type, request) => ({ method: 'POST', kind: 'write', request, request_headers: [['content-type', type]] });
const multipart = (boundary, quantity) =>
  `--${boundary}\r\nContent-Disposition: form-data; name="quantity"\r\n\r\n${quantity}\r\n--${boundary}--\r\n`;
const headed = (name, value) => ({ response_headers: [[name, value]] });
const times = (count, every) =>
  Array.from({ length: count }, (_, at) => ({ t: T + at * every, url: `http://localhost:${3000 + count}/stock` }));
const socket = (total_ms, ...messages) => ({
  status: 101,
  timings: { total_ms },
  transcript: messages.map(([ms, from_client, text]) => ({ ms, from_client, text })),
});
const serverAction = (id, name) => [
  {
    url: 'http://shop.test/page.js',
    type: 'text/javascript',
    response: `let a=(0,r.createServerReference)("${id}",r.callServer,void 0,r.findSourceMapURL,"${name}");`,
  },
  { method: 'POST', kind: 'write', request: '[]', operation: id, request_headers: [['next-action', id]] },
];
const actionId = (bad) => `40${createHash('sha1').update(`${bad}`).digest('hex')}`;
const expiring = (minutes) => ({ type: 'application/json', response: JSON.stringify({ expiresAt: new Date(T + minutes * 60_000 + 123) }) });

for (const [name, exchanges, expected] of [
  [
    'a request that hangs',
    (bad) => [bad ? { status: null, error: 'the client cancelled it', timings: { total_ms: 6000 } } : {}],
    /200 → no answer, hung for 6 s/,
  ],
  [
    'one that the page only left early',
    (bad) => [bad ? { status: null, error: 'the client cancelled it', timings: { total_ms: 80 } } : {}],
  ],
  ['a response that breaks off', (bad) => [bad ? { error: 'the origin broke off its response: reset' } : {}], /200 → 200, broke off/],
  ['a write made twice', (bad) => Array(bad ? 2 : 1).fill(sent('text/plain', 'a')), /a repeat of the same write/],
  ['a server action with a new id', (bad) => serverAction(actionId(bad), 'archive')],
  ['another server action', (bad) => serverAction(actionId(bad), bad ? 'erase' : 'archive'), /next-action[^]*archive[^]*erase/],
  ['a binary write', (bad) => [sent('application/x-protobuf', Buffer.from([8, 0xff, bad ? 2 : 1]))], /3 bytes, sha256/],
  [
    'a message on a path that only looks like hot reload',
    (bad) => [{ url: 'ws://shop.test/ws/hmrc-return', ...socket(900, [5, true, bad ? 'nil' : 'due']) }],
    /due.*nil/,
  ],
  ['hot reload', (bad) => [{ url: 'ws://shop.test/_next/webpack-hmr', ...socket(900, [5, true, bad ? 'nil' : 'due']) }]],
  ['a read made many times over', (bad) => times(bad ? 60 : 1, 20), /made 1 time → 200, made 60 times/],
  ['a poll that went on for longer', (bad) => times(bad ? 60 : 1, 700)],
  [
    'a multipart field',
    (bad) => [sent('multipart/form-data', bad ? multipart('x1', 10) : multipart('y2', 1))],
    /\$\.quantity\s+\[-"1"-\]\{\+"10"\+\}/,
  ],
  ['another boundary', (bad) => [sent('multipart/form-data', multipart(bad ? 'x1' : 'y2', 1))]],
  ['a text body', (bad) => [{ type: 'text/csv', response: `tea ${bad ? 5 : 4}` }], /\[-4-\]\{\+5\+\}/],
  ['an image', (bad) => [{ type: 'image/png', response: bad ? 'new' : 'old' }], /its content/],
  [
    "a cookie's attributes",
    (bad) => [headed('Set-Cookie', `sid=REDACTED; Path=/${bad ? '' : '; HttpOnly'}`)],
    /set-cookie sid\s+.*\[-.*HttpOnly/,
  ],
  ["a cookie's value and date", (bad) => [headed('Set-Cookie', `seen=${bad}; Expires=Sat, 04 Jul 2026 09:3${+bad}:00 GMT`)]],
  [
    'a header that is gone',
    (bad) => [bad ? headed('Server', 'other') : headed('Content-Security-Policy', "default-src 'self'")],
    /content-security-policy\s+- default-src/,
  ],
  ['a redirect', (bad) => [{ status: 302, ...headed('Location', bad ? '/login' : '/cart') }], /\[-\/cart-\]\{\+\/login\+\}/],
  ["a socket's message", (bad) => [socket(900, [5, true, `42["bid",{"amount":${bad ? 500 : 50}}]`])], /amount\s+\[-50-\]\{\+500\+\}/],
  [
    'a socket that was open for longer',
    (bad) => [bad ? socket(9000, [5, false, 'a'], [3000, true, 'ping'], [5000, false, 'b']) : socket(900, [5, false, 'a'])],
  ],
  ['a date that moved otherwise than the runs', (bad) => [expiring(bad ? -60 : 60)], /expiresAt/],
]) {
  test(`${name} is ${expected ? 'named' : 'no change'}`, async () => {
    const { verdict, text } = await compare((bad) => ({ network: exchanges(bad) }));
    assert.equal(verdict, expected ? 'different' : 'same', text);
    assert.match(text, expected ?? /^No changes/);
  });
}

test("a socket's messages that differ and are too large to compare are a gap", async () => {
  const padding = 'x'.repeat(9 << 20);
  const { verdict, text } = await compare((bad) => ({ network: [socket(900, [5, true, `${padding} ${bad}`])] }));
  assert.equal(verdict, 'inconclusive', text);
});

test('a new console warning is a note, and so is a layout that was not recorded', async () => {
  const { verdict, notes } = await compare((bad) => ({
    steps: [{}],
    console: bad ? [{ level: 'warning', text: 'Each child needs a key' }] : [],
  }));
  assert.equal(verdict, 'same');
  assert.match(notes.join('\n'), /layout and styles were not compared, since good[^]*a new console warning: Each child/);
});

test('pages that both runs reached by different actions are compared, and the others are named', async () => {
  const step = (action, label, page, text) => ({ action, label, url: `http://shop.test/${page}`, after: { text } });
  const found = await compare((bad) => ({
    steps: bad
      ? [step('navigate', 'open help', 'help', 'Help'), step('press', 'press Enter', 'orders', 'No orders')]
      : [step('click', 'click Save', 'orders', 'Three orders')],
  }));
  assert.deepEqual(edits(found), [['Three', 'No']]);
  assert.match(found.text, /note only bad reached http:\/\/shop\.test\/help/);
});

test('words that a hurried run never came to show are a change', async () => {
  const step = (text, more) => ({ after: { text }, ...more });
  const found = await compare((bad) => ({ steps: [bad ? step('Error', { unsettled: 'GET /retry' }) : step('Saved'), step('Next')] }));
  assert.deepEqual(edits(found), [['Saved', 'Error']]);
});

test('an element that a script was still moving is no change if it comes to the same place', async () => {
  const at = (left, action = 'click') => ({ action, label: action, after: { dom: `<div style="left: ${left}px">\n` } });
  const ending = (last) => compare((bad) => ({ steps: bad ? [at(15), at(60), at(last, 'change')] : [at(90), at(200, 'change'), at(200)] }));
  assert.deepEqual([(await ending(200)).verdict, (await ending(190)).verdict], ['same', 'different']);
});

test('rows in another order are one change', async () => {
  const rows = (names) => names.map((name) => `  <tr>\n    <td>\n      ${name}\n    <td>\n      ${name.length}\n`).join('');
  const names = ['Ash', 'Birch', 'Chestnut', 'Date', 'Eucalyptus'];
  const found = await compare((bad) => ({ steps: [{ after: { dom: `<tbody>\n${rows(bad ? names.toReversed() : names)}` } }] }));
  assert.deepEqual(
    found.steps[0].dom.changes.map(({ kind }) => kind),
    ['moved'],
  );
  assert.match(found.text, /its children moved: Ash 3, Birch 5, .* → Eucalyptus 10, Date 4/);
});

test("Vite's stamp in one run alone, a popper's number and a tab that closed at once are no change", async () => {
  const closed = { action: 'popup', tab: 2, before: null, after: null, gap: 'no capture after the step: the tab closed' };
  const { verdict, text } = await compare((bad) => ({
    steps: [
      { after: { dom: `<div id="el-popper-container-${bad ? 8439 : 17}">\n<script src="/main.ts${bad ? '?t=1798303437173' : ''}">\n` } },
      closed,
    ].slice(0, bad ? 2 : 1),
    network: [{ url: `http://shop.test/main.ts${bad ? '?t=1798303437173' : ''}` }],
  }));
  assert.equal(verdict, 'same', text);
});

test('a name stands for the newest run that was given it', async () => {
  const cwd = scratch();
  const ids = ['2026-07-04T09-30-00.000Z-before', '2026-07-04T09-31-00.000Z-before', '2026-07-04T09-32-00.000Z-after'];
  ids.forEach((id) => writeRun(cwd, id));
  const { a, b } = await diff(cwd, 'before', 'after');
  assert.deepEqual([a.id, b.id], ids.slice(1));
});

test('a download is compared by its type and its size', async () => {
  const downloading = (other) => (bad) => ({
    steps: [{}],
    console: [
      { step: 1, kind: 'download', download: { name: 'bill.pdf', type: 'application/pdf', size: 9000, sha256: 'ab', ...(bad && other) } },
    ],
  });
  assert.match((await compare(downloading({ size: 0 }))).text, /a download[^]*9000 bytes[^]* 0 bytes/);
  assert.equal((await compare(downloading({ type: 'text/html' }))).verdict, 'different');
  assert.equal((await compare(downloading({ size: 9003, sha256: 'cd' }))).verdict, 'same');
});
