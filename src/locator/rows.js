// The row or card that an element is in, known by the texts that tell it from the rows beside it.
/** @import { Row } from './types.js' */
import { ancestorsOf, oneLine, roleOf } from './roles.js';

const ROW_ROLES = /^(row|listitem|article|treeitem)$/;
const MAX_ROW_TEXTS = 200;
const MAX_KEY_LENGTH = 80;
/** Times, dates and ids, which the next run may not share. */
const PASSING = /\d:\d\d|\d[-/.]\d\d?[-/.]\d|\bago\b|just now|[\da-f]{8}-[\da-f]{4}|\d\.\d{4}|\d{9}|[\da-f]{16}/i;

/** Redaction has left a marker where the page has a secret. @param {string} recorded @param {string} shown */
export function isSameText(recorded, shown) {
  const [first, ...rest] = recorded.split(/REDACTED(?:_\d+)*/);
  return rest.length
    ? shown.startsWith(first) && shown.endsWith(rest.at(-1) ?? '') && rest.every((part) => shown.includes(part))
    : recorded === shown;
}

/** @param {Element} row @param {any} [except] @returns {{ text: string, node: Node }[]} */
export function textsIn(row, except) {
  const found = [];
  const skipped = [except, ...(except?.labels ?? [])];
  /** @type {Node[]} */
  const waiting = [row];
  for (let node; (node = waiting.pop()) && found.length < MAX_ROW_TEXTS;) {
    if (skipped.includes(node) || (node instanceof Element && node.matches('script, style, select, textarea'))) continue;
    const isTextField = node instanceof HTMLInputElement && ['text', 'email'].includes(node.type);
    const text = oneLine(node instanceof Text ? node.data : isTextField ? /** @type {any} */ (node).value : /** @type {any} */ (node).alt);
    if (text) found.push({ text, node });
    for (const parent of [node, /** @type {Element} */ (node).shadowRoot])
      for (let child = parent?.lastChild; child; child = child.previousSibling) waiting.push(child);
  }
  return found;
}

/** One of a list, even while it is the only one. @param {Element} at @param {Element} element */
function isListed(at, element) {
  const classes = at.getAttribute('class') ?? '';
  if (ROW_ROLES.test(roleOf(at))) return true;
  if (/form|field|control|menu|nav|grid|flex/i.test(classes) && !/card/i.test(classes)) return false;
  const isTwin = (/** @type {Element | null} */ other) =>
    other?.localName === at.localName &&
    other.className === at.className &&
    !!other.querySelector(element.localName.replace(/\W/g, '\\$&'));
  return (
    /(^|[\s_-])(card|item|tile|entry)($|[\s_])/i.test(classes) ||
    (!!classes && [at.previousElementSibling, at.nextElementSibling].some(isTwin))
  );
}

/**
 * The nearest row is always kept, so that another record's button is never taken for this one. Those around it are kept
 * while elements that look the same remain.
 * @param {Element} element @param {Element[]} rivals @param {boolean} hasOwnId @returns {Row[]}
 */
export function rowsOf(element, rivals, hasOwnId) {
  /** @type {Row[]} */
  const rows = [];
  const line = ancestorsOf(element).slice(0, -2);
  const linesOfRivals = new Map(rivals.map((rival) => [rival, ancestorsOf(rival)]));
  for (const [level, at] of line.entries()) {
    const outside = hasOwnId ? [] : rivals.filter((rival) => !linesOfRivals.get(rival)?.includes(at));
    const isParting = outside.some((rival) => linesOfRivals.get(rival)?.includes(line[level + 1] ?? document.body));
    if (!isParting && !(isListed(at, element) && (!rows.length || outside.length))) continue;
    const siblings = [...(at.parentNode?.children ?? [])].filter((other) => other !== at && other.localName === at.localName);
    const row = rowAt(at, element, line.slice(0, level), [
      ...new Set([...siblings, ...outside.flatMap((it) => linesOfRivals.get(it)?.[level] ?? [])]),
    ]);
    if (!row) continue;
    rows.unshift(row);
    rivals = rivals.filter((rival) => isInRow(rival, row));
    if (!rivals.length) break;
  }
  return rows;
}

/** @param {Element} at @param {Element} element @param {Element[]} between @param {Element[]} peers @returns {Row | undefined} */
function rowAt(at, element, between, peers) {
  const place = `${[...(at.parentNode?.children ?? [])].indexOf(at) + 1}`;
  const isTitle = (/** @type {{ node: Node }} */ { node }) => !!node.parentElement?.closest('h1, h2, h3, h4, h5, h6, th, [role=rowheader]');
  const isKey = (/** @type {{ text: string, node: Node }} */ { text, node }) =>
    text.length <= MAX_KEY_LENGTH &&
    !PASSING.test(text) &&
    (/\p{L}/u.test(text) || (/^#?\d+$/.test(text) && text.replace('#', '') !== place)) &&
    !(peers.length === 0 && node.parentElement?.closest('button'));
  const own = textsIn(at, element).filter(isKey);
  const others = peers.filter((peer) => !peer.contains(at)).map((peer) => textsIn(peer).map(({ text }) => text));
  const telling = own.filter(({ text }) => !others.some((texts) => texts.includes(text)));
  // A button's caption says what state the row is in, and not which row it is.
  const names = telling.filter(({ node }) => !node.parentElement?.closest('button'));
  let keys = names.filter((it) => isTitle(it) && /\p{L}/u.test(it.text)).slice(0, 1);
  if (!keys.length) keys = (names.length ? names : telling).slice(0, 2);
  // No one text may tell it, where several do together.
  for (let left = keys.length ? [] : others, next; left.length && keys.length < 4; keys.push(next)) {
    next = own.find(({ text }) => left.some((texts) => !texts.includes(text)));
    if (!next) break;
    const { text } = next;
    left = left.filter((texts) => texts.includes(text));
  }
  if (!keys.length) return undefined;
  const role = roleOf(at);
  const isOnly = ROW_ROLES.test(role) && ![...between, ...ancestorsOf(at)].some((other) => roleOf(other) === role);
  const isPartOf = (/** @type {Element} */ peer) =>
    keys.every(({ text }) => oneLine(peer.textContent).toLowerCase().includes(text.toLowerCase()));
  return {
    tag: at.localName,
    role: isOnly ? role : '',
    class: [...at.classList].filter((name) => /^[a-z][\w-]*$/i.test(name)).join(' '),
    depth: between.length + 1,
    size: textsIn(at).length,
    texts: keys.map(({ text }) => text),
    needs_whole_texts: peers.some(isPartOf),
    has_hidden_texts: keys.some(({ node }) => node instanceof Element),
  };
}

/** @param {Element} element @param {Row} row */
export function isInRow(element, row) {
  const line = ancestorsOf(element);
  const at = row.role ? line.find((it) => roleOf(it) === row.role) : line[row.depth - 1];
  const texts = at?.localName === row.tag ? textsIn(at) : [];
  // What holds far more than the row did is the list.
  return texts.length <= 2 * row.size + 4 && row.texts.every((key) => texts.some(({ text }) => isSameText(key, text)));
}
