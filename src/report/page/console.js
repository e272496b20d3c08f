// What the page said, and the recorder's own notes.
/** @import { Message } from './types.js' */
import { openDialog } from './dialog.js';
import { facts, h } from './dom.js';
import { searchableTable } from './table.js';

export function consoleTable() {
  return searchableTable({
    id: 'console',
    title: 'Console',
    noun: 'message',
    columns: { step: 'Step', level: 'Level', text: 'Message' },
    filters: { All: () => true, Errors: isError, Warnings: (message) => message.level === 'warning' },
    words: (/** @type {Message} */ message) => [message.kind, message.level, message.text, message.location].join(' '),
    render: messageRow,
  });
}

/** @param {Message} message */
export const isError = (message) => message.level === 'error';

/** @param {Message} message */
export function messageRow(message) {
  const tone = isError(message) ? 'bad' : message.level === 'warning' ? 'warn' : '';
  return h(
    'button',
    { className: 'row message', onclick: () => openMessage(message) },
    h('span', 'step', message.step),
    h('span', 'level', h('span', `pill ${tone}`, sortOf(message))),
    h('span', 'text', message.text.slice(0, 500)),
  );
}

/** @param {Message} message */
export function openMessage(message) {
  const download = Object.entries(message.download ?? {});
  openDialog(
    'drawer',
    sortOf(message),
    h('pre', '', message.text, message.stack && `\n${message.stack}`),
    facts([['Step', message.step], ['Location', message.location], ...download]),
  );
}

/** @param {Message} message */
const sortOf = (message) => (message.kind === 'console' ? message.level : message.kind);
