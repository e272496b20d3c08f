// Searches a whole run for a text, to find where it first appeared.
/** @import { Exchange, Row, Run, Step } from './types.js' */
import { loadJson, loadText } from './assets.js';
import { openMessage } from './console.js';
import { openDialog } from './dialog.js';
import { address, counted, fill, h, someOf } from './dom.js';
import { unescaped } from './recorded-page.js';
import { openRequest } from './requests.js';

const MAX_FOUND = 100;
const CONTEXT = 50;
/** How many files are unpacked at once. */
const AT_ONCE = 32;

/**
 * @typedef {object} Place
 * @property {() => Promise<string> | string} read
 * @property {() => Node | string} name
 * @property {() => void} open
 * @property {Step['step'] | string | null} step
 */

/** @param {Run} run @param {(step: number, text: string) => void} inspect */
export function openSearch(run, inspect) {
  const field = h('input', { type: 'search', ariaLabel: 'Text to search for', placeholder: 'A text in a page, a body, a header or a log' });
  const [status, results] = [h('p', { className: 'quiet', role: 'status' }), h('div', 'results')];
  const dialog = openDialog('drawer', 'Search the run', h('div', 'bar', field), status, results);
  let waiting = 0;
  field.oninput = () => {
    clearTimeout(waiting);
    waiting = setTimeout(search, 200, field.value);
  };
  field.focus();

  /** @param {string} typed */
  async function search(typed) {
    const [text, isWanted] = [typed.trim().toLowerCase(), () => dialog.open && field.value === typed];
    fill(results);
    fill(status, text && 'Searching…');
    if (!text) return;
    const goTo = (/** @type {number} */ step) => {
      dialog.close();
      inspect(step, text);
    };
    let [count, unread] = [0, 0];
    for (const [title, places] of Object.entries(placesIn(run, goTo))) {
      const found = [];
      for (let next = 0; next < places.length && found.length < MAX_FOUND; next += AT_ONCE) {
        const some = places.slice(next, next + AT_ONCE);
        const contents = await Promise.allSettled(some.map(({ read }) => read()));
        if (!isWanted()) return;
        for (const [index, content] of contents.entries()) {
          const excerpt = content.status === 'fulfilled' && excerptOf(content.value, text);
          if (excerpt) found.push({ ...some[index], excerpt, isFirst: !found.length });
          unread += Number(content.status === 'rejected');
        }
      }
      const tally = h('span', 'count', found.length < MAX_FOUND ? found.length : `the first ${found.length}`);
      if (found.length) results.append(h('h3', '', title, tally), someOf(found, 3, foundView));
      count += found.length;
    }
    const limits = unread ? `; ${counted(unread, 'file')} that the report does not hold could not be searched` : '';
    fill(status, `${count ? 'The earliest of each kind comes first' : 'It is nowhere in the report'}${limits}.`);
  }
}

/** Each kind in the order of time. @param {Run} run @param {(step: number) => void} goTo @returns {Record<string, Place[]>} */
function placesIn(run, goTo) {
  /** @type {Map<number, Promise<Exchange[]>>} */
  const batches = new Map();
  /** @param {Row} row @param {'request' | 'response'} side */
  async function exchangeText({ line, url, type, entry }, side) {
    const own = side === 'request' ? [url, entry?.message] : [];
    if (line === undefined) return own.join('\n');
    const batch = Math.floor(line / run.batch);
    if (!batches.has(batch)) batches.set(batch, loadJson(run.exchanges[batch]));
    const exchange = (await batches.get(batch))?.[line % run.batch];
    const isMedia = side === 'response' && /^(image|font|audio|video)\/(?!svg)/.test(type ?? '');
    const bodies = isMedia ? [] : [exchange?.[`${side}_body`], side === 'response' ? exchange?.messages : null];
    const texts = await Promise.all(bodies.map((body) => body?.sha256 && loadText(`body-${body.sha256}`)));
    return [
      ...own,
      ...texts.map((text) => text && unspelt(text)),
      ...(exchange?.[`${side}_headers`] ?? []).map((pair) => pair.join(': ')),
    ].join('\n');
  }
  const ofRequests = (/** @type {'request' | 'response'} */ side) =>
    run.requests.map((row) => ({
      step: row.step,
      read: () => exchangeText(row, side),
      name: () => h('span', '', h('span', 'method', row.method), address(row.url)),
      open: () => openRequest(run, row),
    }));
  /** A sentence may run through several elements, so the words are searched with and without the tags. @param {string} file */
  const pageText = (file) => unescaped(`${file.replace(/<[^>]*>/g, '').replace(/\s+/g, ' ')}\n${file}`);
  return {
    'In the page': run.steps.map(({ step, label, pages: [before, after] }) => ({
      step,
      read: async () => ((after ?? before) ? pageText(await loadText((after ?? before)?.dom ?? '')) : ''),
      name: () => label,
      open: () => goTo(step),
    })),
    'In a response': ofRequests('response'),
    'In a request': ofRequests('request'),
    'In the console': run.messages.map((it) => ({ step: it.step, read: () => it.text, name: () => it.level, open: () => openMessage(it) })),
    "In the command's output": run.output.map(({ step, text, stream }) => ({
      step,
      read: () => text,
      name: () => (stream === 'both' ? 'output' : stream),
      open: () => void openDialog('drawer', 'Output', h('pre', '', text)),
    })),
  };
}

/** Servers spell letters and punctuation with escapes, which nobody searches for. @param {string} text */
function unspelt(text) {
  const plain = unescaped(text).replace(/\\u([\da-f]{4})|\\([/"])/gi, (_, code, sign) => sign ?? String.fromCharCode(parseInt(code, 16)));
  return plain === text ? text : `${plain}\n${text}`;
}

/** @param {string} content @param {string} text */
function excerptOf(content, text) {
  const match = new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), 'iu').exec(content);
  if (!match) return undefined;
  const [start, end] = [match.index, match.index + match[0].length];
  const [before, after] = [content.slice(Math.max(0, start - CONTEXT), start), content.slice(end, end + CONTEXT)];
  return [before.replace(/.*\n */s, ''), h('mark', '', match[0]), after.split('\n')[0]];
}

/** @param {Place & { excerpt: (Node | string)[], isFirst: boolean }} found */
function foundView({ name, open, step, excerpt, isFirst }) {
  return h(
    'div',
    'finding',
    h('div', '', h('button', { className: 'what', onclick: open }, name()), h('p', 'why code', excerpt)),
    isFirst && h('span', 'pill write', 'first'),
    step && h('a', { className: 'jump', href: `#step-${step}` }, `Step ${step}`),
  );
}
