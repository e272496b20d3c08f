// Keeps the values of secret fields out of what is read from a page. `secret_fields.rs` decides which fields are
// secret, and registers them here with a redaction marker.
import { accessibleNameOf } from '../../../model/locator/names.js';

const NOT_FOR_TEXT = '[type=button], [type=checkbox], [type=hidden], [type=radio], [type=reset], [type=submit]';

/**
 * The fields that are masked, each with the marker that is given in place of its value.
 * @type {WeakMap<Element, string>}
 */
const markers = new WeakMap();
/**
 * The fields that `prefilledFields` described last.
 * @type {Element[]}
 */
let prefilled = [];

/**
 * @param {Element} field
 * @param {string} marker
 */
export function maskField(field, marker) {
  markers.set(field, marker);
}

/**
 * Describes each field, at or under the element, that has an initial value in its HTML. That value stays in the HTML
 * even after the field is emptied. See `FieldFacts` in `store/redact/fields.rs` for the result.
 * @param {Element} element
 */
export function prefilledFields(element) {
  prefilled = fieldsIn(element).filter((field) => field.defaultValue && !field.matches(NOT_FOR_TEXT));
  return prefilled.map((field) => {
    const attributes = ['type', 'role', 'autocomplete', 'name', 'id'].map((name) => [name, field.getAttribute(name) ?? '']);
    return { ...Object.fromEntries(attributes), label: accessibleNameOf(field).text };
  });
}

/**
 * @param {Element} _element
 * @param {number[]} indexes Indexes into the list that `prefilledFields` last returned.
 * @param {string} marker
 */
export function maskPrefilledFields(_element, indexes, marker) {
  for (const index of indexes) maskField(prefilled[index], marker);
}

/**
 * Returns the marker that stands for the element's value, if the element is a masked field.
 * @param {Element} element
 */
export function markerOf(element) {
  return markers.get(element);
}

/**
 * Returns the element's HTML, with markers for the values of masked fields.
 * @param {Element} element
 */
export function maskedHtmlOf(element) {
  let html = element.outerHTML;
  for (const field of fieldsIn(element)) {
    const marker = markerOf(field);
    if (marker && field.defaultValue) html = html.replaceAll(field.outerHTML, () => withMarker(field, marker));
  }
  return html;
}

/**
 * Writes a field's HTML with a marker for its value.
 * @param {Element} field
 * @param {string} marker
 */
function withMarker(field, marker) {
  // `outerHTML` escapes quotes inside attribute values, so this can match only the real `value` attribute.
  if (field.localName === 'input') return field.outerHTML.replace(/ value="[^"]*"(?=[ >])/, ` value="${marker}"`);
  const endTag = '</textarea>';
  const startTag = field.outerHTML.slice(0, -(field.innerHTML.length + endTag.length));
  return startTag + marker + endTag;
}

/**
 * Lists the inputs and text areas at or under the element.
 * @param {Element} element
 */
function fieldsIn(element) {
  const candidates = [element, ...element.querySelectorAll('input, textarea')];
  return candidates.filter((candidate) => candidate instanceof HTMLInputElement || candidate instanceof HTMLTextAreaElement);
}
