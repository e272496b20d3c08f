// Readies an element for a recorded action.
/** @import { Obstacle, Point } from './types.js' */
import { allElements, ancestorsOf, oneLine } from '../../locator/roles.js';
import { scrollAsRecorded, subjectOf } from '../../locator/ways.js';
import { aim, announceChange, takeFocus } from './act.js';
import { nameOf } from './dom.js';
import { interceptor } from './visibility.js';

/**
 * The recorded place on the element if that still reaches it, or else any.
 * @param {Element} element @param {{ at?: number[], scrolls?: number[][] }} locator @param {boolean} mustBeEnabled @param {boolean} isInFrame
 * @returns {Promise<Point | Obstacle>}
 */
export async function aimAsRecorded(element, { at, scrolls = [] }, mustBeEnabled, isInFrame) {
  scrollAsRecorded(element, scrolls);
  const recorded = () => {
    const box = element.getBoundingClientRect();
    return { x: box.x + (at?.[0] ?? box.width / 2), y: box.y + (at?.[1] ?? box.height / 2) };
  };
  if (element.matches('html, body'))
    return reaches(element, recorded()) ? recorded() : { obstacle: 'something else is at that place on the page' };
  const any = await aim(element, mustBeEnabled, isInFrame && !scrolls.length);
  if ('obstacle' in any) return any;
  return [recorded(), any].find((point) => reaches(element, point)) ?? { obstacle: `another control lies over ${nameOf(element)}` };
}

/** Whether a click there is the element's own, and not that of a control inside it. @param {any} element @param {Point} point */
function reaches(element, point) {
  let top = document.elementFromPoint(point.x, point.y);
  for (let inner; (inner = top?.shadowRoot?.elementFromPoint(point.x, point.y)) && inner !== top;) top = inner;
  if (!top || top.closest('label')?.control === element) return !!top;
  const subject = subjectOf([top, ...ancestorsOf(top)]);
  const isOtherControl = subject !== element && subject.matches('button, a[href], [role=button]') && ancestorsOf(subject).includes(element);
  return element.matches('html, body') ? top.matches('html, body') : !interceptor(element, point) && !isOtherControl;
}

/** @param {any} element @param {'all' | 'unknown' | { range: number[] }} selection @param {number[][]} scrolls @returns {Obstacle | true} */
export function focusAsRecorded(element, selection, scrolls) {
  if (element.matches('html, body')) /** @type {HTMLElement} */ (document.activeElement)?.blur();
  else if (element.getRootNode().activeElement !== element) {
    const focus = takeFocus(element);
    if (focus !== true) return focus;
  }
  if (selection === 'all' && element.isContentEditable) getSelection()?.selectAllChildren(element);
  else if (selection === 'all' && element.value) element.select?.();
  else if (typeof selection === 'object' && typeof element.selectionStart === 'number') element.setSelectionRange(...selection.range);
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

/** @param {HTMLInputElement} field @param {string} value */
export function setByScript(field, value) {
  field.value = value;
  announceChange(field);
}

/** Which of these texts the page draws. @param {Document} _page @param {string[]} texts */
export function drawsTexts(_page, texts) {
  const drawn = new Set();
  for (const element of allElements())
    for (const text of runsOfText([...element.childNodes, ...(element.shadowRoot?.childNodes ?? [])]))
      if (texts.includes(text) && element.checkVisibility({ visibilityProperty: true, opacityProperty: true })) drawn.add(text);
  return texts.map((text) => drawn.has(text));
}

/** As a DOM file has them: frameworks make one sentence of many nodes. @param {Node[]} siblings */
function runsOfText(siblings) {
  const runs = [''];
  for (const node of siblings) {
    if (node instanceof Text) runs[runs.length - 1] += node.data;
    else if (node instanceof Element) runs.push('');
  }
  return runs.map(oneLine);
}
