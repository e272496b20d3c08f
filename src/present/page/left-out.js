// Says how to see what the report of a large suite has no room for.
import { openDialog } from './dialog.js';
import { copyButton, h } from './dom.js';

/**
 * @param {string} runId
 * @param {string} [title] the title of the test, if it is known
 */
export function explainLeftOut(runId, title) {
  const command = `webwitness report ${shellWord(runId)} --test ${title === undefined ? 'TITLE' : shellWord(title)}`;
  const why = h('p', '', 'To stay small, this report leaves out the steps of some tests. This command shows one in full:');
  openDialog(
    'drawer',
    title ?? 'Not in this report',
    why,
    h('pre', 'remedy', command),
    copyButton('Copy the command', () => command),
  );
}

/** @param {string} text */
function shellWord(text) {
  return /^[\w.:][\w.:-]*$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
