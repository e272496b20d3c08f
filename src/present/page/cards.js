// The cards that a diff opens with: one for each change, with its pictures, its cause and its tests.
/** @import { Child } from './dom.js' */
/** @import { Card, Diff, Place, Span } from './types.js' */
import { croppedShot, drawnPart } from './crop.js';
import { address, asyncContent, counted, fill, h, mutedText, pagedList, shortcuts } from './dom.js';
import { acceptanceMarks } from './marks.js';
import { shownNumber } from './step-numbers.js';
import { testName } from './tests.js';

const CARDS_AT_FIRST = 20;
/** @type {Record<string, { tone: string, words: string }>} */
const BADGES = {
  broken: { tone: 'bad', words: 'May be broken' },
  perceptible: { tone: 'changed', words: 'Changed' },
  imperceptible: { tone: '', words: 'Not visible' },
  accepted: { tone: 'good', words: 'Accepted' },
  unstable: { tone: 'warn', words: 'Unstable' },
};

/**
 * What the cards need of the rest of the page.
 * @typedef {object} Surroundings
 * @property {(card: Card | undefined) => void} onchoice is told which change alone is to be outlined
 * @property {(card: Card) => void} openRequest
 */

/**
 * Makes the list of cards, with the bar that has the command to accept the marked ones.
 * @param {Diff} diff
 * @param {Surroundings} surroundings
 */
export function cardsView(diff, { onchoice, openRequest }) {
  const acceptable = diff.cards.filter((card) => card.is_acceptable).flatMap(({ ids }) => ids);
  const marks = diff.accept && acceptable.length ? acceptanceMarks(diff.accept, acceptable) : undefined;
  /** @type {Map<Card, { element: HTMLElement, button: HTMLElement, places: HTMLElement }>} */
  const views = new Map();
  /** @type {Card | undefined} */
  let chosen;
  const list = pagedList(diff.cards, CARDS_AT_FIRST, cardView);
  shortcuts.set('c', { help: 'Next change', act: () => focusCard(1) });
  shortcuts.set('C', { help: 'Previous change', act: () => focusCard(-1) });
  if (marks) shortcuts.set('a', { help: 'Mark the change as meant', act: markFocused });

  function focusedCard() {
    return [...views].find(([, { element }]) => element.contains(document.activeElement))?.[0];
  }

  /** @param {number} by */
  function focusCard(by) {
    const current = focusedCard();
    const view = views.get(diff.cards[current ? diff.cards.indexOf(current) + by : 0]);
    view?.button.focus({ preventScroll: true });
    view?.element.scrollIntoView({ block: 'center' });
  }

  function markFocused() {
    const card = focusedCard();
    if (card?.is_acceptable) marks?.toggle(card.ids);
  }

  /**
   * Lists every place where a change shows, or closes that list if it is open.
   * @param {Card} card
   */
  function choose(card) {
    chosen = card === chosen ? undefined : card;
    for (const [other, { button, places }] of views) {
      button.ariaExpanded = String(other === chosen);
      fill(places, other === chosen && placesView(diff, other));
    }
    onchoice(chosen);
  }

  /** @param {Card} card */
  function cardView(card) {
    const { tone, words } = BADGES[card.judgement === 'new' ? card.impact : card.judgement];
    const isMarkable = !!marks && card.is_acceptable;
    const button = h('button', { className: 'sentence', ariaExpanded: 'false', onclick: () => choose(card) }, card.sentence);
    const mark = isMarkable && h('label', 'meant', marks.checkbox(card.ids, `Meant: ${card.sentence}`), 'Meant');
    const places = h('div', 'places');
    const requestButton = h('button', { className: 'more', onclick: () => openRequest(card) }, 'Show the request');
    const element = h(
      'article',
      `card change-card ${tone}`,
      h('header', '', h('h2', '', h('span', 'pill', words), button), mark),
      !card.request && picturesView(diff, card.places[0]),
      (card.request || card.rows.length > 1) && valuesView(card, isMarkable ? marks : undefined),
      card.request && requestButton,
      factsView(diff, card),
      places,
    );
    views.set(card, { element, button, places });
    return element;
  }

  return h('div', 'cards', list, marks?.element);
}

/**
 * Shows a change's cause, its tests, its exact form and its id.
 * @param {Diff} diff
 * @param {Card} card
 */
function factsView(diff, { cause, tests, places, spans, ids, request }) {
  const names = tests.slice(0, 3).map((test) => diff.tests[test].title);
  const more = tests.length > names.length && `; and ${tests.length - names.length} more`;
  const error = spans.some(({ role }) => role === 'bad_heading') && failureOf(diff, tests[0]);
  /** @type {[string, Child | Child[]][]} */
  const facts = [
    ['Error', error && h('code', 'error', error)],
    ['Cause', cause && [h('code', '', cause.source), cause.code && h('code', 'line', cause.code)]],
    [counted(tests.length, 'test'), tests.length > 0 && [names.join('; '), more]],
    ['Detail', !request && ids.length === 1 && !error && h('code', '', spans.map(spanView))],
    ['Id', [h('code', 'remedy', ids.join(' ')), stepLink(diff, places[0])]],
  ];
  return h(
    'dl',
    'facts',
    facts.flatMap(([name, value]) => (value ? [h('dt', '', name), h('dd', '', value)] : [])),
  );
}

/**
 * Returns the error of a test that failed in the later run.
 * @param {Diff} diff
 * @param {number} test
 */
function failureOf(diff, test) {
  const cause = diff.runs.at(-1)?.overview.causes.find((cause) => diff.tests[test] && cause.test === testName(diff.tests[test]));
  return cause && [cause.headline, cause.place].filter(Boolean).join(', at ');
}

/**
 * Shows the page before and after, cropped to a change.
 * @param {Diff} diff
 * @param {Place} place
 */
function picturesView(diff, { pair, boxes, is_of_earlier, off_screen }) {
  if (pair === null) return null;
  const { a, b } = diff.steps[pair];
  const figures = ['Before', 'After'].map((label, side) => {
    const page = off_screen ? diff.pages[pair]?.[side] : undefined;
    const key = diff.shots[pair][side];
    // The element may be elsewhere in the other run, where an outline would point at something else.
    const outlines = !off_screen || page ? boxes.filter(() => is_of_earlier === (side === 0)) : [];
    if (page) return figureView(`${label}: drawn from the layout, since it is ${off_screen}`, drawnPart(page, boxes[0], outlines));
    if (!key) return figureView(label, Promise.reject(new Error('This run has no picture of that step.')));
    return figureView(
      off_screen ? `${label}: it is ${off_screen}` : label,
      croppedShot(key, off_screen ? undefined : boxes[0], outlines, [a, b][side]?.viewport),
    );
  });
  return h('div', 'pair', figures);
}

/**
 * @param {string} caption
 * @param {Promise<Node>} picture
 */
function figureView(caption, picture) {
  return h('figure', '', h('figcaption', '', caption), asyncContent(picture));
}

/**
 * Lists each step at which a change shows, with its pictures.
 * @param {Diff} diff
 * @param {Card} card
 */
function placesView(diff, card) {
  const shown = card.places.filter(({ pair }) => pair !== null);
  const rest = card.places.length - shown.length;
  /** @param {Place} place */
  const placeView = (place) =>
    h(
      'div',
      'place-of-change',
      h('h3', '', place.test !== null && testName(diff.tests[place.test]), stepLink(diff, place)),
      // The card itself has the pictures of the first.
      place !== card.places[0] && !card.request && picturesView(diff, place),
    );
  return [pagedList(shown, 4, placeView), rest > 0 && mutedText(`And ${counted(rest, 'place')} whose steps are not in this report.`)];
}

/**
 * @param {Diff} diff
 * @param {Place} place
 */
function stepLink(diff, { pair }) {
  if (pair === null) return null;
  const { a, b } = diff.steps[pair];
  const name = b?.step ?? `A${a?.step}`;
  return h('a', { className: 'step-link', href: `#step-${name}` }, `Step ${shownNumber(name)}: ${(b ?? a)?.label}`);
}

/**
 * Shows the changed values as a table. If there are several, each can be marked alone.
 * @param {Card} card
 * @param {ReturnType<typeof acceptanceMarks> | undefined} marks
 */
function valuesView({ request, rows }, marks) {
  const rowViews = rows.map(({ id, field, values: [before, after] }) =>
    h(
      'tr',
      '',
      h('th', { scope: 'row' }, rows.length > 1 && marks?.checkbox([id], `Meant: ${field}`), field),
      h('td', '', before === null ? 'none' : h('del', '', before || '""')),
      h('td', '', after === null ? 'none' : h('ins', '', after || '""')),
    ),
  );
  const headings = ['Field', 'Before', 'After'].map((heading) => h('th', { scope: 'col' }, heading));
  const caption = request && h('caption', '', h('span', 'method', request[0]), address(request[1]));
  return h('table', 'values', caption, h('thead', '', h('tr', '', headings)), h('tbody', '', rowViews));
}

/** @param {Span} span */
function spanView({ role, text }) {
  if (role === 'old') return h('del', '', text);
  if (role === 'new') return h('ins', '', text);
  return text;
}
