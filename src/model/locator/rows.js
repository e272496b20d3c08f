// Identifies the row or card that contains an element, by the texts that distinguish it from the other rows. Those
// texts are the row's keys. They let a locator mean "the Delete button in the row with Tea".
/** @import { Row } from './types.js' */
/** @typedef {{ text: string, node: Node }} RowText */
import { oneLine } from './names.js';
import { locatorRoleOf } from './roles.js';
import { ancestorsOf } from './tree.js';

const ROW_ROLES = /^(row|listitem|article|treeitem)$/;
const MAX_ROW_TEXTS = 200;
const MAX_KEY_LENGTH = 80;
/** A row still matches with up to twice as many texts as were recorded, plus this many. */
const EXTRA_TEXTS_ALLOWED = 4;
/** Matches text that may differ in the next run: times, dates, "ago", UUIDs, long numbers and hashes. */
const VOLATILE_TEXT = /\d:\d\d|\d[-/.]\d\d?[-/.]\d|\bago\b|just now|[\da-f]{8}-[\da-f]{4}|\d\.\d{4}|\d{9}|[\da-f]{16}/i;

/**
 * Compares a recorded text with the page's. A `REDACTED` marker in the recorded text matches anything.
 * @param {string} recorded
 * @param {string} shown
 */
export function isSameText(recorded, shown) {
  const [first, ...rest] = recorded.split(/REDACTED(?:_\d+)*/);
  if (!rest.length) return recorded === shown;
  return shown.startsWith(first) && shown.endsWith(rest.at(-1) ?? '') && rest.every((part) => shown.includes(part));
}

/**
 * Returns the texts in a row, depth first, with the values of text fields and the `alt` of images.
 * @param {Element} row
 * @param {any} [except] An element that is left out, together with its labels.
 * @returns {RowText[]}
 */
export function rowTextsIn(row, except) {
  const found = [];
  const skipped = [except, ...(except?.labels ?? [])];
  /** @type {Node[]} */
  const stack = [row];
  while (found.length < MAX_ROW_TEXTS) {
    const node = stack.pop();
    if (!node) break;
    if (skipped.includes(node) || (node instanceof Element && node.matches('script, style, select, textarea'))) continue;
    const text = oneLine(ownTextOf(node));
    if (text) found.push({ text, node });
    for (const parent of [node, /** @type {Element} */ (node).shadowRoot]) {
      for (let child = parent?.lastChild; child; child = child.previousSibling) stack.push(child);
    }
  }
  return found;
}

/**
 * Describes the rows that contain an element, outermost first. The nearest row is always included, so that another
 * row's button is never mistaken for this one. Outer rows are added until no rival is left that fits them all.
 * @param {Element} element
 * @param {Element[]} rivals The other elements with the same tag, role and name.
 * @param {boolean} hasOwnId Whether an id already distinguishes the element from its rivals.
 * @returns {Row[]}
 */
export function rowsOf(element, rivals, hasOwnId) {
  /** @type {Row[]} */
  const rows = [];
  // The last two ancestors are the body and the root.
  const ancestors = ancestorsOf(element).slice(0, -2);
  let remaining = rivals.map((rival) => ({ rival, ancestors: ancestorsOf(rival) }));
  for (const [level, ancestor] of ancestors.entries()) {
    const outside = hasOwnId ? [] : remaining.filter((other) => !other.ancestors.includes(ancestor));
    const parent = ancestors[level + 1] ?? document.body;
    // The largest ancestor that excludes some rival acts as a row, whatever its markup.
    const isLastBeforeRival = outside.some((other) => other.ancestors.includes(parent));
    const isNeeded = rows.length === 0 || outside.length > 0;
    const isRow = isLastBeforeRival || (looksLikeListItem(ancestor, element) && isNeeded);
    if (!isRow) continue;

    const siblings = [...(ancestor.parentNode?.children ?? [])].filter(
      (other) => other !== ancestor && other.localName === ancestor.localName,
    );
    const rowsOfRivals = outside.flatMap((other) => other.ancestors[level] ?? []);
    const peers = [...new Set([...siblings, ...rowsOfRivals])];
    const row = describeRow(ancestor, element, ancestors.slice(0, level), peers);
    if (!row) continue;

    rows.unshift(row);
    remaining = remaining.filter(({ rival }) => isInRow(rival, row));
    if (!remaining.length) break;
  }
  return rows;
}

/**
 * Tells whether the element is in a row that fits a recorded description.
 * @param {Element} element
 * @param {Row} row
 */
export function isInRow(element, row) {
  const ancestors = ancestorsOf(element);
  const candidate = row.role ? ancestors.find((ancestor) => locatorRoleOf(ancestor) === row.role) : ancestors[row.depth - 1];
  const texts = candidate?.localName === row.tag ? rowTextsIn(candidate) : [];
  // An ancestor with far more texts than the row had is the whole list.
  if (texts.length > 2 * row.size + EXTRA_TEXTS_ALLOWED) return false;
  return row.texts.every((key) => texts.some(({ text }) => isSameText(key, text)));
}

/**
 * Returns the text that a node itself contributes: a text node's data, a text field's value or an image's `alt`.
 * @param {Node} node
 * @returns {string | undefined}
 */
function ownTextOf(node) {
  if (node instanceof Text) return node.data;
  if (node instanceof HTMLInputElement && ['text', 'email'].includes(node.type)) return node.value;
  return /** @type {any} */ (node).alt;
}

/**
 * Tells whether an ancestor of the element looks like an item of a list, even if it is the only item.
 * @param {Element} ancestor
 * @param {Element} element
 */
function looksLikeListItem(ancestor, element) {
  if (ROW_ROLES.test(locatorRoleOf(ancestor))) return true;
  const classes = ancestor.getAttribute('class') ?? '';
  if (!classes) return false;
  // These class names suggest a form or layout wrapper. Those repeat too, but are not list items.
  if (/form|field|control|menu|nav|grid|flex/i.test(classes) && !/card/i.test(classes)) return false;
  if (/(^|[\s_-])(card|item|tile|entry)($|[\s_])/i.test(classes)) return true;
  // Otherwise, look for an adjacent sibling with the same tag and classes that contains the same kind of element.
  const tagSelector = element.localName.replace(/\W/g, '\\$&');
  const isTwin = (/** @type {Element | null} */ sibling) =>
    sibling?.localName === ancestor.localName && sibling.className === ancestor.className && !!sibling.querySelector(tagSelector);
  return isTwin(ancestor.previousElementSibling) || isTwin(ancestor.nextElementSibling);
}

/**
 * Describes a row, or returns `undefined` if no text distinguishes it from its peers.
 * @param {Element} row
 * @param {Element} element
 * @param {Element[]} between The element's ancestors below the row.
 * @param {Element[]} peers The other rows, from which it must be distinguished.
 * @returns {Row | undefined}
 */
function describeRow(row, element, between, peers) {
  const keys = keysOf(row, element, peers);
  if (!keys.length) return undefined;
  const role = locatorRoleOf(row);
  const isOnlyWithRole = ROW_ROLES.test(role) && ![...between, ...ancestorsOf(row)].some((other) => locatorRoleOf(other) === role);
  const containsKeys = (/** @type {Element} */ peer) =>
    keys.every(({ text }) => oneLine(peer.textContent).toLowerCase().includes(text.toLowerCase()));
  return {
    tag: row.localName,
    role: isOnlyWithRole ? role : '',
    class: [...row.classList].filter((name) => /^[a-z][\w-]*$/i.test(name)).join(' '),
    depth: between.length + 1,
    size: rowTextsIn(row).length,
    texts: keys.map(({ text }) => text),
    needs_whole_texts: peers.some(containsKeys),
    has_hidden_texts: keys.some(({ node }) => node instanceof Element),
  };
}

/**
 * Chooses a row's keys: the few texts that distinguish it from its peers. A heading is preferred.
 * @param {Element} row
 * @param {Element} element
 * @param {Element[]} peers
 * @returns {RowText[]}
 */
function keysOf(row, element, peers) {
  const rowNumber = [...(row.parentNode?.children ?? [])].indexOf(row) + 1;
  // A button's caption says what state the row is in, and not which row it is, so it is a last resort.
  const isCaption = (/** @type {RowText} */ { node }) => !!node.parentElement?.closest('button');
  const candidates = rowTextsIn(row, element).filter(
    (found) => isStableText(found.text, rowNumber) && (peers.length > 0 || !isCaption(found)),
  );
  const textsOfPeers = peers.filter((peer) => !peer.contains(row)).map((peer) => rowTextsIn(peer).map(({ text }) => text));

  const unique = candidates.filter(({ text }) => !textsOfPeers.some((texts) => texts.includes(text)));
  if (!unique.length) return combinedKeys(candidates, textsOfPeers);
  const names = unique.filter((found) => !isCaption(found));
  const title = names.find(
    ({ text, node }) => node.parentElement?.closest('h1, h2, h3, h4, h5, h6, th, [role=rowheader]') && /\p{L}/u.test(text),
  );
  if (title) return [title];
  // A text with a number in it, such as the stock, may be what the flow changes. So it is never a second key.
  const choices = names.length ? names : unique;
  return choices.slice(0, 2).filter(({ text }, index) => index === 0 || !/\d/.test(text));
}

/**
 * Whether a text is short and likely to be in the same row in the next run. A number that is just the row's position is
 * not.
 * @param {string} text
 * @param {number} rowNumber
 */
function isStableText(text, rowNumber) {
  if (text.length > MAX_KEY_LENGTH || VOLATILE_TEXT.test(text)) return false;
  if (/\p{L}/u.test(text)) return true;
  return /^#?\d+$/.test(text) && text.replace('#', '') !== String(rowNumber);
}

/**
 * For a row with no unique text, chooses a combination of texts that each rule out some of its peers.
 * @param {RowText[]} candidates
 * @param {string[][]} textsOfPeers
 */
function combinedKeys(candidates, textsOfPeers) {
  const MAX_KEYS = 4;
  const keys = [];
  let remaining = textsOfPeers;
  while (remaining.length && keys.length < MAX_KEYS) {
    const key = candidates.find(({ text }) => remaining.some((texts) => !texts.includes(text)));
    if (!key) break;
    keys.push(key);
    remaining = remaining.filter((texts) => texts.includes(key.text));
  }
  return keys;
}
