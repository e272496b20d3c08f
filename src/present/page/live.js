// The entry point of the live page, which `webwitness watch` serves. It shows the report of a run in progress, the
// requests that are held for a person's approval, and a Stop button.
/** @import { Held, Run } from './types.js' */
import { assetSource } from './assets.js';
import { fill, h } from './dom.js';
import { handedTab } from './hand-over.js';
import { mount, readModel, runSections } from './layout.js';
import { isHandOver, questionList } from './questions.js';

/**
 * The server is considered gone after this many failures in a row. A single failure may only mean that it read a log
 * while the log was being rewritten.
 */
const MAX_POLL_FAILURES = 3;

const runId = readModel();
const liveReport = runSections();
const questions = questionList(callServer);
const runState = h('span', { className: 'pill state live', role: 'status' }, 'Connecting');
const banner = h('p', { className: 'card banner', role: 'alert', hidden: true });
const stopButton = h('button', { className: 'action bad', title: 'Cut the agent off from the browser', onclick: stopRun }, 'Stop');
const takeOverButton = h('button', { className: 'action', title: 'Pause the agent, and use its tab', onclick: takeOver }, 'Take over');
let hasEnded = false;
/**
 * The view of the agent's tab, while the agent has handed it over.
 * @type {ReturnType<typeof handedTab> | undefined}
 */
let handOver;

mount(runId, liveReport.sections, runState, takeOverButton, stopButton, liveReport.searchButton);
// The sections have nothing to show until the run's data has arrived.
for (const section of liveReport.sections) section.classList.add('unfilled');
questions.element.append(banner);
document.querySelector('main')?.before(questions.element);
assetSource.get = (key) => callServer(`assets/${key}`);
pollTopic('run', showRun);
pollTopic('held', showHeld);

/**
 * Sends a request to the server, and returns its JSON answer.
 * @param {string} path
 * @param {unknown} [body] makes the request a POST
 */
async function callServer(path, body) {
  const method = body ? 'POST' : 'GET';
  // Under the page's own referrer policy, some browsers would send a POST's origin as null.
  const response = await fetch(path, { method, body: JSON.stringify(body), referrerPolicy: 'same-origin' });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/**
 * Sends the server a command that needs nothing but its path.
 * @param {string} path
 */
function postCommand(path) {
  return callServer(path, {});
}

/**
 * Long-polls a topic (`run` or `held`) until the run ends, and passes each new value to `show`. Each request includes
 * the version that the page already has.
 * @param {string} topic
 * @param {(value: any) => unknown} show
 */
async function pollTopic(topic, show) {
  let version = 'none';
  let failures = 0;
  while (!hasEnded) {
    try {
      const next = await callServer(`${topic}/${version}`);
      if (!next) return;
      await show(next.value);
      version = next.version;
      failures = 0;
    } catch {
      failures++;
      if (failures >= MAX_POLL_FAILURES && !hasEnded) {
        showServerGone();
        return;
      }
    }
  }
}

/**
 * Brings the page up to date with the run.
 * @param {Run} run
 */
async function showRun(run) {
  if (run.manifest.status !== 'running') await finishWatching();
  showRunState(run.overview.headline, run.overview.tone);
  for (const section of liveReport.sections) section.classList.remove('unfilled');
  liveReport.update(run, { isLive: true });
}

/** Handles the end of the run. The server exits with the run, so this first downloads every asset. */
async function finishWatching() {
  const [assets, reportPath] = await Promise.all([callServer('assets'), callServer('report').catch(() => null)]);
  assetSource.get = async (key) => assets[key] ?? { absent: 'it is not in the run' };
  hasEnded = true;
  showHeld([]);
  const whereToRead = reportPath ? ['Its report is ', h('code', 'remedy', reportPath)] : [];
  showBanner('The run has ended, so this page cannot be loaded again. ', ...whereToRead);
}

/**
 * Shows the held requests and any hand-over, and puts their count in the page's title.
 * @param {Held[]} held
 */
function showHeld(held) {
  questions.show(held);
  showHandOver(held.find(isHandOver)?.id);
  handOver?.noteHeldRequests(held.some((request) => !isHandOver(request)));
  takeOverButton.hidden = !!handOver;
  const state = held.length ? `(${held.length}) Waiting for you` : runState.textContent;
  document.title = `${state}: ${runId}`;
}

/**
 * Opens, replaces or closes the view of the agent's tab.
 * @param {string | undefined} id the hand-over that is under way, if any
 */
function showHandOver(id) {
  if (id === handOver?.id) return;
  handOver?.close();
  handOver = undefined;
  if (!id) return;
  handOver = handedTab(id, callServer);
  document.querySelector('main')?.prepend(handOver.element);
  scrollTo(0, 0);
}

/**
 * Shows the run's state in the header, and in the page's title unless that is counting held requests.
 * @param {string} state
 * @param {string} tone
 */
function showRunState(state, tone) {
  if (runState.textContent === state) return;
  fill(runState, state);
  runState.className = `pill state ${tone}`;
  stopButton.disabled = tone !== 'live';
  takeOverButton.disabled = tone !== 'live';
  const isTitleCountingHeld = document.title.startsWith('(');
  if (!isTitleCountingHeld) document.title = `${state}: ${runId}`;
}

function showServerGone() {
  showHeld([]);
  showRunState('Not watching', 'bad');
  document.querySelector('.verdict')?.remove();
  const command = h('code', 'remedy', 'webwitness watch --open');
  showBanner('webwitness watch has ended, so this page no longer follows the run. To go on: ', command);
}

function takeOver() {
  postCommand('take-over').catch((error) => showBanner(`The agent was not paused: ${error.message}`));
}

function stopRun() {
  postCommand('stop').catch((error) => showBanner(`The run was not stopped: ${error.message}`));
}

/**
 * Shows a message in the panel of held requests, in place of any earlier one.
 * @param {(Node | string)[]} message
 */
function showBanner(...message) {
  fill(banner, message);
  banner.hidden = false;
}
