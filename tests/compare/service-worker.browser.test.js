// `diff` on an app whose service worker caches files in the background, and answers the page's requests.
import assert from 'node:assert/strict';
import { before, test } from 'node:test';
import { origin, serve } from '../support/origin.js';
import { playwright, record, scratch, webwitness } from '../support/webwitness.js';

const cwd = scratch();

async function recordApp(t, id, { cached = ['/one.css'], stock = 3 } = {}) {
  const site = await origin(t, {
    '/': `<script>navigator.serviceWorker.register('/worker.js')</script><button onclick="fetch('/stock').then((it) => it.json())">Ask</button>`,
    '/worker.js': serve(
      'text/javascript',
      `oninstall = (event) => event.waitUntil(Promise.all(${JSON.stringify(cached)}.map((path) => fetch(path))));
       onactivate = (event) => event.waitUntil(clients.claim());
       onfetch = (event) => event.request.url.endsWith('/stock') && event.respondWith(fetch('/api/stock'));`,
    ),
    '/one.css': serve('text/css', 'p {}'),
    '/two.css': serve('text/css', 'a {}'),
    '/gone.css': serve('text/plain', 'no', {}, 404),
    '/api/stock': serve('application/json', JSON.stringify({ stock })),
  });
  const visit = async ({ page, url }) => {
    await page.goto(url);
    await page.waitForFunction(() => navigator.serviceWorker.controller);
    await Promise.all([page.waitForResponse('**/stock'), page.click('button')]);
  };
  const run = await record([], playwright(visit, { url: site.url }), { cwd, id });
  assert.equal(run.status, 0, run.stderr);
  for (const path of cached) assert.ok(site.saw('GET', path), path);
  return webwitness(['diff', 'a', id], { cwd });
}

before((t) => recordApp(t, 'a'));

test('how far a service worker got with its caching is no change', async (t) => {
  const { status, stdout } = await recordApp(t, 'further', { cached: ['/one.css', '/two.css'] });
  assert.equal(status, 0, stdout);
});

test('a file that the worker fails to get is a change, and so is what it gives to the page', async (t) => {
  const { status, stdout } = await recordApp(t, 'broken', { cached: ['/one.css', '/gone.css'], stock: 4 });
  assert.equal(status, 1, stdout);
  assert.match(stdout, /\+ GET \S+\/gone\.css +404/);
  assert.match(stdout, /GET \S+\/stock[^]*3.*4/);
});
