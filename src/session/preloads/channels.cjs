// Handles launchers that ask for the installed Chrome or Edge, as `channel: 'chrome'` does in Playwright and Puppeteer.
// No variable changes where they look, so this file substitutes the stand-in, our fake Chrome executable.
//
// It assumes the following about such a launcher:
// - It looks for the browser at one of the usual paths, with `fs.accessSync` or `fs.existsSync`.
// - The path of one of its own files has `playwright`, `puppeteer` or `chrome-devtools` in it.
// - It starts the browser with `child_process.spawn`, and with a `--remote-debugging-` flag.
// If one is untrue, the launcher finds no browser or starts the installed one. The run's process scan then stops that
// browser, and tells the user how to launch ours instead.
const childProcess = require('node:child_process');
const fs = require('node:fs');

// The standard install paths, such as /opt/google/chrome-beta/chrome.
const LINUX_CHANNEL = /^\/opt\/(google\/chrome|microsoft\/msedge)(-\w+)?\/\w+$/;
const MACOS_CHANNEL = /^\/Applications\/(Google Chrome|Microsoft Edge)[^/]*\.app\/Contents\/MacOS\/[^/]+$/;

// Only launchers are redirected. Other code, such as a helper that opens a link, must still find the real browser.
redirectToStandIn(fs, 'accessSync', isCalledByLauncher);
redirectToStandIn(fs, 'existsSync', isCalledByLauncher);
redirectToStandIn(childProcess, 'spawn', ([flags]) => asksForDebugging(flags));

/**
 * Wraps a function whose first argument is a path, so that an installed Chrome or Edge is replaced by the stand-in.
 * @param {any} module
 * @param {string} name
 * @param {(otherArguments: unknown[]) => boolean} isForAutomation
 */
function redirectToStandIn(module, name, isForAutomation) {
  module[name] = new Proxy(module[name], {
    apply(original, self, values) {
      const [file, ...otherArguments] = values;
      if (isChannel(file) && isForAutomation(otherArguments) && process.env.WEBWITNESS_BROWSER) {
        return Reflect.apply(original, self, [process.env.WEBWITNESS_BROWSER, ...otherArguments]);
      }
      return Reflect.apply(original, self, values);
    },
  });
}

/** @param {unknown} file */
function isChannel(file) {
  return typeof file === 'string' && (LINUX_CHANNEL.test(file) || MACOS_CHANNEL.test(file));
}

function isCalledByLauncher() {
  // Our own `playwright.cjs` wraps the same functions, and is in the stack when one run is inside another.
  return /playwright(?!\.cjs)|puppeteer|chrome-devtools/.test(new Error().stack ?? '');
}

/** @param {unknown} flags */
function asksForDebugging(flags) {
  return Array.isArray(flags) && flags.some((flag) => /^--remote-debugging-/.test(flag));
}
