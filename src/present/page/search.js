// Searches a whole run for a text, to find where it first appeared.
/** @import { Exchange, Row, Run, Step, StepName } from './types.js' */
import { loadJson, loadText } from './assets.js';
import { openMessage } from './console.js';
import { openDialog } from './dialog.js';
import { address, counted, fill, h, pagedList } from './dom.js';
import { unescaped } from './recorded-page.js';
import { openRequest } from './requests.js';
import { shownNumber } from './step-numbers.js';

/** The search stops after this many matches in each category, such as responses or console messages. */
const MAX_MATCHES = 100;
/** An excerpt shows at most this many characters on each side of the match. */
const EXCERPT_CONTEXT = 50;
/** This many places are decompressed and searched concurrently. */
const PLACES_AT_ONCE = 32;
/** The search starts when nothing has been typed for this long. */
const SEARCH_DELAY_MS = 200;

/**
 * Something that can be searched: a captured page, a request, a response, a message or a piece of output.
 * @typedef {object} Place
 * @property {() => Promise<string> | string} read returns its text
 * @property {() => Node | string} name returns the title of its result
 * @property {() => void} open shows it in full
 * @property {StepName} step
 */

/**
 * A place that contains the text. `isFirst` marks the earliest of its kind.
 * @typedef {Place & { excerpt: (Node | string)[], isFirst: boolean }} SearchMatch
 */

/**
 * Opens the drawer in which a run is searched.
 * @param {Run} run
 * @param {(step: number, text: string) => void} inspect shows the element of a step's page that contains the text
 */
export function openSearch(run, inspect) {
  const field = h('input', { type: 'search', ariaLabel: 'Text to search for', placeholder: 'A text in a page, a body, a header or a log' });
  const status = h('p', { className: 'quiet', role: 'status' });
  const results = h('div', 'results');
  const dialog = openDialog('drawer', 'Search the run', h('div', 'bar', field), status, results);
  let timer = 0;
  field.oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(search, SEARCH_DELAY_MS, field.value);
  };
  field.focus();

  /**
   * Searches each kind of place in turn, and shows its matches as soon as they are known.
   * @param {string} typed
   */
  async function search(typed) {
    const text = typed.trim().toLowerCase();
    fill(results);
    fill(status, text && 'Searching…');
    if (!text) return;

    const isStillWanted = () => dialog.open && field.value === typed;
    const placesByKind = searchablePlaces(run, (step) => {
      dialog.close();
      inspect(step, text);
    });
    let matchCount = 0;
    let unreadCount = 0;
    for (const [title, places] of Object.entries(placesByKind)) {
      const outcome = await searchPlaces(places, text, isStillWanted);
      if (!outcome) return;
      const { matches, unread } = outcome;
      matchCount += matches.length;
      unreadCount += unread;
      if (!matches.length) continue;
      const tally = h('span', 'count', matches.length < MAX_MATCHES ? matches.length : `the first ${matches.length}`);
      results.append(h('h3', '', title, tally), pagedList(matches, 3, searchMatchView));
    }
    const summary = matchCount ? 'The earliest of each kind comes first' : 'It is nowhere in the report';
    const caveat = unreadCount ? `; ${counted(unreadCount, 'file')} that the report does not hold could not be searched` : '';
    fill(status, `${summary}${caveat}.`);
  }
}

/**
 * Finds the places that contain a text, and counts those that cannot be read. Returns undefined if the search is
 * cancelled.
 * @param {Place[]} places
 * @param {string} text
 * @param {() => boolean} isStillWanted
 */
async function searchPlaces(places, text, isStillWanted) {
  /** @type {SearchMatch[]} */
  const matches = [];
  let unread = 0;
  for (let start = 0; start < places.length && matches.length < MAX_MATCHES; start += PLACES_AT_ONCE) {
    const batch = places.slice(start, start + PLACES_AT_ONCE);
    const contents = await Promise.allSettled(batch.map(({ read }) => read()));
    if (!isStillWanted()) return undefined;
    for (const [index, content] of contents.entries()) {
      if (content.status === 'rejected') {
        unread++;
        continue;
      }
      const excerpt = excerptOf(content.value, text);
      if (excerpt) matches.push({ ...batch[index], excerpt, isFirst: !matches.length });
    }
  }
  return { matches, unread };
}

/**
 * Lists everything that can be searched in a run, by category title. Each category is in chronological order.
 * @param {Run} run
 * @param {(step: number) => void} openStep
 * @returns {Record<string, Place[]>}
 */
function searchablePlaces(run, openStep) {
  const exchangeAt = cachedExchangeLoader(run);

  /**
   * Makes a `Place` for each request, or for each response.
   * @param {'request' | 'response'} side
   * @returns {Place[]}
   */
  function exchangePlaces(side) {
    return run.requests.map((row) => ({
      step: row.step,
      read: () => searchableExchangeText(row, side, exchangeAt),
      name: () => h('span', '', h('span', 'method', row.method), address(row.url)),
      open: () => openRequest(run, row),
    }));
  }

  return {
    'In the page': run.steps.map((step) => ({
      step: step.step,
      read: () => searchablePageText(step),
      name: () => step.label,
      open: () => openStep(step.step),
    })),
    'In a response': exchangePlaces('response'),
    'In a request': exchangePlaces('request'),
    'In the console': run.messages.map((message) => ({
      step: message.step,
      read: () => message.text,
      name: () => message.level,
      open: () => openMessage(message),
    })),
    "In the command's output": run.output.map(({ step, text, stream }) => ({
      step,
      read: () => text,
      name: () => (stream === 'both' ? 'output' : stream),
      open: () => openDialog('drawer', 'Output', h('pre', '', text)),
    })),
  };
}

/**
 * Makes a function that loads an exchange by its place among the report's exchanges. Each batch is decompressed only once.
 * @param {Run} run
 * @returns {(slot: number) => Promise<Exchange | undefined>}
 */
function cachedExchangeLoader(run) {
  /** @type {Map<number, Promise<Exchange[]>>} */
  const batches = new Map();
  return async (slot) => {
    const batchIndex = Math.floor(slot / run.batch);
    if (!batches.has(batchIndex)) batches.set(batchIndex, loadJson(run.exchanges[batchIndex]));
    const batch = await batches.get(batchIndex);
    return batch?.[slot % run.batch];
  };
}

/**
 * Gathers the text of one side of an exchange: its bodies, its headers and, for a request, its URL and socket message.
 * @param {Row} row
 * @param {'request' | 'response'} side
 * @param {ReturnType<typeof cachedExchangeLoader>} exchangeAt
 */
async function searchableExchangeText({ slot, url, type, entry }, side, exchangeAt) {
  const rowTexts = side === 'request' ? [withEscapesDecoded(url), entry?.message] : [];
  if (slot === undefined) return rowTexts.join('\n');

  const exchange = await exchangeAt(slot);
  const isMedia = side === 'response' && /^(image|font|audio|video)\/(?!svg)/.test(type ?? '');
  const socketMessages = side === 'response' ? exchange?.messages : null;
  const bodies = isMedia ? [] : [exchange?.[`${side}_body`], socketMessages];
  const bodyTexts = await Promise.all(bodies.map((body) => body?.sha256 && loadText(`body-${body.sha256}`)));
  const decodedTexts = bodyTexts.map((text) => text && withEscapesDecoded(text));
  const headers = exchange?.[`${side}_headers`] ?? [];
  const headerLines = headers.map(([name, value]) => `${name}: ${value}`);
  return [...rowTexts, ...decodedTexts, ...headerLines].join('\n');
}

/**
 * Returns a step's last captured page twice: without tags, so that a sentence that spans elements matches, and with
 * them, so that attributes match.
 * @param {Step} step
 */
async function searchablePageText({ pages: [before, after] }) {
  const page = after ?? before;
  if (!page) return '';
  const markup = await loadText(page.dom);
  const withoutTags = markup.replace(/<[^>]*>/g, '').replace(/\s+/g, ' ');
  return unescaped(`${withoutTags}\n${markup}`);
}

/**
 * If a text has HTML, JSON or URL escapes, this prepends a decoded copy, because people search for what they saw on the
 * page.
 * @param {string} text
 */
function withEscapesDecoded(text) {
  const jsonEscape = /\\u([\da-f]{4})|\\([/"])/gi;
  const isForm = /^[^\s=]+=\S*$/.test(text);
  const plain = isForm ? [...new URLSearchParams(text)].map(([name, value]) => `${name}=${value}`).join('&') : unescaped(text);
  const decoded = plain.replace(jsonEscape, (_, hex, character) => character ?? String.fromCharCode(parseInt(hex, 16)));
  return decoded === text ? text : `${decoded}\n${text}`;
}

/**
 * Marks the first match of `text` in `content`, with a little of its line on each side. Case is ignored.
 * @param {string} content
 * @param {string} text
 */
function excerptOf(content, text) {
  // A DOM file does not say whether there was a space between two nodes, so one may come or go anywhere.
  const characters = [...text.replace(/\s/g, '')].map((character) => character.replace(/[\\^$.*+?()[\]{}|]/, '\\$&'));
  const literalPattern = characters.join(' ?');
  const match = new RegExp(literalPattern, 'iu').exec(content);
  if (!match) return undefined;
  const start = match.index;
  const end = start + match[0].length;
  const before = content.slice(Math.max(0, start - EXCERPT_CONTEXT), start).replace(/.*\n */s, '');
  const after = content.slice(end, end + EXCERPT_CONTEXT).split('\n')[0];
  return [before, h('mark', '', match[0]), after];
}

/**
 * Shows one result of a search.
 * @param {SearchMatch} match
 */
function searchMatchView({ name, open, step, excerpt, isFirst }) {
  return h(
    'div',
    'finding',
    h('div', '', h('button', { className: 'what', onclick: open }, name()), h('p', 'why code', excerpt)),
    isFirst && h('span', 'pill write', 'first'),
    step && h('a', { className: 'jump', href: `#step-${step}` }, `Step ${shownNumber(step)}`),
  );
}
