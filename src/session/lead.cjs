// Preloaded into Node.js, to lead to the stand-in the clients that no variable can: those that ask for the installed
// Chrome or Edge, as `channel: 'chrome'` does, and those behind a task runner that passes on little but NODE_OPTIONS.
const childProcess = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');

/** Where Playwright and Puppeteer look for each channel. */
const CHANNELS =
  /^\/opt\/(google\/chrome|microsoft\/msedge)(-\w+)?\/\w+$|^\/Applications\/(Google Chrome|Microsoft Edge)[^/]*\.app\/Contents\/MacOS\/[^/]+$/;

if (!process.env.WEBWITNESS_BROWSER)
  Object.assign(process.env, JSON.parse(fs.readFileSync(path.join(__dirname, 'environment.json'), 'utf8')));

// This client finds its daemon there, and one that is already running has a browser of its own.
if (/\/chrome-devtools(\.js)?$/.test(process.argv[1] ?? '')) process.env.XDG_RUNTIME_DIR = __dirname;

/**
 * Has a function that takes a program's path first see the stand-in in place of a channel.
 * @param {any} module @param {string} name @param {(rest: unknown[]) => boolean} isForAutomation
 */
function redirect(module, name, isForAutomation) {
  module[name] = new Proxy(module[name], {
    apply(original, self, values) {
      const [file, ...rest] = values;
      const standIn = typeof file === 'string' && CHANNELS.test(file) && isForAutomation(rest) && process.env.WEBWITNESS_BROWSER;
      return Reflect.apply(original, self, standIn ? [standIn, ...rest] : values);
    },
  });
}

// Other programs, such as one that opens a link for a person, must find the machine as it is.
const isCalledByClient = () => /playwright|puppeteer|chrome-devtools/.test(new Error().stack ?? '');
redirect(fs, 'accessSync', isCalledByClient);
redirect(fs, 'existsSync', isCalledByClient);
redirect(childProcess, 'spawn', ([flags]) => Array.isArray(flags) && flags.some((flag) => /^--remote-debugging-/.test(flag)));
