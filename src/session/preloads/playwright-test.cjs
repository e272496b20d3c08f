// Runs in a Playwright Test worker, and reports to the run when each test and each shared hook begins and ends. A
// reporter would not work: it runs in another process, and is notified only after the test has started acting.
//
// This file assumes the following about Playwright Test:
// - A worker's script is one that WORKER_SCRIPT matches, and it sets TEST_WORKER_INDEX as it starts.
// - A worker sends `testBegin` and `testEnd` to its parent with `process.send`, as `{ params: { method, params } }`.
// - At `testBegin`, `currentTestInfo()` of a module that GLOBALS_MODULE matches returns the test. Setting its
//   `expectedStatus` to `skipped` then skips it.
// - `testEnd` has the test's `status` and `expectedStatus`.
// - Each hook and fixture is run through `withRunnable({ type, fixture })` of the test's `_timeoutManager`.
//   Its `type` is `test` for the teardown of a test's fixture, and not for that of a worker's.
// An assumption that turns out to be untrue is reported. The tests go on, because these hooks only label steps and
// requests, and the guard does not depend on them.
const { existsSync, readFileSync } = require('node:fs');
const path = require('node:path');
const { callWebwitness, reportFailedHook } = require('./run.cjs');

const PLAYWRIGHT_TEST_FILE = /\/playwright\/lib\//;
const WORKER_SCRIPT = /\/playwright\/lib\/(worker\/workerProcessEntry|common\/process)\.js$/;
const GLOBALS_MODULE = /\/playwright\/lib\/(common\/)?globals\.js$/;
const MAX_ERROR_CHARACTERS = 20_000;
const STEPS_HAVE_NO_TEST = 'steps and requests are recorded without their test';

const ONLY_TESTS_FILE = path.join(__dirname, 'only-tests.json');
/**
 * The only tests to run, if this run confirms the changes of another.
 * @type {{ file: string | null, title: string, project: string | null }[] | undefined}
 */
const ONLY_TESTS = existsSync(ONLY_TESTS_FILE) ? JSON.parse(readFileSync(ONLY_TESTS_FILE, 'utf8')) : undefined;

const script = process.argv[1] ?? '';
let hasSeenTestBegin = false;

if (process.send && WORKER_SCRIPT.test(script)) {
  nameWorkerInCdpUrl();
  process.send = new Proxy(process.send, {
    apply(send, self, values) {
      observeMessage(values[0]?.params ?? {});
      return Reflect.apply(send, self, values);
    },
  });
} else if (PLAYWRIGHT_TEST_FILE.test(script)) {
  reportIfUnknownWorker();
}

/** Adds this worker's pid to the CDP URL, so that the run can tell apart workers that connect to the same browser. */
function nameWorkerInCdpUrl() {
  const url = process.env.WEBWITNESS_CDP_URL;
  if (url) process.env.WEBWITNESS_CDP_URL = `${url.split('?')[0]}?worker=${process.pid}`;
}

/** Warns at exit if this process turned out to be a worker that WORKER_SCRIPT did not match. */
function reportIfUnknownWorker() {
  const inheritedIndex = process.env.TEST_WORKER_INDEX;
  process.on('exit', () => {
    if (process.env.TEST_WORKER_INDEX !== inheritedIndex) report('the worker process', STEPS_HAVE_NO_TEST);
  });
}

/** @param {{ method?: string, params?: any }} message a message from the worker to its parent */
function observeMessage({ method, params }) {
  if (method === 'testBegin') {
    hasSeenTestBegin = true;
    beginTest();
  } else if (method === 'testEnd') {
    endTest(params ?? {});
  } else if (!hasSeenTestBegin && currentTest()) {
    report('the message that a test has begun', STEPS_HAVE_NO_TEST);
  }
}

/** Returns the `TestInfo` of the running test. More than one copy of Playwright may be loaded. */
function currentTest() {
  for (const file of Object.keys(require.cache)) {
    if (!GLOBALS_MODULE.test(file)) continue;
    const test = require.cache[file]?.exports.currentTestInfo?.();
    if (test) return test;
  }
  return undefined;
}

function beginTest() {
  const test = currentTest();
  if (!Array.isArray(test?.titlePath) || !test.config?.rootDir || !test.project) {
    report('the current test', STEPS_HAVE_NO_TEST);
    return;
  }
  const { config, project, repeatEachIndex, retry } = test;
  const [file, ...titles] = test.titlePath;
  const repeat = repeatEachIndex ? ` (repeat:${repeatEachIndex})` : '';
  const flags = {
    file: path.resolve(config.rootDir, file),
    project: project.name,
    attempt: retry + 1,
    shard: config.shard && `${config.shard.current}/${config.shard.total}`,
  };
  const title = titles.join(' › ') + repeat;
  if (isLeftOut(flags.file, title, project.name)) test.expectedStatus = 'skipped';
  announce('begin', flags, title);
  announceSharedHooks(test._timeoutManager, file);
}

/**
 * Says whether `--confirm` has no need of a test. A project that sets up or tears down for others is always run.
 * @param {string} file
 * @param {string} title
 * @param {string} project
 */
function isLeftOut(file, title, project) {
  if (!ONLY_TESTS) return false;
  const { projects } = currentTest().config;
  const isSetUp = projects.some((/** @type {any} */ other) => other.dependencies?.includes(project) || other.teardown === project);
  return (
    !isSetUp &&
    !ONLY_TESTS.some((test) => path.resolve(test.file ?? '') === file && test.title === title && (test.project ?? '') === project)
  );
}

/** @param {{ status?: string, expectedStatus?: string, errors?: { message?: string, value?: string, stack?: string }[] }} result */
function endTest({ status, expectedStatus, errors = [] }) {
  if (!status || !expectedStatus) {
    report("a test's result", 'its tests are recorded as interrupted');
  } else if (status === 'skipped' || status === 'interrupted') {
    announce('end', {}, status);
  } else if (status === expectedStatus) {
    announce('end', {}, 'passed');
  } else {
    const error = errors.map(({ message, value, stack }) => `${message ?? value}${lineOf(stack)}`).join('\n\n');
    announce('end', { error: error.slice(0, MAX_ERROR_CHARACTERS) }, 'failed');
  }
}

/**
 * Finds the first line of the project in a stack, and writes where it is and what it says.
 * @param {string} [stack]
 */
function lineOf(stack = '') {
  const frames = [...stack.matchAll(/^ +at (?:.*\()?(?:file:\/\/)?(\/.+?):(\d+):\d+\)?$/gm)];
  const [, file, line] = frames.find(([, file]) => !file.includes('/node_modules/') && existsSync(file)) ?? [];
  if (!file) return '';
  const code = readFileSync(file, 'utf8').split('\n')[Number(line) - 1] ?? '';
  return `\n\nat ${path.relative('', file)}:${line}\n  ${code.trim()}`;
}

/**
 * Reports `beforeAll`, `afterAll` and worker fixtures separately. Playwright runs them inside whichever test comes
 * first or last, which would otherwise be credited with their steps.
 * @param {any} timeoutManager the object through which each part of the test is run
 * @param {string} file
 */
function announceSharedHooks(timeoutManager, file) {
  if (typeof timeoutManager?.withRunnable !== 'function') {
    report('`beforeAll`, `afterAll` and worker fixtures', 'their steps are recorded as steps of a test');
    return;
  }
  timeoutManager.withRunnable = new Proxy(timeoutManager.withRunnable, {
    apply(withRunnable, self, values) {
      const runnable = values[0] ?? {};
      const name = sharedHookName(runnable, file);
      if (!name) return Reflect.apply(withRunnable, self, values);
      // Only its teardown tells a test's fixture that has a `timeout` from a worker's.
      if (runnable.type === 'test' && runnable.fixture?.phase === 'teardown') announce('own-hook', {}, name);
      announce('hook', {}, name);
      const running = /** @type {Promise<unknown>} */ (Reflect.apply(withRunnable, self, values));
      return running.finally(() => announce('hook', {}));
    },
  });
}

/**
 * Returns a label for a hook or fixture that several tests share, and `undefined` for any other part of a test.
 * @param {{ type?: string, fixture?: { title: string, location?: object, slot?: object } }} runnable
 * @param {string} file
 */
function sharedHookName({ type, fixture }, file) {
  // Playwright's own fixtures have no location. A fixture has a time slot if it is a worker's, or has a `timeout`.
  if (fixture?.location && fixture.slot) return `fixture ${fixture.title}`;
  if (type === 'beforeAll' || type === 'afterAll') return `${type} in ${file}`;
  return undefined;
}

/**
 * Runs `webwitness test` synchronously, so that the event is recorded before the test continues.
 * @param {string} subcommand
 * @param {Record<string, unknown>} flags those without a value are left out
 * @param {string[]} operands
 */
function announce(subcommand, flags, ...operands) {
  const words = ['test', subcommand];
  for (const [name, value] of Object.entries(flags)) {
    if (value) words.push(`--${name}=${value}`);
  }
  callWebwitness([...words, `--worker=${process.pid}`, '--', ...operands]);
}

/**
 * Warns that one of the assumptions at the top of this file does not hold.
 * @param {string} hook
 * @param {string} consequence
 */
function report(hook, consequence) {
  reportFailedHook({ client: 'Playwright Test', hook, consequence });
}
