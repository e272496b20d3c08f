// What a page says to its user: alerts, toasts and the complaints of forms.
import { allElements } from '../../locator/roles.js';
import { lineage, nameOf } from './dom.js';
import { squeezed } from './find.js';

const LIVE = '[role=alert], [role=status], [role=alertdialog], [aria-live]:not([aria-live=off])';
const MESSAGE_NAMES = /toast|snackbar|notif(y|ication)|flash|alert|error|invalid|validation|feedback|messagelist/i;
const MAX_MESSAGE = 400;
const MAX_MESSAGES = 8;
const MAX_COMPARED = 100;

/** What each element said when it was last told of. @type {WeakMap<Element, string>} */
const told = new WeakMap();
/** The fields that the browser itself has refused. @type {Set<any>} */
const refused = new Set();
addEventListener('invalid', ({ target }) => refused.add(target), true);

/** Those that have come since the last call. @returns {string[]} */
export function newMessages() {
  const all = allElements();
  /** @type {Element[]} */
  const complaints = all
    .filter((at) => at.ariaInvalid === 'true')
    .flatMap((field) => {
      const ids = ['aria-errormessage', 'aria-describedby'].flatMap((name) => field.getAttribute(name)?.split(/\s+/) ?? []);
      return ids.flatMap((id) => /** @type {Document} */ (field.getRootNode()).getElementById(id) ?? []);
    });
  const isNamedSo = (/** @type {Element} */ at) =>
    MESSAGE_NAMES.test(`${at.getAttribute('class')} ${at.getAttribute('id')}`) &&
    !at.closest('a, button, label, legend') &&
    !at.querySelector('input, select, textarea, label');
  /** @type {Map<Element, string>} */
  const showing = new Map();
  for (const element of all.filter((at) => at.matches(LIVE) || complaints.includes(at) || isNamedSo(at))) {
    if ((element.textContent ?? '').length > 5 * MAX_MESSAGE || showing.size >= MAX_COMPARED) continue;
    const words = element.checkVisibility({ visibilityProperty: true }) ? squeezed(/** @type {HTMLElement} */ (element).innerText) : '';
    if (!words) told.delete(element);
    else if (words.length <= MAX_MESSAGE) showing.set(element, words);
  }
  const innermost = [...showing].filter(
    ([element, words]) =>
      ![...showing].some(
        ([inner, part]) => inner !== element && lineage(inner).includes(element) && (part === words || inner.matches(LIVE)),
      ),
  );
  const whole = innermost.filter(([element]) => !innermost.some(([outer]) => outer !== element && lineage(element).includes(outer)));
  const fresh = whole.filter(([element, words]) => told.get(element) !== words).map(([, words]) => words);
  for (const [element, words] of whole) told.set(element, words);

  // The browser shows its bubble only on the field that it has put the focus in.
  const bubbles = [...refused].filter((field) => field.matches(':focus') && field.validationMessage);
  refused.clear();
  return [...bubbles.map((field) => `${field.validationMessage} (${nameOf(field)})`), ...new Set(fresh)].slice(0, MAX_MESSAGES);
}
