// Shared by the tests of real browser clients, such as Playwright and Selenium: a shop page with one form, and the
// assertions on a run that submitted it.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { ROOT, scratch, startRun } from './webwitness.js';

export const MODULES = join(ROOT, 'node_modules');
export const PYTHON_BIN = join(ROOT, '.tools/python/bin');
/** Puts this project's packages on PATH, and turns off their telemetry and update checks. */
export const env = {
  PATH: `${MODULES}/.bin:${process.env.PATH}`,
  NODE_PATH: MODULES,
  TURBO_TELEMETRY_DISABLED: '1',
  TURBO_NO_UPDATE_NOTIFIER: '1',
  NO_UPDATE_NOTIFIER: '1',
  npm_config_update_notifier: 'false',
  SE_AVOID_STATS: 'true',
  SE_OFFLINE: 'true',
  CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS: '1',
  CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: '1',
};
export const FORM = `<label>Promo code <input></label>
  <button onclick="fetch('/order', { method: 'POST' }).then(({ status }) => { answer.textContent = 'status ' + status; })">Order</button>
  <output id="answer"></output>`;
export const script = (name) => join(ROOT, 'fixtures/clients', name);

/** Asserts that the run recorded the steps on `FORM`, and that the guard blocked the order before it reached `shop`. */
export function assertWitnessed(run, shop) {
  // Status 3 means that a `--fail-on` condition was met, here by the blocked request.
  assert.equal(run.status, 3, run.stderr);
  assert.ok(shop.saw('GET', '/'));
  assert.ok(!shop.saw('POST', '/order'));
  assert.deepEqual(
    run
      .guard()
      .filter(({ decision }) => decision === 'blocked')
      .map(({ url }) => url),
    [`${shop.url}/order`],
  );
  const labels = run.steps().map(({ label }) => label);
  const wanted = [`navigate to ${shop.url}/`, 'type "LAUNCH15" in Promo code', 'click button "Order"'];
  assert.deepEqual(
    labels.filter((label) => wanted.includes(label)),
    wanted,
    labels.join('\n'),
  );
  const click = run.steps().find(({ label }) => label === wanted[2]);
  assert.match(run.file(click.before.dom), /value="LAUNCH15"/);
  assert.doesNotMatch(run.file(click.before.dom), /status 403/);
  assert.match(run.file(run.steps().at(-1).after.dom), /status 403/);
  assert.ok(existsSync(join(run.dir, click.after.screenshot)));
  assert.equal(run.network().find(({ url }) => url.endsWith('/order')).step, click.step);
  assert.deepEqual(run.manifest().warnings ?? [], []);
}

/**
 * Runs an MCP server under `webwitness run`, and acts as its MCP host over stdio. `call` returns a tool's text. Any
 * line on stdout that is not JSON fails the test.
 */
export async function host(command, options) {
  const run = startRun([], command, { env, ...options });
  const lines = createInterface(run.child.stdout)[Symbol.asyncIterator]();
  const send = (message) => run.child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  let id = 0;
  async function ask(method, params) {
    send({ id: ++id, method, params });
    for (;;) {
      const message = JSON.parse((await lines.next()).value ?? assert.fail(run.stderr));
      if (message.id === id) return message.result;
    }
  }
  await ask('initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'test', version: '1' } });
  send({ method: 'notifications/initialized' });
  async function call(name, values = {}) {
    const { content, isError } = await ask('tools/call', { name, arguments: values });
    const text = content.map((part) => part.text).join('\n');
    assert.ok(!isError, text);
    return text;
  }
  return { run, call };
}

/** Creates a temporary folder with these files and a link to our `node_modules`, and returns its path. */
export function project(files) {
  const cwd = scratch();
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), text, { mode: 0o755 });
  }
  symlinkSync(MODULES, join(cwd, 'node_modules'));
  return cwd;
}

/** Returns the command that runs a package's binary by its path, since two versions of it cannot both be on PATH. */
export function programOf(name, program = name) {
  const { bin } = JSON.parse(readFileSync(join(MODULES, name, 'package.json')));
  return [process.execPath, join(MODULES, name, bin[program])];
}

/** Whether the process is running. A zombie, whose state in `ps` is `Z`, counts as ended. */
export function isRunning(pid) {
  return /^[^Z]/.test(spawnSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).stdout.trim());
}
