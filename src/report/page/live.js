// Starts the live page: the report of a run as it grows, its state, what waits for an answer, and Stop.
/** @import { Held, Run } from './types.js' */
import { assetSource } from './assets.js';
import { fill, h } from './dom.js';
import { handedTab } from './hand-over.js';
import { mount, readModel, runSections } from './layout.js';
import { questionList } from './questions.js';

const runId = readModel();
const [view, questions] = [runSections(), questionList(order)];
const runState = h('span', { className: 'pill state live', role: 'status' }, 'Connecting');
const banner = h('p', { className: 'card banner', role: 'alert', hidden: true });
const stopButton = h('button', { className: 'action bad', title: 'Cut the agent off from the browser', onclick: stopRun }, 'Stop');
let hasEnded = false;
/** @type {ReturnType<typeof handedTab> | undefined} */
let handed;
mount(runId, view.sections, runState, stopButton, view.searchButton);
// They have nothing to show until the run has come.
view.sections.forEach((section) => section.classList.add('unfilled'));
questions.element.append(banner);
document.querySelector('main')?.before(questions.element);
assetSource.get = (key) => ask(`assets/${key}`);
follow('run', showRun);
follow('held', showHeld);

/** With a body, it is an order. @param {string} path @param {unknown} [body] */
async function ask(path, body) {
  const method = body ? 'POST' : 'GET';
  // Under the page's own policy, some browsers would send a POST's origin as null.
  const response = await fetch(path, { method, body: JSON.stringify(body), referrerPolicy: 'same-origin' });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** @param {string} path */
function order(path) {
  return ask(path, {});
}

/** Shows each version of `topic` until the run ends. @param {string} topic @param {(value: any) => unknown} show */
async function follow(topic, show) {
  for (let version = 'none', failures = 0; !hasEnded;) {
    try {
      const next = await ask(`${topic}/${version}`);
      if (!next) return;
      await show(next.value);
      [version, failures] = [next.version, 0];
    } catch {
      // A log that is being rewritten can fail one reading.
      if (++failures >= 3 && !hasEnded) return showLoss();
    }
  }
}

/** @param {Run} run */
async function showRun(run) {
  if (run.manifest.status !== 'running') {
    // The server ends with the run.
    const [all, report] = await Promise.all([ask('assets'), ask('report').catch(() => null)]);
    assetSource.get = async (key) => all[key] ?? { absent: 'it is not in the run' };
    hasEnded = true;
    showHeld([]);
    tell('The run has ended, so this page cannot be loaded again. ', ...(report ? ['Its report is ', h('code', 'remedy', report)] : []));
  }
  showState(run.overview.headline, run.overview.tone);
  view.sections.forEach((section) => section.classList.remove('unfilled'));
  view.update(run, true);
}

/** @param {Held[]} held */
function showHeld(held) {
  questions.show(held);
  const id = held.find(({ method }) => method === 'HAND-OVER')?.id;
  if (id !== handed?.id) {
    handed?.close();
    handed = id ? handedTab(id, ask) : undefined;
    if (handed) document.querySelector('main')?.prepend(handed.element);
    if (handed) scrollTo(0, 0);
  }
  document.title = `${held.length ? `(${held.length}) Waiting for you` : runState.textContent}: ${runId}`;
}

/** @param {string} words @param {string} tone */
function showState(words, tone) {
  if (runState.textContent === words) return;
  fill(runState, words).className = `pill state ${tone}`;
  stopButton.disabled = tone !== 'live';
  if (!document.title.startsWith('(')) document.title = `${words}: ${runId}`;
}

function showLoss() {
  showHeld([]);
  showState('Not watching', 'bad');
  document.querySelector('.verdict')?.remove();
  tell('webwitness watch has ended, so this page no longer follows the run. To go on: ', h('code', 'remedy', 'webwitness watch --open'));
}

function stopRun() {
  order('stop').catch((error) => tell(`The run was not stopped: ${error.message}`));
}

/** @param {(Node | string)[]} words */
function tell(...words) {
  fill(banner, words).hidden = false;
}
