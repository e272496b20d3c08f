// `run --proxy-env` guards the command's own requests, whichever client sends them.
import assert from 'node:assert/strict';
import test from 'node:test';
import { certificate, origin } from '../support/origin.js';
import { withSettings } from '../support/proxy.js';
import { playwright, record } from '../support/webwitness.js';

const tls = certificate();
const FLAGS = ['--proxy-env', '--upstream-ca', tls.caFile, '--allow', 'POST(localhost/allowed)'];

/** Each POSTs to every address, and prints the statuses. */
const CLIENTS = {
  curl: (urls) => [
    'curl',
    '--disable',
    '--silent',
    '--data',
    'x',
    '--write-out',
    '%{response_code} ',
    ...urls.flatMap((url) => ['--output', '/dev/null', url]),
  ],
  "Node's fetch": (urls) => [
    process.execPath,
    '--input-type=module',
    '-e',
    `
    for (const url of process.argv.slice(1)) console.log((await fetch(url, { method: 'POST', body: 'x' })).status);`,
    ...urls,
  ],
  "Node's http": (urls) => [
    process.execPath,
    '--input-type=module',
    '-e',
    `
    for (const url of process.argv.slice(1)) {
      const { request } = await import(url.split(':')[0]);
      console.log(await new Promise((resolve) => request(url, { method: 'POST' }, (response) => resolve(response.resume().statusCode)).end('x')));
    }`,
    ...urls,
  ],
  Python: (urls) => [
    'python3',
    '-c',
    `
import sys, urllib.error, urllib.request
for url in sys.argv[1:]:
    try: print(urllib.request.urlopen(url, b'x').status)
    except urllib.error.HTTPError as error: print(error.code)`,
    ...urls,
  ],
};

for (const [client, command] of Object.entries(CLIENTS)) {
  test(`${client} is guarded over HTTP and HTTPS, and reaches a passthrough host unread`, async (t) => {
    const both = async () => [await origin(t), await origin(t, {}, { tls })];
    const [apps, models] = [await both(), await both()];
    const { cwd } = withSettings(`passthrough = ${JSON.stringify(models.map(({ host }) => host))}`);
    const guarded = apps.flatMap(({ url }) => [`${url}/allowed`, `${url}/forbidden`]);
    const env = { SSL_CERT_FILE: tls.caFile, NODE_EXTRA_CA_CERTS: tls.caFile, NO_PROXY: '*', no_proxy: '*' };
    const run = await record(FLAGS, command([...guarded, ...models.map(({ url }) => `${url}/chat`)]), { cwd, env });
    assert.deepEqual([run.status, run.stdout.trim().split(/\s+/).join(' ')], [3, '200 403 200 403 200 200'], run.stderr);
    assert.deepEqual(
      [...apps, ...models].map(({ received }) => received.map(({ path, body }) => `${path} ${body}`).join()),
      ['/allowed x', '/allowed x', '/chat x', '/chat x'],
    );
    assert.deepEqual(
      run
        .network()
        .map(({ url }) => url)
        .sort(),
      guarded.toSorted(),
    );
  });
}

test("Playwright's page.request and route.fetch are guarded, and passthrough does not open the browser's way", async (t) => {
  const [app, model] = [await origin(t, {}, { tls }), await origin(t)];
  const { cwd } = withSettings(`passthrough = ["${model.host}"]`);
  const run = await record(
    FLAGS,
    playwright(
      async ({ page, app, model }) => {
        const post = (url) => page.evaluate(async (url) => (await fetch(url, { method: 'POST' })).status, url);
        await page.route('**/routed', async (route) => route.fulfill({ response: await route.fetch() }));
        await page.goto(model);
        const statuses = [await post('/from-page'), await post(`${app}/routed`)];
        for (const url of [`${app}/allowed`, `${app}/forbidden`, `${model}/chat`]) statuses.push((await page.request.post(url)).status());
        return statuses;
      },
      { app: app.url, model: model.url },
    ),
    { cwd },
  );
  assert.deepEqual([run.status, run.stdout], [3, '[403,403,200,403,200]\n'], run.stderr);
  assert.deepEqual(
    [...app.received, ...model.received].filter(({ method }) => method === 'POST').map(({ path }) => path),
    ['/allowed', '/chat'],
  );
});

test("the user's own NODE_OPTIONS still hold, and without the flag another proxy is set", async () => {
  const command = [process.execPath, '-p', '`${process.title} ${process.env.HTTPS_PROXY === process.env.WEBWITNESS_PROXY}`'];
  const env = { NODE_OPTIONS: '--title=mine' };
  assert.deepEqual(
    [(await record(FLAGS, command, { env })).stdout, (await record([], command, { env })).stdout],
    ['mine true\n', 'mine false\n'],
  );
});
