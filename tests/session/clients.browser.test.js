// Each client, with a script that knows nothing of webwitness, is guarded and recorded.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { FORM, assertWitnessed, env, host, programOf, script } from '../support/clients.js';
import { origin } from '../support/origin.js';
import { ROOT, record } from '../support/webwitness.js';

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
  const { run, call } = await host([...programOf('chrome-devtools-mcp'), '--no-performance-crux']);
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
