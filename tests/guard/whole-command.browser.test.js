// With no option but the hosts and rules themselves, production and `deny` hold for every process of the command.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
import test from 'node:test';
import { env, PYTHON_BIN, project } from '../support/clients.js';
import { certificate, origin, serve } from '../support/origin.js';
import { record, webwitness } from '../support/webwitness.js';

const tls = certificate(['api.shop.test', 'model.test']);
const trusting = { SSL_CERT_FILE: tls.caFile, NODE_EXTRA_CA_CERTS: tls.caFile, CURL_CA_BUNDLE: tls.caFile };
const arrivals = (mock) => mock.received.map(({ method, path }) => `${method} ${path}`);
const blocked = (run) => run.guard().filter(({ decision }) => decision === 'blocked');
const suite = (config, body) =>
  project({
    'playwright.config.mjs': `export default ${JSON.stringify({ reporter: 'line', ...config })};`,
    'shop.spec.mjs': `import { expect, test } from '@playwright/test';\n${body}`,
  });
const PLAYWRIGHT_TEST = ['playwright', 'test'];

async function freePort() {
  const server = net.createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

test("Playwright Test's route.fetch, page.request and request fixture are judged in full, under their step", async (t) => {
  const [app, production] = [await origin(t), await origin(t)];
  const cwd = suite(
    {},
    `test('orders', async ({ page, request }) => {
      await page.route('**/routed', async (route) => route.fulfill({ response: await route.fetch() }));
      await page.goto('${app.url}');
      await page.evaluate(() => fetch('${production.url}/routed', { method: 'POST' }).catch(() => {}));
      await page.evaluate(() => fetch('/routed'));
      await page.request.delete('${production.url}/page-request');
      await request.put('${production.url}/fixture');
      await request.post('${app.url}/unallowed');
      expect((await request.post('${app.url}/allowed')).status()).toBe(200);
    });`,
  );
  const run = await record(['--production', production.host, '--allow', `POST(${app.host}/allowed)`], PLAYWRIGHT_TEST, { cwd, env });
  assert.equal(run.status, 3, run.stdout + run.stderr);
  assert.deepEqual(arrivals(production), []);
  assert.deepEqual(
    arrivals(app).filter((arrival) => !arrival.includes('favicon')),
    ['GET /', 'GET /routed', 'POST /allowed'],
  );
  assert.deepEqual(
    blocked(run).map(({ method, sender, step, test }) => [method, sender, step > 0, test]),
    [
      ['POST', undefined, true, 0],
      ['DELETE', 'client', true, 0],
      ['PUT', 'client', true, 0],
      ['POST', 'client', true, 0],
    ],
  );
  const routed = run.network().filter(({ url }) => url === `${app.url}/routed`);
  assert.deepEqual(
    routed.map(({ source }) => source),
    ['network'],
  );
});

test("Python's Playwright is held to the same, with and without a browser", async (t) => {
  const [app, production] = [await origin(t), await origin(t)];
  const script = `
from playwright.sync_api import sync_playwright
with sync_playwright() as playwright:
    print(playwright.request.new_context().post('${app.url}/alone').status)
    page = playwright.chromium.launch().new_page()
    page.route('**/routed', lambda route: route.fulfill(response=route.fetch()))
    page.goto('${app.url}')
    print(page.evaluate("fetch('/routed', { method: 'POST' }).then((it) => it.status)"))
    print(page.request.get('${production.url}/read').status)`;
  const run = await record(['--production', production.host], [`${PYTHON_BIN}/python`, '-c', script]);
  assert.deepEqual([run.status, run.stdout], [3, '403\n403\n403\n'], run.stderr);
  assert.deepEqual([arrivals(production), arrivals(app).filter((arrival) => arrival.startsWith('POST'))], [[], []]);
});

test("a suite's dev server cannot forward to production, by Vite's proxy or from its own code", async (t) => {
  const [production, port] = [await origin(t), await freePort()];
  const cwd = project({
    'playwright.config.mjs': `export default { reporter: 'line', webServer: { command: 'vite --host 127.0.0.1 --port ${port}', url: 'http://127.0.0.1:${port}' } };`,
    'index.html': '<h1>Shop</h1>',
    'vite.config.mjs': `export default {
      cacheDir: '.vite',
      server: { proxy: { '/api': { target: '${production.url}', changeOrigin: true } } },
      plugins: [{ name: 'action', configureServer({ middlewares }) {
        middlewares.use('/action', (_, response) => fetch('${production.url}/account', { method: 'DELETE' }).catch(() => {}).then(() => response.end()));
      } }],
    };`,
    'shop.spec.mjs': `import { expect, test } from '@playwright/test';
      test('orders', async ({ page }) => {
        await page.goto('http://127.0.0.1:${port}');
        await expect(page.getByRole('heading')).toHaveText('Shop');
        await page.evaluate(() => Promise.all(['/api/orders', '/action'].map((url) => fetch(url, { method: 'POST' }))));
      });`,
  });
  const run = await record(['--production', production.host, '--allow', `write(127.0.0.1:${port})`], PLAYWRIGHT_TEST, { cwd, env });
  assert.equal(run.status, 3, run.stdout + run.stderr);
  assert.deepEqual(arrivals(production), []);
  assert.deepEqual(
    blocked(run)
      .map(({ sender, method }) => `${sender} ${method}`)
      .sort(),
    ['command DELETE', 'command POST'],
  );
});

/** Each sends one request, and prints its status, or `failed`. */
const CLIENTS = {
  curl: (method, url) => `curl --disable -s -o /dev/null -w '%{response_code}\\n' -X ${method} ${url} || true`,
  "Node's fetch": (method, url) =>
    `node -e "fetch('${url}', { method: '${method}' }).then((it) => it.status, () => 'failed').then(console.log)"`,
  "Node's http, with an agent of its own": (method, url) =>
    `node -e "const h = require('${url.split(':')[0]}'); h.request('${url}', { method: '${method}', agent: new h.Agent() }, (it) => console.log(it.resume().statusCode)).on('error', () => console.log('failed')).end()"`,
  "Python's http.client, which reads no proxy variable": (method, url) => {
    const { protocol, host, pathname } = new URL(url);
    const connection = `http.client.${protocol === 'https:' ? 'HTTPS' : 'HTTP'}Connection('${host}')`;
    return `PYTHONPATH=. python3 -c "import http.client; c = ${connection}; c.request('${method}', '${pathname}'); print(c.getresponse().status)" 2>/dev/null || echo failed`;
  },
};

for (const [client, send] of Object.entries(CLIENTS)) {
  test(`${client} reaches all but production and what is denied`, async (t) => {
    const both = async () => [await origin(t), await origin(t, {}, { tls })];
    const [productions, apps, others] = [await both(), await both(), await both()];
    const flags = [
      ...productions.flatMap(({ host }) => ['--production', host]),
      ...apps.flatMap(({ host }) => ['--deny', `DELETE(${host}/account)`]),
    ];
    const script = [
      ...productions.map(({ url }) => send('GET', `${url}/read`)),
      ...apps.flatMap(({ url }) => [send('DELETE', `${url}/account`), send('PUT', `${url}/note`)]),
      ...others.map(({ url }) => send('POST', `${url}/chat`)),
    ];
    const run = await record(flags, ['sh', '-c', script.join('\n')], { env: { ...trusting, NO_PROXY: '*', no_proxy: '*' } });
    assert.equal(run.status, 3, run.stderr);
    assert.deepEqual(
      [...productions, ...apps, ...others].map(arrivals),
      [[], [], ['PUT /note'], ['PUT /note'], ['POST /chat'], ['POST /chat']],
      run.stdout + run.stderr,
    );
    assert.equal(blocked(run).length, 4, run.stderr);
    // TLS to a host that no rule concerns is not read, and is journalled as reached.
    assert.ok(!run.network().some(({ url }) => url.startsWith(others[1].url)));
    assert.ok(run.guard().some(({ url }) => url === `tcp://${others[1].host}`));
  });
}

test("curl's write to the dev server is listed as the command's, and is no change in a diff", async (t) => {
  const app = await origin(t);
  const command = (path) => ['curl', '--disable', '-s', '-X', 'PUT', '--data', 'name=Tea', `${app.url}${path}`];
  const run = await record([], command('/items/1'));
  assert.deepEqual([run.status, arrivals(app)], [0, ['PUT /items/1']], run.stderr);
  const shown = async (...args) => (await webwitness(args, { cwd: run.cwd })).stdout;
  for (const text of [run.stderr, await shown('show', 'run'), await shown('export', 'markdown', 'run')]) {
    assert.match(text, /the command's `?PUT http:\S+\/items\/1/);
  }
  await record([], command('/other'), { cwd: run.cwd, id: 'next' });
  assert.equal(JSON.parse(await shown('diff', 'run', 'next', '--json')).verdict, 'same');
});

test("a database's connection passes, and a raw one to production is never opened", async (t) => {
  const servers = [];
  for (const name of ['database', 'production']) {
    const server = net.createServer((socket) => {
      server.opened++;
      socket.on('error', () => {}).write(`${name} ready\n`);
      socket.pipe(socket);
    });
    server.opened = 0;
    await once(server.listen(0, '127.0.0.1'), 'listening');
    t.after(() => server.close());
    servers.push(server);
  }
  const [database, production] = servers.map((server) => server.address().port);
  const script = `for (const port of [${database}, ${production}]) {
    const socket = require('net').connect(port, '127.0.0.1', () => socket.end('SELECT 1\\n'));
    socket.on('error', () => {}).pipe(process.stdout, { end: false });
  }`;
  const run = await record(['--production', `127.0.0.1:${production}`], ['node', '-e', script]);
  assert.deepEqual([run.status, run.stdout, servers[1].opened], [3, 'database ready\nSELECT 1\n', 0], run.stderr);
});

test('a certificate that the command would refuse is still refused', async (t) => {
  const app = await origin(t, {}, { tls });
  for (const flags of [[], ['--deny', `DELETE(${app.host})`]]) {
    const script = Object.values(CLIENTS).map((send) => send('POST', `${app.url}/order`));
    const run = await record(flags, ['sh', '-c', script.join('\n')]);
    assert.deepEqual([run.stdout, arrivals(app)], ['000\nfailed\nfailed\nfailed\n', []], run.stderr);
  }
});

test("the user's own proxy stays in the chain, for the clients that would have used it", async (t) => {
  const [app, seen] = [await origin(t, { '/': serve('text/plain', 'direct') }), []];
  const proxy = http.createServer((request, response) => {
    seen.push(request.url);
    response.end('proxied');
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  t.after(() => proxy.close());
  const variables = { http_proxy: `http://127.0.0.1:${proxy.address().port}`, no_proxy: '127.0.0.1' };
  const script = `curl --disable -s http://registry.test/package ${app.url} http://api.shop.test/orders`;
  const run = await record(['--production', 'api.shop.test'], ['sh', '-c', script], { env: variables });
  assert.match(run.stdout, /^proxieddirectwebwitness blocked/, run.stderr);
  assert.deepEqual([run.status, seen], [3, ['http://registry.test/package']]);
});

test('a project with connectOptions is refused before it acts', async (t) => {
  const [app, elsewhere] = [await origin(t), await origin(t)];
  const projects = [{ name: 'local' }, { name: 'grid', use: { connectOptions: { wsEndpoint: `ws://${elsewhere.host}/` } } }];
  const cwd = suite({ projects, workers: 1 }, `test('opens', async ({ page }, { project }) => page.goto('${app.url}/' + project.name));`);
  const run = await record([], PLAYWRIGHT_TEST, { cwd, env });
  assert.equal(run.status, 125, run.stdout + run.stderr);
  assert.deepEqual([arrivals(elsewhere), app.saw('GET', '/grid')], [[], false]);
  assert.match(run.stderr, new RegExp(elsewhere.host));
});

test('connectOverCDP and a remote WebDriver session are refused too', async (t) => {
  const elsewhere = await origin(t);
  const scripts = [
    `require('playwright-core').chromium.connectOverCDP('ws://${elsewhere.host}/devtools/browser/1').catch(() => {})`,
    `fetch('${elsewhere.url}/session', { method: 'POST', headers: { 'user-agent': 'selenium/4 (js linux)' }, body: '{"capabilities":{}}' }).catch(() => {})`,
  ];
  for (const script of scripts) {
    const run = await record([], ['node', '-e', script], { env });
    assert.deepEqual([run.status, arrivals(elsewhere)], [125, []], run.stderr);
  }
});

test('npm, with authorities of its own, and git still reach a host whose TLS is read', async (t) => {
  const routes = {
    '/tea': serve(
      'application/json',
      JSON.stringify({ name: 'tea', 'dist-tags': { latest: '1.2.3' }, versions: { '1.2.3': { name: 'tea', version: '1.2.3' } } }),
    ),
    '/shop.git/info/refs': serve('text/plain', `${'a'.repeat(40)}\trefs/heads/main\n`),
    '/shop.git/HEAD': serve('text/plain', 'ref: refs/heads/main\n'),
  };
  const registry = await origin(t, routes, { tls });
  const script = `npm view tea version --registry https://localhost:${registry.port} --cafile ${tls.caFile} --cache ./cache --fetch-retries 0 &&
    git ls-remote --heads ${registry.url}/shop.git`;
  for (const flags of [[], ['--deny', 'DELETE(*)']]) {
    const run = await record(flags, ['sh', '-c', script], { env: { ...env, GIT_SSL_CAINFO: tls.caFile } });
    assert.deepEqual([run.status, run.stdout], [0, `1.2.3\n${'a'.repeat(40)}\trefs/heads/main\n`], run.stderr);
  }
});

test("axios meets nock's mocks as it does alone, and what its process starts is still guarded", async (t) => {
  const production = await origin(t);
  const script = `const [axios, nock] = [require('axios'), require('nock')];
    nock('http://pay.test').post('/charge').reply(200, 'mocked');
    axios.post('http://pay.test/charge').then(async ({ data }) => {
      console.log(data, await axios.post('${production.url}/order').catch((error) => error.status));
      process.env.ADDED = 'kept';
      console.log(String(require('child_process').execSync('curl --disable -s -o /dev/null -d 1 ${production.url}; echo $ADDED')));
    })`;
  const env = { NODE_PATH: new URL('../../node_modules', import.meta.url).pathname };
  const run = await record(['--production', production.host], ['node', '-e', script], { env });
  assert.deepEqual([run.stdout, arrivals(production), blocked(run).length], ['mocked 403\nkept\n\n', [], 2], run.stderr);
});
