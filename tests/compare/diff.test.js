// `diff` on written runs, whose timing, damage and traffic can be set exactly.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { diff, edits } from '../support/diff.js';
import { scratch, start, webwitness } from '../support/webwitness.js';
import { png, writeRun } from '../support/written-run.js';

const T = Date.parse('2026-07-04T09:30:00Z');
const step = (label, text, more) => ({ label, after: { text }, ...more });
const late = (text, more) => step('change', text, { action: 'change', ...more });
const json = (path, value, more) => ({
  url: `http://shop.test${path}`,
  type: 'application/json',
  response: JSON.stringify(value),
  ...more,
});
const square = (left, top, size) => png(320, 240, (x, y) => (x >= left && x < left + size && y >= top && y < top + size ? 0 : 255));
const states = (found) => found.steps.map((pair) => pair.state);

function written(a, b, settings) {
  const cwd = scratch();
  if (settings) fs.writeFileSync(join(cwd, 'webwitness.toml'), settings);
  writeRun(cwd, 'a', a);
  writeRun(cwd, 'b', b);
  return cwd;
}

const compare = (a, b, ...flags) => diff(written(a, b), 'a', 'b', ...flags);

test('the text starts with a summary, and has colour only when asked', async () => {
  const cwd = written(
    { steps: [step('click "Apply"', 'Total: $54.00')], network: [json('/cart', { total: 54 })] },
    {
      steps: [step('click "Apply"', 'Total: $45.00')],
      network: [json('/cart', { total: 45 })],
      console: [{ level: 'error', text: 'oops \x1b[2J' }],
    },
  );
  const { status, stdout } = await webwitness(['diff', 'a', 'b'], { cwd });
  assert.equal(status, 1);
  assert.equal(
    stdout.replace(/^ {2}[0-9a-f]{12} {2}/gm, '  ID  '),
    `1 step changed, 1 request changed, 1 console error new
a → b
note layout and styles were not compared, since a and b did not record them

step 1: click "Apply"
  p
    Total: [-$54.00-]{+$45.00+}

requests
  ~ GET http://shop.test/cart  200
    received
      $.total
        [-54-]{+45+}

console errors
  + oops \\u{1b}[2J

ids, for accept --only
  ID  error  console error + oops \\u{1b}[2J
  ID  text  /  p (step 1)
  ID  body  received $.total  GET shop.test/cart
`,
  );
  const coloured = await webwitness(['diff', 'a', 'b'], { cwd, env: { CLICOLOR_FORCE: '1', NO_COLOR: undefined } });
  assert.ok(coloured.stdout.includes('\x1b[32m{+$45.00+}'));
});

test('a reader that leaves early does not turn "differs" into success', async () => {
  const started = start(['diff', 'a', 'b'], { cwd: written({ steps: [step('open', 'red')] }, { steps: [step('open', 'blue')] }) });
  started.child.stdout.destroy();
  assert.equal((await started.ended).status, 1);
});

test('a change that persists is reported once, where it first appears', async () => {
  const run = (word) => ({ steps: [step('one', 'tea'), step('two', word), step('three', word), step('four', word)] });
  const found = await compare(run('red'), run('blue'));
  assert.deepEqual(states(found), ['same', 'changed', 'same', 'same']);
  assert.deepEqual(
    found.steps.map((pair) => pair.persisting),
    [0, 0, 1, 1],
  );
});

test('a change that returns after another page is not reported again', async () => {
  const run = (word) => ({ steps: [step('open', word), step('help', 'help'), step('back', word)] });
  assert.deepEqual(edits(await compare(run('red'), run('blue'))), [['red', 'blue']]);
});

test('steps pair by tab, however the tabs were numbered and interleaved', async () => {
  const cart = (tab, n) => step(`cart ${n}`, `cart ${n}`, { tab });
  const help = (tab, n) => step(`help ${n}`, `help ${n}`, { tab });
  const found = await compare(
    { steps: [cart(1, 1), cart(1, 2), help(2, 1), help(2, 2)] },
    { steps: [help(1, 1), cart(2, 1), help(1, 2), cart(2, 2)] },
  );
  assert.equal(found.verdict, 'same');
  assert.deepEqual(
    found.steps.map(({ a, b }) => [a.step, b.step]),
    [
      [3, 1],
      [1, 2],
      [4, 3],
      [2, 4],
    ],
  );
});

test('a step that ends at another address says so', async () => {
  const found = await compare(...['/cart', '/login'].map((path) => ({ steps: [step('pay', 'tea', { url: `http://shop.test${path}` })] })));
  assert.deepEqual(
    found.steps[0].details.map(({ path, after }) => [path, after]),
    [['url', 'http://shop.test/login']],
  );
});

test('whether a later state became a `change` step makes no difference', async () => {
  const quick = { steps: [step('save', 'Saved'), step('next', 'Done')] };
  const slow = { steps: [step('save', 'Saving'), late('Saved'), step('next', 'Done')] };
  const hasty = { steps: [step('save', 'Saving'), step('next', 'Done')] };
  for (const [a, b] of [
    [quick, slow],
    [slow, quick],
    [hasty, slow],
  ]) {
    const found = await compare(a, b);
    assert.equal(found.verdict, 'same');
  }
  assert.equal((await compare(quick, slow, '--raw')).verdict, 'different');
});

test('a later state is reported if it differs, or if the other run waited for it in vain', async () => {
  const run = (word) => ({ steps: [step('save', 'Saving'), late(word), step('next', 'Done')] });
  assert.deepEqual(edits(await compare(run('Saved'), run('Failed'))), [['Saved', 'Failed']]);
  const stuck = { steps: [step('save', 'Saving'), step('next', 'Done', { t: T + 4000 })] };
  assert.deepEqual(edits(await compare(run('Saved'), stuck)), [['Saved', 'Saving']]);
});

test('changed pixels come with their regions and a diff image', async () => {
  const cwd = written(...[square(0, 0, 0), square(40, 100, 20)].map((shot) => ({ steps: [{ after: { shot } }] })));
  const { pixels } = (await diff(cwd, 'a', 'b', '--images', 'images')).steps[0];
  assert.deepEqual([pixels.changed, pixels.regions], [400, [{ x: 40, y: 100, width: 20, height: 20 }]]);
  const image = fs.readFileSync(join(cwd, pixels.image));
  assert.deepEqual([image.toString('latin1', 1, 4), image.readUInt32BE(16), image.readUInt32BE(20)], ['PNG', 320, 240]);
});

test('a timestamp on the page excuses a line of pixels, but not a picture', async () => {
  const run = (minute, shot) => ({
    manifest: { started: `2026-07-04T09:${minute}:00.000Z`, ended: `2026-07-04T09:${minute}:30.000Z` },
    steps: [{ after: { text: `Served at 2026-07-04T09:${minute}:12Z`, shot } }],
  });
  const a = run(30, square(0, 0, 0));
  const line = run(40, square(10, 10, 14));
  const picture = run(40, square(10, 10, 200));
  assert.deepEqual([(await compare(a, line)).verdict, (await compare(a, picture)).verdict], ['same', 'different']);
});

test('a persisting word that another page sets elsewhere is not reported again, but a picture beside it is', async () => {
  const run = (text, ...shots) => ({ steps: shots.map((shot) => ({ after: { text, shot } })) });
  const blank = square(0, 0, 0);
  const wider = png(320, 240, (x, y) => (x >= 100 && x < 130 && y >= 100 && y < 114 ? 0 : 255));
  const found = await compare(run('red', blank, blank, blank), run('blue', square(10, 10, 14), wider, square(200, 150, 40)));
  assert.deepEqual(states(found), ['changed', 'same', 'changed']);
});

test('a step that was cut short is no change only at a state that the other run passed through', async () => {
  const [LOADING, READY, BROKEN] = [1, 2, 3];
  const whole = { steps: [step('open', 'Ready', { outlines: { passed: [LOADING], last: [READY] } }), step('type', 'Ready')] };
  const hurried = (text, outline, next, more) => ({
    steps: [step('open', text, { unsettled: 'GET http://shop.test/cart', outlines: { last: [outline] }, ...more }), step('type', next)],
  });
  const behind = await compare(whole, hurried('Loading', LOADING, 'Ready'));
  assert.deepEqual([behind.verdict, behind.warnings], ['same', ['step 1 of b was cut short at a state that the other run passed through']]);
  assert.deepEqual(states(await compare(whole, hurried('Broken', BROKEN, 'Ready'))), ['changed', 'same']);
  assert.deepEqual(states(await compare(whole, hurried('Loading', LOADING, 'Loading'))), ['same', 'changed']);

  const stalled = hurried('Loading', LOADING, 'Ready', { stalled: true });
  assert.deepEqual([(await compare(whole, stalled)).verdict, (await compare(stalled, whole)).verdict], ['different', 'same']);
});

test('two runs that never stop waiting are still compared by their addresses', async () => {
  const waiting = (url) => ({ steps: [step('open', 'Ready', { url, unsettled: 'timers', stalled: true, outlines: { last: [1] } })] });
  assert.equal((await compare(waiting('http://shop.test/cart'), waiting('http://shop.test/sign-in'))).verdict, 'different');
});

test('a baseline of an earlier release that was cut short fails no later run', async () => {
  const old = { steps: [step('open', 'Loading', { unsettled: 'GET http://shop.test/cart' }), step('type', 'Ready')] };
  const later = (last) => ({ steps: [step('open', 'Ready'), step('type', last)] });
  assert.deepEqual([(await compare(old, later('Ready'))).verdict, (await compare(old, later('Lost'))).verdict], ['same', 'different']);
});

test('pages that were both caught in mid-animation may differ in their motion, but not in their words', async () => {
  const moving = (text, width) =>
    step('click', '', {
      unsettled: 'timers',
      outlines: { passed: [1], last: [1] },
      after: { dom: `<p style="width: ${width}px">\n  ${text}\n</p>\n` },
    });
  const run = (text, width, last = 9) => ({
    steps: [moving(text, width), moving('Saved', width + 1), { ...moving('Saved', last), unsettled: undefined }],
  });
  assert.equal((await compare(run('Saved', 1), run('Saved', 3))).verdict, 'same');
  assert.equal(states(await compare(run('Saved', 1), run('Moved', 3)))[0], 'changed');
  assert.equal(states(await compare(run('Saved', 1), run('Saved', 3, 8)))[2], 'changed');
});

test('order, caches, polls, icons and dropped traffic do not make runs differ', async () => {
  const cart = json('/cart', { total: 54 });
  const user = json('/user', { name: 'A' });
  const script = { url: 'http://shop.test/app.js' };
  const icon = 'http://shop.test/favicon.ico';
  const found = await compare(
    { network: [cart, user, script, json('/poll?_=1', 0)] },
    {
      network: [
        { ...script, source: 'cache' },
        { url: user.url, status: 304 },
        { ...cart, step: 2 },
        script,
        json('/poll?_=2', 0),
        json('/poll?_=3', 0),
        { url: 'http://shop.test/poll?_=4', status: null, error: 'cut short' },
        { url: icon, status: 404 },
        { method: 'OPTIONS', url: cart.url, status: 204 },
        { method: 'POST', url: 'http://beacon.test/', kind: 'write', decision: 'dropped', status: null },
      ],
      console: [{ level: 'error', text: 'Failed to load resource: 404', location: icon }],
    },
  );
  assert.equal(found.verdict, 'same');
});

test('requests that appeared, vanished or changed status, decision or body are reported', async () => {
  const post = (path, more) => ({ method: 'POST', kind: 'write', url: `http://shop.test${path}`, ...more });
  const sent = (type, request) => ({ request, request_headers: [['Content-Type', type]] });
  const form = (size, token) => sent('application/x-www-form-urlencoded', `size=${size}&csrf_token=${token}`);
  const found = await compare(
    {
      network: [
        json('/old', 1),
        json('/stock', 1),
        post('/pay'),
        post('/add', sent('application/json', '{"n":1}')),
        post('/form', form('S', 'aaaabbbb')),
        post('/order'),
      ],
    },
    {
      network: [
        json('/new', 1),
        json('/stock', 1, { status: 500 }),
        post('/pay', { decision: 'blocked', status: 403 }),
        post('/add', sent('application/json', '{"n":2}')),
        post('/form', form('L', 'ccccdddd')),
        post('/order'),
        post('/order'),
      ],
    },
  );
  const told = found.requests.map(({ url, state, b, request_body }) => [
    new URL(url).pathname,
    [state, b?.status, ...request_body.changes.map((it) => it.path)],
  ]);
  assert.deepEqual(Object.fromEntries(told), {
    '/old': ['removed', undefined],
    '/new': ['added', 200],
    '/stock': ['changed', 500],
    '/pay': ['changed', 403],
    '/add': ['changed', 200, '$.n'],
    '/form': ['changed', 200, '$.size'],
    '/order': ['added', 200],
  });
});

test('console errors are new or gone, whatever their stack, port and number', async () => {
  const error = (text) => ({ level: 'error', text });
  const known = (port) => error(`cannot reach http://localhost:${port}/\n    at load (app.js:${port})`);
  const found = await compare(
    { network: [{ url: 'http://localhost:3000/' }], console: [known(3000), error('old')] },
    { network: [{ url: 'http://localhost:4000/' }], console: [known(4000), known(4000), error('new'), { text: 'chatter' }] },
  );
  assert.deepEqual(
    found.console_errors.map(({ state, text }) => [state, text]),
    [
      ['added', 'new'],
      ['removed', 'old'],
    ],
  );
});

test('the settings ignore elements and patterns, and --raw ignores nothing', async () => {
  const run = (advert, ms) => ({
    steps: [{ after: { dom: `<body>\n  <div class="ad wide">\n    ${advert}\n  </div>\n  Waited ${ms} ms\n</body>\n` } }],
    network: [json('/search', { waited: ms })],
  });
  const cwd = written(
    run('Buy tea', 12),
    run('Buy mugs', 7),
    `ignore_selectors = ["nav, body > .ad"]\nignore_patterns = ['\\d+ ms', '"waited":\\d+']\n`,
  );
  const found = await diff(cwd, 'a', 'b');
  assert.deepEqual([found.verdict, Object.keys(found.normalised)], ['same', ['ignored element', 'ignored text']]);
  const raw = await diff(cwd, 'a', 'b', '--raw');
  assert.deepEqual(
    [edits(raw), raw.requests.length, raw.normalised],
    [
      [
        ['tea', 'mugs'],
        ['12', '7'],
      ],
      1,
      {},
    ],
  );
});

test('runs from different browsers, viewports or kinds of clock get a warning', async () => {
  const run = (n) => ({
    manifest: { versions: { browser: `Chrome/${n}` }, freeze: { clock: n > 800 ? n : null } },
    steps: [{ viewport: { width: n, height: 600 } }],
  });
  const { warnings } = await compare(run(800), run(900));
  assert.deepEqual(
    warnings.map((warning) => warning.match(/different (\w+)/)[1]),
    ['browsers', 'viewports', 'kinds'],
  );
  const withText = (n) => ({ ...run(n), steps: [{ after: { text: `Total ${n}` } }] });
  const { stdout } = await webwitness(['diff', 'a', 'b'], { cwd: written(withText(800), withText(900)) });
  assert.match(stdout, /^In different browsers: 1 step changed/);
});

test('--step compares before with after', async () => {
  const cwd = written({ steps: [{ before: { text: 'Cart is empty' }, after: { text: 'Cart is full' } }, {}] }, {});
  assert.deepEqual(edits(await diff(cwd, 'a', '--step', '1')), [['empty', 'full']]);
  assert.equal((await diff(cwd, 'a', '--step', '2')).verdict, 'same');
});

const WHOLE = { steps: [step('one', 'tea'), step('two', 'mug')], network: [json('/cart', { total: 54 })] };

for (const [name, flaw, damage, why] of [
  ['a dead recorder', { manifest: { status: 'running', ended: null } }, null, /incomplete/],
  ['an interruption', { manifest: { status: 'interrupted' } }, null, /interrupted/],
  [
    'a step with no capture',
    { steps: [WHOLE.steps[0], { label: 'two', after: null, gap: 'the page hung' }] },
    null,
    /step 2: the page hung/,
  ],
  ['a gap in the log', { console: [{ kind: 'gap', text: 'a frame was lost' }] }, null, /a frame was lost/],
  ['a truncated body', { network: [json('/cart', 0, { response_body: { size: 1e9, truncated: true } })] }, null, /not stored whole/],
  ['a missing DOM file', {}, (dir) => fs.rmSync(join(dir, 'steps/2.after.html')), /2\.after\.html/],
  ['a damaged screenshot', {}, (dir) => fs.truncateSync(join(dir, 'steps/2.after.png'), 50), /2\.after\.png/],
]) {
  test(`a run with ${name} is never called equal, and the rest is still compared`, async () => {
    const cwd = written(WHOLE, { ...WHOLE, ...flaw });
    damage?.(join(cwd, 'runs/b'));
    for (const pair of [
      ['a', 'b'],
      ['b', 'a'],
    ]) {
      const found = await diff(cwd, ...pair);
      assert.equal(found.verdict, 'inconclusive');
      assert.match(found.gaps.join(), why);
    }
    writeRun(cwd, 'c', { ...WHOLE, steps: [step('one', 'pot'), WHOLE.steps[1]] });
    assert.deepEqual(edits(await diff(cwd, 'b', 'c')), [['tea', 'pot']]);
  });
}

test('a run cut off in mid-line is compared as far as it goes', async () => {
  const cwd = written(WHOLE, { ...WHOLE, manifest: { status: 'running', ended: null } });
  const log = join(cwd, 'runs/b/steps.jsonl');
  fs.truncateSync(log, fs.statSync(log).size - 20);
  const found = await diff(cwd, 'a', 'b');
  assert.deepEqual([states(found), found.b.status, found.gaps.length], [['same', 'removed'], 'incomplete', 1]);
});

test('bad input gets one message with its cause, and status 2', async () => {
  const cwd = written(WHOLE, WHOLE);
  const outside = written(WHOLE, WHOLE);
  fs.rmSync(join(outside, 'runs/b/steps/1.after.html'));
  fs.symlinkSync(join(outside, 'runs/a/run.json'), join(outside, 'runs/b/steps/1.after.html'));
  for (const [folder, args, message] of [
    [cwd, ['a', 'nope'], /no run matches "nope".*webwitness list/],
    [cwd, ['a', '--step', '9'], /no step 9; it has 2 steps/],
    [outside, ['a', 'b'], /leads outside the run/],
    [written(WHOLE, WHOLE, 'ignore_selectors = ["a:hover"]'), ['a', 'b'], /cannot use "a:hover" in ignore_selectors/],
    [written(WHOLE, WHOLE, 'ignore_patterns = ["("]'), ['a', 'b'], /unclosed group/],
  ]) {
    const { status, stdout, stderr } = await webwitness(['diff', ...args], { cwd: folder });
    assert.deepEqual([status, stdout], [2, '']);
    assert.match(stderr, message);
  }
});
