// Shows the change to one of the project's files.
/** @import { FileChange } from './types.js' */
import { h, scrollable } from './dom.js';

/**
 * Shows a file's name, and its patch if there is one.
 * @param {FileChange} file
 */
export function patchView({ path, summary, patch }) {
  const lines = patch?.trimEnd().split('\n').map(lineView);
  return h('div', 'patch', h('p', '', h('code', '', path), summary && h('span', 'quiet', summary)), lines && scrollable(lines));
}

/** @param {string} line */
function lineView(line) {
  if (line.startsWith('+')) return h('ins', '', line);
  if (line.startsWith('-')) return h('del', '', line);
  return h('span', line.startsWith('@@') ? 'quiet' : '', line);
}
