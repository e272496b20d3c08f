// Rules, hosts and names as people really type them. Each works as meant, or is refused or warned of.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { project } from '../support/clients.js';
import { origin } from '../support/origin.js';
import { record, webwitness } from '../support/webwitness.js';

const check = (flags, options) => webwitness(['check', 'GET', 'http://elsewhere.test/', ...flags], options);

describe('at start-up', { concurrency: 4 }, () => {
  for (const [flag, typed, says, meant] of [
    ['production', '“app.example.test”', /error: .*a curly quote \(U\+201C/, 'app.example.test'],
    ['production', 'my–app.test', /error: .*an en dash/, 'my-app.test'],
    ['production', 'app.\u200btest', /error: .*a zero-width space/, 'app.test'],
    ['production', 'a.test, b.test', /error/, 'a.test  b.test'],
    ['production', '.example.test', /error/, 'example.test  *.example.test'],
    ['production', 'https//app.test', /warning/, 'app.test'],
    ['deny', 'any(app.test/sign–out)', /error: .*an en dash .*%E2%80%93/, 'any(app.test/sign-out)'],
    ...[':id', '{id}', '[id]', '[...slug]', '<int:id>', '$id', '${id}', '\\d+', '[0-9]+', '.*'].map((syntax) => [
      'deny',
      `DELETE(localhost:3000/users/${syntax})`,
      /warning: .*letter for letter/,
      'DELETE(localhost:3000/users/*)',
    ]),
    ['deny', 'any(app.test/a, app.test/b)', /warning: .*several/, 'any(app.test/a)  any(app.test/b)'],
    ['deny', 'any(app.test/{a,b}/c)', /warning/, 'any(app.test/a/c)  any(app.test/b/c)'],
    ['deny', 'any(app.test/users/(?P<id>\\w+))', /error/, 'any(app.test/users/*)'],
    ['deny', 'PUT,POST(app.test)', /error/, 'PUT(app.test)  POST(app.test)'],
    ['deny', 'any(^app\\.test/admin$)', /error/, 'any(app.test/admin)'],
    ['deny', 'DELETE /users/*', /error/, 'DELETE(*/users/*)'],
    ['allow', 'POST(/api/*)', /error/, 'POST(localhost/api/*)'],
    ['allow', 'POST(http://localhost:3000/)', /warning: .*covers every path/, 'POST(localhost:3000/)'],
  ]) {
    test(`--${flag} ${JSON.stringify(typed)} gets the text to write, which is then taken in silence`, async () => {
      const { stderr, status } = await check([`--${flag}`, typed]);
      assert.match(stderr, says);
      assert.equal(status, stderr.includes('error:') ? 2 : 0);
      assert.equal(stderr.trimEnd().split(/instead(?:, each on its own)?: /)[1], meant);
      assert.equal((await check(meant.split('  ').flatMap((text) => [`--${flag}`, text]))).stderr, '');
    });
  }

  test('paths that only look like syntax keep their meaning, in silence', async () => {
    for (const path of ['/$batch', '/v1/jobs:cancel', '/café', '/@me', '/a,b', '/.well-known/x', '/wiki/Tea_(drink)', '/my file.pdf']) {
      const { status, stderr } = await webwitness(['check', 'GET', `http://app.test${path}`, '--deny', `any(app.test${path})`]);
      assert.deepEqual([path, status, stderr], [path, 1, '']);
    }
  });

  test('a settings file by another name is named, and a backup is not', async () => {
    for (const name of ['.webwitness.toml', 'webwitness.toml.txt', 'webwitness.yaml', 'web-witness.toml']) {
      assert.ok((await check([], { cwd: project({ [name]: '' }) })).stderr.includes(`/${name} is not read`), name);
    }
    const capitalised = await check([], { cwd: project({ 'Webwitness.toml': 'production = ["elsewhere.test"]' }) });
    assert.ok(capitalised.status === 1 || capitalised.stderr.includes('/Webwitness.toml is not read'));
    assert.equal((await check([], { cwd: project({ 'webwitness.toml.bak': '', 'webwitness.schema.json': '' }) })).stderr, '');
  });

  test('redact_env with a $ is warned of, and the value is still kept out', async (t) => {
    const [app, cwd] = [await origin(t), project({ 'webwitness.toml': 'redact_env = ["$TEST_PASSWORD"]' })];
    const run = await record(['--proxy-env'], ['sh', '-c', `curl -s ${app.url}/$TEST_PASSWORD`], {
      cwd,
      env: { TEST_PASSWORD: 'plum-4-jam-pots' },
    });
    assert.match(run.stderr, /write \["TEST_PASSWORD"\] in place of "\$TEST_PASSWORD"/);
    assert.deepEqual([app.saw('GET', '/plum-4-jam-pots'), run.network()[0].url], [true, `${app.url}/REDACTED_1`]);
  });
});

test('at the end, a rule or a host that matched nothing is named if a request came close', async (t) => {
  const app = await origin(t);
  const near = [`DELETE(${app.host}/users)`, `DELETE(${app.host}/oders/*)`, `DELETE(${app.host}/carts/*)`];
  const quiet = [`DELETE(${app.host}/invoices/*)`, `PUT(${app.host}/users/*)`, `DELETE(${app.host}/keys/*)`];
  const flags = [
    '--proxy-env',
    '--allow-mutations',
    '--resolve',
    'www.shop.test=127.0.0.1',
    '--production',
    'shop.test',
    '--production',
    'bank.test',
  ];
  const paths = ['/users/7', '/orders/7', '/api/carts/7', '/keys/7'];
  const command = ['curl', '-s', '-X', 'DELETE', ...paths.map((path) => app.url + path), `http://www.shop.test:${app.port}/`];
  const run = await record([...flags, ...[...near, ...quiet].flatMap((rule) => ['--deny', rule])], command);
  assert.deepEqual(
    app.received.map(({ path }) => path),
    [...paths.slice(0, 3), '/'],
  );
  assert.deepEqual(
    run.manifest().warnings.map((warning) => warning.split(' ')[3]),
    [...near, 'shop.test'],
  );
  assert.match(run.stderr, /warning the deny rule .* matched nothing, though DELETE .*\/users\/7 came close/);
});
