// Collects what a page says to its user: alerts, toasts and the validation errors of forms.
import { allElements } from '../../../model/locator/tree.js';
import { nameOf, rootOf, selfAndAncestors } from './dom.js';
import { collapseWhitespace } from './find.js';

const LIVE_REGIONS = '[role=alert], [role=status], [role=alertdialog], [aria-live]:not([aria-live=off])';
/** Matches the class names and ids that suggest a message. */
const MESSAGE_NAMES = /toast|snackbar|notif(y|ication)|flash|alert|error|invalid|validation|feedback|messagelist/i;
const MAX_MESSAGE_LENGTH = 400;
const MAX_MESSAGES = 8;
/** How many messages are collected at most, since `withoutNested` compares every pair. */
const MAX_COMPARED = 100;

/**
 * The text that was last reported for each element, so that a message that stays is reported once.
 * @type {WeakMap<Element, string>}
 */
const reported = new WeakMap();
/**
 * The fields that have failed the browser's own validation since the last report.
 * @type {Set<any>}
 */
const invalidFields = new Set();
addEventListener('invalid', ({ target }) => invalidFields.add(target), true);

/**
 * Returns the messages that have appeared since the last call.
 * @returns {string[]}
 */
export function newMessages() {
  const fresh = new Set();
  for (const { element, text } of withoutNested(shownMessages())) {
    if (reported.get(element) !== text) fresh.add(text);
    reported.set(element, text);
  }

  // The browser shows its validation bubble only on the invalid field that it has focused.
  const bubbles = [...invalidFields]
    .filter((field) => field.matches(':focus') && field.validationMessage)
    .map((field) => `${field.validationMessage} (${nameOf(field)})`);
  invalidFields.clear();
  return [...bubbles, ...fresh].slice(0, MAX_MESSAGES);
}

/**
 * Returns the messages that the page shows. It forgets those that have gone, so that they count as new if they return.
 */
function shownMessages() {
  const all = allElements();
  const fieldErrors = all.filter((element) => element.ariaInvalid === 'true').flatMap(descriptionsOf);
  const candidates = all.filter((element) => element.matches(LIVE_REGIONS) || fieldErrors.includes(element) || isNamedAsMessage(element));
  const messages = [];
  for (const element of candidates) {
    if (messages.length >= MAX_COMPARED) break;
    // Skip large containers before reading `innerText`, which is slow. `textContent` also counts hidden text and white
    // space, hence the margin.
    if ((element.textContent ?? '').length > 5 * MAX_MESSAGE_LENGTH) continue;
    const text = element.checkVisibility({ visibilityProperty: true })
      ? collapseWhitespace(/** @type {HTMLElement} */ (element).innerText)
      : '';
    if (!text) reported.delete(element);
    else if (text.length <= MAX_MESSAGE_LENGTH) messages.push({ element, text });
  }
  return messages;
}

/**
 * Returns the elements that a field names as its error message or its description.
 * @param {Element} field
 * @returns {Element[]}
 */
function descriptionsOf(field) {
  const ids = ['aria-errormessage', 'aria-describedby'].flatMap((name) => field.getAttribute(name)?.split(/\s+/) ?? []);
  return ids.flatMap((id) => rootOf(field).getElementById(id) ?? []);
}

/**
 * Tells whether the element's class or id suggests a message. Controls, their parts and containers of fields do not
 * count.
 * @param {Element} element
 */
function isNamedAsMessage(element) {
  return (
    MESSAGE_NAMES.test(`${element.getAttribute('class')} ${element.getAttribute('id')}`) &&
    !element.closest('a, button, label, legend') &&
    !element.querySelector('input, select, textarea, label')
  );
}

/**
 * Keeps one of each set of nested messages. The outer one wins, unless it only wraps the same text or a live region.
 * @param {{ element: Element, text: string }[]} messages
 */
function withoutNested(messages) {
  /**
   * @param {{ element: Element }} inner
   * @param {{ element: Element }} outer
   */
  const isInside = (inner, outer) => inner !== outer && selfAndAncestors(inner.element).includes(outer.element);
  const withoutWrappers = messages.filter((outer) => {
    const inside = messages.filter((inner) => isInside(inner, outer));
    return !inside.some(({ element, text }) => text === outer.text || element.matches(LIVE_REGIONS));
  });
  return withoutWrappers.filter((inner) => !withoutWrappers.some((outer) => isInside(inner, outer)));
}
