// Reads which element has the keyboard's focus, and what is selected. A DOM snapshot has neither.

/**
 * Identifies an element in a DOM snapshot, which shares no ids with a script.
 * @typedef {{ name: string, x: number, y: number, width: number, height: number }} ElementPlace
 */

/**
 * Describes the frame's focus and selection. The selected text is given only by its position, since it may be part of
 * a secret.
 * @param {(element: Element) => boolean} isSecret
 */
export function focusAndSelection(isSecret) {
  // A frame remembers its active element while the focus is in another frame.
  if (window !== top && !document.hasFocus()) return {};
  let active = document.activeElement;
  while (active?.shadowRoot?.activeElement) active = active.shadowRoot.activeElement;
  const isOwn = active && !active.matches('html, body:read-only, iframe, frame');
  const selected = selectionInField(active) ?? selectionInDocument();
  return {
    focused: active && isOwn ? placeOf(active) : undefined,
    selected: selected && !isSecret(selected.element) ? { element: placeOf(selected.element), range: selected.range } : undefined,
  };
}

/**
 * The selection in a form field. Its range is absent if all of the text is selected.
 * @param {Element | null} element
 */
function selectionInField(element) {
  if (!(element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement)) return undefined;
  const { selectionStart: start, selectionEnd: end, value } = element;
  if (start === null || end === null || start === end) return undefined;
  return { element, range: end - start === value.length ? undefined : [start, end] };
}

/** The selection outside form fields, measured within the innermost element that contains it. */
function selectionInDocument() {
  const selection = getSelection();
  if (!selection?.rangeCount || selection.isCollapsed) return undefined;
  const selected = selection.getRangeAt(0);
  const container = selected.commonAncestorContainer;
  const element = container instanceof Element ? container : container.parentElement;
  const text = selected.toString();
  if (!element || !text) return undefined;
  if (text.trim() === element.textContent?.trim()) return { element, range: undefined };

  const before = new Range();
  before.setStart(element, 0);
  before.setEnd(selected.startContainer, selected.startOffset);
  const start = shownLength(before.toString().trimStart());
  return { element, range: [start, start + shownLength(text)] };
}

/**
 * Counts a run of white space as one character, so that the markup's indentation does not matter.
 * @param {string} text
 */
function shownLength(text) {
  return text.replace(/\s+/g, ' ').length;
}

/**
 * @param {Element} element
 * @returns {ElementPlace}
 */
function placeOf(element) {
  const { x, y, width, height } = element.getBoundingClientRect();
  return { name: element.nodeName, x: x + scrollX, y: y + scrollY, width, height };
}
