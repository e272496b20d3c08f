// Fills the clipboard, so that a recorded paste can be taken again.

/**
 * Puts a text on the clipboard, and returns whether the browser allowed that. It needs a user's gesture.
 * @param {Document} page
 * @param {string} text
 * @param {string} html
 */
export function fillClipboard(page, text, html) {
  const fill = (/** @type {ClipboardEvent} */ event) => {
    event.stopImmediatePropagation();
    event.preventDefault();
    event.clipboardData?.setData('text/plain', text);
    if (html) event.clipboardData?.setData('text/html', html);
  };
  addEventListener('copy', fill, { capture: true });
  const isCopied = page.execCommand('copy');
  removeEventListener('copy', fill, { capture: true });
  return isCopied;
}
