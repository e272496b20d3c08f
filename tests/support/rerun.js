// Records a flow in a browser that Playwright launches, reruns it, and runs the Playwright test exported from it.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { env, project } from './clients.js';
import { unguarded } from './reviewer.js';
import { launch, readers, record, webwitness } from './webwitness.js';

/** Records `drive({ browser, page, url })` as the run `run`, in a project of its own. */
export async function recordFlow(url, drive, { flags = [], options = {}, files = {} } = {}) {
  const script = `import { chromium } from 'playwright-core';
    const browser = await chromium.launch();
    await (${drive})({ browser, page: await browser.newPage(${JSON.stringify(options)}), url: ${JSON.stringify(url)} });
    await browser.close();`;
  const run = await record(flags, [process.execPath, 'flow.mjs'], { cwd: project({ ...files, 'flow.mjs': script }) });
  // Status 3 means that a `--fail-on` condition was met, as when a flow makes a request that is blocked.
  assert.ok([0, 3].includes(run.status), run.stderr);
  return run;
}

let reruns = 0;

/** Reruns the run called `name`. Returns the ended process, with the new run's readers and all its output as `said`. */
export async function rerun({ cwd }, flags = [], variables = {}, name = 'run') {
  const id = `rerun-${++reruns}`;
  const ended = await webwitness(['rerun', name, '--loopback-only', '--run-id', id, ...flags], { cwd, env: variables });
  return Object.assign(ended, readers(join(cwd, 'runs', id)), { said: ended.stdout + ended.stderr });
}

/** Exports a run as a Playwright test. Returns its source, and a function that runs it without webwitness. */
export async function exported({ cwd }, flags = [], name = 'run') {
  const { status, stdout, stderr } = await webwitness(['export', 'playwright', name, ...flags], { cwd });
  assert.equal(status, 0, stderr);
  writeFileSync(join(cwd, 'flow.spec.mjs'), stdout);
  const config = {
    timeout: 90_000,
    testMatch: 'flow.spec.mjs',
    reporter: 'line',
    use: { launchOptions: unguarded(), actionTimeout: 10_000 },
  };
  writeFileSync(join(cwd, 'plain.config.mjs'), `export default ${JSON.stringify(config)};`);
  const test = (variables) => launch('playwright', ['test', '-c', 'plain.config.mjs'], { cwd, env: { ...env, ...variables } }).ended;
  return { source: stdout, test };
}
