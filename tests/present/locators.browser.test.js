// The locators that a report's inspector offers, tried in Playwright on the page that was recorded.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { expect } from '@playwright/test';
import { origin, serve } from '../support/origin.js';
import { launchBrowser, openPage } from '../support/reviewer.js';
import { playwright, record, webwitness } from '../support/webwitness.js';
import { png } from '../support/written-run.js';

/** Each element under test has a `data-case`, and the kind of locator that it should get. */
const AWKWARD = `<!doctype html><meta charset="utf-8"><title>Awkward</title>
  <style>
    .starred::before { content: '★' }
    .next::after { content: 'page'; display: block }
    .loud { text-transform: uppercase }
  </style>
  <button data-case="getByRole tight">Cart (<span>3</span>)</button>
  <button data-case="getByRole spaced"><b>Pay </b>now</button>
  <button data-case="getByRole quoted">Ann's <i>"best"</i> a/b</button>
  <button data-case="getByRole blocks"><div>Two</div><div>lines</div>and<br>more</button>
  <button data-case="getByRole loud" class="loud">Shout</button>
  <button data-case="getByRole partly-hidden">Send<span hidden> later</span><span aria-hidden="true">→</span></button>
  <a data-case="getByRole image-link" href="/home"><img data-case="getByRole image" src="/logo.png" alt="Home" onload="window.loaded = true"></a>
  <button data-case="getByRole svg"><svg width="9" height="9"><title>Close</title></svg></button>
  <button data-case="getByRole icon"> <i title="Edit"></i> </button>
  <button data-case="getByRole titled" title="Help"> <i></i> </button>
  <button data-case="getByRole shown-twin">Save</button><button data-case="locator hidden-twin" style="display: none">Save</button>
  <p data-case="locator shown-text">Sold out</p><p hidden>Sold out</p>
  <p data-case="getByText text">In stock</p>
  <input data-case="getByRole file" type="file"><label>Photo <input data-case="getByRole labelled-file" type="file"></label>
  <span id="bill">Billing</span><span id="street" hidden>street <b>name</b></span>
  <input data-case="getByRole labelledby" aria-labelledby="bill street">
  <label>Size <select data-case="getByRole wrapped"><option>Small<option data-case="getByRole option">Large</select></label>
  <label for="pin">Code word</label><input data-case="getByRole password" id="pin" type="password">
  <input data-case="getByRole placeholder" placeholder="Search"><input data-case="getByRole submit" type="submit">
  <label><input data-case="locator beside-value" type="checkbox" id="remind"> Remind me in <input id="days" value="seventeen"> days</label>
  <button data-case="getByRole before" class="starred">Favourite</button><a data-case="getByRole after" class="next" href="/2">Next</a>
  <details><summary data-case="getByText summary">More</summary><button data-case="getByText folded">Folded</button></details>
  <x-button><b data-case="locator slotted"></b>Slotted</x-button>
  <div data-case="getByRole host" role="button" id="host"></div>
  <x-field label="Given name"></x-field><x-field label="Family name"></x-field>
  <ul><li>Tea <button data-case="locator row">Remove</button><li>Milk <button>Remove</button></ul>
  <iframe srcdoc="<button data-case='locator framed'>Save</button>"></iframe>
  <script>
    const shadow = (element, html) => (element.attachShadow({ mode: 'open' }).innerHTML = html);
    shadow(document.querySelector('x-button'), '<button data-case="getByRole shadowed"><slot></slot></button>');
    shadow(host, '<span data-case="getByText in-shadow">Inside</span>');
    for (const [index, field] of document.querySelectorAll('x-field').entries()) {
      shadow(field, '<label for="in">' + field.getAttribute('label') + '</label><input data-case="locator same-id-' + index + '" id="in">');
    }
  </script>`;
const CASE_COUNT = 36;

let browser, run, site;
const closers = [];
before(async () => {
  site = await origin({ after: (close) => closers.push(close) }, { '/': AWKWARD, '/logo.png': serve('image/png', png(8, 8)) });
  const drive = async ({ page, url }) => {
    await page.goto(url);
    for (const name of ['tight', 'loud', 'image-link', 'icon', 'shadowed', 'beside-value']) {
      await page.locator(`[data-case$=" ${name}"]`).hover();
    }
  };
  run = await record([], playwright(drive, { url: site.url }));
  assert.equal(run.status, 0, run.stderr);
  await webwitness(['report', '-o', 'report.html'], { cwd: run.cwd });
  browser = await launchBrowser();
});
after(async () => {
  await browser?.close();
  for (const close of closers) close();
});

/** Walks down the inspector's whole tree with the keyboard, and gives the locator that it offers for each case. */
async function offeredLocators(report) {
  const chosen = report.getByRole('treeitem', { selected: true });
  await expect(chosen).toHaveText('<body>');
  await chosen.focus();
  const offered = new Map();
  for (;;) {
    const row = await chosen.evaluate((item) => ({ text: item.textContent, expanded: item.ariaExpanded, isLast: !item.nextSibling }));
    const name = /^<.* data-case="([^"]+)"/.exec(row.text)?.[1];
    if (name && !offered.has(name)) {
      await expect(report.locator('.element .tag')).toHaveText(row.text);
      offered.set(name, await report.locator('.element code').first().textContent());
    }
    if (row.expanded === 'false') await report.keyboard.press('ArrowRight');
    else if (row.isLast) return offered;
    await report.keyboard.press('ArrowDown');
  }
}

test('every locator that the inspector offers finds its element and no other, and nothing of the page loads or runs', async () => {
  const requestCount = site.received.length;
  const report = await openPage(browser, `file://${run.cwd}/report.html`);
  await report.locator('.thumb').last().click();
  await report.getByRole('button', { name: 'Inspect', exact: true }).click();
  const offered = await offeredLocators(report);
  assert.deepEqual(report.troubles, []);
  assert.equal(site.received.length, requestCount);
  assert.equal(await report.evaluate(() => window.loaded), undefined);

  const live = await browser.newPage();
  await live.goto(site.url);
  const wrong = [];
  for (const [name, code] of offered) {
    const locator = new Function('page', `return ${code}`)(live);
    const found = await locator.evaluateAll((elements) => elements.map((element) => element.dataset.case ?? element.outerHTML));
    const [kind] = name.split(' ');
    if (found.join() !== name || !code.startsWith(`page.${kind}(`)) wrong.push(`${name}: ${code} finds [${found}]`);
  }
  assert.deepEqual(wrong, []);
  assert.equal(offered.size, CASE_COUNT);
});

test("a step's label names its element as a person reads it, and without a field's value", () => {
  assert.deepEqual(
    run
      .steps()
      .slice(1)
      .map(({ label }) => label),
    [
      'hover over button "Cart (3)"',
      'hover over button "SHOUT"',
      'hover over link "Home"',
      'hover over button "Edit"',
      'hover over button "Slotted"',
      'hover over checkbox "Remind me in days"',
    ],
  );
});
