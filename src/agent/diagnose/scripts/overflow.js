// Finds where a box or its content overflows, and which CSS declaration causes that. A clipper is an ancestor whose
// `overflow` cuts an element off.
/** @import { Cascade } from './cascade.js' */
/** @import { Edges, Finding } from './types.js' */
import {
  areaOf,
  boundedAlong,
  css,
  cssNumber,
  describeOverflow,
  encloses,
  isOutOfFlow,
  itemsOf,
  layoutParent,
  nameOf,
  overlap,
  pageScroller,
  px,
  selfAndAncestors,
  sizeOf,
  subtree,
  viewport,
} from '../../driver/scripts/dom.js';
import { clippersOf, containersOf, containingProperty } from '../../driver/scripts/visibility.js';
import { finding, joinCauses } from './finding.js';

/** These properties move any element. */
const SHIFTING = ['transform', 'translate', 'margin-left', 'margin-top'];
/** These properties move a positioned element. */
const PLACING = ['left', 'right', 'top', 'bottom', ...SHIFTING];
/** How many descendants are searched for the one that makes an element's content too wide. */
const MAX_SEARCHED = 2000;

/**
 * Names the declarations that moved the element: its own, or those of the nearest ancestor that has any.
 * @param {Element} element
 * @param {Cascade} cascade
 */
export function whyPlaced(element, cascade) {
  for (const ancestor of selfAndAncestors(element)) {
    const position = css(ancestor, 'position');
    const cause = cascade.explainAuthored(ancestor, position === 'static' ? SHIFTING : PLACING);
    if (cause) return `${cause} (position: ${position})`;
  }
  return '';
}

/**
 * Explains why the element overflows horizontally.
 * @param {Element} element
 * @param {Cascade} cascade
 */
export function whyWide(element, cascade) {
  const { width } = element.getBoundingClientRect();
  const parent = layoutParent(element);
  const sizing = cascade.explainAuthored(element, ['width', 'min-width', 'flex-basis']);
  if (!parent || width > parent.getBoundingClientRect().width + 1) {
    if (sizing) return joinCauses([sizing, explainContentBoxExtra(element)]);
    if (element.matches('img, video, canvas, svg, iframe')) {
      return `it keeps its own width of ${px(width)}, with max-width: ${css(element, 'max-width')}`;
    }
    return whyContentIsWide(element, cascade);
  }

  for (const ancestor of selfAndAncestors(element).slice(1)) {
    if (ancestor.getBoundingClientRect().width <= viewport().width + 1) continue;
    const cause = cascade.explainAuthored(ancestor, ['width', 'min-width']);
    if (cause) return cause;
  }
  const isFlexItem = /flex/.test(css(parent, 'display'));
  const placing = isFlexItem ? `its row does not fit, with ${cascade.explain(parent, 'flex-wrap')}` : whyPlaced(element, cascade);
  return joinCauses([sizing, placing]) || 'what comes before it pushes it there';
}

/**
 * Reports an element that is wholly or partly out of view, and whether scrolling would show it.
 * @param {Element} element
 * @param {Cascade} cascade
 * @returns {Finding[]}
 */
export function offScreenFindings(element, cascade) {
  const box = element.getBoundingClientRect();
  const view = viewport();
  const clippers = clippersOf(element);
  const isOutside = (/** @type {Edges} */ area) => areaOf(overlap(box, area)) === 0;
  const where = `it is at (${px(box.x)}, ${px(box.y)})`;

  const hiding = clippers.find(({ visibleArea }) => isOutside(visibleArea));
  if (hiding) {
    // `clipFindings` reports an element that no scrolling of the clipper would show.
    if (isOutside(hiding.reachableArea)) return [];
    return [finding('info', 'off-screen', `${where}, scrolled out of view`, `${nameOf(hiding.element)} must be scrolled to show it`)];
  }

  const unclipped = clippers.map(({ visibleArea }) => visibleArea).reduce(overlap, box);
  const reach = isFixedToViewport(element) ? view : wholePageArea();
  if (isOutside(reach)) {
    const problem = `${where}, outside the ${sizeOf(view)} viewport, where no scrolling reaches`;
    return [finding('error', 'off-screen', problem, whyPlaced(element, cascade) || 'its place in the flow')];
  }
  if (describeOverflow(unclipped, reach)) {
    const problem = `${describeOverflow(unclipped, reach)} lie outside the viewport, where no scrolling reaches`;
    return [finding('warning', 'off-screen', problem, whyPlaced(element, cascade) || whyWide(element, cascade))];
  }

  // This is the strip of the page that can be seen without scrolling sideways.
  const column = boundedAlong(new DOMRect(-scrollX, 0, view.width, 0), { x: true });
  if (isOutside(column)) {
    return [finding('error', 'off-screen', `${where}, beside the ${sizeOf(view)} viewport`, whyWide(element, cascade))];
  }
  if (describeOverflow(unclipped, column)) {
    const problem = `it overflows the ${px(view.width)} viewport by ${describeOverflow(unclipped, column)}`;
    return [finding('warning', 'overflow', problem, whyWide(element, cascade))];
  }

  if (!isOutside(view)) return [];
  const problem = `${where}, ${box.y < 0 ? 'above' : 'below'} the ${sizeOf(view)} viewport`;
  return [finding('info', 'off-screen', problem, whyPlaced(element, cascade) || 'the page must be scrolled to show it')];
}

/**
 * Tells whether the element stays where it is when the page scrolls.
 * @param {Element} element
 */
export function isFixedToViewport(element) {
  const outermost = containersOf(element).at(-1) ?? element;
  return css(outermost, 'position') === 'fixed';
}

/** Returns the page's scrollable area, in the viewport's coordinates. A right-to-left page extends to the left. */
export function wholePageArea() {
  const { scrollWidth, scrollHeight } = pageScroller();
  const isRtl = css(document.body ?? document.documentElement, 'direction') === 'rtl';
  const left = isRtl ? viewport().width - scrollWidth : 0;
  return new DOMRect(left - scrollX, -scrollY, scrollWidth, scrollHeight);
}

/**
 * Reports the nearest ancestor that clips the element in a direction in which the user cannot scroll.
 * @param {Element} element
 * @param {Cascade} cascade
 * @returns {Finding[]}
 */
export function clipFindings(element, cascade) {
  let box = element.getBoundingClientRect();
  for (const { element: clipper, visibleArea, reachableArea } of clippersOf(element)) {
    const cut = describeOverflow(box, reachableArea);
    if (cut) {
      const isGone = areaOf(overlap(box, reachableArea)) === 0;
      const problem = `${nameOf(clipper)} (${sizeOf(clipper.getBoundingClientRect())}) cuts off ${isGone ? 'all of it' : 'part of it'}: it overflows by ${cut}`;
      const clipping = cascade.explainAuthored(clipper, ['overflow-x', 'overflow-y', 'contain']) || cascade.explain(clipper, 'overflow-x');
      const sizing = cascade.explainAuthored(element, ['width', 'min-width', 'height', ...PLACING]);
      return [finding(isGone ? 'error' : 'warning', 'clipped', problem, joinCauses([clipping, sizing]))];
    }
    // The element can be scrolled into this container, so outer clippers are tested against the container's box.
    if (describeOverflow(box, visibleArea)) box = clipper.getBoundingClientRect();
  }
  return [];
}

/**
 * Reports an element in the flow that sticks out of a parent which does not clip it.
 * @param {Element} element
 * @param {Cascade} cascade
 * @returns {Finding[]}
 */
export function spillFindings(element, cascade) {
  const parent = layoutParent(element);
  if (!parent || isOutOfFlow(element) || parent.matches('html, body')) return [];
  if (css(parent, 'overflow') !== 'visible' || css(parent, 'display') === 'inline') return [];
  const box = element.getBoundingClientRect();
  const room = parent.getBoundingClientRect();
  const sideways = describeOverflow(box, boundedAlong(room, { x: true }));
  // A line's glyphs may stand taller than the line.
  const downwards = css(element, 'display') === 'inline' ? '' : describeOverflow(box, boundedAlong(room, { y: true }));
  if (!sideways && !downwards) return [];
  const problem = `it overflows its parent ${nameOf(parent)} (${sizeOf(room)}) by ${[sideways, downwards].filter(Boolean).join(' and ')}`;
  return [finding('warning', 'overflow', problem, sideways ? whyWide(element, cascade) : whyTall(element, parent, cascade))];
}

/**
 * Reports content that does not fit in the element.
 * @param {Element} element
 * @param {Cascade} cascade
 * @returns {Finding[]}
 */
export function contentFindings(element, cascade) {
  if (css(element, 'display') === 'inline' || element.matches('input, select, textarea')) return [];
  const scrolls = (/** @type {string} */ property) => /auto|scroll/.test(css(element, property));
  const outcome = (/** @type {string} */ property) => {
    if (scrolls(property)) return 'must be scrolled to';
    return css(element, property) === 'visible' ? 'spills out' : `is cut off (${cascade.explain(element, property)})`;
  };
  const findings = [];

  // For the body, measure the whole page, since the content that widens it may lie outside the body's box.
  const standsForPage = element === document.body && css(element, 'overflow-x') === 'visible';
  const { scrollWidth, clientWidth } = standsForPage ? (document.scrollingElement ?? element) : element;
  if (scrollWidth > clientWidth + 1) {
    const problem = `its content is ${px(scrollWidth)} wide in ${px(clientWidth)}, so ${px(scrollWidth - clientWidth)} ${outcome('overflow-x')}`;
    findings.push(finding(scrolls('overflow-x') ? 'info' : 'warning', 'overflow', problem, whyContentIsWide(element, cascade)));
  }

  const { scrollHeight, clientHeight } = element;
  const limit = cascade.explainAuthored(element, ['height', 'max-height', '-webkit-line-clamp']);
  if (limit && scrollHeight > clientHeight + 2 && !scrolls('overflow-y') && !element.matches('html, body')) {
    const problem = `its content is ${px(scrollHeight)} tall in ${px(clientHeight)}, so ${px(scrollHeight - clientHeight)} ${outcome('overflow-y')}`;
    findings.push(finding('warning', 'overflow', problem, limit));
  }

  if (!clientHeight && itemsOf(element).some((item) => css(item, 'float') !== 'none')) {
    findings.push(finding('warning', 'collapsed', 'it has no height', 'its children float; display: flow-root would contain them'));
  }
  return findings;
}

/**
 * Reports a `position: fixed` or `position: sticky` that does not work as its author would expect.
 * @param {Element} element
 * @param {Cascade} cascade
 * @returns {Finding[]}
 */
export function fixedOrStickyFindings(element, cascade) {
  const position = css(element, 'position');
  const [container] = containersOf(element);
  if (position === 'fixed' && container) {
    const problem = `position: fixed follows ${nameOf(container)}, not the viewport`;
    return [finding('warning', 'position', problem, cascade.explain(container, containingProperty(container) ?? 'transform'))];
  }
  if (position !== 'sticky') return [];
  if (['top', 'bottom', 'left', 'right'].every((side) => css(element, side) === 'auto')) {
    return [finding('warning', 'position', 'position: sticky never sticks', 'none of top, bottom, left and right is set')];
  }
  const scroller = clippersOf(element).find((clipper) => /hidden|auto|scroll/.test(css(clipper.element, 'overflow')))?.element;
  if (!scroller || scroller.scrollHeight > scroller.clientHeight || scroller.scrollWidth > scroller.clientWidth) return [];
  const problem = `position: sticky holds to ${nameOf(scroller)}, which does not scroll`;
  return [finding('warning', 'position', problem, cascade.explain(scroller, 'overflow-x'))];
}

/**
 * Says how much padding and border add to a declared width. The text is empty if they add nothing.
 * @param {Element} element
 */
function explainContentBoxExtra(element) {
  const edges = ['padding-left', 'padding-right', 'border-left-width', 'border-right-width'];
  const added = edges.reduce((sum, edge) => sum + cssNumber(element, edge), 0);
  if (!added || css(element, 'box-sizing') !== 'content-box') return '';
  return `box-sizing: content-box adds ${px(added)} of padding and border`;
}

/**
 * Explains why the element's content is wider than the element: a wide descendant, or text that cannot wrap.
 * @param {Element} element
 * @param {Cascade} cascade
 */
function whyContentIsWide(element, cascade) {
  const { right } = element.getBoundingClientRect();
  const descendants = subtree(element, MAX_SEARCHED).slice(1);
  const protruding = descendants
    .map((descendant) => ({ descendant, box: descendant.getBoundingClientRect() }))
    .filter(({ box }) => box.right > right + 1)
    .sort((a, b) => b.box.right - a.box.right);
  // A descendant that an inner container clips does not widen the element.
  const farthest = protruding.find(({ descendant }) => clippersOf(descendant).every((clipper) => encloses(clipper.element, element)));
  if (farthest) {
    const { descendant, box } = farthest;
    return `${nameOf(descendant)} inside it is ${px(box.width)} wide, and ends ${px(box.right - right)} past its edge`;
  }
  if (css(element, 'text-wrap-mode') === 'nowrap') return `its text cannot wrap: ${cascade.explain(element, 'text-wrap-mode')}`;
  return `its content cannot be broken any narrower (overflow-wrap: ${css(element, 'overflow-wrap')})`;
}

/**
 * Explains why the element overflows its parent vertically.
 * @param {Element} element
 * @param {Element} parent
 * @param {Cascade} cascade
 */
function whyTall(element, parent, cascade) {
  const limit = cascade.explainAuthored(parent, ['height', 'max-height']);
  if (limit) return limit;
  if (css(element, 'float') !== 'none') return cascade.explain(element, 'float');
  return whyPlaced(element, cascade) || 'it is taller than its parent';
}
