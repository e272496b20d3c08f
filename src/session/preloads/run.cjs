// Lets the other preloads call the webwitness run that wraps this process. All of them are written to the run's scratch
// folder, so that folder is `__dirname`.
const { spawnSync } = require('node:child_process');
const { readFileSync, writeSync } = require('node:fs');
const path = require('node:path');

/** The environment variables that the run set for its command. @type {Record<string, string>} */
const RUN_VARIABLES = JSON.parse(readFileSync(path.join(__dirname, 'environment.json'), 'utf8'));
const STDERR = 2;
const OLDEST_PLAYWRIGHT = '1.45';

/** The messages about failed hooks that this process has given already. @type {Set<string>} */
const reported = new Set();

module.exports = { RUN_VARIABLES, callWebwitness, reportFailedHook };

/**
 * Runs a `webwitness` subcommand against this run, and waits for it to finish.
 * @param {string[]} words
 */
function callWebwitness(words) {
  // An argument cannot contain a NUL byte.
  const safeWords = words.map((word) => word.replaceAll('\0', ''));
  const env = { WEBWITNESS_BROWSER: path.join(__dirname, 'chrome') };
  spawnSync(path.join(__dirname, 'webwitness'), safeWords, { env, stdio: 'ignore' });
}

/**
 * Warns that Playwright's internals are not what our hook expects. Each message goes once to stderr and to the run's
 * warnings. Returns the message.
 * @param {{ client: string, hook: string, consequence: string }} failure
 */
function reportFailedHook({ client, hook, consequence }) {
  const message =
    `cannot hook ${hook} in this release of ${client}, so ${consequence}; ` +
    `use ${client} ${OLDEST_PLAYWRIGHT} or later, and update webwitness if yours is newer than it`;
  if (reported.has(message)) return message;
  reported.add(message);
  callWebwitness(['note-warning', '--', message]);
  try {
    // A test runner may have replaced `process.stderr`.
    writeSync(STDERR, `webwitness: ${message}\n`);
  } catch {
    // Stderr is closed or full, and the run's summary has the message anyway.
  }
  return message;
}
