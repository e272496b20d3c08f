// Runs the real binary and reads what it recorded.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

export { sleep };
export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const WEBWITNESS = resolve(process.env.WEBWITNESS ?? join(ROOT, 'target/debug/webwitness'));

const scratchRoot = realpathSync(mkdtempSync(join(tmpdir(), 'ww-test-')));
if (!process.env.KEEP_RUNS) process.on('exit', () => rmSync(scratchRoot, { recursive: true, force: true }));

/** A new empty folder, removed when the test file ends unless KEEP_RUNS is set. */
export const scratch = () => mkdtempSync(join(scratchRoot, 'case-'));

/** An empty config folder, so that the developer's own settings do not affect the tests. */
const noSettings = scratch();

/**
 * Starts a program. `stdout` and `stderr` accumulate its output. `ended` resolves to the same object, with `status` and
 * `signal` added.
 */
export function launch(program, args, { cwd = scratch(), env = {}, ...options } = {}) {
  const child = spawn(program, args, {
    cwd,
    env: { ...process.env, GITHUB_STEP_SUMMARY: undefined, NODE_TEST_CONTEXT: undefined, XDG_CONFIG_HOME: noSettings, WEBWITNESS, ...env },
    timeout: 150_000,
    ...options,
  });
  const started = { child, cwd, stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'])
    child[name]?.setEncoding('utf8').on('data', (text) => {
      started[name] += text;
    });
  started.ended = once(child, 'close').then(([status, signal]) => Object.assign(started, { status, signal }));
  return started;
}

/** Starts the webwitness binary without waiting for it. */
export const start = (args, options) => launch(WEBWITNESS, args, options);
/** Runs the webwitness binary to completion. */
export const webwitness = (args, options) => start(args, options).ended;

/** Starts `webwitness run --loopback-only FLAGS -- COMMAND`. The result also has the `readers` of the new run. */
export function startRun(flags, command, { id = 'run', cwd = scratch(), ...options } = {}) {
  const started = start(['run', '--loopback-only', '--run-id', id, ...flags, '--', ...command], { cwd, ...options });
  return Object.assign(started, readers(join(cwd, 'runs', id)));
}

/** Like `startRun`, but waits for the run to end. */
export const record = (...args) => startRun(...args).ended;

/** Accessors for the run in `dir`. */
export function readers(dir) {
  const file = (path) => readFileSync(join(dir, path), 'utf8');
  const lines = (name) =>
    existsSync(join(dir, name))
      ? file(name)
          .split('\n')
          .slice(0, -1)
          .map((line) => JSON.parse(line))
      : [];
  return {
    dir,
    file,
    manifest: () => JSON.parse(file('run.json')),
    steps: () => lines('steps.jsonl'),
    network: () => lines('network.jsonl'),
    guard: () => lines('guard.jsonl'),
    console: () => lines('console.jsonl'),
    output: () => lines('output.jsonl'),
  };
}

/**
 * Returns a command that runs `drive` in its own process, with Playwright connected to the run's browser. `drive`
 * receives `{ browser, context, page, mark, sleep, ...values }`, and its result is printed as JSON on stdout. It is
 * passed as source text, so it cannot use variables from the test's scope.
 */
export function playwright(drive, values = {}) {
  const script = join(scratch(), 'drive.mjs');
  writeFileSync(script, `export const drive = ${drive};\nexport const values = ${JSON.stringify(values)};\n`);
  return [process.execPath, join(ROOT, 'tests/support/drive.js'), script];
}

/** Polls until `probe` returns something truthy, and returns that. */
export async function until(probe, seconds = 60) {
  for (const deadline = Date.now() + seconds * 1000; Date.now() < deadline; await sleep(25)) {
    const found = await probe();
    if (found) return found;
  }
  throw new Error(`never came true: ${probe}`);
}
