// Helpers for elements and their text, shared by the `observer.js` and `locating.js` bundles.

/** An element's name is cut to this many characters. */
export const MAX_REPORTED_NAME = 200;

/**
 * Collapses white space to single spaces. Only the start of a long text is processed, since names are truncated anyway.
 * @param {string | null | undefined} text
 */
export function collapseSpaces(text) {
  const start = (text ?? '').slice(0, 20 * MAX_REPORTED_NAME);
  return start.replace(/\s+/g, ' ').trim();
}

/**
 * Says whether an element is a form field or editable content.
 * @param {any} element
 * @returns {boolean}
 */
export function isEditableField(element) {
  return element.isContentEditable || element.matches('input, textarea, select');
}
