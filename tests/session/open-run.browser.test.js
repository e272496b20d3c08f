// `start`, `exec` and `stop`: one run across the many commands of a shell agent.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { env, FORM, isRunning, project } from '../support/clients.js';
import { origin } from '../support/origin.js';
import { unguarded } from '../support/reviewer.js';
import { readers, scratch, until, WEBWITNESS, webwitness } from '../support/webwitness.js';

/** Opens a run with this name, and returns its readers and the functions that call it. */
async function open(t, cwd, name, flags = []) {
  const call = (command, ...words) => webwitness([command, '--name', name, ...words], { cwd, env });
  const started = await call('start', '--loopback-only', '--run-id', name, ...flags);
  assert.equal(started.status, 0, started.stderr);
  t.after(() => call('stop'));
  async function exec(...words) {
    const { status, stdout, stderr } = await call('exec', '--', ...words);
    assert.equal(status, 0, stdout + stderr);
    return stdout;
  }
  return { ...readers(join(cwd, 'runs', name)), call, exec };
}

test('agents work side by side, each with its own client, browser and run', async (t) => {
  const shop = await origin(t, { '/': FORM, '/other': '<h1>Other</h1>' });
  const cwd = project({});
  const [first, second] = [await open(t, cwd, 'first'), await open(t, cwd, 'second')];
  await first.exec('agent-browser', 'open', `${shop.url}/`);
  await second.exec('playwright-cli', 'open', `${shop.url}/other`);
  await first.exec('agent-browser', 'click', 'button');
  const daemon = Number(await first.exec('sh', '-c', 'cat $AGENT_BROWSER_SOCKET_DIR/*.pid'));
  assert.ok(isRunning(daemon));
  assert.doesNotMatch(await first.exec('agent-browser', 'tab'), /other/);
  assert.match(await second.exec('playwright-cli', 'eval', 'document.body.innerText'), /Other/);

  const failed = await first.call('expect', 'the order is placed', '--selector', '#answer', '--text', 'status 200');
  assert.deepEqual([failed.status, failed.stdout], [1, 'check failed: the order is placed\n  found: "status 403"\n']);
  assert.equal((await second.call('expect', 'it fits', '--no-problems')).status, 0);
  assert.equal((await first.call('exec', '--', 'sh', '-c', 'exit 7')).status, 7);
  assert.match((await first.call('exec', '--', WEBWITNESS, 'stop', '--name', 'second')).stderr, /cannot reach another/);

  assert.deepEqual([(await first.call('stop')).status, (await second.call('stop')).status], [3, 0]);
  assert.ok(!shop.saw('POST', '/order'));
  await until(() => !isRunning(daemon), 5);
  assert.deepEqual(
    first.steps().map(({ label }) => label),
    [`navigate to ${shop.url}/`, 'click button "Order"', 'check failed: the order is placed'],
  );
  assert.equal((await webwitness(['verify', 'first'], { cwd })).status, 0);
});

test('a command inside cannot approve, and a forgotten run ends by itself and is sealed', async (t) => {
  const shop = await origin(t, { '/': FORM });
  const cwd = project({});
  const run = await open(t, cwd, 'forgotten', ['--idle-timeout', '3', '--wait-approval', '100']);
  const script = `chrome-devtools new_page ${shop.url}/ && chrome-devtools evaluate_script "() => void document.querySelector('button').click()" --pageId 2 &
    until id=$(${WEBWITNESS} pending --json | grep -o '[0-9a-f]\\{10\\}' | head -1); [ -n "$id" ]; do sleep 0.2; done
    ${WEBWITNESS} approve $id`;
  const approval = await run.call('exec', '--', 'sh', '-c', script);
  assert.match(approval.stderr, /cannot answer for its own run/);
  await until(() => run.manifest().status !== 'running');
  assert.ok(shop.saw('GET', '/') && !shop.saw('POST', '/order'));
  assert.match((await run.call('stop')).stderr, /ends by itself/);
  assert.equal((await webwitness(['verify', 'forgotten'], { cwd })).status, 0);
});

test('a browser that a command starts by itself is stopped, as under `run`', async (t) => {
  const shop = await origin(t);
  const run = await open(t, project({}), 'foreign');
  const { executablePath, args } = unguarded();
  await run.call(
    'exec',
    '--',
    executablePath,
    ...args,
    '--headless',
    '--no-sandbox',
    '--remote-debugging-port=0',
    `--user-data-dir=${scratch()}`,
    shop.url,
  );
  assert.equal((await run.call('stop')).status, 125);
  assert.equal(shop.connections, 0);
});
