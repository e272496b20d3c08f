// Works out whether an element can be seen and reached, and what stands in the way.
/** @import { Clipper, Point } from './types.js' */
import { areaOf, boundedAlong, css, encloses, overlap, rootOf, selfAndAncestors, viewport } from './dom.js';

/**
 * Tells whether the element is rendered with some area. It may still be covered, transparent or out of view.
 * @param {Element} element
 * @returns {boolean}
 */
export function isVisible(element) {
  if (css(element, 'display') === 'contents') return boxesOf(element).length > 0;
  return element.checkVisibility({ visibilityProperty: true }) && boxesOf(element).length > 0;
}

/**
 * Returns the element's boxes, one for each line, or those of its content if it has no area of its own.
 * @param {Element} element
 */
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
  return selfAndAncestors(element).some((ancestor) => ancestor.matches(':disabled:not(fieldset), [aria-disabled=true]'));
}

/**
 * Returns the property, if any, that makes the element the containing block of even its fixed descendants.
 * @param {Element} element
 */
export function containingProperty(element) {
  const properties = ['transform', 'translate', 'rotate', 'scale', 'perspective', 'filter', 'backdrop-filter'];
  if (/paint|layout|strict|content/.test(css(element, 'contain'))) return 'contain';
  if (/transform|perspective|filter/.test(css(element, 'will-change'))) return 'will-change';
  return properties.find((property) => css(element, property) !== 'none');
}

/**
 * Returns the chain of the element's containing blocks, the nearest first. A positioned element skips some ancestors.
 * @param {Element} element
 */
export function containersOf(element) {
  const containers = [];
  let inner = element;
  for (const ancestor of selfAndAncestors(element).slice(1)) {
    if (inner.matches(':modal, :popover-open')) break;
    const position = css(inner, 'position');
    const isSkipped = position === 'fixed' || (position === 'absolute' && css(ancestor, 'position') === 'static');
    if (css(ancestor, 'display') === 'contents' || (isSkipped && !containingProperty(ancestor))) continue;
    containers.push(ancestor);
    inner = ancestor;
  }
  return containers;
}

/**
 * Returns the ancestors whose `overflow` applies to the element, the nearest first.
 * @param {Element} element
 * @returns {Clipper[]}
 */
export function clippersOf(element) {
  const root = document.documentElement;
  const clippers = [];
  for (const container of containersOf(element)) {
    // The overflow of the root, or else of the body, applies to the viewport and not to that element's own box.
    const stylesViewport = container === root || (container === document.body && css(root, 'overflow') === 'visible');
    if (stylesViewport || css(container, 'display') === 'inline') continue;
    const x = effectiveOverflow(container, 'x');
    const y = effectiveOverflow(container, 'y');
    if (x === 'visible' && y === 'visible') continue;
    const box = container.getBoundingClientRect();
    clippers.push({
      element: container,
      visibleArea: boundedAlong(box, { x: x !== 'visible', y: y !== 'visible' }),
      reachableArea: boundedAlong(box, { x: x === 'hidden' || x === 'clip', y: y === 'hidden' || y === 'clip' }),
    });
  }
  return clippers;
}

/**
 * Finds the ancestor that clips the most of a box in a direction in which the user cannot scroll. `share` is the
 * fraction of the box that remains visible. If nothing is clipped, the result is the element itself with a share of 1.
 * @param {Element} element
 * @param {DOMRect} box The element's box, or that of its text.
 * @param {Clipper[]} clippers
 */
export function clippingOf(element, box = element.getBoundingClientRect(), clippers = clippersOf(element)) {
  let worst = { clipper: element, share: 1 };
  let range = box;
  for (const { element: clipper, visibleArea, reachableArea } of clippers) {
    const share = areaOf(range) ? areaOf(overlap(range, reachableArea)) / areaOf(range) : 1;
    if (share < worst.share) worst = { clipper, share };
    // Scrolling can move the box anywhere within this container, so outer clippers are tested against the container's
    // box.
    const scrollsX = visibleArea.left !== reachableArea.left && clipper.scrollWidth > clipper.clientWidth;
    const scrollsY = visibleArea.top !== reachableArea.top && clipper.scrollHeight > clipper.clientHeight;
    const clipperBox = clipper.getBoundingClientRect();
    const { x, width } = scrollsX ? clipperBox : range;
    const { y, height } = scrollsY ? clipperBox : range;
    range = new DOMRect(x, y, width, height);
  }
  return worst;
}

/**
 * Returns a 3×3 grid of sample points on each of the element's first boxes, limited to the part in view. The centre
 * comes first.
 * @param {Element} element
 * @returns {Point[]}
 */
export function pointsOn(element) {
  const FRACTIONS = [0.5, 0.15, 0.85];
  const MAX_BOXES = 3;
  const areas = [viewport(), ...clippersOf(element).map(({ visibleArea }) => visibleArea)];
  const partsInView = boxesOf(element)
    .map((box) => areas.reduce(overlap, box))
    .map((part) => /** @type {DOMRect} */ (part))
    .filter(({ width, height }) => width > 0 && height > 0);
  const points = [];
  for (const { x, y, width, height } of partsInView.slice(0, MAX_BOXES)) {
    for (const down of FRACTIONS) {
      for (const across of FRACTIONS) points.push({ x: x + width * across, y: y + height * down });
    }
  }
  return points;
}

/**
 * Returns the elements at a point, the topmost first, as the element's own tree sees them.
 * @param {Element} element
 * @param {Point} point
 */
export function stackAt(element, { x, y }) {
  return rootOf(element).elementsFromPoint(x, y);
}

/**
 * Returns the element that would receive a click at the point instead of this one, or undefined if this one receives
 * it.
 * @param {Element} element
 * @param {Point} point
 */
export function interceptor(element, point) {
  const root = rootOf(element);
  const top = root.elementFromPoint(point.x, point.y) ?? document.documentElement;
  if (encloses(element, top) || top.closest('label')?.control === element) return undefined;
  // A hit test on slotted text returns the shadow host, although the click event passes through the slot.
  if (root instanceof ShadowRoot && top === root.host) {
    const topmost = stackAt(element, point).slice(0, 2);
    if (topmost.some((hit) => encloses(element, hit))) return undefined;
  }
  return top;
}

/**
 * Returns the element's overflow along an axis, counting paint containment as `clip`.
 * @param {Element} element
 * @param {'x' | 'y'} axis
 */
function effectiveOverflow(element, axis) {
  const overflow = css(element, `overflow-${axis}`);
  return overflow === 'visible' && /paint|strict|content/.test(css(element, 'contain')) ? 'clip' : overflow;
}
