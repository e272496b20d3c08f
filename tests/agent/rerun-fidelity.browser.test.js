// A rerun and an exported test do what the client really did, or say that they cannot.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { MODULES } from '../support/clients.js';
import { html } from '../support/mcp.js';
import { certificate, origin, serve } from '../support/origin.js';
import { exported, recordFlow, rerun } from '../support/rerun.js';
import { webwitness } from '../support/webwitness.js';

const BOARD = `<h2>To do</h2><ul id="todo"><li>Wash</li><li>Cook</li></ul><h2>Done</h2><ul id="done" style="height:90px"></ul>
  <script src="/sortable.js"></script><script>for (const list of [todo, done]) new Sortable(list, { group: 'cards' })</script>`;
const EDITOR = `<div contenteditable id="editor"><p>First line</p><p>Second line</p>
  <p><input type="checkbox" contenteditable="false" onclick="ticked.textContent = 'Ticked'"> Task</p></div>
  <p id="ticked"></p><p id="keys"></p>
  <script>onkeydown = (event) => { if (event.shiftKey && event.code === 'KeyZ') keys.textContent = 'Key ' + event.key; }</script>`;

test('keys, a selection, a paste, a checkbox in an editor and a drag are taken again, and exported', async (t) => {
  const sortable = serve('text/javascript', readFileSync(join(MODULES, 'sortablejs/Sortable.min.js')));
  const app = await origin(t, { '/': html(BOARD + EDITOR), '/sortable.js': sortable });
  const run = await recordFlow(app.url, async ({ page, url }) => {
    await page.goto(url);
    await page.getByText('Cook').dragTo(page.locator('#done'), { steps: 8 });
    await page.locator('#done').getByText('Cook').waitFor();
    await page.getByText('First line').click();
    await page.evaluate(() => {
      const [first, second] = document.querySelectorAll('#editor p');
      getSelection().setBaseAndExtent(first.firstChild, 5, second.firstChild, 6);
    });
    await page.keyboard.press('Backspace');
    await page.context().grantPermissions(['clipboard-write']);
    await page.evaluate(() => navigator.clipboard.writeText(' pasted'));
    await page.keyboard.press('ControlOrMeta+V');
    await page.keyboard.press('Control+Shift+z');
    await page.getByRole('checkbox').click();
  });
  assert.match(run.file(run.steps().at(-1).after.dom), /First.pasted.line.*Ticked.*Key z/s);
  const again = await rerun(run);
  assert.equal(again.status, 0, again.said);

  const { source, test: runExported } = await exported(run);
  const passed = await runExported();
  assert.equal(passed.status, 0, passed.stdout);
  app.routes['/'] = html(BOARD.replace("{ group: 'cards' }", '{}') + EDITOR);
  assert.equal((await runExported()).status, 1, source);
});

test('a row is found though the flow has lowered its stock, and a stop gives the diff so far', async (t) => {
  let [stock, label] = [9, 'Close'];
  const row = (name, left) => `<tr><td>${name}<td>${left} in stock<td><button onclick="sold.textContent = 'Sold ${name}'">Buy</button>`;
  const page = () => html(`<table>${row('Teapot', stock--)}${row('Mug', 3)}</table><p id="sold"></p><button>${label}</button>`);
  const app = await origin(t, { '/': (_, response) => response.setHeader('content-type', 'text/html').end(page()) });
  const run = await recordFlow(app.url, async ({ page, url }) => {
    await page.goto(url);
    await page.getByRole('row', { name: 'Teapot' }).getByRole('button').click();
    await page.getByText('Close').click();
  });
  label = 'Leave';
  const again = await rerun(run);
  assert.equal(again.status, 1);
  assert.match(again.said, /Stopped at step 3.*Up to that step:.*\[-9-\]\{\+8\+\} in stock/s);
  assert.match(again.file(again.steps()[1].after.dom), /Sold Teapot/);
});

test('what cannot be taken again is never blamed on the app, and the run says so too', async (t) => {
  const app = await origin(t, { '/': html('<div contenteditable></div>') }, { tls: certificate(['127.0.0.1']) });
  const insecure = ['--insecure-upstream', app.host];
  const drive = async ({ page, url }) => {
    await page.goto(url);
    await page.locator('div').click();
  };
  const run = await recordFlow(app.url, drive, { options: { ignoreHTTPSErrors: true } });
  const untrusted = await rerun(run);
  assert.equal(untrusted.status, 125);
  assert.ok(untrusted.said.includes(insecure.join(' ')), untrusted.said);
  assert.match((await exported(run)).source, /ignoreHTTPSErrors: true/);

  const fill = async ({ page, url }) => {
    await page.goto(url);
    await page.evaluate(() => document.querySelector('div').append('Filled'));
  };
  const filled = await recordFlow(app.url, fill, { flags: insecure });
  const again = await rerun(filled, insecure);
  assert.deepEqual([again.status, again.manifest().status], [125, 'failed']);
  assert.match(
    (await webwitness(['export', 'markdown', 'latest'], { cwd: filled.cwd })).stdout,
    /says nothing about the app: step 2 changed the page/,
  );
});
