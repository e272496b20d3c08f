// Reviewing a diff change by change: its cards, accepting some of them, and the report of a large suite.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { expect } from '@playwright/test';
import { origin } from '../support/origin.js';
import { accessibilityFaults, launchBrowser, openPage } from '../support/reviewer.js';
import { WEBWITNESS, launch, playwright, record, scratch, webwitness } from '../support/webwitness.js';
import { png, writeRun } from '../support/written-run.js';

let browser;
before(async () => {
  browser = await launchBrowser();
});
after(() => browser.close());

const shop = (heading, colour, footer, total) => `<h1>${heading}</h1><p style="color: ${colour}">In stock</p>
  <button onclick="fetch('/order', { method: 'POST', body: JSON.stringify({ total: ${total} }) })">Order</button>
  <footer style="margin-top: 2000px">${footer}</footer>`;
const cli = (cwd, ...words) => webwitness(words, { cwd });

test('a reviewer marks the one change that is meant, and the others still differ', async (t) => {
  const app = await origin(t, { '/': shop('Tea', 'green', 'Terms', 54) });
  const drive = async ({ page, url }) => {
    await page.goto(url);
    await page.getByRole('button').click();
  };
  const flow = (id, cwd) => record(['--allow-mutations'], playwright(drive, { url: app.url }), { id, cwd });
  const { cwd } = await flow('a');
  app.routes['/'] = shop('Fine tea', 'red', 'Germs', 45);
  await flow('b', cwd);
  const { stdout } = await cli(cwd, 'diff', 'a', 'b', '--html', 'diff.html');
  const page = await openPage(browser, `file://${cwd}/diff.html`, { viewport: { width: 390, height: 800 }, colorScheme: 'dark' });
  const card = (text) => page.locator('.change-card', { has: page.locator('.sentence', { hasText: text }) });
  await expect(card('from “Tea” to “Fine tea”').locator('canvas')).toHaveCount(2);
  await expect(card('“Germs”').locator('figcaption')).toHaveText([/drawn from the layout/, /drawn from the layout/]);
  await expect(card('“Germs”').locator('canvas')).toHaveCount(2);
  await expect(card('POST /order sends other data').getByRole('row').last()).toHaveText(/sent \$\.total\s*54\s*45/);

  await card('Fine tea').locator('.sentence').click();
  await page.keyboard.press('a');
  await card('Fine tea').getByRole('link').first().click();
  await expect(page.locator('.stage figure').last().locator('.outline')).toHaveCount(1);
  assert.deepEqual([await accessibilityFaults(page), page.troubles], [[], []]);
  assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= 390);

  const [, ...command] = (await page.locator('.accepting code').textContent()).split(' ');
  assert.ok(stdout.includes(command.at(-1)), stdout);
  assert.match((await cli(cwd, ...command)).stdout, /accepted 1 change/);
  const { differences } = JSON.parse((await cli(cwd, 'diff', 'a', 'b', '--json')).stdout);
  assert.deepEqual(
    differences.flatMap(({ judgement, to }) => (judgement === 'accepted' ? to : [])),
    ['Fine tea'],
  );
  assert.ok(differences.length > 3);
  assert.match((await cli(cwd, 'accept', 'a', 'b', '--only', 'abcdef')).stderr, /nothing was accepted.*abcdef/);
});

const suite = (texts, command = ['npm', 'test']) => ({
  manifest: { command },
  tests: texts.map((_, index) => ({ title: `case ${index}` })),
  steps: texts.map((text, test) => ({ test, label: `pay ${test}`, after: { text } })),
});

test('in a terminal `accept` asks of each change, and it never accepts a test that was not run', async () => {
  const cwd = scratch();
  writeRun(cwd, 'a', suite(['Tea', 'Mug', 'Pot']));
  writeRun(cwd, 'b', suite(['Green tea', 'Cup'], ['npm', 'test', '-g', 'some']));
  const inTerminal = 'import pty, sys; pty.spawn(sys.argv[1:])';
  const asking = launch('python3', ['-c', inTerminal, WEBWITNESS, 'accept', 'a', 'b'], { cwd });
  asking.child.stdin.write('n\ny\n');
  assert.match((await asking.ended).stdout, /1 of 2.*Green.*Accept it\?.*2 of 2.*Cup.*accepted 1 change/s);
  assert.match((await cli(cwd, 'accept', 'a', 'b')).stdout, /Green.*accepted 1 change/s);
  assert.equal(fs.readdirSync(join(cwd, 'webwitness.accepted')).length, 2);
});

test('the report of a large suite keeps what failed, counts the flaky, and gives the command for the rest', async () => {
  const cwd = scratch();
  const tests = Array.from({ length: 300 }, (_, index) => ({ title: `case ${index}` }));
  Object.assign(tests[298], { outcome: 'failed', error: 'Timed out\n\nat shop.spec.js:12' });
  Object.assign(tests[299], { outcome: 'failed', error: 'Wrong total' });
  tests.push({ title: 'case 298', attempt: 2 });
  const shot = png(64, 36);
  const steps = tests.flatMap((_, test) => Array(10).fill({ test, label: `pay ${test}`, before: null, after: { shot } }));
  const write = (method, index) => ({
    step: 1,
    test: 0,
    method,
    url: `http://shop.test/items/${index}`,
    kind: 'write',
    decision: 'allowed',
    reason: 'a rule',
  });
  const writes = ['POST', 'POST', 'POST', 'POST', 'POST', 'DELETE'].map(write);
  writeRun(cwd, 'suite', { manifest: { status: 'failed', exit_code: 1 }, tests, steps, network: writes, guard: writes });
  await cli(cwd, 'report', '-o', 'report.html');
  const page = await openPage(browser, `file://${cwd}/report.html`);
  await expect(page.locator('.figures')).toHaveText(/^298passed1failed1flaky6writes0blocked/);
  await expect(page.locator('.group', { hasText: 'Flaky tests' })).toContainText(/case 298.*Timed out.*shop\.spec\.js:12/s);
  await expect(page.locator('.group', { hasText: 'Writes' }).locator('.method').first()).toHaveText('DELETE');
  await expect(page.locator('.title h3')).toHaveText('10pay 299');
  await expect(page.locator('#steps .tally')).toHaveText('10 of 10 in this test');
  await expect(page.locator('.stage img')).toHaveCount(1);
  await page.locator('#tests input').fill('case 297');
  await page.locator('#tests .row.message').click();
  await expect(page.locator('dialog pre')).toHaveText("webwitness report suite --test 'case 297'");
  assert.deepEqual(page.troubles, []);
});

test('search finds a sentence across elements, and a value that a form posted', async () => {
  const cwd = scratch();
  const dom = '<html>\n  <p>\n    Hello,\n    <em>\n      Ann\n    </em>\n    !\n  </p>\n</html>\n';
  writeRun(cwd, 'one', { steps: [{ after: { dom } }], network: [{ method: 'POST', request: 'to=ann%40shop.test&street=1+High+St' }] });
  await cli(cwd, 'report', '-o', 'report.html');
  const page = await openPage(browser, `file://${cwd}/report.html`);
  await page.keyboard.press('s');
  for (const [text, where] of [
    ['Hello, Ann!', 'In the page'],
    ['ann@shop.test', 'In a request'],
    ['1 High St', 'In a request'],
  ]) {
    await page.getByRole('searchbox', { name: 'Text to search for' }).fill(text);
    await expect(page.locator('.results mark')).toHaveText(new RegExp(text.slice(0, 6)));
    await expect(page.locator('.results h3')).toContainText(where);
  }
});
