// Tells the run which browser a launcher wants, where the path of the stand-in, our fake Chrome executable, cannot.
//
// A launcher may ask for the installed Chrome or Edge, as `channel: 'chrome'` does in Playwright and Puppeteer. No
// variable changes where it looks, so this file substitutes the stand-in. It assumes the following about the launcher:
// - It looks for the browser at one of the usual paths, with `fs.accessSync` or `fs.existsSync`.
// - The path of one of its own files has `playwright`, `puppeteer` or `chrome-devtools` in it.
// - It starts the browser with `child_process.spawn`, and with a `--remote-debugging-` flag.
// If one is untrue, the launcher finds no browser or starts the installed one. The run's process scan then stops that
// browser, and tells the user how to launch ours instead.
//
// Puppeteer's own build is found by the version in its `revisions.js`. Without that, it gets the run's browser.
const childProcess = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');

// The standard install paths, such as /opt/google/chrome-beta/chrome.
const LINUX_CHANNEL = /^\/opt\/(google\/chrome|microsoft\/msedge)(-\w+)?\/\w+$/;
const MACOS_CHANNEL = /^\/Applications\/(Google Chrome|Microsoft Edge)[^/]*\.app\/Contents\/MacOS\/[^/]+$/;
/** Captures the folder that has Puppeteer's `revisions.js`, from a frame of its launcher. */
const PUPPETEER_FRAME = /(?:file:\/\/|\(| )(\/[^\n(]*\/puppeteer-core\/lib\/[^\n]*)\/node\/\w*Launcher\.js/;
const PUPPETEER_PROGRAMS = ['chrome', 'chrome-headless-shell', 'Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing'];

// Only launchers are redirected. Other code, such as a helper that opens a link, must still find the real browser.
fs.accessSync = new Proxy(fs.accessSync, { apply: findStandIn });
fs.existsSync = new Proxy(fs.existsSync, { apply: findStandIn });
childProcess.spawn = new Proxy(childProcess.spawn, { apply: spawnStandIn });

/**
 * @param {any} original
 * @param {unknown} self
 * @param {unknown[]} values
 */
function findStandIn(original, self, [file, ...others]) {
  const isRedirected = isChannel(file) && isCalledByLauncher() && process.env.WEBWITNESS_BROWSER;
  return Reflect.apply(original, self, [isRedirected ? process.env.WEBWITNESS_BROWSER : file, ...others]);
}

/**
 * @param {any} spawn
 * @param {unknown} self
 * @param {any[]} values
 */
function spawnStandIn(spawn, self, values) {
  const [file, flags, ...others] = values;
  const standIn = process.env.WEBWITNESS_BROWSER;
  if (standIn && asksForDebugging(flags)) {
    const intended = file === standIn ? puppeteerBuild(flags) : isChannel(file) && file;
    if (intended) return Reflect.apply(spawn, self, [standIn, [...flags, `--webwitness-intended=${intended}`], ...others]);
  }
  return Reflect.apply(spawn, self, values);
}

/**
 * Returns the browser that the calling Puppeteer has downloaded for itself, if Puppeteer is the caller.
 * @param {string[]} flags
 */
function puppeteerBuild(flags) {
  const folder = PUPPETEER_FRAME.exec(String(new Error().stack))?.[1];
  if (!folder) return undefined;
  const product = flags.includes('--headless') ? 'chrome-headless-shell' : 'chrome';
  const cache = path.join(process.env.PUPPETEER_CACHE_DIR || path.join(os.homedir(), '.cache/puppeteer'), product);
  try {
    const version = /chrome: '([\d.]+)'/.exec(fs.readFileSync(path.join(folder, 'revisions.js'), 'utf8'))?.[1];
    const release = path.join(cache, fs.readdirSync(cache).find((name) => name.endsWith(`-${version}`)) ?? '');
    const places = fs.readdirSync(release).flatMap((build) => PUPPETEER_PROGRAMS.map((program) => path.join(release, build, program)));
    return places.find((place) => fs.existsSync(place));
  } catch {
    // It has downloaded nothing, so the run chooses.
    return undefined;
  }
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
