// A capture holds the whole page, or says what it lacks.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { origin, serve } from '../support/origin.js';
import { INK_STYLE, ink, picturesWithSecrets } from '../support/secrets.js';
import { playwright, record } from '../support/webwitness.js';

const visit = (url) =>
  playwright(
    async ({ page, url }) => {
      await page.goto(url);
    },
    { url },
  );

test('shadow roots and frames of every kind are in the DOM file, though the page patches the DOM', async (t) => {
  const other = await origin(t, {
    '/outer': '<p>in cross-site</p><iframe src="http://nested.test:PORT/inner"></iframe>',
    '/inner': '<p>in nested</p>',
  });
  other.routes['/outer'] = other.routes['/outer'].replace('PORT', other.port);
  const app = await origin(t, {
    '/': `<div id="a"></div><div id="b"></div><iframe srcdoc="<p>in srcdoc</p>"></iframe><iframe src="http://localhost:${other.port}/outer"></iframe>
      <script>
        a.attachShadow({ mode: 'open' }).append('in ', 'open');
        b.attachShadow({ mode: 'closed' }).append('in ', 'closed');
        for (const name of ['firstChild', 'childNodes']) Object.defineProperty(Node.prototype, name, { get: () => null });
      </script>`,
  });
  const run = await record(['--resolve', 'nested.test=127.0.0.1'], visit(app.url));
  const lines = run
    .file(run.steps().at(-1).after.dom)
    .split('\n')
    .map((line) => line.trim());
  assert.deepEqual(
    lines.filter((line) => line.startsWith('in ')),
    ['in open', 'in closed', 'in srcdoc', 'in cross-site', 'in nested'],
    run.stderr,
  );
});

test('100,000 nodes and a lazy frame are captured, and a page stuck in a loop leaves a gap', async (t) => {
  const app = await origin(t, {
    '/': `<div hidden>${'<i>x</i>'.repeat(50_000)}<b>the last</b></div><div style="height: 90000px"></div><iframe loading="lazy" src="/never"></iframe>`,
    '/stuck': '<button onclick="setTimeout(() => { for (;;); })">Hang</button>',
  });
  const run = await record(
    [],
    playwright(
      async ({ page, url, mark }) => {
        await page.goto(url);
        await mark('large');
        await page.goto(`${url}/stuck`);
        await page.mouse.click(20, 15);
        process.exit();
      },
      { url: app.url },
    ),
  );
  assert.equal(run.status, 0, run.stderr);
  assert.match(run.file(run.steps().find(({ action }) => action === 'mark').after.dom), /the last/);
  assert.ok(!app.saw('GET', '/never'));
  const { action, after, gap } = run.steps().at(-1);
  assert.deepEqual([action, after], ['click', null]);
  assert.match(gap, /no capture after the step/);
  assert.match(run.stderr, /1 gap/);
});

test('answers from the cache and from a service worker are in the log, marked so', async (t) => {
  const app = await origin(t, {
    '/': '<h1>Shop</h1>',
    '/prices': serve('text/plain', 'tea 4', { 'cache-control': 'max-age=600' }),
    '/worker.js': serve(
      'text/javascript',
      `onactivate = (event) => event.waitUntil(clients.claim());
      onfetch = (event) => event.request.url.endsWith('/offline') && event.respondWith(new Response('made up'));`,
    ),
  });
  const run = await record(
    [],
    playwright(
      async ({ page, url }) => {
        await page.goto(url);
        await page.evaluate(async () => {
          const get = async (path) => (await fetch(path)).text();
          await get('/prices');
          await get('/prices');
          await Promise.all([
            navigator.serviceWorker.register('/worker.js'),
            new Promise((resolve) => {
              navigator.serviceWorker.oncontrollerchange = resolve;
            }),
          ]);
          await get('/offline');
        });
      },
      { url: app.url },
    ),
  );
  const sources = (path) =>
    run
      .network()
      .filter(({ url }) => url.endsWith(path))
      .map(({ source, status }) => `${source} ${status}`)
      .sort();
  assert.deepEqual([sources('/prices'), sources('/offline')], [['cache 200', 'network 200'], ['service-worker 200']], run.stderr);
  assert.ok(!app.saw('GET', '/offline'));
});

test('messages and uncaught errors of pages and workers are in the console log, with their step', async (t) => {
  const app = await origin(t, {
    '/': `<script>console.log('%s left', 3, { tea: 'green' })</script>
      <button onclick="new Worker('/worker.js').onmessage = () => { this.id = 'done'; missing(); }">Go</button>`,
    '/worker.js': serve('text/javascript', 'console.warn("from the worker"); postMessage(0)'),
  });
  const run = await record(
    [],
    playwright(
      async ({ page, url }) => {
        await page.goto(url);
        await page.click('button');
        await page.waitForSelector('#done');
      },
      { url: app.url },
    ),
  );
  assert.deepEqual(
    run
      .console()
      .map(({ step, kind, level, text }) => [step, kind, level, text.split('\n')[0]])
      .sort(),
    [
      [1, 'console', 'log', '3 left {"tea": "green"}'],
      [2, 'console', 'warning', 'from the worker'],
      [2, 'exception', 'error', 'Uncaught ReferenceError: missing is not defined'],
    ],
  );
});

test('100 like steps, a large script each time and a 200 MB upload leave a small run', async (t) => {
  // A hundred copies would take 20 MB, even compressed.
  const script = `/* ${Array.from({ length: 30_000 }, () => Math.random().toString(36).slice(2, 12)).join(' ')} */`;
  const app = await origin(t, {
    '/': '<h1>Same</h1><script src="/app.js"></script>',
    '/app.js': serve('text/javascript', script, { 'cache-control': 'no-store' }),
  });
  const run = await record(
    ['--allow', `PUT(${app.host})`],
    playwright(
      async ({ page, url }) => {
        for (let step = 0; step < 100; step++) await page.goto(url);
        await page.evaluate(() => fetch('/upload', { method: 'PUT', body: new Blob(Array(200).fill(new Blob([new Uint8Array(1e6)]))) }));
      },
      { url: app.url },
    ),
    { timeout: 400_000 },
  );
  assert.equal(app.received.find(({ method }) => method === 'PUT')?.body.length, 200e6, run.stderr);
  const { size, truncated } = run.network().find(({ method }) => method === 'PUT').request_body;
  assert.deepEqual([size, truncated, run.steps().length], [200e6, true, 100]);
  const bytes = readdirSync(run.dir, { recursive: true }).reduce((sum, path) => sum + statSync(join(run.dir, path)).size, 0);
  assert.ok(bytes < 10e6, `${bytes} bytes`);
});

test('a page past the limit keeps its pictures, without the secrets in them, and has a gap for the rest', async (t) => {
  const secret = 'made-up-value-7391';
  const menu = `<div style="position: fixed; top: 9px; left: 400px"><span class="secret">${secret}</span></div>`;
  const rows = Array.from({ length: 15_000 }, (_, row) => `<tr><td>row ${row}${row === 12_000 ? menu : ''}`).join('');
  const app = await origin(t, {
    '/': `<!doctype html>${INK_STYLE}<button class="stays">Go</button><p class="secret">${secret}</p><table>${rows}</table>`,
  });
  const click = async ({ page, url }) => {
    await page.goto(url);
    await page.mouse.click(20, 20);
  };
  const run = await record([], playwright(click, { url: app.url }), { env: { SHOP_API_KEY: secret } });
  const { after, gap } = run.steps().at(-1);
  assert.match(gap, /^the page is too large/, run.stderr);
  assert.ok(ink(readFileSync(join(run.dir, after.screenshot))).blue);
  assert.deepEqual(picturesWithSecrets(run), []);
  assert.match(run.file(after.dom), /REDACTED[^]*row 3\n/);
  assert.doesNotMatch(run.file(after.dom), /row 9000/);
});

test('a picture shows the state that its DOM file has, though pushes keep arriving', async (t) => {
  let events;
  const app = await origin(t, {
    '/': `<!doctype html><body onclick="fetch('/ask?' + (window.asked = (window.asked ?? 0) + 1))" style="height: 100vh"><script>
      new EventSource('/events').onmessage = ({ data }) => (document.body.style.background = data % 2 ? 'red' : 'blue');
    </script>`,
    '/events': (_, response) => (events = response.writeHead(200, { 'content-type': 'text/event-stream' })).write('data: 0\n\n'),
    '/ask': (request, response) => {
      const number = request.url.split('?')[1];
      response.end();
      // One or another of these falls between a capture's DOM snapshot and its screenshot.
      setTimeout(() => events.write(`data: ${number}\n\n`), number * 5);
    },
  });
  const ask = async ({ page, url, sleep }) => {
    await page.goto(url);
    for (let click = 0; click < 16; click++) {
      await page.mouse.click(40 + click * 10, 40);
      await sleep(120);
    }
  };
  const run = await record([], playwright(ask, { url: app.url }));
  const captures = run
    .steps()
    .slice(1)
    .flatMap(({ states = [], after }) => [...states, after]);
  assert.ok(captures.length >= 16, run.stderr);
  for (const { dom, screenshot } of captures) {
    assert.equal(ink(readFileSync(join(run.dir, screenshot))).red > 0, run.file(dom).includes('background: red'), dom);
  }
});
