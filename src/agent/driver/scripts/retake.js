// Prepares an element so that a rerun can repeat a recorded action on it.
/** @import { Obstacle, Point } from './types.js' */
import { oneLine } from '../../../model/locator/names.js';
import { selectPlaces } from '../../../model/locator/places.js';
import { allElements, ancestorsOf } from '../../../model/locator/tree.js';
import { scrollAsRecorded, subjectOf } from '../../../model/locator/ways.js';
import { aim, announceChange, takeFocus } from './act.js';
import { nameOf } from './dom.js';
import { interceptor } from './visibility.js';

/**
 * Aims at the recorded point on the element if a click there still reaches it, or else at any point that does.
 * @param {Element} element
 * @param {{ at?: number[], scrolls?: number[][] }} locator `at` is the offset from the element's top left corner.
 * @param {boolean} mustBeEnabled
 * @param {boolean} isInFrame
 * @returns {Promise<Point | Obstacle>}
 */
export async function aimAsRecorded(element, { at: offset, scrolls = [] }, mustBeEnabled, isInFrame) {
  scrollAsRecorded(element, scrolls);
  const recordedPoint = () => {
    const box = element.getBoundingClientRect();
    return { x: box.x + (offset?.[0] ?? box.width / 2), y: box.y + (offset?.[1] ?? box.height / 2) };
  };
  if (element.matches('html, body')) {
    const point = recordedPoint();
    return clickReaches(element, point) ? point : { obstacle: 'something else is at that place on the page' };
  }
  const aimed = await aim(element, mustBeEnabled, isInFrame && !scrolls.length);
  if ('obstacle' in aimed) return aimed;
  const point = [recordedPoint(), aimed].find((candidate) => clickReaches(element, candidate));
  return point ?? { obstacle: `another control lies over ${nameOf(element)}` };
}

/**
 * Restores the focus, the selection and the scroll positions to what they were before a recorded key press.
 * @param {any} element
 * @param {'all' | 'unknown' | { range?: number[], places?: number[] }} selection
 * @param {number[][]} scrolls
 * @returns {Obstacle | true}
 */
export function focusAsRecorded(element, selection, scrolls) {
  if (element.matches('html, body')) /** @type {HTMLElement} */ (document.activeElement)?.blur();
  else if (element.getRootNode().activeElement !== element) {
    const focus = takeFocus(element);
    if (focus !== true) return focus;
  }
  if (selection === 'all' && element.isContentEditable) getSelection()?.selectAllChildren(element);
  else if (selection === 'all' && element.value) element.select?.();
  else if (typeof selection === 'object' && selection.range) element.setSelectionRange?.(...selection.range);
  // If the editor's text has changed so that it lacks those places, the selection stays as the earlier steps left it.
  else if (typeof selection === 'object' && selection.places) selectPlaces(element, selection.places);
  scrollAsRecorded(element, scrolls);
  return true;
}

/** @param {HTMLElement} element */
export function focusByScript(element) {
  element.focus({ preventScroll: true });
}

/** @param {HTMLElement} element */
export function clickByScript(element) {
  element.dispatchEvent(new MouseEvent('click', { bubbles: true, cancelable: true, composed: true }));
}

/**
 * @param {HTMLInputElement} field
 * @param {string} value
 */
export function setByScript(field, value) {
  field.value = value;
  announceChange(field);
}

/**
 * Returns, for each text, whether it is visible on the page.
 * @param {Document} _page
 * @param {string[]} texts
 */
export function drawsTexts(_page, texts) {
  const drawnTexts = new Set();
  for (const element of allElements()) {
    const children = [...element.childNodes, ...(element.shadowRoot?.childNodes ?? [])];
    for (const text of runsOfText(children)) {
      if (texts.includes(text) && element.checkVisibility({ visibilityProperty: true, opacityProperty: true })) drawnTexts.add(text);
    }
  }
  return texts.map((text) => drawnTexts.has(text));
}

/**
 * Tells whether a click at the point goes to the element itself, and not to a cover or to a control inside it.
 * @param {Element} element
 * @param {Point} point
 */
function clickReaches(element, point) {
  const top = innermostElementAt(point);
  if (!top) return false;
  if (top.closest('label')?.control === element) return true;
  if (element.matches('html, body')) return top.matches('html, body');
  const subject = subjectOf([top, ...ancestorsOf(top)]);
  const isInnerControl = subject !== element && subject.matches('button, a[href], [role=button]') && ancestorsOf(subject).includes(element);
  return !interceptor(element, point) && !isInnerControl;
}

/**
 * Hit tests through open shadow roots.
 * @param {Point} point
 */
function innermostElementAt({ x, y }) {
  let top = document.elementFromPoint(x, y);
  while (top?.shadowRoot) {
    const inner = top.shadowRoot.elementFromPoint(x, y);
    if (!inner || inner === top) break;
    top = inner;
  }
  return top;
}

/**
 * Joins adjacent text nodes, since frameworks often split one sentence into many. A run's DOM captures join them in the
 * same way.
 * @param {Node[]} siblings
 */
function runsOfText(siblings) {
  const runs = [''];
  for (const node of siblings) {
    if (node instanceof Text) runs[runs.length - 1] += node.data;
    else if (node instanceof Element) runs.push('');
  }
  return runs.map(oneLine);
}
