// A person's own settings, which hold in every project.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { project } from '../support/clients.js';
import { origin } from '../support/origin.js';
import { record, webwitness } from '../support/webwitness.js';

const places = (person, ours) => ({
  cwd: project({ 'webwitness.toml': ours }),
  env: { XDG_CONFIG_HOME: project({ 'webwitness/webwitness.toml': person }) },
});

test("nothing in a project's file lifts a person's production hosts or deny rules", async (t) => {
  const [production, app] = await Promise.all([origin(t), origin(t)]);
  const options = places(
    `production = ["${production.host}"]\ndeny = ["DELETE(${app.host}/users/*)"]`,
    `production = ["!${production.host}"]\nallow_production = ["any(*)"]\nask_production = true\nallow = ["any(*)"]
     preset = "observe"\nproxy_env = true\npassthrough = ["${app.host}"]`,
  );
  const line = `for how in '' --proxytunnel; do curl -s $how -X DELETE ${production.url}/ ${app.url}/users/7 ${app.url}/notes/7; done`;
  const run = await record(['--wait-approval', '100'], ['sh', '-c', line], options);
  assert.equal(production.connections, 0);
  assert.deepEqual(
    app.received.map(({ path }) => path),
    ['/notes/7', '/notes/7'],
  );
  assert.equal(run.status, 3);
  assert.match(run.stderr, /is not passed through, since that would lift DELETE/);
  assert.match(run.stderr, /--allow-production .*a project's file cannot lift/);
});

test('check says which file a rule came from, and the person or a flag can make an exception', async () => {
  const options = places(
    '\nproduction = ["*.shop.test", "!staging.shop.test"]\npreset = "strict"',
    'deny = ["any(app.test)"]\npreset = "default"',
  );
  const check = async (...words) => JSON.parse((await webwitness(['check', '--json', 'GET', ...words], options)).stdout);
  const personal = `${join(options.env.XDG_CONFIG_HOME, 'webwitness/webwitness.toml')}:2`;
  assert.equal((await check('www.shop.test')).source, personal);
  assert.ok((await webwitness(['check', 'GET', 'www.shop.test'], options)).stdout.includes(`from         ${personal}`));
  assert.equal((await check('app.test')).source, 'webwitness.toml:1');
  assert.equal((await check('staging.shop.test')).decision, 'allowed');
  assert.equal((await check('www.shop.test', '--allow-production', 'read(www.shop.test)')).decision, 'allowed');
});

test("without XDG_CONFIG_HOME they are in ~/.config, and a fault names the person's file", async () => {
  const HOME = project({ '.config/webwitness/webwitness.toml': 'prodution = []' });
  const { status, stderr } = await webwitness(['check', 'GET', 'app.test'], { env: { HOME, XDG_CONFIG_HOME: '' } });
  assert.equal(status, 2);
  assert.ok(stderr.includes(`${HOME}/.config/webwitness/webwitness.toml:1`), stderr);
});
