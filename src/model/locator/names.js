// Computes an element's accessible name as Playwright's `getByRole` does, except that field values are left out.
//
// `dom-accessibility-api` does the computation. It reads the page through the wrappers in `name-view.js`, which correct
// its handling of an element's content. This module adds the fallbacks that Playwright has and the library lacks.
/** @import { AccessibleName, StyleOf } from './types.js' */
import { computeAccessibleName } from 'dom-accessibility-api';
import { hasValue, isBlank, PageView, withSpacesRestored } from './name-view.js';

/** Playwright names a field of these types by its placeholder, if nothing else names it. */
const TYPES_WITH_PLACEHOLDER = ['email', 'number', 'password', 'search', 'tel', 'text', 'textarea', 'url'];

/**
 * Works out an element's accessible name. A hidden element gets the name that it would have if it were shown.
 * @param {any} element
 * @param {StyleOf} [styleOf] Gives the styles, for an element that is not in the live page.
 * @returns {AccessibleName}
 */
export function accessibleNameOf(element, styleOf = liveStyleOf) {
  const page = new PageView(element, styleOf);
  const computed = computeAccessibleName(/** @type {any} */ (page.viewOf(element)), {
    // The views leave hidden content out, and give generated content as text.
    hidden: true,
    computedStyleSupportsPseudoElements: false,
    getComputedStyle: (view) => /** @type {any} */ (view).style,
  });
  const isLabelledByOwnValue = hasValue(element) && !element.ariaLabel && labellersOf(element).includes(element);
  const omitsValue = isLabelledByOwnValue || page.elementsSeen().some((other) => other !== element && hasValue(other));

  if (isBlank(computed) || hasDefaultCaption(element)) {
    return { text: oneLine(lastResortOf(element)), isLastResort: true, omitsValue };
  }
  return { text: oneLine(withSpacesRestored(computed)), isLastResort: false, omitsValue };
}

/**
 * Returns the texts by which `getByLabel` would find the element.
 * @param {any} element
 * @returns {string[]}
 */
export function labelsOf(element) {
  const labellers = labellersOf(element);
  if (labellers.length) return labellers.map((labeller) => oneLine(labeller.textContent));
  const ariaLabel = oneLine(element.ariaLabel);
  if (ariaLabel) return [ariaLabel];
  return [...(element.labels ?? [])].map((label) => oneLine(label.textContent));
}

/**
 * Drops zero-width spaces and soft hyphens, trims the text, and makes each run of white space one space.
 * @param {string | null | undefined} text
 */
export function oneLine(text) {
  return (text ?? '')
    .replace(/[\u200b\u00ad]/g, '')
    .replace(/\s+/g, ' ')
    .trim();
}

/** @type {StyleOf} */
function liveStyleOf(element, pseudo) {
  return getComputedStyle(element, pseudo);
}

/**
 * Returns the elements that `aria-labelledby` refers to.
 * @param {Element} element
 */
function labellersOf(element) {
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  return (element.getAttribute('aria-labelledby')?.split(/\s+/) ?? []).flatMap((id) => root.getElementById?.(id) ?? []);
}

/**
 * Whether the element is an `<input>` button with no caption of its own, so that the browser supplies one such as
 * "Submit".
 * @param {Element} element
 */
function hasDefaultCaption(element) {
  if (!(element instanceof HTMLInputElement) || element.ariaLabel || element.hasAttribute('aria-labelledby')) return false;
  if (element.type === 'image') return !element.alt && !element.labels?.length;
  return (element.type === 'submit' || element.type === 'reset') && !element.value;
}

/**
 * Returns the fallback name for an element with no label and no content: its title, placeholder or default caption.
 * @param {any} element
 * @returns {string | null}
 */
function lastResortOf(element) {
  const title = element.getAttribute('title');
  if (!element.matches('input, select, textarea')) return title;
  if (element.type === 'submit') return 'Submit';
  if (element.type === 'reset') return 'Reset';
  // A label names its field even if it is empty.
  if (element.labels?.length) return '';
  if (element.type === 'file') return 'Choose File';
  if (element.type === 'image') return title || 'Submit';
  return title || (TYPES_WITH_PLACEHOLDER.includes(element.type) ? element.getAttribute('placeholder') : '');
}
