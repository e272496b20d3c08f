// `diff` on runs recorded in Chromium, of a page that a server fills with fresh noise for each run.
import assert from 'node:assert/strict';
import { randomBytes, randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { before, test } from 'node:test';
import { marked } from 'marked';
import { diff, edits } from '../support/diff.js';
import { origin, serve } from '../support/origin.js';
import { playwright, record, scratch, webwitness } from '../support/webwitness.js';

const cwd = scratch();

function shop({ id, hash, price = '$54.00', button = 'btn-primary', labelFor = id, paint = 'red', delays = [0, 60] }) {
  const slowly =
    (ms, body) =>
    (...exchange) =>
      setTimeout(serve('application/json', JSON.stringify(body())), ms, ...exchange);
  return {
    '/': (request, response) =>
      serve(
        'text/html; charset=utf-8',
        `<!doctype html><title>Shop</title>
      <style>.css-${hash} { font-weight: bold } .btn-danger { color: red }</style>
      <main data-cart="${randomUUID()}">
        <p class="css-${hash}">Total: ${price}</p>
        <label for="${labelFor}">Coupon</label> <input id="${id}" aria-label="Coupon">
        <button class="btn ${button}" onclick="document.querySelector('output').textContent = 'Applied'">Apply</button> <output></output>
        <p><a href="http://${request.headers.host}/help">Help</a></p>
        <canvas width="80" height="40"></canvas>
      </main>
      <script nonce="${randomBytes(16).toString('base64')}" src="/assets/main.${hash}.js"></script>`,
      )(request, response),
    [`/assets/main.${hash}.js`]: serve(
      'text/javascript',
      `
      Object.assign(document.querySelector('canvas').getContext('2d'), { fillStyle: '${paint}' }).fillRect(0, 0, 80, 40);
      fetch('/stock'); fetch('/user');
      for (let count = ${delays[0]}; count >= 0; count -= 20) navigator.sendBeacon('http://beacon.test/' + count);`,
    ),
    '/stock': slowly(delays[0], () => ({ mugs: 3, at: new Date() })),
    '/user': slowly(delays[1], () => ({ visit: randomUUID() })),
    '/help': '<h1>Help</h1>',
  };
}

async function visit({ page, url, detour }) {
  await page.goto(url);
  await page.fill('input', 'TEA');
  if (detour) await page.click('p');
  await page.click('button');
  await page.click('a');
}

async function recordShop(t, id, { flags = [], status = 0, env, ...variant }) {
  const site = await origin(t, shop({ id: ':r1:', hash: '3f2a9c1b', ...variant }));
  const run = await record(['--drop', 'any(beacon.test)', ...flags], playwright(visit, { url: site.url, detour: variant.detour }), {
    cwd,
    id,
    env,
  });
  assert.equal(run.status, status, run.stderr);
  return run;
}

const CLOCK = ['--clock', '2027-01-02T03:04:05Z', '--seed', '7'];

before((t) => recordShop(t, 'a', { flags: CLOCK }));

test('runs that differ only in ids, UUIDs, nonces, hashes, the port and timing are the same', async (t) => {
  const run = await recordShop(t, 'b', { id: '_r_1_', hash: '77e0d4aa', delays: [60, 0], flags: ['--baseline', 'a', '--fail-on', 'diff'] });
  assert.match(run.stderr, /No changes in 4 steps/);
  assert.ok(run.manifest().freeze.clock_is_today, 'a baseline does not hand down its date');
  const found = await diff(cwd, 'a', 'b');
  assert.equal(found.verdict, 'same', JSON.stringify(found));
  for (const kind of ['generated id', 'UUID', 'token', 'hashed name', 'port', 'timestamp']) assert.ok(found.normalised[kind], kind);
  assert.equal((await diff(cwd, 'a', 'b', '--raw')).verdict, 'different');
  assert.deepEqual(edits(await diff(cwd, 'b', '--step', '3')), [
    [null, 'Applied'],
    ['main > input', 'main > button.btn'],
  ]);
});

test('a price, a class and a broken label amid that noise are exactly three changes', async (t) => {
  await recordShop(t, 'c', { id: '_r_1_', hash: 'c01d5e77', price: '$45.00', button: 'btn-danger', labelFor: '_r_2_', flags: CLOCK });
  const found = await diff(cwd, 'a', 'c');
  assert.deepEqual(edits(found), [
    ['$54.00', '$45.00'],
    ['_r_1_', '_r_2_'],
    ['btn-primary', 'btn-danger'],
  ]);
  assert.deepEqual([found.steps.map((pair) => pair.state), found.requests], [['changed', 'same', 'same', 'same'], []]);
});

test('one more step in the middle is one added step, and the later ones still pair up', async (t) => {
  const run = await recordShop(t, 'd', { detour: true, flags: ['--baseline', 'a'] });
  assert.deepEqual(run.manifest().warnings, ['against the baseline: 1 step added']);
  const { steps } = await diff(cwd, 'a', 'd');
  assert.deepEqual(
    steps.map(({ state, a, b }) => [state, a?.step, b.step]),
    [
      ['same', 1, 1],
      ['same', 2, 2],
      ['added', undefined, 3],
      ['same', 3, 4],
      ['same', 4, 5],
    ],
  );
});

test('a canvas of another colour is reported by its pixels, though the DOM is equal', async (t) => {
  await recordShop(t, 'e', { paint: 'blue', flags: CLOCK });
  const found = await diff(cwd, 'a', 'e');
  assert.deepEqual([found.verdict, edits(found)], ['different', []]);
  assert.deepEqual(
    found.steps.flatMap(({ pixels }) => pixels?.changed ?? []),
    [80 * 40],
  );
});

test('a difference from a stored baseline fails the run, and shows in the step summary', async (t) => {
  fs.writeFileSync(join(cwd, 'webwitness.toml'), 'store = "stored"\n');
  assert.equal((await webwitness(['push', 'a'], { cwd })).status, 0);
  const flags = ['--baseline', 'store:latest', '--fail-on', 'diff'];
  const run = await recordShop(t, 'f', { price: '&lt;b>@all&lt;/b>', flags, status: 3, env: { GITHUB_STEP_SUMMARY: 'summary.md' } });
  assert.match(run.manifest().failure, /^--fail-on diff: 1 step changed/);
  const summary = marked.parse(fs.readFileSync(join(cwd, 'summary.md'), 'utf8'));
  assert.match(
    summary,
    /<h2>❌ Failed.*<h3>Against the baseline: 1 step changed.*<li><code>[^<]*\[-\$54\.00-]\{\+&lt;b&gt;@all[^<]*<\/code>/s,
  );
  const [, digest] = /digest (\w+)/.exec(run.stderr);
  assert.ok(summary.includes(digest));
  assert.equal((await webwitness(['verify', 'f', '--digest', digest], { cwd })).status, 0);
});
