// Whether an element can be seen and reached, and what stands in the way.
/** @import { Edges, Point } from './types.js' */
import { along, css, holds, lineage, overlap, viewport } from './dom.js';

/** @param {Element} element @returns {boolean} */
export function isVisible(element) {
  if (css(element, 'display') === 'contents') return boxesOf(element).length > 0;
  return element.checkVisibility({ visibilityProperty: true }) && boxesOf(element).length > 0;
}

/** Its line boxes; or its content's, where it has no area of its own. @param {Element} element */
export function boxesOf(element) {
  const withArea = (/** @type {DOMRectList} */ boxes) => [...boxes].filter(({ width, height }) => width > 0 && height > 0);
  const own = withArea(element.getClientRects());
  if (own.length || css(element, 'overflow') !== 'visible') return own;
  const content = new Range();
  content.selectNodeContents(element);
  return withArea(content.getClientRects());
}

/** @param {Element} element */
export function isDisabled(element) {
  return lineage(element).some((at) => at.matches(':disabled:not(fieldset), [aria-disabled=true]'));
}

/** The property by which it holds even fixed descendants, if any. @param {Element} element */
export function containingProperty(element) {
  const properties = ['transform', 'translate', 'rotate', 'scale', 'perspective', 'filter', 'backdrop-filter'];
  if (/paint|layout|strict|content/.test(css(element, 'contain'))) return 'contain';
  if (/transform|perspective|filter/.test(css(element, 'will-change'))) return 'will-change';
  return properties.find((property) => css(element, property) !== 'none');
}

/** The ancestors that place it: a positioned element skips those between. @param {Element} element */
export function containersOf(element) {
  const containers = [];
  let inner = element;
  for (const ancestor of lineage(element).slice(1)) {
    if (inner.matches(':modal, :popover-open')) break;
    const position = css(inner, 'position');
    const isSkipped = position === 'fixed' || (position === 'absolute' && css(ancestor, 'position') === 'static');
    if (css(ancestor, 'display') === 'contents' || (isSkipped && !containingProperty(ancestor))) continue;
    containers.push((inner = ancestor));
  }
  return containers;
}

/** The ancestors whose `overflow` applies to it, innermost first. @param {Element} element */
export function clippersOf(element) {
  const root = document.documentElement;
  // The root's overflow, or else the body's, is the viewport's.
  const isViewports = (/** @type {Element} */ at) => at === root || (at === document.body && css(root, 'overflow') === 'visible');
  return containersOf(element)
    .filter((at) => !isViewports(at) && css(at, 'display') !== 'inline')
    .flatMap((at) => {
      const isContained = /paint|strict|content/.test(css(at, 'contain'));
      const [x, y] = ['overflow-x', 'overflow-y']
        .map((axis) => css(at, axis))
        .map((value) => (value === 'visible' && isContained ? 'clip' : value));
      const box = at.getBoundingClientRect();
      const cuts = (/** @type {string} */ value) => value === 'hidden' || value === 'clip';
      const clipper = { at, shows: along(box, x !== 'visible', y !== 'visible'), reaches: along(box, cuts(x), cuts(y)) };
      return x === 'visible' && y === 'visible' ? [] : [clipper];
    });
}

/**
 * The ancestor that cuts off most of a box where no person can scroll, and the share of the box that it leaves.
 * @param {Element} element @param {DOMRect} box the element's, or that of its text
 */
export function clippingOf(element, box = element.getBoundingClientRect(), clippers = clippersOf(element)) {
  const areaOf = (/** @type {DOMRect} */ { width, height }) => width * height;
  let [worst, seen] = [{ at: element, share: 1 }, box];
  for (const { at, shows, reaches } of clippers) {
    const share = areaOf(seen) ? areaOf(overlap(seen, reaches)) / areaOf(seen) : 1;
    if (share < worst.share) worst = { at, share };
    // A scroller can bring it anywhere in its own box, so from there on that is what counts.
    const frame = at.getBoundingClientRect();
    const across = shows.left !== reaches.left && at.scrollWidth > at.clientWidth ? frame : seen;
    const down = shows.top !== reaches.top && at.scrollHeight > at.clientHeight ? frame : seen;
    seen = new DOMRect(across.x, down.y, across.width, down.height);
  }
  return worst;
}

/** Points on the part of it that is in view, the middle first. @param {Element} element @returns {Point[]} */
export function pointsOn(element) {
  const SHARES = [0.5, 0.15, 0.85];
  const windows = [viewport(), ...clippersOf(element).map(({ shows }) => shows)];
  return boxesOf(element)
    .map((box) => windows.reduce((/** @type {DOMRect} */ part, window) => overlap(part, window), box))
    .filter(({ width, height }) => width > 0 && height > 0)
    .slice(0, 3)
    .flatMap(({ x, y, width, height }) =>
      SHARES.flatMap((down) => SHARES.map((across) => ({ x: x + width * across, y: y + height * down }))),
    );
}

/** What a pointer meets at the point, from the top down. @param {Element} element @param {Point} point */
export function stackAt(element, { x, y }) {
  return /** @type {Document | ShadowRoot} */ (element.getRootNode()).elementsFromPoint(x, y);
}

/** What takes a click at the point in its place: nothing if it gets the click. @param {Element} element @param {Point} point */
export function interceptor(element, point) {
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  const top = root.elementFromPoint(point.x, point.y) ?? document.documentElement;
  // Slotted text answers with its host, although the click goes through the slot.
  const isSlottedText =
    root instanceof ShadowRoot &&
    top === root.host &&
    stackAt(element, point)
      .slice(0, 2)
      .some((at) => holds(element, at));
  return holds(element, top) || isSlottedText || top.closest('label')?.control === element ? undefined : top;
}
