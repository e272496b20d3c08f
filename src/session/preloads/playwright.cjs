// Hooks into the Playwright library. Playwright for Python runs it too, as its Node.js driver.
//
// This file assumes the following about Playwright, and reports an assumption that turns out to be untrue:
// - `page.request`, `route.fetch()` and the `request` fixture call `http.request` or `https.request` with an option
//   named `__testHookLookup`. We rely on that option to guard these requests like a page's. A request that comes
//   from Playwright's `APIRequestContext` without it is refused.
// - It looks for Chromium at one of the paths that `session/playwright.rs` links to our fake Chrome, and checks for
//   it with `fs.accessSync` or `fs.existsSync`. At another path it finds nothing, so it starts no browser.
const fs = require('node:fs');
const { RUN_VARIABLES, reportFailedHook } = require('./run.cjs');

const BROWSERS_FOLDER = `${RUN_VARIABLES.PLAYWRIGHT_BROWSERS_PATH}/`;
/** Matches a Chromium executable's path within the browsers folder. Playwright's marker files lie one level higher. */
const CHROMIUM_PROGRAM = /^chromium(_headless_shell)?-\d+\/[^/]+\/./;
const PLAYWRIGHT_FILE = /\/(playwright-core|playwright\/driver\/package)\/lib\//;
/** How many stack frames to search. Playwright calls `http.request` in a promise executor, two below its own method. */
const FRAMES_TO_SENDER = 3;

const originalExistsSync = fs.existsSync;
fs.accessSync = new Proxy(fs.accessSync, { apply: checkBrowserPath });
fs.existsSync = new Proxy(fs.existsSync, { apply: checkBrowserPath });

module.exports = { isApiRequest, refuseUnmarkedApiRequest };

/**
 * Whether Playwright sends the request with these options on a browser's behalf.
 * @param {object} options
 */
function isApiRequest(options) {
  return '__testHookLookup' in options;
}

/**
 * Throws if `APIRequestContext` is sending a request that `isApiRequest` did not recognise.
 * @param {Function} hook the running wrapper of `http.request`, whose callers are examined
 */
function refuseUnmarkedApiRequest(hook) {
  const callers = callersOf(hook, FRAMES_TO_SENDER);
  if (!PLAYWRIGHT_FILE.test(callers[0]?.getFileName() ?? '')) return;
  if (!callers.some((caller) => caller.getTypeName()?.endsWith('APIRequestContext'))) return;
  const message = reportFailedHook({
    client: 'Playwright',
    hook: 'the requests of `page.request`, `route.fetch()` and the `request` fixture',
    consequence: 'they cannot be guarded and are not sent',
  });
  throw new Error(`webwitness: ${message}`);
}

/**
 * Wraps `fs.accessSync` and `fs.existsSync`, and warns if Playwright looks for a Chromium that our folder lacks.
 * @param {any} original
 * @param {unknown} self
 * @param {unknown[]} values
 */
function checkBrowserPath(original, self, values) {
  const [file] = values;
  if (typeof file === 'string' && file.startsWith(BROWSERS_FOLDER)) {
    const program = file.slice(BROWSERS_FOLDER.length);
    if (CHROMIUM_PROGRAM.test(program) && !originalExistsSync(file)) {
      reportFailedHook({ client: 'Playwright', hook: `the browser at ${program}`, consequence: 'that browser cannot be started' });
    }
  }
  return Reflect.apply(original, self, values);
}

/**
 * Returns the nearest callers of a running function, whatever the program has done to the format of stack traces.
 * @param {Function} callee
 * @param {number} count
 * @returns {NodeJS.CallSite[]}
 */
function callersOf(callee, count) {
  const { prepareStackTrace, stackTraceLimit } = Error;
  try {
    Error.prepareStackTrace = (_error, callSites) => callSites;
    Error.stackTraceLimit = count;
    const trace = { stack: undefined };
    Error.captureStackTrace(trace, callee);
    return Array.isArray(trace.stack) ? trace.stack : [];
  } finally {
    Error.prepareStackTrace = prepareStackTrace;
    Error.stackTraceLimit = stackTraceLimit;
  }
}
