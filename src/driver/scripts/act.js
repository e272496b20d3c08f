// Makes an element ready for real input, or says what stands in the way.
/** @import { Obstacle, Point } from './types.js' */
import { css, lengthOf, lineage, nameOf, placeOf, rounded, scrollAsPerson, subtree, takesScrolling, visit } from './dom.js';
import { squeezed } from './find.js';
import { clippingOf, interceptor, isDisabled, isVisible, pointsOn } from './visibility.js';
import { isUnderstudy, openerOf, wrappersOf } from './widgets.js';

/** No keyboard can enter these in a way that holds in every locale. */
const PICKED_TYPES = ['color', 'date', 'datetime-local', 'month', 'range', 'time', 'week'];
const UNTYPED_TYPES = ['button', 'checkbox', 'file', 'image', 'radio', 'reset', 'submit'];
const MAX_LISTED_OPTIONS = 30;

function nextFrame() {
  return new Promise((resolve) => {
    requestAnimationFrame(resolve);
    setTimeout(resolve, 200);
  });
}

/** Resolves when what has changed so far is on the screen. */
export async function drawn() {
  await nextFrame();
  await nextFrame();
}

/** @param {Element} element @param {boolean} mustBeEnabled @returns {Obstacle | undefined} */
function unready(element, mustBeEnabled) {
  if (!element.isConnected) return { obstacle: 'it has left the page' };
  if (!isVisible(element)) return { obstacle: `${nameOf(element)} is not visible` };
  if (mustBeEnabled && isDisabled(element)) return { obstacle: `${nameOf(element)} is disabled` };
}

/**
 * Where a pointer reaches it, once it is in view and at rest.
 * @param {Element} wanted @param {boolean} mustBeEnabled @param {boolean} isInFrame @returns {Promise<Point | Obstacle>}
 */
export async function aim(wanted, mustBeEnabled, isInFrame) {
  const element = standInFor(wanted);
  const obstacle = unready(element, mustBeEnabled);
  if (obstacle) return obstacle;

  if (isInFrame) scrollAsPerson(element, 'nearest', 'nearest');
  approach(element);
  await nextFrame();
  const place = placeOf(element);
  await nextFrame();
  if (placeOf(element) !== place && !movesForEver(element)) return { obstacle: `${nameOf(element)} is still moving` };
  return reachable(element) ?? (element.role === 'combobox' ? underOwnParts(element) : undefined) ?? { obstacle: whyUnreachable(element) };
}

/** @param {Element} element */
const reachable = (element) => pointsOn(element).find((point) => !interceptor(element, point));

/** A point of a field that only its own label or placeholder lies over. @param {Element} field */
function underOwnParts(field) {
  const wrapper = wrappersOf(field).at(-1);
  const isOwn = (/** @type {Element | undefined} */ cover) =>
    !cover ||
    (!!wrapper?.contains(cover) &&
      (cover.contains(field) || /label|placeholder|value|item|selection/i.test(`${cover.localName} ${cover.className}`)));
  return pointsOn(field).find((point) => isOwn(interceptor(field, point)));
}

/** @param {Element} element */
function approach(element) {
  for (const block of /** @type {const} */ (['center', 'end', 'start'])) if (!reachable(element)) scrollAsPerson(element, block, 'center');
}

/** People click the label of a styled checkbox, and a library's list in place of the hidden real one. @param {Element} element */
function standInFor(element) {
  if (isDisabled(element) || reachable(element)) return element;
  if (element instanceof HTMLInputElement && element.matches('[type=checkbox], [type=radio]'))
    return [...(element.labels ?? [])].find(isVisible) ?? element;
  return (element.matches('select, input:is([aria-hidden], [role=combobox])') && isUnderstudy(element) && openerOf(element)) || element;
}

/** Why a person could not get to a field to enter anything. @param {Element} field @returns {Obstacle | undefined} */
function outOfReach(field) {
  const obstacle = unready(field, true);
  if (obstacle || /** @type {any} */ (field.getRootNode()).activeElement === field) return obstacle;
  // An editor or a combobox takes its keys in a field that cannot be seen.
  const seen = isUnderstudy(field) ? (lineage(field).find((at) => !isUnderstudy(at)) ?? field) : field;
  approach(seen);
  return underOwnParts(seen) ? undefined : { obstacle: whyUnreachable(seen) };
}

/** @param {Element} element */
function movesForEver(element) {
  return lineage(element).some((at) => at.getAnimations().some((animation) => animation.effect?.getComputedTiming().endTime === Infinity));
}

/** @param {Element} element */
function whyUnreachable(element) {
  const [point] = pointsOn(element);
  const { at, share } = clippingOf(element);
  if (!point && !share)
    return `${nameOf(element)} is cut off by ${nameOf(at)} (overflow: ${css(at, 'overflow')}), which no person can scroll`;
  if (!point && document.scrollingElement && !takesScrolling(document.scrollingElement, 'y'))
    return `${nameOf(element)} is off-screen, and the page has overflow: hidden, so no person can scroll to it`;
  if (!point) return `${nameOf(element)} is off-screen, where no scrolling reaches: ${placeOf(element)}`;
  if (css(element, 'pointer-events') === 'none') return `${nameOf(element)} has pointer-events: none`;
  if (lineage(element).some((at) => at.hasAttribute('inert'))) return `${nameOf(element)} is inert`;
  return `${nameOf(element)} is covered by ${nameOf(interceptor(element, point) ?? element)}`;
}

/** A point inside a frame, as its parent sees it. @param {HTMLElement} frame @param {Point} point @returns {Promise<Point | Obstacle>} */
export async function throughFrame(frame, { x, y }) {
  const outside = () => {
    const box = frame.getBoundingClientRect();
    return {
      x: box.x + (frame.clientLeft + lengthOf(frame, 'padding-left') + x) * (box.width / frame.offsetWidth),
      y: box.y + (frame.clientTop + lengthOf(frame, 'padding-top') + y) * (box.height / frame.offsetHeight),
    };
  };
  // Another site's frame cannot scroll its parent.
  if (interceptor(frame, outside())) scrollAsPerson(frame, 'center', 'center');
  if (interceptor(frame, outside()))
    scrollBy({ left: outside().x - innerWidth / 2, top: outside().y - innerHeight / 2, behavior: 'instant' });
  // The browser routes input by the last picture drawn, which a scroll has just outdated.
  await drawn();
  const point = outside();
  const other = interceptor(frame, point);
  return unready(frame, false) ?? (other ? { obstacle: `its frame is covered by ${nameOf(other)}` } : point);
}

/** The control that a label or a wrapper stands for. @param {Element} element @param {string} selector @returns {any} */
function controlOf(element, selector) {
  if (element.matches(selector) || /** @type {HTMLElement} */ (element).isContentEditable) return element;
  const inside = subtree(element, 200).filter((at) => at.matches(selector));
  return element.closest('label')?.control ?? (inside.length === 1 ? inside[0] : element);
}

/** @param {Element} element */
export function announceChange(element) {
  element.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  element.dispatchEvent(new Event('change', { bubbles: true }));
}

/** @param {any} element @returns {Obstacle | true} */
export function takeFocus(element) {
  const obstacle = unready(element, true);
  if (obstacle) return obstacle;
  let host = element;
  while (host.parentElement?.isContentEditable) host = host.parentElement;
  if (!pointsOn(host).length) scrollAsPerson(host, 'center', 'nearest');
  host.focus({ preventScroll: true });
  return host.contains(host.getRootNode().activeElement) || { obstacle: `${nameOf(element)} does not take the focus` };
}

/** The Tab key reaches what is covered, but nobody uses what they cannot see. @param {Element} element @returns {Obstacle | true} */
export function focusAsPerson(element) {
  return clippingOf(element).share || isUnderstudy(element) ? takeFocus(element) : { obstacle: whyUnreachable(element) };
}

/**
 * Focuses a field, with its text selected or the caret at its end.
 * @param {Element} element @param {boolean} replaces @returns {Obstacle | 'typed' | 'picked' | 'list' | 'box'}
 */
export function enterField(element, replaces) {
  const field = controlOf(element, 'input, textarea, select, [contenteditable]');
  const isText = field.matches('textarea') || (field.matches('input') && !UNTYPED_TYPES.includes(field.type));
  if (replaces && field.matches('select')) return 'list';
  if (replaces && field.matches('[type=checkbox], [type=radio]')) return 'box';
  if (replaces && !isText && !field.isContentEditable)
    return { obstacle: `${nameOf(field)} is not a field that takes text`, isFinal: true };
  if (field.readOnly) return { obstacle: `${nameOf(field)} is read-only` };
  const hadFocus = field.getRootNode().activeElement === field;
  const focus = outOfReach(field) ?? takeFocus(field);
  if (focus !== true) return focus;
  if (PICKED_TYPES.includes(field.type)) return 'picked';
  if (hadFocus && !replaces) return 'typed';
  if (isText) field.select();
  else if (field.isContentEditable) getSelection()?.selectAllChildren(field);
  if (!replaces) getSelection()?.modify('move', 'forward', 'documentboundary');
  return 'typed';
}

/** @param {Element} element */
export function isEmptyField(element) {
  return controlOf(element, 'input, textarea').value === '';
}

/** @param {Element} element @param {string} value @returns {Obstacle | true} */
export function pickValue(element, value) {
  const field = controlOf(element, 'input');
  const before = field.value;
  field.value = value.trim();
  if (field.value.toLowerCase() !== value.trim().toLowerCase()) {
    field.value = before;
    return {
      obstacle: `a ${field.type} field does not take that; write such as 2026-07-04, 13:45, #ff8800 or a number in range`,
      isFinal: true,
    };
  }
  announceChange(field);
  return true;
}

/** @param {Element} element @param {string[]} wanted values or labels
 * @param {boolean} [isAsRecorded] they are labels, and the focus stays where it is
 * @returns {Obstacle | true} */
export function chooseOptions(element, wanted, isAsRecorded) {
  const list = controlOf(element, 'select');
  if (!(list instanceof HTMLSelectElement)) return { obstacle: `${nameOf(list)} is not a <select>`, isFinal: true };
  if (wanted.length !== 1 && !list.multiple) return { obstacle: `${nameOf(list)} takes one option`, isFinal: true };
  const options = [...list.options];
  const chosen = wanted.map(
    (text) =>
      options.find(({ value, label }) => (isAsRecorded ? squeezed(label) : value) === text) ??
      options.find(({ label }) => squeezed(label).toLowerCase() === squeezed(text).toLowerCase()),
  );
  if (chosen.includes(undefined)) {
    const labels = options.slice(0, MAX_LISTED_OPTIONS).map(({ label }) => JSON.stringify(label));
    return { obstacle: `${nameOf(list)} has no such option; it has ${labels.join(', ')}${options.length > labels.length ? ', …' : ''}` };
  }
  if (chosen.some((option) => option?.matches(':disabled'))) return { obstacle: 'that option is disabled' };
  const focus = isAsRecorded ? (unready(list, true) ?? true) : (outOfReach(list) ?? takeFocus(list));
  if (focus !== true) return focus;
  if (list.multiple) for (const option of options) option.selected = chosen.includes(option);
  else list.selectedIndex = chosen[0]?.index ?? -1;
  announceChange(list);
  return true;
}

/** @param {Element} element */
export function fileFieldOf(element) {
  const field = controlOf(element, 'input[type=file]');
  return field.type === 'file' ? field : null;
}

/** @param {HTMLInputElement} field @param {number} count @returns {Obstacle | true} */
export function takesFiles(field, count) {
  if (count > 1 && !field.multiple) return { obstacle: `${nameOf(field)} takes one file`, isFinal: true };
  return !isDisabled(field) || { obstacle: `${nameOf(field)} is disabled` };
}

/** @param {Element} element */
export function bringIntoView(element) {
  scrollAsPerson(element, 'center', 'nearest');
}

/** Scrolls only if it has to. @param {Element} element */
export async function reveal(element) {
  visit(element);
  await drawn();
}

/** Where the things under a point are scrolled to, once they rest. @param {Document | Element} node @returns {Promise<string>} */
export async function scrollPosition(node) {
  const start = node instanceof Element ? node : (document.elementFromPoint(innerWidth / 2, innerHeight / 2) ?? document.documentElement);
  const scrolls = (/** @type {Element} */ at) =>
    /auto|scroll/.test(css(at, 'overflow')) && (at.scrollHeight > at.clientHeight || at.scrollWidth > at.clientWidth);
  const scrollers = new Set([...lineage(start).filter(scrolls), document.scrollingElement ?? document.documentElement]);
  const read = () =>
    [...scrollers]
      .map(
        (at) =>
          `${nameOf(at)} is scrolled to (${rounded(at.scrollLeft)}, ${rounded(at.scrollTop)}) of (${at.scrollWidth - at.clientWidth}, ${at.scrollHeight - at.clientHeight})`,
      )
      .join('\n');
  let position = '';
  for (let frames = 0; frames < 30 && position !== read(); frames++) {
    position = read();
    await drawn();
  }
  return position;
}
