// Renders changes to a DOM, a body or a layout, with the changed words highlighted.
/** @import { Change, Changes, LayoutChange } from './types.js' */
import { counted, h, mutedText, pagedList } from './dom.js';

/** A change with more characters than this may get a scroll bar. */
const MAX_UNSCROLLED_CHARACTERS = 200;

/** @param {Changes} all */
export function changesView({ changes, omitted }) {
  if (!changes.length) return [mutedText('The DOM did not change.')];
  return [pagedList(changes, 5, changeView), omitted && mutedText(`${counted(omitted, 'further change')} not listed.`)];
}

/** @param {Change} change */
export function changeView(change) {
  const pieces = h('p', 'pieces', valueDiffView(change));
  // A scrollable element must be focusable, so that it can be scrolled by keyboard.
  if (pieces.textContent.length > MAX_UNSCROLLED_CHARACTERS) pieces.tabIndex = 0;
  return h('div', 'change', h('p', { className: 'path', title: change.path }, placeOf(change)), pieces);
}

/** Where a change is, such as `added ul > li` or `a [href]`. @param {Change} change */
export function placeOf({ kind, path, attribute, off_screen }) {
  const verb = { added: 'added ', removed: 'removed ', moved: 'reordered in ' }[kind] ?? '';
  let place = verb + path;
  if (attribute) place += ` [${attribute}]`;
  if (off_screen) place += `; ${off_screen}`;
  return place;
}

/** @param {LayoutChange} change */
export function layoutChangeView(change) {
  return h(
    'div',
    'change',
    h('p', { className: 'path', title: change.path }, subjectOf(change)),
    h('p', 'pieces', describeLayoutChange(change)),
  );
}

/**
 * Names the element that changed: its path, and the start of its text.
 * @param {LayoutChange} change
 */
export function subjectOf({ path, words }) {
  return words ? `${path} “${words}”` : path;
}

/**
 * Describes a layout change: its effect, the CSS that caused it, and the other elements that it affected.
 * @param {LayoutChange} change
 */
export function describeLayoutChange({ what, source, others, moved, off_screen }) {
  const clauses = [source ? `${what} (${source})` : what];
  if (others) clauses.push(`and ${others} more like it`);
  if (moved) clauses.push(`${counted(moved, 'element')} moved with it`);
  if (off_screen) clauses.push(off_screen);
  return clauses.join('; ');
}

/**
 * Renders a change as a word-level diff if it has one, and otherwise as its whole old and new values.
 * @param {Change} change
 */
export function valueDiffView({ words, before, after }) {
  if (words.length) return words.map(segmentView);
  if (after === null) return [h('del', '', before || '""')];
  if (before === null) return [h('ins', '', after || '""')];
  return [h('del', '', before), ' ', h('ins', '', after)];
}

/** @param {Change['words'][number]} segment */
function segmentView({ state, text }) {
  if (state === 'added') return h('ins', '', text);
  if (state === 'removed') return h('del', '', text);
  return text;
}
