// `run --isolate`: the command's only way out is the guard.
import assert from 'node:assert/strict';
import { chmodSync, copyFileSync, existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, test } from 'node:test';
import { FORM, assertWitnessed, env, project, script } from '../support/clients.js';
import { origin } from '../support/origin.js';
import { WEBWITNESS, launch, playwright, readers, record, scratch, webwitness } from '../support/webwitness.js';

const isolated = (flags, line, options) => record(['--isolate', ...flags], ['sh', '-c', line], options);
const rawPost = (host, port) =>
  `'${process.execPath}' -e "net.connect(${port}, '${host}').on('error', () => {}).on('data', () => process.exit()).write('POST /raw HTTP/1.0\\r\\n\\r\\n')"`;

async function assertRefused(options, remedy) {
  const run = await isolated([], 'touch ran', options);
  assert.equal(run.status, 125);
  assert.match(run.stderr, remedy);
  assert.ok(!existsSync(join(run.cwd, 'ran')) && !existsSync(run.dir));
  const doctor = await webwitness(['doctor', '--isolate', '--json'], options);
  const check = JSON.parse(doctor.stdout).checks.find(({ name }) => name === 'isolation');
  assert.equal(check.result, 'failed');
  assert.match(check.detail, remedy);
}

if (process.platform === 'linux') describe('isolation', { concurrency: 2 }, onLinux);
else test('elsewhere than on Linux it is refused', () => assertRefused({}, /needs Linux/));

function onLinux() {
  test('nothing goes round the guard, and a server outside is read through it', async (t) => {
    const app = await origin(t, { '/': 'the dev server' });
    const run = await isolated(
      [],
      `curl -s --noproxy '*' -d x ${app.url}/noproxy; env -i "$(command -v curl)" -s -d x ${app.url}/emptied; ${rawPost('127.0.0.1', app.port)}
       curl -s -o /dev/null -d x ${app.url}/proxied; curl -s http://localhost:${app.port}/`,
    );
    assert.equal(run.stdout, 'the dev server', run.stderr);
    assert.deepEqual(
      app.received.map(({ method, path }) => `${method} ${path}`),
      ['GET /'],
    );
    assert.deepEqual([run.status, run.guard().map(({ url }) => url)], [3, [`${app.url}/proxied`]]);
  });

  test('our browser reaches a server that the command starts inside, and guards it', async () => {
    const command = playwright(async ({ page }) => {
      const received = [];
      const server = (await import('node:http')).createServer(({ method, url }, response) => {
        received.push(`${method} ${url}`);
        response.end('inside');
      });
      await new Promise((listening) => server.listen(0, '127.0.0.1', listening).unref());
      await page.goto(`http://localhost:${server.address().port}/`);
      await page.evaluate(() => fetch('/order', { method: 'POST' }));
      server.closeAllConnections();
      return received.filter((line) => !line.includes('favicon'));
    });
    const run = await record(['--isolate'], command);
    assert.deepEqual([run.status, run.stdout], [3, '["GET /"]\n'], run.stderr);
  });

  for (const client of ['playwright.js', 'puppeteer.js', 'selenium.js']) {
    test(`${client} works as it does without`, async (t) => {
      const shop = await origin(t, { '/': FORM });
      assertWitnessed(
        await record(['--isolate', '--allow', 'any(localhost/session*)'], [process.execPath, script(client), `${shop.url}/`], { env }),
        shop,
      );
    });
  }

  test('--passthrough opens one port, by address or by name, and each use is journalled', async (t) => {
    const [database, model, other] = await Promise.all([origin(t), origin(t), origin(t)]);
    const flags = [
      '--passthrough',
      `localhost:${database.port}`,
      '--passthrough',
      `model.test:${model.port}`,
      '--resolve',
      'model.test=127.0.0.1',
    ];
    const lines = [
      ['localhost', database],
      ['127.0.0.1', database],
      ['model.test', model],
      ['model.test', other],
      ['localhost', other],
    ];
    const run = await isolated(flags, lines.map(([name, { port }]) => rawPost(name, port)).join('\n'));
    assert.deepEqual(
      [database, model, other].map(({ received }) => received.length),
      [2, 1, 0],
      run.stderr,
    );
    assert.deepEqual(
      run.guard().map(({ method, decision, url }) => [method, decision, Number(new URL(url).port)]),
      [database, database, model].map(({ port }) => ['CONNECT', 'allowed', port]),
    );
    assert.equal(run.status, 0);
  });

  test('--passthrough does not open a production host', async (t) => {
    const database = await origin(t);
    const run = await isolated(['--passthrough', database.host, '--production', database.host], rawPost('127.0.0.1', database.port));
    assert.deepEqual([run.status, database.connections], [3, 0], run.stderr);
  });

  test('it needs no root, and the command keeps its user, folder and exit status', async (t) => {
    const [app, cwd] = [await origin(t), scratch()];
    const uid = process.getuid() || 65534;
    copyFileSync(WEBWITNESS, join(cwd, 'webwitness'));
    [cwd, dirname(cwd)].forEach((folder) => chmodSync(folder, 0o777));
    const line = `id -u; pwd; curl -s --noproxy '*' -d x ${app.url}/round; curl -s ${app.url}/; exit 7`;
    const flags = ['run', '--isolate', '--loopback-only', '--run-id', 'run', '--passthrough', 'model.test'];
    const run = await launch(join(cwd, 'webwitness'), [...flags, '--', 'sh', '-c', line], { cwd, uid, env: { HOME: cwd } }).ended;
    assert.deepEqual([run.status, run.stdout], [7, `${uid}\n${cwd}\nok`], run.stderr);
    assert.deepEqual(
      app.received.map(({ path }) => path),
      ['/'],
    );
    assert.equal(readers(join(cwd, 'runs/run')).manifest().settings.isolate, true);
  });

  for (const [how, unshare] of [
    ['is not permitted', 'echo "unshare: write failed /proc/self/uid_map: Operation not permitted" >&2; exit 1'],
    ['makes no namespace', 'while [ "$1" != -- ]; do shift; done; shift; exec "$@"'],
  ]) {
    test(`where unshare ${how}, nothing is run`, () => {
      const tools = project({ unshare: `#!/bin/sh\n${unshare}\n` });
      return assertRefused({ env: { PATH: `${tools}:${process.env.PATH}` } }, /apparmor_restrict_unprivileged_userns=0/);
    });
  }
}
