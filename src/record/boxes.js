// Recognises a row of small inputs ("boxes") that together hold one value, such as a one-time code or a card number.

const MIN_CODE_BOXES = 3;
const MAX_CODE_BOXES = 12;
/** A box accepts at most this many characters. */
const MAX_CODE_BOX_LENGTH = 6;
/** A box with no `maxlength` is at most this many pixels wide. */
const MAX_CODE_BOX_WIDTH = 80;
/** The search for the other boxes goes up at most this many ancestors. */
const MAX_CODE_BOX_ANCESTORS = 5;
/** The search stops at an ancestor that has more inputs than this. */
const MAX_INPUTS_AROUND_CODE = 4 * MAX_CODE_BOXES;

/**
 * Finds the row of boxes that `field` is one of, and the nearest element that contains them all.
 * @param {Element} field
 * @returns {{ boxes: HTMLInputElement[], container: Element } | undefined}
 */
export function boxesAround(field) {
  if (!(field instanceof HTMLInputElement) || !isCodeBox(field)) return undefined;

  let group;
  let container = field.parentElement;
  for (let level = 0; container && level < MAX_CODE_BOX_ANCESTORS; level++) {
    const inputs = container.getElementsByTagName('input');
    // Asking for the length would make the browser count all the inputs of a large form.
    if (inputs[MAX_INPUTS_AROUND_CODE]) break;
    const fields = [...inputs].filter((input) => input.type !== 'hidden');
    const boxes = adjoiningCodeBoxes(field, fields);
    const isLongestRow = !group || boxes.length > group.boxes.length;
    if (boxes.length >= MIN_CODE_BOXES && isLongestRow) group = { boxes, container };
    // A field of another kind has ended the row.
    if (boxes.length < fields.length) break;
    container = container.parentElement;
  }
  return group && group.boxes.length <= MAX_CODE_BOXES ? group : undefined;
}

/**
 * Returns the longest run of consecutive `fields` that includes `field` and consists of boxes like it.
 * @param {HTMLInputElement} field
 * @param {HTMLInputElement[]} fields in the order of the document
 * @returns {HTMLInputElement[]}
 */
function adjoiningCodeBoxes(field, fields) {
  let start = fields.indexOf(field);
  let end = start + 1;
  while (start > 0 && isCodeBoxLike(fields[start - 1], field)) start--;
  while (end < fields.length && isCodeBoxLike(fields[end], field)) end++;
  return fields.slice(start, end);
}

/**
 * Says whether `input` is a box that could be in the same row as `field`.
 * @param {HTMLInputElement} input
 * @param {HTMLInputElement} field
 */
function isCodeBoxLike(input, field) {
  if (!isCodeBox(input)) return false;
  // The first of a row of one-character boxes is often longer, so that a whole code can be pasted into it.
  return input.maxLength === field.maxLength || Math.min(input.maxLength, field.maxLength) === 1;
}

/**
 * Says whether an input accepts only a few characters of text.
 * @param {HTMLInputElement} input
 */
function isCodeBox(input) {
  if (!/^(text|tel|number|password)$/.test(input.type)) return false;
  if (input.maxLength > 0) return input.maxLength <= MAX_CODE_BOX_LENGTH;
  return input.value.length <= 1 && input.offsetWidth <= MAX_CODE_BOX_WIDTH;
}
