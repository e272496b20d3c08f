// The report's Output section: the stdout and stderr of the command that `webwitness run` wrapped, one row per line.
/** @import { Printed } from './types.js' */
import { openDialog } from './dialog.js';
import { h } from './dom.js';
import { shownNumber } from './step-numbers.js';
import { MAX_ROW_TEXT, searchableTable } from './table.js';

/**
 * One line of output. `whole` is the chunk of output that contains the line.
 * @typedef {Printed & { whole: string }} PrintedLine
 */

/** Makes the section that lists the lines of output. */
export function outputTable() {
  return searchableTable({
    id: 'output',
    title: 'Output',
    noun: 'line',
    columns: { step: 'Step', text: 'Line' },
    filters: { All: () => true, stdout: ({ stream }) => stream === 'stdout', stderr: ({ stream }) => stream === 'stderr' },
    searchText: (line) => line.text,
    render: printedLineRow,
  });
}

/**
 * Splits the output into its lines, without those that are blank.
 * @param {Printed[]} output
 * @returns {PrintedLine[]}
 */
export function printedLines(output) {
  return output.flatMap((printed) => {
    const lines = printed.text.split('\n').filter((text) => text.trim());
    if (printed.follows_cut) lines.unshift('(what came before this was not kept)');
    return lines.map((text) => ({ ...printed, text, whole: printed.text }));
  });
}

/**
 * Makes a line's row. A click opens the whole chunk that contains it.
 * @param {PrintedLine} line
 */
function printedLineRow({ step, text, whole }) {
  return h(
    'button',
    { className: 'row message', onclick: () => openDialog('drawer', 'Output', h('pre', '', whole)) },
    h('span', 'step', shownNumber(step)),
    h('span', 'text printed', text.slice(0, MAX_ROW_TEXT)),
  );
}
