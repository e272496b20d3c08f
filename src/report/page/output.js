// What the command printed, a line at a time.
/** @import { Printed } from './types.js' */
import { openDialog } from './dialog.js';
import { h } from './dom.js';
import { searchableTable } from './table.js';

/** @typedef {Printed & { whole: string }} PrintedLine */

export function outputTable() {
  return searchableTable({
    id: 'output',
    title: 'Output',
    noun: 'line',
    columns: { step: 'Step', text: 'Line' },
    filters: { All: () => true, stdout: ({ stream }) => stream === 'stdout', stderr: ({ stream }) => stream === 'stderr' },
    words: (/** @type {PrintedLine} */ line) => line.text,
    render: ({ step, text, whole }) =>
      h(
        'button',
        { className: 'row message', onclick: () => openDialog('drawer', 'Output', h('pre', '', whole)) },
        h('span', 'step', step),
        h('span', 'text printed', text.slice(0, 500)),
      ),
  });
}

/** @param {Printed[]} output @returns {PrintedLine[]} */
export function printedLines(output) {
  return output.flatMap((printed) =>
    [...(printed.follows_cut ? ['(what came before this was not kept)'] : []), ...printed.text.split('\n')]
      .filter((text) => text.trim())
      .map((text) => ({ ...printed, text, whole: printed.text })),
  );
}
