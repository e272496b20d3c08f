// Numbers the places in a rich text editor, so that a selection can be recorded and made again. Each character counts
// as one, and so does each start and each end of an element. How a text is split into nodes does not matter.

/** An editor with more text than this is not numbered, since that is done for each key. */
const MAX_EDITOR_LENGTH = 20_000;

/**
 * Returns the places of the selection's anchor and focus, if it is within the editor.
 * @param {Element} editor
 */
export function selectedPlaces(editor) {
  const { anchorNode, anchorOffset = 0, focusNode, focusOffset = 0 } = getSelection() ?? {};
  if (!anchorNode || !focusNode || !editor.contains(anchorNode) || !editor.contains(focusNode)) return undefined;
  if ((editor.textContent ?? '').length > MAX_EDITOR_LENGTH) return undefined;
  return [placeOf(editor, anchorNode, anchorOffset), placeOf(editor, focusNode, focusOffset)];
}

/**
 * Selects from one place to another, and returns whether the editor has them.
 * @param {Element} editor
 * @param {number[]} places
 */
export function selectPlaces(editor, places) {
  if (String(selectedPlaces(editor)) === String(places)) return true;
  const [anchor, focus] = places.map((place) => pointAt(editor, place));
  if (anchor && focus) getSelection()?.setBaseAndExtent(anchor.node, anchor.offset, focus.node, focus.offset);
  return !!anchor && !!focus;
}

/**
 * @param {Node} node
 * @returns {number}
 */
function lengthOf(node) {
  if (node instanceof Text) return node.length;
  return node instanceof Element ? 2 + totalLength([...node.childNodes]) : 0;
}

/** @param {Node[]} nodes */
function totalLength(nodes) {
  return nodes.reduce((sum, node) => sum + lengthOf(node), 0);
}

/**
 * @param {Element} editor
 * @param {Node} node
 * @param {number} offset
 */
function placeOf(editor, node, offset) {
  let place = node instanceof Text ? offset : totalLength([...node.childNodes].slice(0, offset));
  for (let inner = node; inner !== editor && inner.parentNode; inner = inner.parentNode) {
    if (inner instanceof Element) place++;
    for (let earlier = inner.previousSibling; earlier; earlier = earlier.previousSibling) place += lengthOf(earlier);
  }
  return place;
}

/**
 * @param {Node} parent
 * @param {number} place counted from the start of the parent's content
 * @returns {{ node: Node, offset: number } | undefined}
 */
function pointAt(parent, place) {
  let rest = place;
  for (const [index, child] of [...parent.childNodes].entries()) {
    const length = lengthOf(child);
    if (child instanceof Text && rest <= length) return { node: child, offset: rest };
    if (rest === 0) return { node: parent, offset: index };
    if (rest < length) return pointAt(child, rest - 1);
    rest -= length;
  }
  return rest === 0 ? { node: parent, offset: parent.childNodes.length } : undefined;
}
