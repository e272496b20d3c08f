// A rerun or an exported test never sends what the run held back.
import assert from 'node:assert/strict';
import test from 'node:test';
import { origin, serve } from '../support/origin.js';
import { exported, recordFlow, rerun } from '../support/rerun.js';
import { webwitness } from '../support/webwitness.js';

const writes = (mock) => mock.received.filter(({ method }) => method !== 'GET').map(({ method, url }) => `${method} ${url}`);
/** A page with a button for each request, which shows what came of it. */
const page = (requests) =>
  Object.entries(requests)
    .map(([name, [method, url]]) => `<button onclick="send('${method}', '${url}')">${name}</button>`)
    .join('') +
  `<output id="result"></output><script>
    const show = (text) => { result.textContent += ' ' + text; };
    const send = (method, url) => fetch(url, { method }).then((it) => it.text()).then((text) => show(text.slice(0, 18)), () => show('failed'));
  </script>`;

test('what the client mocked or aborted is answered from the record, and marked as simulated', async (t) => {
  const buttons = { Delete: ['DELETE', '/api/account'], Pay: ['POST', '/api/pay'], Save: ['PUT', '/api/note'] };
  const app = await origin(t, { '/': page(buttons) });
  const flags = ['--allow', `write(${app.host})`];
  const run = await recordFlow(
    app.url,
    async ({ page, url }) => {
      await page.route('**/api/account', (route) => route.fulfill({ body: 'deleted' }));
      await page.route('**/api/pay', (route) => route.abort('connectionrefused'));
      await page.route('**/api/note', (route) => route.fulfill({ status: 500, body: 'busy' }), { times: 1 });
      await page.goto(url);
      for (const [name, text] of [
        ['Delete', 'deleted'],
        ['Pay', 'failed'],
        ['Save', 'busy'],
        ['Save', 'ok'],
      ]) {
        await page.getByRole('button', { name }).click();
        await page.getByText(text).waitFor();
      }
    },
    { flags },
  );
  assert.deepEqual(writes(app), ['PUT /api/note']);

  const again = await rerun(run, flags);
  assert.deepEqual([again.status, writes(app).slice(1)], [0, ['PUT /api/note']], again.said);
  const simulated = again.network().filter(({ source }) => source === 'simulated');
  assert.deepEqual(
    simulated.map(({ method }) => method),
    ['DELETE', 'POST', 'PUT'],
  );
  const { id } = again.manifest();
  const shown = async (...args) => (await webwitness(args, { cwd: run.cwd })).stdout;
  for (const text of [again.stderr, await shown('show', id), await shown('export', 'markdown', id), await shown('export', 'junit', id)]) {
    assert.match(text, /DELETE http:\S+\/api\/account.*simulated; nothing was sent/);
  }
  const third = await rerun(run, flags, {}, id);
  assert.deepEqual([third.status, writes(app).slice(2)], [0, ['PUT /api/note']], third.said);

  const plain = await (await exported(run)).test();
  assert.deepEqual([plain.status, writes(app).slice(3)], [0, ['PUT /api/note']], plain.stdout);

  // The client's route might have covered the new address too.
  app.routes['/'] = page({ ...buttons, Delete: ['DELETE', '/api/account/all?now'] });
  const moved = await rerun(run, flags);
  assert.equal(moved.status, 1, moved.said);
  assert.match(moved.stderr, /blocked DELETE .*might have mocked it/);
  await (await exported(run)).test();
  assert.deepEqual(new Set(writes(app)), new Set(['PUT /api/note']));
});

test('a mocked write whose answer the page never reads is held back too', async (t) => {
  const app = await origin(t, {
    '/': `<button onclick="fetch('/api/items/' + Date.now(), { method: 'DELETE', body: 'x' }).then(() => location.assign('/gone'))">Delete</button>`,
  });
  const flags = ['--allow', `write(${app.host})`];
  const run = await recordFlow(
    app.url,
    async ({ page, url }) => {
      await page.route('**/api/**', (route) => route.fulfill({ json: { done: true } }));
      await page.goto(url);
      await page.click('button');
      await page.waitForURL('**/gone');
    },
    { flags },
  );
  assert.equal(run.network().find(({ source }) => source === 'client').request_body.size, 1);
  const again = await rerun(run, flags);
  assert.deepEqual([again.status, writes(app)], [0, []], again.said);
});

test('an exported test answers a mocked write to production itself, and reaches production in no other way', async (t) => {
  const production = await origin(t);
  const app = await origin(t, { '/away': serve('text/plain', '', { location: `${production.url}/redirected` }, 307) });
  const buttons = { Order: ['POST', `${production.url}/orders`] };
  app.routes['/'] = page(buttons);
  const run = await recordFlow(
    app.url,
    async ({ page, url }) => {
      await page.route('**/orders', (route) => route.fulfill({ body: 'ordered' }));
      await page.goto(url);
      await page.click('button');
      await page.getByText('ordered').waitFor();
    },
    { flags: ['--production', production.host] },
  );
  app.routes['/'] += `<img src="${production.url}/logo.png"><img src="/away"><script>new WebSocket('ws://${production.host}')</script>`;
  const plain = await (await exported(run)).test();
  assert.deepEqual([plain.status, production.received], [0, []], plain.stdout);
  assert.ok(app.saw('GET', '/away'));
});

test("a run's restrictions hold in its rerun, wherever the app has moved, and its permissions do not", async (t) => {
  const production = await origin(t);
  const html = page({ Read: ['GET', `${production.url}/prices`], Wipe: ['GET', '/wipe'], Save: ['PUT', '/note'] });
  const [app, moved] = [await origin(t, { '/': html }), await origin(t, { '/': html })];
  const run = await recordFlow(
    app.url,
    async ({ page, url }) => {
      await page.goto(url);
      for (const name of ['Read', 'Wipe', 'Save']) {
        await Promise.all([page.waitForEvent('response'), page.getByRole('button', { name }).click()]);
      }
    },
    { flags: ['--production', production.host, '--deny', `any(${app.host}/wipe)`, '--allow', `PUT(${app.host})`] },
  );
  assert.deepEqual(writes(app), ['PUT /note']);
  for (const flags of [[], ['--origin', `${app.url}=${moved.url}`]]) {
    const again = await rerun(run, flags);
    assert.equal(again.guard().filter(({ decision }) => decision === 'blocked').length, 3, again.said);
  }
  assert.deepEqual([production.received, writes(app), writes(moved)], [[], ['PUT /note'], []]);
  assert.deepEqual([moved.saw('GET', '/'), app.saw('GET', '/wipe'), moved.saw('GET', '/wipe')], [true, false, false]);
});

test('a mocked read with a random id in its path, and a mocked socket, are held back too', async (t) => {
  const app = await origin(t, {
    '/': `${page({ Me: ['GET', '/charge/history'] })}
      <button onclick="send('GET', '/charge/' + 'x7' + Math.random().toString(36).slice(2, 8))">Charge</button>
      <button onclick="new WebSocket(location.origin.replace('http', 'ws') + '/socket'); show('opening')">Open</button>`,
  });
  app.server.on('upgrade', (request, socket) => app.received.push({ method: 'UPGRADE', url: request.url }) && socket.destroy());
  const flags = ['--allow', `write(${app.host})`];
  const run = await recordFlow(
    app.url,
    async ({ page, url }) => {
      await page.route('**/charge/x*', (route) => route.fulfill({ body: 'charged' }));
      await page.routeWebSocket(/socket/, () => {});
      await page.goto(url);
      for (const [name, text] of Object.entries({ Charge: 'charged', Me: 'ok', Open: 'opening' })) {
        await page.getByRole('button', { name }).click();
        await page.getByText(text).waitFor();
      }
    },
    { flags },
  );
  const plain = await (await exported(run)).test();
  assert.deepEqual([plain.status, writes(app)], [0, []], plain.stdout);
  await rerun(run, flags);
  assert.deepEqual(
    app.received.map(({ url }) => url).filter((url) => /charge|socket/.test(url)),
    Array(3).fill('/charge/history'),
  );
});
