// The HTML report of a run and of a diff, in real Chromium and Firefox.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { expect as expectSoon } from '@playwright/test';
import { origin } from '../support/origin.js';
import { accessibilityFaults, launchBrowser, launchFirefox, openPage, tabTo } from '../support/reviewer.js';
import { scratch, webwitness } from '../support/webwitness.js';
import { png, writeRun } from '../support/written-run.js';

const expect = expectSoon.configure({ timeout: 30_000 });
const browsers = {};
before(async () => {
  [browsers.Chromium, browsers.Firefox] = await Promise.all([launchBrowser(), launchFirefox()]);
});
after(() => Promise.all(Object.values(browsers).map((browser) => browser.close())));

function inEachBrowser(title, check) {
  for (const name of ['Chromium', 'Firefox']) test(`${title}, in ${name}`, (t) => check(Object.assign(t, { browser: browsers[name] })));
}

const ORDER = { step: 2, method: 'POST', url: 'http://shop.test/api/orders', kind: 'write' };
const CHARGE = { step: 3, method: 'POST', url: 'https://pay.test/charge', kind: 'write', decision: 'blocked', reason: 'a production host' };
const checkout = (total = '$54.00', shot = png(64, 36)) => ({
  manifest: { status: 'failed', exit_code: 3, failure: '1 request was blocked' },
  steps: [
    { action: 'navigate', label: 'open the shop', before: null, gap: 'the tab was busy' },
    {
      label: 'click "Apply"',
      before: { text: 'Total: $60.00' },
      after: { text: `Total: ${total}`, shot },
      box: { x: 16, y: 9, width: 32, height: 18 },
      viewport: { width: 64, height: 36 },
    },
    { label: 'click "Pay"' },
    { action: 'inspect', label: 'diagnose #pay', answer: 'covered by div#banner' },
  ],
  network: [
    ...Array.from({ length: 600 }, (_, index) => ({ step: 1, url: `http://shop.test/item/${index}`, response: `item ${index % 3}` })),
    { ...ORDER, status: 201, type: 'application/json', request: '{"sku":"kettle"}', response: '{"id":12345678901234567890}' },
    { ...CHARGE, status: 403 },
  ],
  guard: [
    { ...ORDER, decision: 'allowed', permission: '--allow' },
    { ...CHARGE, remedy: '--allow-production "POST(pay.test)"' },
  ],
  console: [
    { step: 3, level: 'error', text: 'Payment failed' },
    { step: 1, text: 'ready' },
  ],
});

/** Writes `runs`, gives `command` a file to write, and opens that. The page must cause no trouble. */
async function reportOf(t, runs, { command = ['report', '-o'], hash = '', ...options } = {}) {
  const cwd = scratch();
  for (const [id, content] of Object.entries(runs)) (content.damage ?? String)(writeRun(cwd, id, content));
  const { status, stderr } = await webwitness([...command, 'report.html'], { cwd });
  assert.ok(status < 2, stderr);
  fs.rmSync(join(cwd, 'runs'), { recursive: true });
  const page = await openPage(t.browser, `file://${cwd}/report.html${hash}`, options);
  t.after(async () => {
    await page.close();
    assert.deepEqual(page.troubles, []);
  });
  return page;
}

inEachBrowser('the first screen says whether to ship, and why not', async (t) => {
  const page = await reportOf(t, { one: checkout() });
  await expect(page.locator('h1')).toHaveText('Failed');
  await expect(page.locator('.group')).toHaveText([
    /Writes.*orders.*--allow/,
    /Blocked.*charge.*production host/,
    /Console errors.*Payment failed/,
    /Gaps.*the tab was busy/,
  ]);
  await expect(page.locator('.group').last()).toBeInViewport();
  await expect(page.locator('.title h3')).toContainText('click "Pay"');
  await page.locator('.what', { hasText: 'charge' }).click();
  await expect(page.locator('dialog')).toContainText('--allow-production "POST(pay.test)"');
});

inEachBrowser('a run whose recorder died is never shown as good', async (t) => {
  const page = await reportOf(t, {
    one: { manifest: { status: 'running', ended: null }, damage: (dir) => fs.appendFileSync(join(dir, 'steps.jsonl'), '{"step":1,"act') },
  });
  await expect(page.locator('h1')).toHaveText('Incomplete');
  await expect(page.locator('.clear')).not.toContainText('No gaps');
});

inEachBrowser('a link leads to a step, with its element outlined, its DOM change and its requests', async (t) => {
  const page = await reportOf(t, { one: checkout() }, { hash: '#step-2' });
  await expect(page.locator('.stage img')).toHaveCount(2);
  await expect(page.locator('.change del')).toContainText('60');
  await expect(page.locator('.change ins')).toContainText('54');
  await expect(page.locator('.pane .request')).toHaveText([/orders/]);
  const picture = await page.locator('.stage img').first().boundingBox();
  const outline = await page.locator('.outline').boundingBox();
  assert.ok(Math.abs(outline.x - picture.x - picture.width / 4) < 2 && Math.abs(outline.height - picture.height / 2) < 2);
});

inEachBrowser('an element that came or went is shown with its content, ahead of changes that no one sees', async (t) => {
  const dom = (script, body) =>
    `<html>\n  <head>\n    <script src="${script}">\n    </script>\n  </head>\n  <body>\n${body}  </body>\n</html>\n`;
  const page = await reportOf(t, {
    one: { steps: [{ before: { dom: dom('a.js', '    <hr>\n') }, after: { dom: dom('b.js', '    <p>\n      Saved\n    </p>\n') } }] },
  });
  await expect(page.locator('.change .pieces')).toHaveText(['<hr>', '<p>Saved</p>', 'a.jsb.js']);
});

inEachBrowser('the film is keyed through and played', async (t) => {
  const page = await reportOf(t, { one: checkout() });
  await expect(page.locator('.thumb')).toHaveCount(4);
  await page.keyboard.press('Home');
  await expect(page.locator('.absent')).toContainText('the tab was busy');
  await page.keyboard.press('ArrowRight');
  await expect(page).toHaveURL(/#step-2$/);
  await page.getByRole('button', { name: 'Play' }).click();
  await expect(page.locator('.answer')).toHaveText('covered by div#banner');
  await expect(page.locator('.play')).toHaveText('Play');
});

inEachBrowser('requests are filtered, scrolled and opened with their bodies', async (t) => {
  const page = await reportOf(t, { one: checkout() });
  const rows = page.locator('#requests .request');
  await page.locator('#requests .window').evaluate((table) => table.scrollTo(0, 1e6));
  await expect(rows.filter({ hasText: 'item/599' })).toHaveCount(1);
  await page.keyboard.press('/');
  await page.keyboard.type('post -pay');
  await expect(rows).toHaveCount(1);
  await rows.click();
  await expect(page.locator('dialog pre')).toHaveText([/"sku": "kettle"/, /12345678901234567890/]);
});

inEachBrowser('it fits a phone, and follows or overrides the dark scheme', async (t) => {
  const content = checkout();
  content.steps[2].label = content.guard[0].url = content.manifest.failure = content.console[0].text = 'x'.repeat(3000);
  const page = await reportOf(t, { one: content }, { viewport: { width: 360, height: 740 }, colorScheme: 'dark' });
  await expect(page.locator('.stage img')).toHaveCount(2);
  assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= 360);
  await expect(page.locator('html')).toHaveCSS('background-color', 'rgb(14, 17, 22)');
  await page.keyboard.press('t');
  await expect(page.locator('html')).toHaveCSS('background-color', 'rgb(245, 246, 248)');
});

inEachBrowser('a missing screenshot and a long body say so in their places', async (t) => {
  const damage = (dir) => fs.rmSync(join(dir, 'steps/1.after.png'));
  const page = await reportOf(t, { one: { steps: [{}], network: [{ response: 'long '.repeat(1e5) }], damage } });
  await expect(page.locator('.absent')).toContainText('No such file');
  await page.locator('#requests .request').click();
  await expect(page.locator('dialog')).toContainText('Only the first 256.0 kB');
});

inEachBrowser('a diff shows what changed: side by side, under a slider and as pixels', async (t) => {
  const changed = checkout(
    '$45.00',
    png(64, 36, (x, y) => (x < 20 && y < 10 ? 0 : 255)),
  );
  changed.steps.splice(3, 0, { label: 'click "Retry"' });
  changed.network[600].status = 500;
  const page = await reportOf(t, { a: checkout(), b: changed }, { command: ['diff', 'a', 'b', '--html'] });
  await expect(page.locator('#summary h1')).toHaveText('Changed');
  await expect(page.locator('.sentence')).toContainText(['POST /api/orders has another outcome', '“Total: $45.00”', 'Retry']);
  await page.locator('#summary .step-link', { hasText: 'Step 2' }).first().click();
  await expect(page.locator('.outline.region')).toHaveCount(2);
  await page.getByRole('button', { name: 'Slider' }).click();
  await page.getByRole('slider').fill('20');
  await expect(page.locator('.stack')).toHaveCSS('--split', '20%');
  await page.getByRole('slider').click();
  await page.keyboard.press('j');
  await expect(page).toHaveURL(/#step-3$/);
  await page.keyboard.press('k');
  await page.getByRole('button', { name: 'Pixels', exact: true }).click();
  await expect(page.locator('.stage figcaption')).toHaveText('200 pixels changed');
  await page.getByRole('button', { name: 'A · a' }).click();
  await page.locator('#runs .jump', { hasText: 'Step A3' }).first().click();
  await expect(page.locator('.title h3')).toContainText('click "Pay"');
});

inEachBrowser('markup in any field stays text', async (t) => {
  const site = await origin(t);
  const markup = `'"></script></title></noscript><!--<script>alert(1)</script><img src="${site.url}/seen" onerror="alert(2)">{{ script }}`;
  const request = {
    step: 1,
    method: markup,
    url: `javascript:alert(3)//${markup}`,
    kind: 'write',
    operation: markup,
    reason: markup,
    rule: markup,
  };
  const content = (text) => ({
    manifest: {
      id: markup,
      command: [markup],
      status: 'failed',
      failure: markup,
      warnings: [markup],
      git_commit: markup,
      settings: { [markup]: markup },
    },
    steps: [
      { label: `${markup}\u202e`, url: markup, answer: markup, unsettled: markup, before: { dom: markup, shot: markup }, after: { text } },
    ],
    network: [
      {
        ...request,
        request: markup,
        response: `<svg xmlns="http://www.w3.org/2000/svg" onload="alert(4)"/>${markup}`,
        type: 'image/svg+xml',
        request_headers: [[markup, markup]],
      },
      { response_body: { sha256: '"><img src=x onerror=alert(5)>', size: 1 } },
    ],
    guard: [{ ...request, decision: 'allowed', permission: markup }],
    console: [{ step: 1, level: 'error', text, location: markup }],
    output: [{ step: 1, text }],
  });
  for (const command of [
    ['report', 'a', '-o'],
    ['diff', 'a', 'b', '--html'],
  ]) {
    const page = await reportOf(t, { a: content(markup), b: content(`${markup} again`) }, { command });
    await expect(page.locator('.title h3')).toContainText(`${markup}\\u{202e}`);
    await expect(page.locator('.change').first()).toBeVisible();
    await page.locator('#requests .request').first().click();
    await expect(page.locator('dialog pre')).toHaveText([markup, /onload="alert\(4\)"/]);
    assert.equal(await page.locator('img:not([src^="data:"]), [onerror], [onload], a:not([href^="#"])').count(), 0);
  }
  assert.equal(site.connections, 0);
});

inEachBrowser('a failed suite opens with the test, its error and its last step', async (t) => {
  const tests = Array.from({ length: 50 }, (_, index) => ({ title: `case ${index}` }));
  Object.assign(tests[31], { outcome: 'failed', error: 'expect(total).toBe(54)\nReceived: 60' });
  const steps = tests.flatMap((_, test) => [{ test }, { test, label: `pay in case ${test}` }]);
  const page = await reportOf(t, {
    one: { manifest: { status: 'failed', exit_code: 1, failure: 'the command exited with 1' }, tests, steps },
  });
  await expect(page.locator('.group').first()).toContainText(/Failed tests.*case 31.*toBe\(54\)\sReceived: 60/s);
  await expect(page.locator('.group pre')).toBeInViewport();
  await expect(page.locator('.title h3')).toContainText('pay in case 31');
});

inEachBrowser('a wide screenshot enlarges to its own size, and a doctype is shown as written', async (t) => {
  const page = await reportOf(t, {
    one: { steps: [{ before: { dom: '<html>\n' }, after: { dom: '<!DOCTYPE html>\n<html>\n', shot: png(2560, 40) } }] },
  });
  await expect(page.locator('.change .pieces')).toHaveText('<!DOCTYPE html>');
  await page.locator('.enlarge').last().click();
  assert.equal((await page.locator('dialog img').boundingBox()).width, 2560);
});

inEachBrowser('a request that only one side of a diff has opens with its body', async (t) => {
  const order = (request) => ({ ...ORDER, request, request_headers: [['content-type', 'application/x-www-form-urlencoded']] });
  const [a, b] = [[order('sku=tea')], [order('sku=tea'), order('gift=a+red+kettle')]].map((network) => ({ steps: [{}, {}], network }));
  const page = await reportOf(t, { a, b }, { command: ['diff', 'a', 'b', '--html'] });
  await page.getByRole('button', { name: 'Show the request' }).click();
  await expect(page.locator('dialog')).toContainText(/gift\s*a red kettle/);
});

inEachBrowser('at 390 px the sections are linked, long addresses differ, and Back closes a drawer', async (t) => {
  const url = (end) => `http://shop.test/api/organisations/a-rather-long-name/teams/support/members/17/${end}`;
  const page = await reportOf(
    t,
    { one: { network: [{ url: url('remove') }, { url: url('promote') }] } },
    { viewport: { width: 390, height: 740 } },
  );
  await page.getByRole('link', { name: 'Requests' }).click();
  const rows = page.locator('#requests .request');
  const text = await rows.first().locator('.pathname bdi').boundingBox();
  const place = await rows.first().locator('.pathname').boundingBox();
  assert.ok(text.x < place.x && text.x + text.width <= place.x + place.width + 1, 'the end of the path is in view');
  await rows.first().click();
  await expect(page.locator('dialog')).toBeVisible();
  await page.evaluate(() => history.back());
  await expect(page.locator('dialog')).toHaveCount(0);
  await expect(page).toHaveURL(/report.html#requests$/);
});

inEachBrowser('by keyboard alone, axe-core finds no fault in the report or its drawers', async (t) => {
  const content = { ...checkout(), output: [{ step: 3, text: 'Error: no receipt' }] };
  Object.assign(content.manifest, { exit_code: 1, failure: 'the command exited with 1' });
  // Firefox runs with the dark colour scheme, so that both schemes are checked.
  const page = await reportOf(t, { one: content }, { viewport: { width: t.browser === browsers.Firefox ? 390 : 1280, height: 740 } });
  await expect(page.locator('.stage img')).toHaveCount(2);
  assert.deepEqual(await accessibilityFaults(page), []);
  await tabTo(page, page.locator('.what', { hasText: 'orders' }));
  await page.keyboard.press('Enter');
  await expect(page.locator('dialog pre')).toHaveCount(2);
  assert.deepEqual(await accessibilityFaults(page), []);
  await page.keyboard.press('Escape');
  await expect(page.locator('.what', { hasText: 'orders' })).toBeFocused();
  await page.keyboard.press('i');
  await tabTo(page, page.getByRole('treeitem', { selected: true }));
  await page.keyboard.press('ArrowDown');
  await expect(page.locator('.element .tag')).toHaveText('<p>');
  await page.keyboard.press('t');
  assert.deepEqual(await accessibilityFaults(page), []);
});

test('a run that leads outside itself is refused, and no report is left', async () => {
  const edit = (file, from, to) => fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace(from, to));
  const link = (file, target) => {
    fs.rmSync(file);
    fs.symlinkSync(target, file);
  };
  for (const lead of [
    (dir) => edit(join(dir, 'steps.jsonl'), 'steps/1.after.png', '../../private'),
    (dir, target) => edit(join(dir, 'steps.jsonl'), 'steps/1.after.html', target),
    (dir) => edit(join(dir, 'network.jsonl'), /"sha256":"\w+/, '"sha256":"../../../private'),
    (dir, target) => link(join(dir, 'steps/1.after.png'), target),
    (dir, target) => link(join(dir, 'console.jsonl'), target),
  ]) {
    const cwd = scratch();
    fs.writeFileSync(join(cwd, 'private'), 'not for the report');
    lead(writeRun(cwd, 'one', { steps: [{}], network: [{ response: 'x' }] }), join(cwd, 'private'));
    const { status, stderr } = await webwitness(['report'], { cwd });
    assert.match(stderr, /leads outside the run/);
    assert.equal(status, 2);
    assert.deepEqual(fs.readdirSync(join(cwd, 'runs')), ['one']);
  }
});
