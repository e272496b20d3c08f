// One real run, as its reviewer meets it: its writes, its pages, a search of it, and its film.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { expect as expectSoon } from '@playwright/test';
import { WebSocketServer } from 'ws';
import { origin, serve } from '../support/origin.js';
import { launchBrowser, openPage } from '../support/reviewer.js';
import { launch, playwright, record, scratch, webwitness } from '../support/webwitness.js';
import { png, writeRun } from '../support/written-run.js';

const expect = expectSoon.configure({ timeout: 30_000 });
const NOTE = `it's "$(touch pwned)" \x1b[0m é`;
const PAGE = `<!doctype html><body style="margin: 0; background: #fff">
  <div id="secret" style="width: 300px; height: 100px; background: #0f0"></div>
  <table><tr><td>Ada<td><button>Remove</button><tr><td>Grace<td><button style="color: rgb(1, 2, 3)">Remove</button></table>
  <button id="save">Save</button><p id="told"></p>
  <script>
    const send = (path, method, body, headers) => fetch(path, { method, body, headers }).then((it) => it.text()).catch(() => {});
    document.querySelectorAll('td button')[1].onclick = async () => {
      for (const id of [1, 2, 3, 3]) await send('/users?id=' + id, 'DELETE');
      told.textContent = 'Receipt ' + JSON.parse(await send('/receipt', 'GET')).number;
    };
    save.onclick = async () => {
      const form = new FormData();
      form.append('title', 'Kettle');
      form.append('photo', await (await fetch('/photo.png')).blob(), 'photo.png');
      await send('/api/upload', 'POST', form);
      await send('/api/note', 'PUT', ${JSON.stringify(NOTE)}, { 'x-kind': "a'b" });
      for (const path of ['refused', 'reset', 'broken']) await send('/api/' + path, 'POST', path);
      send('/api/silent', 'POST', 'silent');
      const socket = new WebSocket('ws://' + location.host + '/graphql', 'graphql-transport-ws');
      socket.onopen = () => {
        socket.send(JSON.stringify({ id: '1', type: 'subscribe', payload: { query: 'mutation Wipe { wipe }' } }));
        told.textContent = 'Saved';
      };
    };
  </script>`;

let browser, run, site, page;
const closers = [];
before(async () => {
  site = await origin(
    { after: (close) => closers.push(close) },
    {
      '/': PAGE,
      '/receipt': serve('application/json', '{"number":"caf\\u00e9-77"}'),
      '/photo.png': serve('image/png', png(8, 8)),
      '/api/refused': serve('text/plain', 'no', {}, 409),
      '/api/reset': (request) => request.socket.resetAndDestroy(),
      '/api/broken': (_, response) => response.writeHead(200, { 'content-length': 99 }).write('half', () => response.destroy()),
      '/api/silent': () => {},
    },
  );
  new WebSocketServer({ server: site.server });
  const drive = async ({ page, url, mark }) => {
    await page.goto(url);
    await page.getByRole('button', { name: 'Remove' }).last().click();
    await page.getByText('Receipt').waitFor();
    await page.click('#save');
    await page.getByText('Saved').waitFor();
    await mark('done');
  };
  const flags = ['--allow', `write(${site.host}/api/*)`, '--graphql', `${site.host}/graphql`];
  const cwd = scratch();
  fs.writeFileSync(join(cwd, 'webwitness.toml'), 'mask = ["#secret"]');
  [browser, run] = await Promise.all([launchBrowser(), record(flags, playwright(drive, { url: site.url }), { cwd })]);
  await webwitness(['report', '-o', 'report.html'], { cwd: run.cwd });
  page = await openPage(browser, `file://${run.cwd}/report.html`);
});
after(async () => {
  await browser.close();
  for (const close of closers) close();
  assert.deepEqual(page.troubles, []);
});

async function opened(words) {
  await page.keyboard.press('Escape');
  for (const more of await page.locator('#summary .more').all()) await more.click().catch(() => {});
  await page.locator('#summary .what', { hasText: words }).first().click();
  return page.locator('dialog[open]');
}

test('each write has its own address, body and outcome in the terminal', async () => {
  const { stdout } = await webwitness(['show'], { cwd: run.cwd });
  for (const text of [run.stderr, stdout]) {
    assert.deepEqual(
      text
        .replace(/^webwitness: first block: .*/m, '')
        .match(/(\d× )?(blocked )?DELETE \S+/g)
        .map((it) => it.replace(/blocked |http.*\?/g, '')),
      ['DELETE id=1:', 'DELETE id=2:', '2× DELETE id=3:'],
    );
    assert.match(text, /body: title=Kettle, photo=\(the file photo.png\)/);
    assert.match(text, /body: .*mutation Wipe/);
    assert.match(text, /409 Conflict/);
  }
  assert.equal(run.stderr.match(/add: --allow 'DELETE/g).length, 1);
  const { permitted } = JSON.parse((await webwitness(['show', '--json'], { cwd: run.cwd })).stdout);
  const outcomes = Object.fromEntries(permitted.map(({ url, failed, outcome }) => [url.split('/').at(-1), [failed, outcome]]));
  assert.deepEqual(outcomes.note, [false, '200 OK']);
  for (const [name, words] of Object.entries({
    refused: /409/,
    reset: /reset|closed/,
    broken: /200, and then .*broke off/,
    silent: /never answered/,
  })) {
    assert.equal(outcomes[name][0], true, name);
    assert.match(outcomes[name][1], words);
  }
});

test('each write opens in the report, with a form as its fields and a message as its text', async () => {
  for (const id of [1, 2, 3]) await expect((await opened(`id=${id}`)).locator('.url')).toHaveText(`${site.url}/users?id=${id}`);
  const upload = await opened('upload');
  await expect(upload).toContainText(/title\s*Kettle\s*photo\s*photo.png/);
  await expect(upload.locator('img')).toHaveJSProperty('naturalWidth', 8);
  await expect(await opened('MESSAGE')).toContainText('mutation Wipe');
  await expect(await opened('silent')).toContainText('never answered');
  await expect(page.locator('.group.write .pill.bad')).toHaveCount(4);
});

test('a request that is copied as curl sends the same again, and does nothing else', async () => {
  const drawer = await opened('note');
  await drawer.getByRole('button', { name: 'Copy as curl' }).click();
  const command = await drawer.locator('.curl pre').textContent();
  const { cwd } = await launch('bash', ['-c', command], { env: { no_proxy: '*' } }).ended;
  const [first, again] = site.received.filter(({ path }) => path === '/api/note');
  assert.deepEqual([again.method, again.body, again.headers['x-kind']], ['PUT', first.body, "a'b"]);
  assert.deepEqual(fs.readdirSync(cwd), []);
});

test('pointing at a screenshot gives the element, its styles and a locator that finds it', async () => {
  await page.keyboard.press('Escape');
  await page.locator('.thumb').nth(1).click();
  await page.getByRole('button', { name: 'Inspect', exact: true }).click();
  const { box, viewport } = run.steps()[1];
  const frame = page.locator('.inspection .frame');
  const scale = (await frame.boundingBox()).width / viewport.width;
  await frame.click({ position: { x: (box.x + box.width / 2) * scale, y: (box.y + box.height / 2) * scale } });
  await expect(page.locator('.element')).toContainText(/<button.*color\s*rgb\(1, 2, 3\)/s);
  await expect(page.getByRole('treeitem', { selected: true })).toContainText('<button style');
  const app = await browser.newPage();
  await app.goto(site.url);
  const found = new Function('page', `return ${await page.locator('.element code').first().textContent()}`)(app);
  await expect(found).toHaveCSS('color', 'rgb(1, 2, 3)');
});

test('a search finds the step and the response in which a text first appeared', async () => {
  await page.getByRole('button', { name: 'Search the run' }).click();
  await page.keyboard.type('Café-77');
  await expect(page.locator('.results')).toContainText(/In the page.*Remove.*first\s*Step 2.*In a response.*receipt/s);
  await page.locator('.results .what').first().click();
  await expect(page.locator('.element .tag')).toHaveText('<p id="told">');
});

/** Exports a film and opens it. `colourAt` goes to a time in the film, and gives the colour of a pixel there. */
async function film(cwd) {
  const { status, stderr } = await webwitness(['export', 'video', '-o', 'film.webm'], { cwd });
  assert.equal(status, 0, stderr);
  const player = await browser.newPage();
  const bytes = fs.readFileSync(join(cwd, 'film.webm'));
  const duration = await player.evaluate(async (base64) => {
    window.video = Object.assign(document.createElement('video'), { src: `data:video/webm;base64,${base64}` });
    await new Promise((resolve, reject) => Object.assign(window.video, { onloadeddata: resolve, onerror: reject }));
    return window.video.duration;
  }, bytes.toString('base64'));
  const colourAt = (...place) =>
    player.evaluate(async ([currentTime, x, y]) => {
      await new Promise((onseeked) => Object.assign(window.video, { onseeked, currentTime }));
      const pen = new OffscreenCanvas(1280, 816).getContext('2d');
      pen.drawImage(window.video, 0, 0);
      return [...pen.getImageData(x, y, 1, 1).data.slice(0, 3)];
    }, place);
  return { duration, colourAt, size: bytes.length };
}

test('the film has a duration, can be sought, calls out a block and keeps the masks', async () => {
  const { duration, colourAt } = await film(run.cwd);
  assert.ok(duration > 8 && duration < 30, `${duration} s`);
  const isRed = ([red, green]) => red > 150 && green < 80;
  assert.deepEqual([isRed(await colourAt(3.5, 1270, 700)), isRed(await colourAt(0.5, 1270, 700))], [true, false]);
  const [red, green] = await colourAt(0.5, 100, 50);
  assert.ok(green - red < 50, 'the masked element is not green');
});

test('a step of pure noise stays within its share of 10 MB for 50', async () => {
  const cwd = scratch();
  const noise = () => ({ shot: png(1280, 720, () => Math.random() * 256) });
  writeRun(cwd, 'noisy', {
    steps: [{ before: noise(), after: noise(), box: { x: 9, y: 9, width: 9, height: 9 }, viewport: { width: 1280, height: 720 } }],
  });
  const { size } = await film(cwd);
  assert.ok(size < 10e6 / 50, `${size} bytes`);
});
