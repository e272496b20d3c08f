// Prepares an element for real mouse or keyboard input. If it is not ready, these functions return an `Obstacle` that
// says why.
/** @import { Obstacle, Point } from './types.js' */
import {
  css,
  cssNumber,
  describeBox,
  isUserScrollable,
  nameOf,
  pageScroller,
  rootOf,
  rounded,
  scrollAsPerson,
  scrollTemporarilyTo,
  selfAndAncestors,
  subtree,
} from './dom.js';
import { collapseWhitespace } from './find.js';
import { clippingOf, interceptor, isDisabled, isVisible, pointsOn } from './visibility.js';
import { isVisuallyHidden, openerOf, wrappersOf } from './widgets.js';

/** The keystrokes for these input types depend on the locale, so a script sets their value instead. */
const PICKED_TYPES = ['color', 'date', 'datetime-local', 'month', 'range', 'time', 'week'];
/** The input types that accept no text. */
const NON_TEXT_TYPES = ['button', 'checkbox', 'file', 'image', 'radio', 'reset', 'submit'];
const MAX_LISTED_OPTIONS = 30;

/** Resolves when what has changed so far is on the screen. */
export async function waitUntilDrawn() {
  await nextFrame();
  await nextFrame();
}

/**
 * Scrolls the element into view, checks that it has stopped moving, and returns a point at which a click would reach
 * it.
 * @param {Element} wanted
 * @param {boolean} mustBeEnabled
 * @param {boolean} isInFrame
 * @returns {Promise<Point | Obstacle>}
 */
export async function aim(wanted, mustBeEnabled, isInFrame) {
  const element = clickTargetFor(wanted);
  const obstacle = whyNotReady(element, { mustBeEnabled });
  if (obstacle) return obstacle;

  if (isInFrame) scrollAsPerson(element, 'nearest', 'nearest');
  scrollUntilReachable(element);
  await nextFrame();
  const place = describeBox(element);
  await nextFrame();
  if (describeBox(element) !== place && !movesForEver(element)) return { obstacle: `${nameOf(element)} is still moving` };
  const point = reachablePoint(element);
  if (point) return point;
  const pointUnderLabel = element.role === 'combobox' ? pointUnderOwnParts(element) : undefined;
  return pointUnderLabel ?? { obstacle: whyUnreachable(element) };
}

/**
 * Scrolls a point inside a frame into view, and returns it in the coordinates of the frame's parent.
 * @param {HTMLElement} frame
 * @param {Point} point
 * @returns {Promise<Point | Obstacle>}
 */
export async function throughFrame(frame, { x, y }) {
  const pointInParent = () => {
    const box = frame.getBoundingClientRect();
    return {
      x: box.x + (frame.clientLeft + cssNumber(frame, 'padding-left') + x) * (box.width / frame.offsetWidth),
      y: box.y + (frame.clientTop + cssNumber(frame, 'padding-top') + y) * (box.height / frame.offsetHeight),
    };
  };
  // A cross-origin frame cannot scroll its parent, so that is done here.
  if (interceptor(frame, pointInParent())) scrollAsPerson(frame, 'center', 'center');
  if (interceptor(frame, pointInParent())) {
    const target = pointInParent();
    scrollBy({ left: target.x - innerWidth / 2, top: target.y - innerHeight / 2, behavior: 'instant' });
  }
  // The browser hit-tests input against the last frame that it drew, so wait until the scroll has been drawn.
  await waitUntilDrawn();
  const obstacle = whyNotReady(frame, { mustBeEnabled: false });
  if (obstacle) return obstacle;
  const point = pointInParent();
  const cover = interceptor(frame, point);
  return cover ? { obstacle: `its frame is covered by ${nameOf(cover)}` } : point;
}

/**
 * Fires the events that follow a person's change to a field.
 * @param {Element} element
 */
export function announceChange(element) {
  element.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  element.dispatchEvent(new Event('change', { bubbles: true }));
}

/**
 * Focuses the element, or the editing host that it is in.
 * @param {any} element
 * @returns {Obstacle | true}
 */
export function takeFocus(element) {
  const obstacle = whyNotReady(element, { mustBeEnabled: true });
  if (obstacle) return obstacle;
  let host = element;
  while (host.parentElement?.isContentEditable) host = host.parentElement;
  if (!pointsOn(host).length) scrollAsPerson(host, 'center', 'nearest');
  host.focus({ preventScroll: true });
  if (host.contains(host.getRootNode().activeElement)) return true;
  return { obstacle: `${nameOf(element)} does not take the focus` };
}

/**
 * Focuses the element unless it is completely clipped. A covered element is allowed, since the Tab key would reach it
 * too.
 * @param {Element} element
 * @returns {Obstacle | true}
 */
export function focusAsPerson(element) {
  return clippingOf(element).share || isVisuallyHidden(element) ? takeFocus(element) : { obstacle: whyUnreachable(element) };
}

/**
 * Focuses a field. If `replaces` is true its text is selected, and otherwise the caret goes to the end. The result says
 * how to enter the value: `typed` as keys, `picked` with `pickValue`, `list` for a `<select>`, or `box` for a checkbox
 * or a radio button.
 * @param {Element} element
 * @param {boolean} replaces
 * @returns {Obstacle | 'typed' | 'picked' | 'list' | 'box'}
 */
export function enterField(element, replaces) {
  const field = controlOf(element, 'input, textarea, select, [contenteditable]');
  const isText = field.matches('textarea') || (field.matches('input') && !NON_TEXT_TYPES.includes(field.type));
  if (replaces && field.matches('select')) return 'list';
  if (replaces && field.matches('[type=checkbox], [type=radio]')) return 'box';
  if (replaces && !isText && !field.isContentEditable) {
    return { obstacle: `${nameOf(field)} is not a field that takes text`, isFinal: true };
  }
  if (field.readOnly) return { obstacle: `${nameOf(field)} is read-only` };
  const hadFocus = field.getRootNode().activeElement === field;
  const focus = scrollToField(field) ?? takeFocus(field);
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

/**
 * Sets the value of a field that has a picker, and leaves the field as it was if the browser refuses the value.
 * @param {Element} element
 * @param {string} value
 * @returns {Obstacle | true}
 */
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

/**
 * Selects options of a `<select>`.
 * @param {Element} element
 * @param {string[]} wanted The values or the labels of the options.
 * @param {boolean} [isAsRecorded] If true, `wanted` has only labels, and the focus stays where it is.
 * @returns {Obstacle | true}
 */
export function chooseOptions(element, wanted, isAsRecorded) {
  const list = controlOf(element, 'select');
  if (!(list instanceof HTMLSelectElement)) return { obstacle: `${nameOf(list)} is not a <select>`, isFinal: true };
  if (wanted.length !== 1 && !list.multiple) return { obstacle: `${nameOf(list)} takes one option`, isFinal: true };

  const options = [...list.options];
  const chosen = wanted.map((text) => {
    const exact = options.find(({ value, label }) => (isAsRecorded ? collapseWhitespace(label) : value) === text);
    return exact ?? options.find(({ label }) => collapseWhitespace(label).toLowerCase() === collapseWhitespace(text).toLowerCase());
  });
  if (chosen.includes(undefined)) {
    const labels = options.slice(0, MAX_LISTED_OPTIONS).map(({ label }) => JSON.stringify(label));
    const more = options.length > labels.length ? ', …' : '';
    return { obstacle: `${nameOf(list)} has no such option; it has ${labels.join(', ')}${more}` };
  }
  if (chosen.some((option) => option?.matches(':disabled'))) return { obstacle: 'that option is disabled' };

  if (isAsRecorded) {
    const obstacle = whyNotReady(list, { mustBeEnabled: true });
    if (obstacle) return obstacle;
  } else {
    const focus = scrollToField(list) ?? takeFocus(list);
    if (focus !== true) return focus;
  }

  if (list.multiple) {
    for (const option of options) option.selected = chosen.includes(option);
  } else {
    list.selectedIndex = chosen[0]?.index ?? -1;
  }
  announceChange(list);
  return true;
}

/**
 * Returns the file input that the element is, labels or wraps, or null if there is none.
 * @param {Element} element
 */
export function fileFieldOf(element) {
  const field = controlOf(element, 'input[type=file]');
  return field.type === 'file' ? field : null;
}

/**
 * Checks that a file input is enabled and can accept `count` files.
 * @param {HTMLInputElement} field
 * @param {number} count
 * @returns {Obstacle | true}
 */
export function takesFiles(field, count) {
  if (count > 1 && !field.multiple) return { obstacle: `${nameOf(field)} takes one file`, isFinal: true };
  if (isDisabled(field)) return { obstacle: `${nameOf(field)} is disabled` };
  return true;
}

/** @param {Element} element */
export function bringIntoView(element) {
  scrollAsPerson(element, 'center', 'nearest');
}

/**
 * Scrolls to the element only if it is out of view, and waits until that is drawn.
 * @param {Element} element
 */
export async function reveal(element) {
  scrollTemporarilyTo(element);
  await waitUntilDrawn();
}

/**
 * Waits for scrolling to stop, and describes the position of each scroll container around an element. Given a document,
 * it uses the element in the middle of the viewport.
 * @param {Document | Element} node
 * @returns {Promise<string>}
 */
export async function scrollPosition(node) {
  const MAX_READINGS = 30;
  const start = node instanceof Element ? node : (document.elementFromPoint(innerWidth / 2, innerHeight / 2) ?? document.documentElement);
  const scrollers = new Set([...selfAndAncestors(start).filter(hasContentToScroll), pageScroller()]);
  const read = () => [...scrollers].map(describeScroll).join('\n');
  let position = '';
  for (let readings = 0; readings < MAX_READINGS && position !== read(); readings++) {
    position = read();
    await waitUntilDrawn();
  }
  return position;
}

/** Resolves at the next animation frame, or after 200 ms in a background tab, which gets no frames. */
function nextFrame() {
  return new Promise((resolve) => {
    requestAnimationFrame(resolve);
    setTimeout(resolve, 200);
  });
}

/**
 * @param {Element} element
 * @param {{ mustBeEnabled: boolean }} options
 * @returns {Obstacle | undefined}
 */
function whyNotReady(element, { mustBeEnabled }) {
  if (!element.isConnected) return { obstacle: 'it has left the page' };
  if (!isVisible(element)) return { obstacle: `${nameOf(element)} is not visible` };
  if (mustBeEnabled && isDisabled(element)) return { obstacle: `${nameOf(element)} is disabled` };
}

/**
 * Returns a point on a field that is uncovered, or covered only by the field's own label or placeholder.
 * @param {Element} field
 */
function pointUnderOwnParts(field) {
  const wrapper = wrappersOf(field).at(-1);
  return pointsOn(field).find((point) => {
    const cover = interceptor(field, point);
    if (!cover) return true;
    if (!wrapper?.contains(cover)) return false;
    return cover.contains(field) || /label|placeholder|value|item|selection/i.test(`${cover.localName} ${cover.className}`);
  });
}

/**
 * Returns a point where a click would reach the element, if there is one.
 * @param {Element} element
 */
function reachablePoint(element) {
  return pointsOn(element).find((point) => !interceptor(element, point));
}

/**
 * Tries several scroll positions, since a sticky header or footer may cover the element at some.
 * @param {Element} element
 */
function scrollUntilReachable(element) {
  for (const block of /** @type {const} */ (['center', 'end', 'start'])) {
    if (!reachablePoint(element)) scrollAsPerson(element, block, 'center');
  }
}

/**
 * Returns what a user would click to operate the element: the label of a styled checkbox, the custom dropdown that
 * replaces a hidden `<select>`, or else the element itself.
 * @param {Element} element
 */
function clickTargetFor(element) {
  if (isDisabled(element) || reachablePoint(element)) return element;
  if (element instanceof HTMLInputElement && element.matches('[type=checkbox], [type=radio]')) {
    return [...(element.labels ?? [])].find(isVisible) ?? element;
  }
  if (element.matches('select, input:is([aria-hidden], [role=combobox])') && isVisuallyHidden(element)) {
    return openerOf(element) ?? element;
  }
  return element;
}

/**
 * Scrolls to a field. Returns an obstacle if a user could not reach it.
 * @param {Element} field
 * @returns {Obstacle | undefined}
 */
function scrollToField(field) {
  const obstacle = whyNotReady(field, { mustBeEnabled: true });
  if (obstacle) return obstacle;
  if (rootOf(field).activeElement === field) return undefined;
  // An editor or a combobox may receive keys in a hidden field, so test its nearest visible ancestor instead.
  const shown = selfAndAncestors(field).find((ancestor) => !isVisuallyHidden(ancestor)) ?? field;
  scrollUntilReachable(shown);
  return pointUnderOwnParts(shown) ? undefined : { obstacle: whyUnreachable(shown) };
}

/**
 * Tells whether an infinite animation runs on the element or an ancestor, in which case it will never stop moving.
 * @param {Element} element
 */
function movesForEver(element) {
  return selfAndAncestors(element).some((ancestor) =>
    ancestor.getAnimations().some((animation) => animation.effect?.getComputedTiming().endTime === Infinity),
  );
}

/**
 * Explains why no click can reach the element: it is clipped, off-screen, inert or covered, or has
 * `pointer-events: none`.
 * @param {Element} element
 */
function whyUnreachable(element) {
  const name = nameOf(element);
  const [point] = pointsOn(element);
  if (!point) {
    const { clipper, share } = clippingOf(element);
    if (!share) return `${name} is cut off by ${nameOf(clipper)} (overflow: ${css(clipper, 'overflow')}), which no person can scroll`;
    if (document.scrollingElement && !isUserScrollable(document.scrollingElement, 'y')) {
      return `${name} is off-screen, and the page has overflow: hidden, so no person can scroll to it`;
    }
    return `${name} is off-screen, where no scrolling reaches: ${describeBox(element)}`;
  }
  if (css(element, 'pointer-events') === 'none') return `${name} has pointer-events: none`;
  if (selfAndAncestors(element).some((ancestor) => ancestor.hasAttribute('inert'))) return `${name} is inert`;
  return `${name} is covered by ${nameOf(interceptor(element, point) ?? element)}`;
}

/**
 * Returns the control that the element labels, or its only descendant that matches `selector`, or else the element
 * itself.
 * @param {Element} element
 * @param {string} selector
 * @returns {any}
 */
function controlOf(element, selector) {
  if (element.matches(selector) || /** @type {HTMLElement} */ (element).isContentEditable) return element;
  const inside = subtree(element, 200).filter((descendant) => descendant.matches(selector));
  return element.closest('label')?.control ?? (inside.length === 1 ? inside[0] : element);
}

/** @param {Element} element */
function hasContentToScroll(element) {
  if (!/auto|scroll/.test(css(element, 'overflow'))) return false;
  return element.scrollHeight > element.clientHeight || element.scrollWidth > element.clientWidth;
}

/** @param {Element} scroller */
function describeScroll(scroller) {
  const position = `(${rounded(scroller.scrollLeft)}, ${rounded(scroller.scrollTop)})`;
  const limit = `(${scroller.scrollWidth - scroller.clientWidth}, ${scroller.scrollHeight - scroller.clientHeight})`;
  return `${nameOf(scroller)} is scrolled to ${position} of ${limit}`;
}
