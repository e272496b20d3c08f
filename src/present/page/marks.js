// Keeps the ids of the changes that a reviewer has marked, and shows the one command that accepts them.
import { copyButton, counted, fill, h } from './dom.js';

/**
 * Makes the bar with the command, and the checkboxes that add to it.
 * @param {string} command the command that accepts every change
 * @param {string[]} allIds
 */
export function acceptanceMarks(command, allIds) {
  /** @type {Set<string>} */
  const marked = new Set();
  /** @type {{ box: HTMLInputElement, ids: string[] }[]} */
  const checkboxes = [];
  const tally = h('b', { role: 'status' });
  const commandView = h('code', { className: 'remedy', tabIndex: 0 });
  const copy = copyButton('Copy the command', currentCommand);
  const element = h('div', 'card accepting', tally, commandView, copy);

  function currentCommand() {
    return [command, ...allIds.filter((id) => marked.has(id)).map((id) => `--only ${id}`)].join(' ');
  }

  function refresh() {
    for (const { box, ids } of checkboxes) {
      box.checked = ids.every((id) => marked.has(id));
      box.indeterminate = !box.checked && ids.some((id) => marked.has(id));
    }
    fill(tally, marked.size ? `${marked.size} of ${counted(allIds.length, 'change')} marked` : 'Mark the changes that are meant');
    fill(commandView, marked.size ? currentCommand() : '');
    commandView.hidden = !marked.size;
    copy.hidden = !marked.size;
  }

  /**
   * Marks these changes, or unmarks them if they all are.
   * @param {string[]} ids
   */
  function toggle(ids) {
    const areMarked = ids.every((id) => marked.has(id));
    for (const id of ids) {
      if (areMarked) marked.delete(id);
      else marked.add(id);
    }
    refresh();
  }

  /**
   * @param {string[]} ids
   * @param {string} ariaLabel
   */
  function checkbox(ids, ariaLabel) {
    const box = h('input', { type: 'checkbox', ariaLabel, checked: ids.every((id) => marked.has(id)), onchange: () => toggle(ids) });
    checkboxes.push({ box, ids });
    return box;
  }

  refresh();
  return { element, checkbox, toggle };
}
