// What waits for a person. A click must only ever answer the request that the person saw under the pointer, so
// cards are added at the end, keep their size, and leave only while the pointer is elsewhere.
/** @import { Held } from './types.js' */
import { openDialog } from './dialog.js';
import { fill, h, icon, lasting, quiet } from './dom.js';

/** A card that has just appeared or moved takes no answer for this long. */
const SETTLE_MS = 700;
/** A card that is settled stays at least this long. */
const LINGER_MS = 5000;
/** @type {Record<string, string>} */
const RECEIPTS = { once: 'Approved once', run: 'Approved for this run', always: 'Approved always', deny: 'Denied' };

/** @param {(path: string) => Promise<unknown>} order */
export function questionList(order) {
  /** @type {Map<string, ReturnType<typeof questionCard>>} */
  const cards = new Map();
  const [heading, list] = [h('h2'), h('div', 'questions')];
  const notify = h('button', { className: 'more', onclick: () => Notification.requestPermission().then(tidy) }, 'Notify me');
  const element = h(
    'aside',
    { className: 'dock', ariaLabel: 'Held requests' },
    h('div', 'heading', h('div', { role: 'status' }, heading), notify),
    list,
  );
  setInterval(tidy, 500);

  function tidy() {
    const waiting = [...cards.values()].filter(({ state }) => !state.settledAt).length;
    const words = waiting ? `${waiting} waiting for you` : 'Nothing is waiting';
    if (heading.textContent !== words) fill(heading, words);
    notify.hidden = !('Notification' in window) || Notification.permission !== 'default';
    let hasMoved = false;
    for (const [id, card] of cards) {
      const { settledAt } = card.state;
      if (settledAt && Date.now() - settledAt > LINGER_MS && !list.matches(':hover')) {
        card.element.remove();
        cards.delete(id);
        hasMoved = true;
      }
    }
    for (const card of cards.values()) card.refresh(hasMoved);
    element.classList.toggle('empty', !cards.size);
  }

  /** @param {Held[]} held */
  function show(held) {
    for (const [id, { state }] of cards) if (!held.some((item) => item.id === id)) state.settledAt ||= Date.now();
    for (const item of held.filter(({ id }) => !cards.has(id))) {
      const card = questionCard(item, order);
      cards.set(item.id, card);
      list.append(card.element);
      if ('Notification' in window && Notification.permission === 'granted') {
        const body = item.method === 'HAND-OVER' ? item.reason : `${item.method} ${item.url}`;
        new Notification('webwitness is waiting for you', { body: body.slice(0, 200), tag: 'held' }).onclick = () => focus();
      }
    }
    tidy();
  }
  tidy();
  return { element, show };
}

/** @param {Held} held @param {(path: string) => Promise<unknown>} order */
function questionCard({ id, step, method, url, operation, body, reason, production, rules, expires }, order) {
  const state = { settledAt: 0, armedAt: Date.now() + SETTLE_MS, receipt: '', error: sessionStorage.getItem(id) ?? '' };
  const isHandOver = method === 'HAND-OVER';
  /** @param {string} label @param {string} answer */
  const button = (label, answer, tone = '') =>
    h('button', { className: `action ${tone}`, disabled: true, onclick: () => send(answer) }, label);
  const buttons = isHandOver
    ? [button('Done', 'once', 'write'), button('Decline', 'deny')]
    : [
        button('Approve once', 'once', 'write'),
        button('Approve for this run', 'run'),
        ...(rules.length ? [button('Always', 'always')] : []),
        button('Deny', 'deny', 'refusal'),
      ];
  const rule = rules.length ? `Always adds ${rules.join(', ')} to the settings.` : '';
  const request = () => !isHandOver && h('p', 'code', h('span', 'method', method), url, operation && h('span', 'operation', operation));
  const whole = () =>
    openDialog(
      'drawer',
      'Held request',
      request(),
      h('p', '', reason),
      body && h('pre', '', body),
      rule && quiet(rule),
      state.error && h('p', 'failure', state.error),
    );
  const [time, remark] = [h('span', 'tally'), h('p', { className: 'remark', ariaLive: 'polite' })];
  const title = isHandOver ? 'The agent needs you in its browser' : production ? 'Let this reach production?' : 'Let this through?';
  const element = h(
    'div',
    { id: `held-${id}`, className: `card question ${production ? 'bad' : 'warn'}` },
    h(
      'h3',
      '',
      icon('caution'),
      title,
      step && h('span', 'tally', `step ${step}`),
      h('button', { className: 'more', onclick: whole }, 'Details'),
      time,
    ),
    request(),
    body && h('p', 'code sent', body),
    h('div', 'answers', buttons),
    remark,
  );

  /** @param {string} answer */
  async function send(answer) {
    try {
      await order(`answer/${id}/${answer}`);
      Object.assign(state, { receipt: isHandOver ? 'Handed back' : RECEIPTS[answer], settledAt: state.settledAt || Date.now() });
    } catch (error) {
      state.error = error instanceof Error ? error.message : String(error);
      sessionStorage.setItem(id, state.error);
    }
    refresh();
  }

  function refresh(hasMoved = false) {
    if (hasMoved) state.armedAt = Date.now() + SETTLE_MS;
    if (hasMoved) setTimeout(refresh, SETTLE_MS + 10);
    for (const button of buttons) button.disabled = !!state.settledAt || Date.now() < state.armedAt;
    const words = state.settledAt
      ? state.receipt || 'It lapsed, or was answered elsewhere.'
      : state.error || `${reason}${rule && `. ${rule}`}`;
    if (remark.title !== words) fill(remark, words).title = words;
    remark.classList.toggle('failure', words === state.error);
    element.classList.toggle('settled', !!state.settledAt);
    fill(time, !state.settledAt && `${lasting(Math.max(1000, expires - Date.now())).replace(/\.\d/, '')} left`);
  }
  refresh(true);
  return { element, state, refresh };
}
