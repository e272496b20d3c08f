// Starts the live page: the report of a run as it grows, what waits for an answer, and Stop.
/** @import { Held, Run } from './types.js' */
import { assetSource } from './assets.js';
import { fill, h, icon, lasting } from './dom.js';
import { mount, readModel, runSections } from './layout.js';

/** A question that has just appeared or moved cannot be answered by a click that was meant for another. */
const SETTLE_MS = 400;

const runId = readModel();
const view = runSections();
const banner = h('p', { className: 'card banner', role: 'alert', hidden: true });
const questions = h('div', { className: 'questions', ariaLive: 'assertive' });
const stopButton = h('button', { className: 'action bad', title: 'Cut the agent off from the browser', onclick: stopRun }, 'Stop');
mount(runId, [banner, questions, ...view.sections], stopButton);
assetSource.get = (key) => ask(`assets/${key}`);
follow('run', showRun);
follow('held', showQuestions);
setInterval(showTimeLeft, 1000);

/** @param {string} path */
async function ask(path, method = 'GET') {
  // Under the page's own policy, some browsers would send a POST's origin as null.
  const response = await fetch(path, { method, referrerPolicy: 'same-origin' });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** Shows each version of `topic` until `show` returns true. @param {string} topic @param {(value: any) => unknown} show */
async function follow(topic, show) {
  for (let version = 'none', failures = 0; ;) {
    try {
      const next = await ask(`${topic}/${version}`);
      if (!next || (await show(next.value))) return;
      [version, failures] = [next.version, 0];
    } catch (error) {
      // A log that is being rewritten can fail one reading.
      if (++failures < 3) continue;
      showQuestions([]);
      stopButton.hidden = true;
      return warn(`This page has lost webwitness watch, and no longer follows the run (${error}).`);
    }
  }
}

/** @param {Run} run */
async function showRun(run) {
  const hasEnded = run.manifest.status !== 'running';
  if (hasEnded) {
    // The server ends with the run.
    const all = await ask('assets');
    assetSource.get = async (key) => all[key] ?? { absent: 'it is not in the run' };
    document.title = `${run.overview.headline}: ${runId}`;
    stopButton.hidden = true;
  }
  view.update(run, true);
  return hasEnded;
}

/** @param {Held[]} held */
function showQuestions(held) {
  document.title = `${held.length ? `(${held.length}) Waiting for you` : 'Live'}: ${runId}`;
  const cards = held.map((item) => document.getElementById(`held-${item.id}`) ?? questionCard(item));
  cards.forEach((card, index) => {
    if (questions.children[index] === card) return;
    const buttons = card.querySelectorAll('button');
    for (const button of buttons) button.disabled = true;
    setTimeout(() => {
      for (const button of buttons) button.disabled = false;
    }, SETTLE_MS);
  });
  for (const card of [...questions.children]) if (!cards.some((kept) => kept === card)) card.remove();
  questions.append(...cards.filter((card) => !card.isConnected));
  showTimeLeft();
}

/** @param {Held} held */
function questionCard({ id, step, method, url, operation, body, reason, production, rules, expires }) {
  /** @param {string} label @param {string} answer */
  const button = (label, answer, tone = '') =>
    h('button', { className: `action ${tone}`, onclick: () => order(`answer/${id}/${answer}`) }, label);
  const isHandOver = method === 'HAND-OVER';
  const title = isHandOver ? 'The agent needs you in its browser' : production ? 'Let this reach production?' : 'Let this through?';
  return h(
    'div',
    { id: `held-${id}`, className: `card question ${production ? 'bad' : 'warn'}` },
    h(
      'h2',
      '',
      icon('caution'),
      title,
      step && h('span', 'tally', `step ${step}`),
      h('time', { className: 'tally', dateTime: new Date(expires).toJSON() }),
    ),
    !isHandOver && h('p', 'code', h('span', 'method', method), url, operation && h('span', 'operation', operation)),
    h('p', isHandOver ? '' : 'quiet', reason),
    body && h('pre', '', body),
    h(
      'div',
      'answers',
      isHandOver
        ? [button('Done', 'once', 'write'), button('Decline', 'deny')]
        : [
            button('Approve once', 'once', 'write'),
            button('Approve for this run', 'run'),
            rules.length > 0 && button('Always', 'always'),
            button('Deny', 'deny', 'refusal'),
          ],
    ),
    rules.length > 0 && h('p', 'why', 'Always adds ', h('code', '', rules.join(', ')), ' to the settings.'),
  );
}

function showTimeLeft() {
  for (const time of questions.querySelectorAll('time')) {
    fill(time, `${lasting(Math.max(1000, Date.parse(time.dateTime) - Date.now())).replace(/\.\d/, '')} left`);
  }
}

async function stopRun() {
  if (await order('stop')) fill(stopButton, 'Stopped').disabled = true;
}

/** Returns whether it was obeyed. @param {string} path */
function order(path) {
  banner.hidden = true;
  return ask(path, 'POST').then(
    () => true,
    (error) => warn(error.message),
  );
}

/** @param {string} text */
function warn(text) {
  fill(banner, text).hidden = false;
}
