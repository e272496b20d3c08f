// Shows a card for each request that is held for a person's approval. A click must never land on a card that has just
// moved under the pointer, so cards are appended at the end, keep their size, and are removed only while the pointer is
// elsewhere.
/** @import { Held } from './types.js' */
import { openDialog } from './dialog.js';
import { fill, h, icon, formatDuration, mutedText } from './dom.js';

/** A card's buttons are disabled for this long after it appears or moves. */
const ANSWER_DELAY_MS = 700;
/** A card whose request has stopped waiting stays for at least this long. */
const LINGER_MS = 5000;
const DOCK_REFRESH_MS = 500;
/** The body of a desktop notification is cut to this many characters. */
const MAX_NOTIFICATION_TEXT = 200;
/**
 * The confirmation that a card shows after each answer.
 * @type {Record<string, string>}
 */
const CONFIRMATIONS = { once: 'Approved once', run: 'Approved for this run', always: 'Approved always', deny: 'Denied' };
/** @type {Record<string, string>} */
const HAND_OVER_CONFIRMATIONS = { once: 'Handed back', deny: 'Declined' };
/** A card shows the start and the end of a longer address, since two addresses often differ only at their ends. */
const MAX_ADDRESS = 140;

/**
 * Makes the dock: the side panel with a card for each held request.
 * @param {(path: string, body?: unknown) => Promise<unknown>} callServer
 */
export function questionList(callServer) {
  /** @type {Map<string, ReturnType<typeof questionCard>>} */
  const cards = new Map();
  const heading = h('h2');
  const list = h('div', 'questions');
  const notifyButton = h('button', { className: 'more', onclick: () => Notification.requestPermission().then(refresh) }, 'Notify me');
  const header = h('div', 'heading', h('div', { role: 'status' }, heading), notifyButton);
  const element = h('aside', { className: 'dock', ariaLabel: 'Held requests' }, header, list);
  setInterval(refresh, DOCK_REFRESH_MS);

  /**
   * Adds a card for each new request. A card whose request has stopped waiting is marked as settled.
   * @param {Held[]} waiting
   */
  function show(waiting) {
    for (const [id, card] of cards) {
      if (!waiting.some((held) => held.id === id)) card.settle();
    }
    for (const held of waiting.filter(({ id }) => !cards.has(id))) {
      const card = questionCard(held, callServer);
      cards.set(held.id, card);
      list.append(card.element);
      notifyOfHeld(held);
    }
    refresh();
  }

  function refresh() {
    const waitingCount = [...cards.values()].filter((card) => !card.settledAt()).length;
    const title = waitingCount ? `${waitingCount} waiting for you` : 'Nothing is waiting';
    // Writing the same words again would make a screen reader repeat them.
    if (heading.textContent !== title) fill(heading, title);
    notifyButton.hidden = !('Notification' in window) || Notification.permission !== 'default';
    const haveMoved = removeOldCards();
    for (const card of cards.values()) {
      if (haveMoved) card.delayAnswers();
      card.refresh();
    }
    element.classList.toggle('empty', !cards.size);
  }

  /** Removes the cards that have been settled for long enough, and says whether there were any. */
  function removeOldCards() {
    let hasRemoved = false;
    // On a touch screen, the last place that was touched stays hovered.
    const isUnderPointer = matchMedia('(hover: hover)').matches && list.matches(':hover');
    for (const [id, card] of cards) {
      const settledAt = card.settledAt();
      if (settledAt && Date.now() - settledAt > LINGER_MS && !isUnderPointer) {
        card.element.remove();
        cards.delete(id);
        hasRemoved = true;
      }
    }
    return hasRemoved;
  }

  refresh();
  return { element, show };
}

/**
 * Says whether this is a hand-over, in which the agent asks the person to use its browser, instead of a request to
 * approve.
 * @param {Held} held
 */
export function isHandOver(held) {
  return held.method === 'HAND-OVER';
}

/**
 * Raises a desktop notification, if the person has allowed them.
 * @param {Held} held
 */
function notifyOfHeld(held) {
  if (!('Notification' in window) || Notification.permission !== 'granted' || held.is_taken_over) return;
  const body = isHandOver(held) ? held.reason : `${held.method} ${held.url}`;
  const notification = new Notification('webwitness is waiting for you', { body: body.slice(0, MAX_NOTIFICATION_TEXT), tag: 'held' });
  notification.onclick = () => window.focus();
}

/**
 * Makes the card on which a person answers one held request.
 * @param {Held} held
 * @param {(path: string, body?: unknown) => Promise<unknown>} callServer
 */
function questionCard(held, callServer) {
  /** The time at which the request stopped waiting, or 0 while it waits. */
  let settledAt = 0;
  /** The buttons are disabled until this time. */
  let answerableAt = 0;
  let confirmation = '';
  let fate = 'It no longer waits.';
  /** The reason why the last answer failed is kept in the session's storage, so that it survives a reload. */
  let failure = sessionStorage.getItem(held.id) ?? '';

  const buttons = answerChoices(held).map(({ label, answer, tone = '' }) =>
    h('button', { className: `action ${tone}`, disabled: true, onclick: () => send(answer) }, label),
  );
  const timeLeft = h('span', 'tally');
  const remark = h('p', { className: 'remark', ariaLive: 'polite' });
  const heading = h(
    'h3',
    '',
    icon('caution'),
    questionTitle(held),
    held.step && h('span', 'tally', `step ${held.step}`),
    h('button', { className: 'more', onclick: () => openHeldDetails(held, failure) }, 'Details'),
    timeLeft,
  );
  const element = h(
    'div',
    { id: `held-${held.id}`, className: `card question ${held.production ? 'bad' : 'warn'}` },
    heading,
    heldRequestLine({ ...held, url: withoutMiddle(held.url) }),
    isHandOver(held) && h('p', 'task', held.is_taken_over ? 'The agent waits until you hand it back.' : held.reason),
    held.body && h('p', 'code sent', held.body),
    h('div', 'answers', buttons),
    remark,
  );

  /**
   * Sends the person's answer to the server, and shows how that went.
   * @param {string} answer
   */
  async function send(answer) {
    try {
      await callServer(`answer/${held.id}/${answer}`, {});
      confirmation = isHandOver(held) ? HAND_OVER_CONFIRMATIONS[answer] : CONFIRMATIONS[answer];
      settle();
    } catch (error) {
      failure = error instanceof Error ? error.message : String(error);
      sessionStorage.setItem(held.id, failure);
    }
    refresh();
  }

  /** Notes that the request has stopped waiting, and finds out what became of it. */
  async function settle() {
    if (settledAt) return;
    settledAt = Date.now();
    if (isHandOver(held)) return;
    fate = await callServer(`approved/${held.id}`).then(
      (wasApproved) => (wasApproved ? 'Sent: another answer approved it.' : 'Not sent: it lapsed, or was denied elsewhere.'),
      () => 'It is not known whether it was sent. The report of the run says so.',
    );
    refresh();
  }

  /** Refuses answers for a moment, because the card has just appeared or moved. */
  function delayAnswers() {
    answerableAt = Date.now() + ANSWER_DELAY_MS;
    // The extra 10 ms ensure that `answerableAt` has passed when the timer fires.
    setTimeout(refresh, ANSWER_DELAY_MS + 10);
  }

  function remarkText() {
    if (settledAt) return confirmation || fate;
    if (failure) return failure;
    if (isHandOver(held)) return '';
    return held.rules.length ? `${held.reason}. ${alwaysExplanation(held)}` : held.reason;
  }

  function timeLeftText() {
    const duration = formatDuration(Math.max(1000, held.expires - Date.now()));
    const inWholeSeconds = duration.replace(/\.\d/, '');
    return `${inWholeSeconds} left`;
  }

  function refresh() {
    for (const button of buttons) button.disabled = !!settledAt || Date.now() < answerableAt;
    const text = remarkText();
    if (remark.title !== text) {
      fill(remark, text);
      remark.title = text;
    }
    remark.classList.toggle('failure', text === failure);
    element.classList.toggle('settled', !!settledAt);
    fill(timeLeft, !settledAt && timeLeftText());
  }

  delayAnswers();
  refresh();
  return { element, settledAt: () => settledAt, settle, delayAnswers, refresh };
}

/**
 * Lists the answers that a card offers.
 * @param {Held} held
 * @returns {{ label: string, answer: string, tone?: string }[]}
 */
function answerChoices(held) {
  if (held.is_taken_over) return [{ label: 'Hand it back', answer: 'once', tone: 'write' }];
  if (isHandOver(held)) {
    return [
      { label: 'Done', answer: 'once', tone: 'write' },
      { label: 'Decline', answer: 'deny' },
    ];
  }
  const choices = [
    { label: 'Approve once', answer: 'once', tone: 'write' },
    { label: 'Approve for this run', answer: 'run' },
  ];
  if (held.rules.length) choices.push({ label: 'Always', answer: 'always' });
  choices.push({ label: 'Deny', answer: 'deny', tone: 'refusal' });
  return choices;
}

/**
 * Returns the heading of a card.
 * @param {Held} held
 */
function questionTitle(held) {
  if (held.is_taken_over) return "You have the agent's tab";
  if (isHandOver(held)) return 'The agent needs you in its browser';
  return held.production ? 'Let this reach production?' : 'Let this through?';
}

/**
 * Explains what the "Always" button would do.
 * @param {Held} held
 */
function alwaysExplanation({ rules }) {
  return `Always adds ${rules.join(', ')} to the settings.`;
}

/**
 * Shows a request's method, URL and operation. A hand-over has none.
 * @param {Held} held
 */
function heldRequestLine(held) {
  if (isHandOver(held)) return null;
  return h('p', 'code', h('span', 'method', held.method), held.url, held.operation && h('span', 'operation', held.operation));
}

/** @param {string} url */
function withoutMiddle(url) {
  return url.length > MAX_ADDRESS ? `${url.slice(0, MAX_ADDRESS / 2)} … ${url.slice(-MAX_ADDRESS / 2)}` : url;
}

/**
 * Opens a drawer with the full request, which may not fit on its card.
 * @param {Held} held
 * @param {string} failure why the last answer failed, if it did
 */
function openHeldDetails(held, failure) {
  openDialog(
    'drawer',
    'Held request',
    heldRequestLine(held),
    h('p', '', held.reason),
    held.body && h('pre', '', held.body),
    held.rules.length > 0 && mutedText(alwaysExplanation(held)),
    failure && h('p', 'failure', failure),
  );
}
