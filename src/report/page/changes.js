// Changes to a DOM or to a JSON body, with the changed words picked out.
/** @import { Change, Changes, LayoutChange } from './types.js' */
import { counted, h, quiet, someOf } from './dom.js';

/** @param {Changes} all */
export function changesView({ changes, omitted }) {
  if (!changes.length) return [quiet('The DOM did not change.')];
  return [someOf(changes, 5, changeView), omitted && quiet(`${counted(omitted, 'further change')} not listed.`)];
}

/** @param {Change} change */
export function changeView(change) {
  const pieces = h('p', 'pieces', wordsOf(change));
  // A long one scrolls.
  if (pieces.textContent.length > 200) pieces.tabIndex = 0;
  return h('div', 'change', h('p', { className: 'path', title: change.path }, placeOf(change)), pieces);
}

/** @param {Change} change */
export function placeOf({ kind, path, attribute, off_screen }) {
  const how = { added: 'added ', removed: 'removed ', moved: 'reordered in ' }[kind] ?? '';
  return `${how}${path}${attribute ? ` [${attribute}]` : ''}${off_screen ? `; ${off_screen}` : ''}`;
}

/** @param {LayoutChange} change */
export function layoutChangeView(change) {
  return h('div', 'change', h('p', { className: 'path', title: change.path }, subjectOf(change)), h('p', 'pieces', causeOf(change)));
}

/** @param {LayoutChange} change */
export function subjectOf({ path, words }) {
  return `${path}${words && ` “${words}”`}`;
}

/** @param {LayoutChange} change */
export function causeOf({ what, source, others, moved, off_screen }) {
  const remarks = [others && `and ${others} more like it`, moved && `${counted(moved, 'element')} moved with it`, off_screen];
  return [`${what}${source ? ` (${source})` : ''}`, ...remarks.filter(Boolean)].join('; ');
}

/** @param {Change} change */
export function wordsOf({ words, before, after }) {
  if (!words.length && before !== null && after !== null) return [h('del', '', before), ' ', h('ins', '', after)];
  if (!words.length) return [after === null ? h('del', '', before || '""') : h('ins', '', after || '""')];
  return words.map(({ state, text }) => (state === 'same' ? text : h(state === 'added' ? 'ins' : 'del', '', text)));
}
