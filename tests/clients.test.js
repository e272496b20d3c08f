// Each client, with a script that knows nothing of webwitness, is guarded and recorded.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import test from 'node:test';
import { origin } from './support/origin.js';
import { ROOT, record, startRun } from './support/webwitness.js';

const BIN = join(ROOT, 'node_modules/.bin');
const env = {
  PATH: `${BIN}:${process.env.PATH}`,
  SE_AVOID_STATS: 'true',
  SE_OFFLINE: 'true',
  CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS: '1',
  CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: '1',
};
const FORM = `<label>Promo code <input></label>
  <button onclick="fetch('/order', { method: 'POST' }).then(({ status }) => { answer.textContent = 'status ' + status; })">Order</button>
  <output id="answer"></output>`;
const script = (name) => join(ROOT, 'fixtures/clients', name);

function assertWitnessed(run, shop) {
  assert.equal(run.status, 3, run.stderr);
  assert.ok(shop.saw('GET', '/'));
  assert.ok(!shop.saw('POST', '/order'));
  assert.deepEqual(
    run
      .guard()
      .filter(({ decision }) => decision === 'blocked')
      .map(({ url }) => url),
    [`${shop.url}/order`],
  );
  const labels = run.steps().map(({ label }) => label);
  const wanted = [`navigate to ${shop.url}/`, 'type "LAUNCH15" in Promo code', 'click button "Order"'];
  assert.deepEqual(
    labels.filter((label) => wanted.includes(label)),
    wanted,
    labels.join('\n'),
  );
  const click = run.steps().find(({ label }) => label === wanted[2]);
  assert.match(run.file(click.before.dom), /value="LAUNCH15"/);
  assert.doesNotMatch(run.file(click.before.dom), /status 403/);
  assert.match(run.file(run.steps().at(-1).after.dom), /status 403/);
  assert.ok(existsSync(join(run.dir, click.after.screenshot)));
  assert.equal(run.network().find(({ url }) => url.endsWith('/order')).step, click.step);
  assert.deepEqual(run.manifest().warnings ?? [], []);
}

const SCRIPTS = {
  Playwright: (url) => [process.execPath, script('playwright.js'), url],
  'Playwright for Python': (url) => [join(ROOT, '.tools/python/bin/python'), script('playwright_sync.py'), url],
  Puppeteer: (url) => [process.execPath, script('puppeteer.js'), url],
  "Puppeteer's connect": (url) => [process.execPath, script('puppeteer.js'), url, 'connect'],
  Selenium: (url) => [process.execPath, script('selenium.js'), url],
  'agent-browser': (url) => ['sh', script('agent-browser.sh'), url],
};
for (const [name, command] of Object.entries(SCRIPTS)) {
  test(`${name} is guarded and recorded`, async (t) => {
    const shop = await origin(t, { '/': FORM });
    const run = await record([], command(`${shop.url}/`), { env });
    assertWitnessed(run, shop);
    assert.match(run.stdout, /status 403/);
  });
}

/** Speaks to a wrapped MCP server as a host does. Any line on stdout that is not JSON fails the test. */
async function host(command) {
  const run = startRun([], command, { env });
  const lines = createInterface(run.child.stdout)[Symbol.asyncIterator]();
  const send = (message) => run.child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  let id = 0;
  async function ask(method, params) {
    send({ id: ++id, method, params });
    for (;;) {
      const message = JSON.parse((await lines.next()).value ?? assert.fail(run.stderr));
      if (message.id === id) return message.result;
    }
  }
  await ask('initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'test', version: '1' } });
  send({ method: 'notifications/initialized' });
  async function call(name, values = {}) {
    const { content, isError } = await ask('tools/call', { name, arguments: values });
    const text = content.map((part) => part.text).join('\n');
    assert.ok(!isError, text);
    return text;
  }
  return { run, call };
}

test('Playwright MCP is guarded and recorded, and the run is sealed when the host closes stdin', async (t) => {
  const shop = await origin(t, { '/': FORM });
  const { run, call } = await host([process.execPath, join(ROOT, 'node_modules/@playwright/mcp/cli.js')]);
  await call('browser_navigate', { url: `${shop.url}/` });
  const snapshot = await call('browser_snapshot');
  const ref = (role) => snapshot.match(new RegExp(`${role} .*ref=(\\w+)`))[1];
  await call('browser_type', { target: ref('textbox'), text: 'LAUNCH15' });
  await call('browser_click', { target: ref('button') });
  await call('browser_wait_for', { text: 'status 403' });
  run.child.stdin.end();
  assertWitnessed(await run.ended, shop);
});

test('chrome-devtools-mcp is guarded and recorded, and the run is sealed on SIGTERM', async (t) => {
  const shop = await origin(t, { '/': FORM });
  const { run, call } = await host(['chrome-devtools-mcp', '--no-performance-crux']);
  await call('navigate_page', { pageId: 1, url: `${shop.url}/` });
  const snapshot = await call('take_snapshot', { pageId: 1 });
  const uid = (role) => snapshot.match(new RegExp(`uid=(\\w+) ${role}`))[1];
  await call('fill', { pageId: 1, uid: uid('textbox'), value: 'LAUNCH15' });
  await call('click', { pageId: 1, uid: uid('button') });
  await call('wait_for', { pageId: 1, text: ['status 403'] });
  run.child.kill('SIGTERM');
  assertWitnessed(await run.ended, shop);
  assert.equal(run.manifest().status, 'interrupted');
  assert.ok(existsSync(join(run.dir, 'SHA256SUMS')));
});

for (const name of ['Firefox', 'WebKit']) {
  test(`${name} is refused, in the client's error and in the summary`, async () => {
    const launch = `require('playwright-core').${name.toLowerCase()}.launch()`;
    const run = await record([], [process.execPath, '-e', launch], { env: { NODE_PATH: join(ROOT, 'node_modules') } });
    assert.equal(run.status, 1);
    assert.match(run.stderr, new RegExp(`webwitness: ${name} cannot be guarded[^]*warning ${name} cannot be guarded`));
  });
}
