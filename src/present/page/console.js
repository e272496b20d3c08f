// The report's Console section: the recorded page's console messages, and other events such as downloads.
/** @import { Message } from './types.js' */
import { openDialog } from './dialog.js';
import { definitionList, h } from './dom.js';
import { shownNumber } from './step-numbers.js';
import { MAX_ROW_TEXT, searchableTable } from './table.js';

/** Makes the section that lists all the messages of a run. */
export function consoleTable() {
  return searchableTable({
    id: 'console',
    title: 'Console',
    noun: 'message',
    columns: { step: 'Step', level: 'Level', text: 'Message' },
    filters: { All: () => true, Errors: isError, Warnings: (message) => message.level === 'warning' },
    searchText: (message) => [message.kind, message.level, message.text, message.location].join(' '),
    render: messageRow,
  });
}

/**
 * Says whether a message has the level of an error.
 * @param {Message} message
 */
export function isError(message) {
  return message.level === 'error';
}

/**
 * Makes a message's row. A click opens the whole message.
 * @param {Message} message
 */
export function messageRow(message) {
  return h(
    'button',
    { className: 'row message', onclick: () => openMessage(message) },
    h('span', 'step', shownNumber(message.step)),
    h('span', 'level', h('span', `pill ${labelClass(message)}`, messageLabel(message))),
    h('span', 'text', message.text.slice(0, MAX_ROW_TEXT)),
  );
}

/**
 * Opens a drawer with a message's whole text, its stack and where it came from.
 * @param {Message} message
 */
export function openMessage(message) {
  const downloadFacts = Object.entries(message.download ?? {});
  openDialog(
    'drawer',
    messageLabel(message),
    h('pre', '', message.text, message.stack && `\n${message.stack}`),
    definitionList([['Step', message.step], ['Location', message.location], ...downloadFacts]),
  );
}

/**
 * Labels a console message by its level, and any other entry, such as a download, by its kind.
 * @param {Message} message
 */
function messageLabel(message) {
  return message.kind === 'console' ? message.level : message.kind;
}

/**
 * Chooses the class that colours a message's label.
 * @param {Message} message
 */
function labelClass(message) {
  if (isError(message)) return 'bad';
  return message.level === 'warning' ? 'warn' : '';
}
