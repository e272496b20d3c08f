// Preloaded into Node.js. In a worker of Playwright Test, it tells the run of each test. A reporter would not do: it runs
// in another process, and hears of a test only after that has begun to act.
const { spawnSync } = require('node:child_process');
const path = require('node:path');

const MAX_ERROR_CHARACTERS = 20_000;

if (process.send && /\/playwright\/lib\/(worker\/workerProcessEntry|common\/process)\.js$/.test(process.argv[1] ?? '')) {
  if (process.env.WEBWITNESS_CDP_URL)
    process.env.WEBWITNESS_CDP_URL = `${process.env.WEBWITNESS_CDP_URL.split('?')[0]}?worker=${process.pid}`;
  process.send = new Proxy(process.send, {
    apply(send, self, values) {
      const { method, params } = values[0]?.params ?? {};
      if (method === 'testBegin') begin();
      if (method === 'testEnd') end(params);
      return Reflect.apply(send, self, values);
    },
  });
}

function begin() {
  const globals = Object.keys(require.cache).filter((file) => /\/playwright\/lib\/(common\/)?globals\.js$/.test(file));
  const test = globals.map((file) => require.cache[file]?.exports.currentTestInfo?.()).find(Boolean);
  if (!test) return;
  const { config, project, repeatEachIndex, retry } = test;
  const [file, ...titles] = test.titlePath;
  const title = titles.join(' › ') + (repeatEachIndex ? ` (repeat:${repeatEachIndex})` : '');
  const shard = config.shard && `${config.shard.current}/${config.shard.total}`;
  announce('begin', { file: path.resolve(config.rootDir, file), project: project.name, attempt: retry + 1, shard }, title);
  announceHooks(test._timeoutManager, file);
}

/** @param {{ status: string, expectedStatus: string, errors?: { message?: string, value?: string }[] }} result */
function end({ status, expectedStatus, errors = [] }) {
  const outcome = ['skipped', 'interrupted'].includes(status) ? status : status === expectedStatus ? 'passed' : 'failed';
  const error = outcome === 'failed' && errors.map(({ message, value }) => message ?? value).join('\n\n');
  announce('end', { error: error && error.slice(0, MAX_ERROR_CHARACTERS) }, outcome);
}

/**
 * `beforeAll`, `afterAll` and a worker's fixtures run in whichever test comes first or last.
 * @param {any} timeouts the test's, through which each of its parts is run @param {string} file
 */
function announceHooks(timeouts, file) {
  if (!timeouts?.withRunnable) return;
  timeouts.withRunnable = new Proxy(timeouts.withRunnable, {
    apply(run, self, values) {
      const { type, fixture } = values[0] ?? {};
      // Playwright's own fixtures have no location, and a test's own have no time slot.
      const ofWorker = fixture?.location && fixture.slot && `fixture ${fixture.title}`;
      const name = ofWorker || (['beforeAll', 'afterAll'].includes(type) && `${type} in ${file}`);
      if (!name) return Reflect.apply(run, self, values);
      announce('hook', {}, name);
      return /** @type {Promise<unknown>} */ (Reflect.apply(run, self, values)).finally(() => announce('hook', {}));
    },
  });
}

/** Returns when the run has heard. @param {string} command @param {Record<string, unknown>} flags @param {string[]} words */
function announce(command, flags, ...words) {
  const given = Object.entries({ ...flags, worker: process.pid }).flatMap(([name, value]) => (value ? `--${name}=${value}` : []));
  const line = ['test', command, ...given, '--', ...words].map((word) => word.replaceAll('\0', ''));
  const env = { WEBWITNESS_BROWSER: path.join(__dirname, 'chrome') };
  spawnSync(path.join(__dirname, 'webwitness'), line, { env, stdio: 'ignore' });
}
