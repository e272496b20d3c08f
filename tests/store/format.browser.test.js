// Every command that reads a run, on one that was recorded in format 1. That run is never recorded again.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { before, describe, test } from 'node:test';
import { expect } from '@playwright/test';
import validate from 'har-validator';
import { diff, edits } from '../support/diff.js';
import { launchBrowser, openPage } from '../support/reviewer.js';
import { playwright, record, ROOT, scratch, webwitness } from '../support/webwitness.js';

const ID = 'run-format-1';
const DIGEST = 'bf480da5baf4f1ec55879991683c7ba8f9a15a1454ea0d0d1bb058dcbfe6b700';
const FIXTURE = join(ROOT, 'fixtures', ID);
const cwd = scratch();

async function output(...args) {
  const { status, stdout, stderr } = await webwitness(args, { cwd });
  assert.equal(status, 0, stderr);
  return stdout;
}

before(async () => {
  await output('pack', FIXTURE, '-o', 'packed.tar.zst');
  await output('push', FIXTURE, '--store', 'store');
});

for (const [form, run] of Object.entries({
  'as a folder': FIXTURE,
  'as an archive': 'packed.tar.zst',
  'in a store': `file://${cwd}/store/latest`,
})) {
  describe(form, () => {
    test('verify', async () => assert.match(await output('verify', run, '--digest', DIGEST), /^verified/));

    test('show', async () => {
      const shown = JSON.parse(await output('show', run, '--json'));
      assert.deepEqual(
        shown.steps.map(({ action }) => action),
        ['navigate', 'type', 'click', 'mark'],
      );
      assert.deepEqual(
        [shown.status, shown.blocked[0].url, shown.console_errors[0].text],
        ['failed', 'https://pay.test/charge', 'Payment failed'],
      );
      assert.match(await output('show', run, '--requests'), /click button "Order".*\n +201 POST/);
    });

    test('diff', async () => {
      assert.equal((await diff(cwd, FIXTURE, run)).verdict, 'same');
      assert.deepEqual(edits(await diff(cwd, run, '--step', '3')), [
        ['Shop', 'Done'],
        ['$60.00', '$54.00'],
      ]);
    });

    test('export', async () => {
      const { entries } = (await validate.har(JSON.parse(await output('export', 'har', run)))).log;
      assert.deepEqual(
        entries.map(({ response }) => response.status),
        [200, 101, 201, 500, 403],
      );
      assert.deepEqual([entries[1]._webSocketMessages[0].data, entries[2].request.postData.text], ['3 left', '{"coupon":"TEA"}']);
      assert.match(await output('export', 'junit', run), /name="step 3: [^>]*>\s*<failure[^>]*pay\.test/);
      assert.match(await output('export', 'markdown', run), /Failed.*api\/orders.*pay\.test.*Payment failed.*api\/receipt/s);
    });
  });
}

test('unpack, pull, list and prune', async () => {
  for (const [folder, ...command] of [
    ['unpacked', 'unpack', 'packed.tar.zst'],
    ['pulled', 'pull', '--store', 'store'],
  ]) {
    await output(...command, '--runs-dir', folder);
    assert.match(await output('list', '--runs-dir', folder), /^run-format-1 +failed .* 4 +5 +1 +1 +node checkout\.mjs$/m);
    await output('prune', '--keep', '0', '--include-failed', '--runs-dir', folder);
    assert.deepEqual(fs.readdirSync(join(cwd, folder)), ['.gitignore']);
  }
});

test('report', async (t) => {
  await output('report', 'packed.tar.zst', '-o', 'report.html');
  const browser = await launchBrowser();
  t.after(() => browser.close());
  const page = await openPage(browser, `file://${cwd}/report.html`);
  await page.locator('.stage img').nth(1).waitFor();
  await page.locator('.change ins', { hasText: '$54.00' }).waitFor();
  await expect(page.locator('.group')).toHaveText([/orders/, /pay\.test/, /Payment failed/, /receipt.*500/]);
  assert.deepEqual(page.troubles, []);
});

test('--replay', async () => {
  const { url } = JSON.parse(await output('show', FIXTURE, '--json')).steps[0];
  const visit = async ({ page, url }) => (await page.goto(url), page.textContent('#total'));
  const run = await record(['--replay', FIXTURE, '--resolve', 'shop.test=127.0.0.1'], playwright(visit, { url }));
  assert.equal(JSON.parse(run.stdout), 'Total: $60.00', run.stderr);
});

test('a newer format is refused by name', async () => {
  const newer = join(scratch(), ID);
  fs.cpSync(FIXTURE, newer, { recursive: true });
  fs.writeFileSync(join(newer, 'run.json'), JSON.stringify({ format: 2, id: { shape: 'unknown' } }));
  for (const command of [['show'], ['report'], ['diff', FIXTURE], ['export', 'har'], ['pack'], ['verify'], ['push', '--store', 'store']]) {
    const { status, stderr } = await webwitness([...command, newer], { cwd });
    assert.match(stderr, /has format 2.*upgrade/);
    assert.equal(status, 2);
  }
});
