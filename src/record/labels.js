// Describes an element's role and name for the label of a recorded step, as in `click button "Apply"`. A diff pairs the
// steps of two runs by label, so a change to these words makes stored baselines differ.
import { accessibleNameOf } from '../model/locator/names.js';
import { roleOf, statedRoleOf } from '../model/locator/roles.js';
import { collapseSpaces, isEditableField, MAX_REPORTED_NAME } from './elements.js';

/** The everyday word for each ARIA role that has one. */
const ROLE_WORDS = new Map(
  Object.entries({
    button: 'button',
    checkbox: 'checkbox',
    combobox: 'field',
    heading: 'heading',
    radio: 'radio',
    searchbox: 'field',
    slider: 'slider',
    spinbutton: 'field',
    textbox: 'field',
  }),
);

/** These tags have the same word whatever their role is. */
const TAG_WORDS = new Map(
  Object.entries({
    a: 'link',
    h5: 'h5',
    h6: 'h6',
    img: 'image',
    li: 'item',
    p: 'text',
    select: 'list',
    span: 'text',
    summary: 'button',
    td: 'cell',
  }),
);

/** An element that has no accessible name and no text is named by the first of these attributes that it has. */
const NAMING_ATTRIBUTES = ['title', 'placeholder', 'name', 'data-testid', 'id'];

/**
 * Chooses the word for what kind of thing an element is. An explicit `role` attribute is used as written.
 * @param {Element} element
 */
export function kindWordOf(element) {
  const statedRole = statedRoleOf(element);
  if (statedRole) return statedRole;
  if (element.matches('input[type=file]')) return 'file field';
  const otherwise = element.matches('input, textarea') ? 'field' : element.localName;
  return TAG_WORDS.get(element.localName) ?? ROLE_WORDS.get(roleOf(element)) ?? otherwise;
}

/**
 * Names an element by the first of its candidate names that is not blank. A field is never named by its value.
 * @param {Element} element
 */
export function reportedNameOf(element) {
  for (const candidate of candidateNamesOf(element)) {
    const name = collapseSpaces(candidate);
    if (name) return name.slice(0, MAX_REPORTED_NAME);
  }
  return '';
}

/**
 * Yields the texts that could name an element, the best first. Each is worked out only when it is asked for.
 * @param {any} element
 * @returns {Generator<string | null | undefined>}
 */
function* candidateNamesOf(element) {
  const { text, isLastResort } = accessibleNameOf(element);
  if (!isLastResort) yield asPersonReadsIt(text, element);
  if (!isEditableField(element)) yield element.innerText ?? element.textContent;
  yield element.getAttribute('alt') ?? element.querySelector('img[alt]')?.alt;
  for (const name of NAMING_ATTRIBUTES) yield element.getAttribute(name);
}

/**
 * Tidies an accessible name. It drops the glyphs of icon fonts and the `:` or `*` after a field's label, and it follows
 * the capitalisation on screen, such as that from `text-transform`.
 * @param {string} name
 * @param {any} element
 */
function asPersonReadsIt(name, element) {
  const words = collapseSpaces(name.replace(/\p{Private_Use}/gu, ''));
  if (element.matches('[aria-label], [aria-labelledby]')) return words;
  if (element.labels?.length) return words.replace(/[ :*]+$/, '');
  if (isEditableField(element)) return words;

  const drawn = collapseSpaces(element.innerText);
  const lettersOf = (/** @type {string} */ text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
  return drawn && lettersOf(drawn) === lettersOf(words) ? drawn : words;
}
