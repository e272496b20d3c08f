// Changes to a DOM or to a JSON body, with the changed words picked out.
/** @import { Change, Changes } from './types.js' */
import { counted, h, quiet, someOf } from './dom.js';

/** @param {Changes} all */
export function changesView({ changes, omitted }) {
  if (!changes.length) return [quiet('The DOM did not change.')];
  return [someOf(changes, 5, changeView), omitted && quiet(`${counted(omitted, 'further change')} not listed.`)];
}

/** @param {Change} change */
export function changeView(change) {
  return h('div', 'change', h('p', { className: 'path', title: change.path }, placeOf(change)), h('p', 'pieces', wordsOf(change)));
}

/** @param {Change} change */
export function placeOf({ kind, path, attribute }) {
  return `${kind === 'added' || kind === 'removed' ? `${kind} ` : ''}${path}${attribute ? ` [${attribute}]` : ''}`;
}

/** @param {Change} change */
export function wordsOf({ words, before, after }) {
  if (!words.length) return [after === null ? h('del', '', before || '""') : h('ins', '', after || '""')];
  return words.map(({ state, text }) => (state === 'same' ? text : h(state === 'added' ? 'ins' : 'del', '', text)));
}
