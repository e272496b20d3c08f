// Opens modal dialogs, such as the side drawer. Each pushes a history entry, so that Back closes the dialog instead of
// leaving the report.
/** @import { Child } from './dom.js' */
import { h, iconButton } from './dom.js';

/**
 * Resolves when the last dismissed dialog's history entry is gone. `history.back()` is asynchronous, so the next dialog
 * must wait for this before it pushes its own entry.
 * @type {Promise<unknown>}
 */
let historyEntryRemoved = Promise.resolve();

/**
 * Shows `content` over the page until it is dismissed.
 * @param {string} kind the dialog's class, such as `drawer`
 * @param {Child} title
 * @param {(Child | Child[])[]} content
 */
export function openDialog(kind, title, ...content) {
  const heading = h('h2', '', title);
  const dialog = h(
    'dialog',
    { className: kind, ariaLabel: heading.textContent },
    h('div', 'heading', heading, iconButton('bad', 'Close', dismiss)),
    h('div', { className: 'content', tabIndex: 0 }, ...content),
  );
  const listeners = new AbortController();
  let hasHistoryEntry = false;
  historyEntryRemoved.then(addHistoryEntry);

  function addHistoryEntry() {
    if (!dialog.open) return;
    history.pushState(null, '');
    hasHistoryEntry = true;
    // `popstate` fires on Back, and also when the user follows a link to a step.
    addEventListener('popstate', () => dialog.close(), { signal: listeners.signal });
  }

  /** Closes the dialog, and takes its entry out of the history. */
  function dismiss() {
    if (hasHistoryEntry && dialog.open) {
      historyEntryRemoved = new Promise((resolve) => addEventListener('popstate', resolve, { once: true }));
      history.back();
    }
    dialog.close();
  }

  dialog.oncancel = dismiss;
  dialog.onclick = ({ target }) => {
    // A click on the backdrop has the dialog itself as its target.
    if (target === dialog) dismiss();
    else if (target instanceof Element && target.closest('a')) dialog.close();
  };
  dialog.onclose = () => {
    listeners.abort();
    dialog.remove();
  };
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}
