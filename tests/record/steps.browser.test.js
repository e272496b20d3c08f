// What a client does becomes steps that read like its intent.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { origin } from '../support/origin.js';
import { playwright, record, scratch } from '../support/webwitness.js';

const FORM = `<!doctype html><body style="margin: 0">
  <button style="position: absolute; left: 300px; top: 200px; width: 80px; height: 30px" onclick="this.after('applied')">Apply</button>
  <label>Promo code: <input id="promo"></label>
  <label>Size <select><option>Small<option>Large</select></label>
  <label><input type="checkbox"> Gift</label>
  <label>Photo <input type="file"></label>
  <a href="#more" id="more">More</a>
  <div style="height: 4000px"></div><button id="far">Far</button>`;

const labels = (run) => run.steps().map(({ label }) => label);

test('each kind of action is one step, with its element and its own effect', async (t) => {
  const app = await origin(t, { '/': FORM });
  const photo = join(scratch(), 'cat.txt');
  writeFileSync(photo, 'a cat');
  const run = await record(
    [],
    playwright(
      async ({ page, url, photo }) => {
        await page.goto(url);
        await page.getByLabel('Promo code').pressSequentially('LAUNCH15');
        await page.keyboard.press('Enter');
        await page.getByText('Apply').click();
        await page.getByLabel('Size').selectOption('Large');
        await page.getByLabel('Gift').check();
        await page.getByLabel('Photo').setInputFiles(photo);
        await page.getByText('More').hover();
        await page.evaluate(() => document.querySelector('#more').click());
        await page.evaluate(() => scrollTo(0, 900));
        await page.getByText('Far').dblclick();
        await page.reload();
      },
      { url: `${app.url}/`, photo },
    ),
  );
  assert.equal(run.status, 0, run.stderr);
  assert.deepEqual(labels(run), [
    `navigate to ${app.url}/`,
    'type "LAUNCH15" in Promo code',
    'press Enter in Promo code',
    'click button "Apply"',
    'select "Large" in Size',
    'click checkbox "Gift"',
    'upload "cat.txt" to Photo',
    'hover over link "More"',
    'click link "More"',
    'scroll',
    'double-click button "Far"',
    'reload',
  ]);
  const [, type, , apply, select, tick] = run.steps();
  for (const [step, effect] of [
    [type, /value="LAUNCH15"/],
    [apply, /^ +applied/m],
    [select, /selected="">\s+Large/],
    [tick, /checked=""/],
  ]) {
    assert.doesNotMatch(run.file(step.before.dom), effect);
    assert.match(run.file(step.after.dom), effect);
  }
  assert.deepEqual(apply.box, { x: 300, y: 200, width: 80, height: 30 });
  assert.match(apply.after.dom, /^steps\/004-click-apply\.after\.html$/);
});

test('a change that no action explains is one step, however often the page changed', async (t) => {
  let push;
  const app = await origin(t, {
    '/': '<p id="news">none</p><button>Next</button><script>new EventSource("/news").onmessage = ({ data }) => { news.textContent = data; }</script>',
    '/news': (_, response) => {
      push = (text) => response.write(`data: ${text}\n\n`);
      response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
    },
    '/push': (request, response) => {
      push(request.url.split('?')[1]);
      response.end();
    },
  });
  const run = await record(
    [],
    playwright(
      async ({ page, url, mark }) => {
        await page.goto(url);
        await mark('quiet');
        for (const text of ['first', 'second']) {
          await fetch(`${url}/push?${text}`);
          await page.getByText(text).waitFor();
        }
        await page.click('button');
      },
      { url: app.url },
    ),
  );
  assert.deepEqual(
    run.steps().map(({ action }) => action),
    ['navigate', 'mark', 'change', 'click'],
    run.stderr,
  );
  const change = run.steps()[2];
  assert.match(run.file(change.before.dom), /none/);
  assert.match(run.file(change.after.dom), /^ +second/m);
});

test('a push that the client waits for ends its step, however soon the next action follows', async (t) => {
  let news;
  const app = await origin(t, {
    '/': '<button onclick="fetch(`/order?${this.textContent++}`)">0</button><script>new EventSource("/news").onmessage = ({ data }) => document.body.append(data)</script>',
    '/news': (_, response) => (news = response.writeHead(200, { 'content-type': 'text/event-stream' })).write('data: open\n\n'),
    '/order': (request, response) => {
      const order = request.url.split('?')[1];
      response.end();
      // One or another of these falls while the step's screenshot is on its way.
      setTimeout(() => news.write(`data: done ${order};\n\n`), order * 8);
    },
  });
  const order = async ({ page, url }) => {
    await page.goto(url);
    await page.getByText('open').waitFor();
    for (let order = 0; order < 16; order++) {
      await page.mouse.click(12, 12);
      await page.waitForFunction((text) => document.body.textContent.includes(text), `done ${order};`, { polling: 1 });
      await page.keyboard.press('Escape');
    }
  };
  const run = await record([], playwright(order, { url: app.url }));
  const clicks = run.steps().filter(({ action }) => action === 'click');
  assert.equal(clicks.length, 16, run.stderr);
  assert.deepEqual(
    clicks.filter(({ after }, order) => !run.file(after.dom).includes(`done ${order};`)).map(({ step }) => step),
    [],
  );
});

test('a dialog that is answered late is noted, and the page gets the answer', async (t) => {
  const app = await origin(t, { '/': '<button onclick="this.after(`answer ${confirm(\'Delete it?\')}`)">Delete</button>' });
  const run = await record(
    [],
    playwright(
      async ({ page, url, sleep }) => {
        page.on('dialog', (dialog) => sleep(2000).then(() => dialog.accept()));
        await page.goto(url);
        await page.click('button');
        return page.textContent('body');
      },
      { url: app.url },
    ),
  );
  assert.match(run.stdout, /answer true/, run.stderr);
  assert.deepEqual(labels(run).slice(1), ['click button "Delete"', 'accept confirm "Delete it?"']);
  assert.deepEqual(
    run.console().map(({ kind, text, step }) => [kind, text, step]),
    [['dialog', 'confirm "Delete it?"', 2]],
  );
  assert.match(run.file(run.steps()[1].after.dom), /^ +answer true/m);
});

test('tabs, popups and frames keep their own steps, requests and boxes', async (t) => {
  const other = await origin(t, {
    '/pay': '<body style="margin: 0"><button style="width: 50px; height: 20px" onclick="fetch(\'/paid\')">Pay</button>',
  });
  const app = await origin(t, {
    '/': `<body style="margin: 0"><iframe style="border: 0; position: absolute; left: 100px; top: 50px" src="http://localhost:${other.port}/pay"></iframe>
      <button onclick="window.open('/help')">Help</button>`,
    '/help': '<button onclick="fetch(\'/read\')">Read</button>',
  });
  const run = await record(
    [],
    playwright(
      async ({ page, url }) => {
        await page.goto(url);
        const [popup] = await Promise.all([page.waitForEvent('popup'), page.getByText('Help').click()]);
        await Promise.all([popup.waitForResponse('**/read'), popup.getByText('Read').click()]);
        await popup.close();
        await page.frameLocator('iframe').getByText('Pay').click();
      },
      { url: app.url },
    ),
  );
  const steps = run.steps().filter(({ action }) => action !== 'change');
  assert.deepEqual(
    steps.slice(1).map(({ tab, label }) => [tab, label]),
    [
      [1, 'click button "Help"'],
      [2, `popup opens ${app.url}/help`],
      [2, 'click button "Read"'],
      [2, 'close the tab'],
      [1, 'click button "Pay"'],
    ],
    run.stderr,
  );
  const causeOf = (path) => run.network().find(({ url }) => url.endsWith(path)).step;
  assert.deepEqual([causeOf('/read'), causeOf('/paid')], [steps[3].step, steps[5].step]);
  assert.deepEqual(steps[5].box, { x: 100, y: 50, width: 50, height: 20 });
});
