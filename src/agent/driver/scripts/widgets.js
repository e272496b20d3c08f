// Supports the custom dropdowns and date fields of component libraries, which are built from ordinary elements, often
// around a hidden native field. A dropdown's opener is the element that is clicked to open its list.
/** @import { Obstacle } from './types.js' */
import { allElements } from '../../../model/locator/tree.js';
import { css, isOutOfFlow, nameOf, rootOf, selfAndAncestors, subtree } from './dom.js';
import { collapseWhitespace } from './find.js';
import { clippingOf, isVisible, pointsOn } from './visibility.js';

const OPENERS = '[role=combobox], [aria-haspopup]:not([aria-haspopup=false]), [aria-expanded]';
const OPTIONS = '[role=option], [role^=menuitem], [role=treeitem]';
/** Matches what may be an option in a list that has no ARIA roles. */
const UNMARKED_OPTIONS = 'li, [class*=option i], [class*=item i]';
/** A field together with its label and its icons is no taller than this, in pixels. */
const MAX_WRAPPER_HEIGHT = 100;
const MAX_NAMED_OPTIONS = 30;
/** These match the labels of a date's sections, in the order of the numbers in `2026-07-04T13:45:59`. */
const DATE_SECTIONS = [/year/i, /month/i, /^day|day$/i, /hour/i, /minute/i, /second/i];
const YEAR_INDEX = 0;
const HOUR_INDEX = 3;

/**
 * Tells whether the element is invisible, `aria-hidden` or tiny, like the native field behind a custom widget.
 * @param {Element} element
 */
export function isVisuallyHidden(element) {
  const { width, height } = element.getBoundingClientRect();
  return !isVisible(element) || element.ariaHidden === 'true' || Math.min(width, height) <= 4;
}

/**
 * Returns the ancestors that are small enough to wrap only this field, the nearest first.
 * @param {Element} field
 */
export function wrappersOf(field) {
  const wrappers = [];
  for (const ancestor of selfAndAncestors(field).slice(1, 5)) {
    if (ancestor.matches('body, form') || ancestor.getBoundingClientRect().height > MAX_WRAPPER_HEIGHT) break;
    wrappers.push(ancestor);
  }
  return wrappers;
}

/**
 * Returns the opener of the dropdown that the element is, labels or wraps. Returns null for a native `<select>`.
 * @param {Element} element
 */
export function openerOf(element) {
  const inside = subtree(element.closest('label')?.control ?? element, 200);
  const [shown] = shownMatches(inside, `select, ${OPENERS}`);
  if (shown) return shown.matches('select') ? null : shown;

  const field = inside.find((candidate) => candidate.matches('select, input'));
  if (!field) return element;
  if (!isVisuallyHidden(field)) return field;

  const opener = openerBeside(field);
  if (opener) return opener;
  if (field.matches('select')) return null;
  return wrappersOf(field).find((wrapper) => !isVisuallyHidden(wrapper)) ?? element;
}

/**
 * If the element is a `<select>`, translates its options' values to their labels. Other texts are returned unchanged.
 * @param {Element} element
 * @param {string[]} values
 */
export function labelsFor(element, values) {
  const options = element instanceof HTMLSelectElement ? [...element.options] : [];
  return values.map((text) => options.find(({ value }) => value === text)?.label ?? text);
}

/**
 * Finds an option of the open list, or returns null if it is missing or mostly cut off.
 * @param {Element} opener
 * @param {string} wanted The option's value or label.
 */
export function optionFor(opener, wanted) {
  const options = openOptions(opener);
  const wantedText = collapseWhitespace(wanted).toLowerCase();
  for (const read of [optionText, optionValue, optionFirstLine]) {
    const found = options.find((option) => read(option)?.toLowerCase() === wantedText);
    // A virtualised list renders a few options beyond its edge, which only wheel events can bring into view.
    if (found) return clippingOf(found).share > 0.5 ? found : null;
  }
  return null;
}

/**
 * Describes an opener's list. See `ListState` in `choosing.rs` for the fields.
 * @param {Element} opener
 */
export function listState(opener) {
  const options = openOptions(opener);
  const focused = rootOf(opener).activeElement;
  const names = [...new Set(options.map(optionText))].slice(0, MAX_NAMED_OPTIONS).map((words) => JSON.stringify(words));
  return {
    isOpen: opener.ariaExpanded === 'true' || (opener.ariaExpanded === null && options.some((option) => option.matches(OPTIONS))),
    takesSeveral: options.some((option) => option.closest('[aria-multiselectable=true]')),
    takesText: !!focused?.matches('input:read-write'),
    shown: names.join(),
    missingOptionMessage: names.length
      ? `${nameOf(opener)} has no such option; it shows ${names.join(', ')}`
      : `${nameOf(opener)} shows no such option`,
  };
}

/**
 * Returns an option in view that the pointer can rest on while the wheel scrolls the list.
 * @param {Element} opener
 */
export function middleOption(opener) {
  const inView = openOptions(opener).filter((option) => pointsOn(option).length);
  return inView[Math.floor(inView.length / 2)] ?? null;
}

/** @param {Element} option */
export function isChosen(option) {
  return option.ariaSelected === 'true' || option.ariaChecked === 'true';
}

/**
 * Returns what to type in each section of a date field. The list is empty if the element is no such field.
 * @param {Element} element
 * @param {string} text An ISO date, or the date as the field shows it.
 * @returns {string[] | Obstacle}
 */
export function dateKeys(element, text) {
  const sections = sectionsOf(element);
  // Split the text into its numbers, and the `a` or `p` of AM or PM.
  const parts = text.match(/\d+|[ap](?=m)/gi) ?? [];
  const indexes = sections.map(isoIndexOf);
  const isIso = /^\s*\d{4}-\d\d/.test(text) && indexes.includes(YEAR_INDEX);
  const keys = isIso ? keysForIsoDate(parts, indexes) : parts.slice(0, sections.length);
  if (keys.length === sections.length && keys.every(Boolean)) return keys;
  return {
    obstacle: `${nameOf(element)} has ${sections.length} sections; write such as 2026-07-04, or as the field shows it`,
    isFinal: true,
  };
}

/**
 * @param {Element} element
 * @param {number} index
 */
export function dateSection(element, index) {
  return sectionsOf(element)[index] ?? null;
}

/**
 * Finds the custom widget for a hidden field. It tries the next sibling, the parent, and then the previous sibling.
 * @param {Element} field
 */
function openerBeside(field) {
  const parent = field.parentElement?.matches('body, form') ? null : field.parentElement;
  const neighbours = [field.nextElementSibling, parent, field.previousElementSibling]
    .filter((neighbour) => neighbour !== null)
    .filter((neighbour) => isVisible(neighbour) && !neighbour.matches('label, select'));
  for (const neighbour of neighbours) {
    const openers = shownMatches(subtree(neighbour, 60), OPENERS);
    if (openers.length === 1) return openers[0];
  }
  return neighbours.find(
    (neighbour) => /select|dropdown|chosen|choices|combo/i.test(neighbour.className) || css(neighbour, 'cursor') === 'pointer',
  );
}

/**
 * @param {Element[]} elements
 * @param {string} selector
 */
function shownMatches(elements, selector) {
  return elements.filter((element) => element.matches(selector) && !isVisuallyHidden(element));
}

/**
 * Returns the options of the open list. It tries the list that `aria-controls` or `aria-owns` names, then elements with
 * an option role that are near the opener or in a popup, and last anything in a popup that looks like an option.
 * @param {Element} opener
 */
function openOptions(opener) {
  const lists = ['aria-controls', 'aria-owns'].flatMap((name) => rootOf(opener).getElementById(opener.getAttribute(name) ?? '') ?? []);
  const inLists = lists.flatMap((list) => subtree(list, 20_000));
  const owned = shownMatches(inLists, OPTIONS);
  if (owned.length) return owned;

  const isInPopup = (/** @type {Element} */ option) => {
    const ancestors = selfAndAncestors(option).slice(1, 8);
    return ancestors.some((ancestor) => isOutOfFlow(ancestor) && !ancestor.contains(opener));
  };
  const all = allElements();
  const marked = shownMatches(all, OPTIONS).filter(
    (option) => !opener.contains(option) && (isInPopup(option) || opener.parentElement?.contains(option)),
  );
  if (marked.length) return marked;
  return shownMatches(all, UNMARKED_OPTIONS).filter((option) => !opener.contains(option) && isInPopup(option));
}

/** @param {Element} option */
function optionText(option) {
  return collapseWhitespace(/** @type {HTMLElement} */ (option).innerText ?? option.textContent);
}

/** @param {Element} option */
function optionValue(option) {
  return option.getAttribute('data-value') ?? option.getAttribute('value');
}

/** @param {Element} option */
function optionFirstLine(option) {
  return collapseWhitespace(/** @type {HTMLElement} */ (option).innerText?.trim().split('\n')[0]);
}

/**
 * Returns the sections of a date field whose year, month and so on are each a field of their own.
 * @param {Element} element
 */
function sectionsOf(element) {
  const containers = [element];
  // The sections lie beside a label or a hidden input, not inside it.
  if (element.matches('label') || (element.matches('input') && isVisuallyHidden(element))) {
    containers.push(...wrappersOf(element).slice(0, 1));
  }
  for (const container of containers) {
    const sections = subtree(container, 200).filter((inner) => inner.matches('[role=spinbutton]') && isVisible(inner));
    if (sections.length > 1) return sections;
  }
  return [];
}

/**
 * Returns the index in `DATE_SECTIONS` that a section's label matches, or -1 for any other section, such as AM/PM.
 * @param {Element} section
 */
function isoIndexOf(section) {
  const label = section.ariaLabel?.replace(/,.*/, '') ?? '';
  return DATE_SECTIONS.findIndex((pattern) => pattern.test(label));
}

/**
 * Puts the numbers of an ISO date in the order of a field's sections. A section that gets no value has an empty text.
 * @param {string[]} parts
 * @param {number[]} indexes The `isoIndexOf` each section.
 */
function keysForIsoDate(parts, indexes) {
  const isTwelveHour = indexes.includes(-1) && parts.length > HOUR_INDEX;
  const hour = Number(parts[HOUR_INDEX]);
  return indexes.map((index) => {
    if (isTwelveHour && index === -1) return hour < 12 ? 'a' : 'p';
    if (isTwelveHour && index === HOUR_INDEX) return String(hour % 12 || 12);
    return parts[index] ?? '';
  });
}
