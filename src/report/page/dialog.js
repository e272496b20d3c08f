// Drawers and other dialogs. Each is an entry in the history, so that Back closes it and stays in the report.
/** @import { Child } from './dom.js' */
import { h, iconButton } from './dom.js';

/** Resolves when the entry of the dialog that closed last is gone. @type {Promise<unknown>} */
let entryGone = Promise.resolve();

/** Shows `content` over the page until it is dismissed. @param {string} kind @param {Child} title @param {(Child | Child[])[]} content */
export function openDialog(kind, title, ...content) {
  const heading = h('h2', '', title);
  const dialog = h(
    'dialog',
    { className: kind, ariaLabel: heading.textContent },
    h('div', 'heading', heading, iconButton('bad', 'Close', dismiss)),
    h('div', { className: 'content', tabIndex: 0 }, ...content),
  );
  const listening = new AbortController();
  let hasEntry = false;
  entryGone.then(() => {
    if (!dialog.open) return;
    history.pushState(null, '');
    hasEntry = true;
    // A link to a step counts too.
    addEventListener('popstate', () => dialog.close(), { signal: listening.signal });
  });

  function dismiss() {
    if (hasEntry && dialog.open) {
      entryGone = new Promise((resolve) => addEventListener('popstate', resolve, { once: true }));
      history.back();
    }
    dialog.close();
  }
  dialog.oncancel = dismiss;
  dialog.onclick = ({ target }) => {
    if (target === dialog) dismiss();
    else if (target instanceof Element && target.closest('a')) dialog.close();
  };
  dialog.onclose = () => {
    listening.abort();
    dialog.remove();
  };
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}
