// Helpers that walk and measure the flat tree (the DOM as rendered, through shadow roots and slots), and that describe
// elements in messages.
/** @import { Edges } from './types.js' */
import { childNodesOf } from '../../../model/locator/tree.js';

/**
 * Returns the parent in the flat tree, which for a slotted element is its slot.
 * @param {Element} element
 * @returns {Element | null}
 */
export function parentOf(element) {
  const parent = element.assignedSlot ?? element.parentNode;
  if (parent instanceof ShadowRoot) return parent.host;
  return parent instanceof Element ? parent : null;
}

/**
 * Returns the element and then its ancestors in the flat tree, the nearest first.
 * @param {Element} element
 */
export function selfAndAncestors(element) {
  const elements = [element];
  for (let ancestor = parentOf(element); ancestor; ancestor = parentOf(ancestor)) elements.push(ancestor);
  return elements;
}

/**
 * Returns the nearest ancestor that has a box.
 * @param {Element} element
 */
export function layoutParent(element) {
  return selfAndAncestors(element)
    .slice(1)
    .find((ancestor) => css(ancestor, 'display') !== 'contents');
}

/**
 * Returns the children that take part in the element's layout.
 * @param {Element} element
 * @returns {Element[]}
 */
export function itemsOf(element) {
  return childNodesOf(element)
    .filter((node) => node instanceof Element)
    .flatMap((child) => (css(child, 'display') === 'contents' ? itemsOf(child) : [child]))
    .filter((child) => css(child, 'display') !== 'none' && !isOutOfFlow(child));
}

/**
 * Returns the element and those drawn inside it, breadth first, up to `limit` in all.
 * @param {Element} element
 * @param {number} limit
 */
export function subtree(element, limit) {
  const found = [element];
  // The loop also visits the elements that it appends.
  for (const parent of found) {
    for (const child of childNodesOf(parent)) {
      if (child instanceof Element && found.length < limit) found.push(child);
    }
  }
  return found;
}

/**
 * Tells whether `inner` is `outer`, or is drawn inside it.
 * @param {Element} outer
 * @param {Element} inner
 */
export function encloses(outer, inner) {
  // `assignedSlot` is null if the slot is in a closed shadow root, so look from the slots' side too.
  const slots = outer.getRootNode() instanceof ShadowRoot ? [...outer.querySelectorAll('slot')] : [];
  const assigned = slots.flatMap((slot) => slot.assignedElements());
  return selfAndAncestors(inner).some((ancestor) => ancestor === outer || assigned.includes(ancestor));
}

/**
 * Returns the computed value of a property.
 * @param {Element} element
 * @param {string} property
 */
export function css(element, property) {
  return getComputedStyle(element).getPropertyValue(property);
}

/**
 * Returns the number in a computed value, such as a length in pixels, or 0 if it has none.
 * @param {Element} element
 * @param {string} property
 */
export function cssNumber(element, property) {
  return parseFloat(css(element, property)) || 0;
}

/** @param {Element} element */
export function isOutOfFlow(element) {
  return ['absolute', 'fixed'].includes(css(element, 'position'));
}

/**
 * Names an element for a message, such as `div#cart.wide`.
 * @param {Element} element
 */
export function nameOf(element) {
  const id = element.getAttribute('id');
  const classes = [...element.classList].slice(0, id ? 1 : 3).map((name) => `.${name}`);
  return `${element.localName}${id ? `#${id}` : ''}${classes.join('')}`;
}

/**
 * Rounds to two decimals.
 * @param {number} value
 */
export function rounded(value) {
  return Math.round(value * 100) / 100;
}

/** @param {number} value */
export function px(value) {
  return `${rounded(value)}px`;
}

/** @param {{ width: number, height: number }} box */
export function sizeOf({ width, height }) {
  return `${rounded(width)}×${rounded(height)}`;
}

/**
 * Describes an element's box for a message, such as `80×20 at (8, 40)`.
 * @param {Element} element
 */
export function describeBox(element) {
  const box = element.getBoundingClientRect();
  return `${sizeOf(box)} at (${rounded(box.x)}, ${rounded(box.y)})`;
}

/** Returns the viewport without its scroll bars. */
export function viewport() {
  const { clientWidth, clientHeight } = pageScroller();
  return new DOMRect(0, 0, clientWidth, clientHeight);
}

/**
 * Returns the intersection of two rectangles, which has no area if they do not meet.
 * @param {Edges} a
 * @param {Edges} b
 */
export function overlap(a, b) {
  const left = Math.max(a.left, b.left);
  const top = Math.max(a.top, b.top);
  const right = Math.min(a.right, b.right);
  const bottom = Math.min(a.bottom, b.bottom);
  return new DOMRect(left, top, Math.max(0, right - left), Math.max(0, bottom - top));
}

/** @param {{ width: number, height: number }} box */
export function areaOf({ width, height }) {
  return width * height;
}

/**
 * Keeps the edges of a box along the given axes, and extends it without limit along the others.
 * @param {Edges} box
 * @param {{ x?: boolean, y?: boolean }} axes
 * @returns {Edges}
 */
export function boundedAlong({ left, top, right, bottom }, { x, y }) {
  const FAR = 1e9;
  return { left: x ? left : -FAR, right: x ? right : FAR, top: y ? top : -FAR, bottom: y ? bottom : FAR };
}

/** Returns the element whose scroll position is the page's. */
export function pageScroller() {
  return document.scrollingElement ?? document.documentElement;
}

/**
 * Says how far `inner` sticks out of `outer`, such as `40px on the right`. The text is empty if it does not.
 * @param {Edges} inner
 * @param {Edges} outer
 */
export function describeOverflow(inner, outer) {
  const sides = {
    'on the right': inner.right - outer.right,
    'at the bottom': inner.bottom - outer.bottom,
    'on the left': outer.left - inner.left,
    'at the top': outer.top - inner.top,
  };
  return Object.entries(sides)
    .filter(([, by]) => by > 1)
    .map(([side, by]) => `${px(by)} ${side}`)
    .join(' and ');
}

/** This is false once `neverScroll` has been called. */
let mayScroll = true;

/** Stops `scrollAsPerson` and `scrollTemporarilyTo` from scrolling, for a page that is only to be read. */
export function neverScroll() {
  mayScroll = false;
}

/**
 * Tells whether the element's `overflow` lets a user scroll it along the axis.
 * @param {Element} element
 * @param {'x' | 'y'} axis
 */
export function isUserScrollable(element, axis) {
  // The viewport takes its overflow from the root, or from the body if the root's is `visible`.
  const bodyDecides = element === document.scrollingElement && css(document.documentElement, 'overflow') === 'visible';
  const styled = bodyDecides && document.body ? document.body : element;
  return !/hidden|clip/.test(css(styled, `overflow-${axis}`));
}

/**
 * Scrolls like `scrollIntoView`, but undoes any scrolling that a user could not do, as in an `overflow: hidden`
 * container.
 * @param {Element} element
 * @param {ScrollLogicalPosition} block
 * @param {ScrollLogicalPosition} inline
 */
export function scrollAsPerson(element, block, inline) {
  const before = scrollPositionsAround(element);
  if (mayScroll) element.scrollIntoView({ block, inline, behavior: 'instant' });
  for (const { scroller, left, top } of before) {
    if (scroller.scrollLeft !== left && !isUserScrollable(scroller, 'x')) scroller.scrollTo({ left, behavior: 'instant' });
    if (scroller.scrollTop !== top && !isUserScrollable(scroller, 'y')) scroller.scrollTo({ top, behavior: 'instant' });
  }
}

/**
 * Scrolls to the element if need be.
 * @param {Element} element
 * @returns {() => void} A function that scrolls back.
 */
export function scrollTemporarilyTo(element) {
  const before = scrollPositionsAround(element);
  const moved = () => before.filter(({ scroller, left, top }) => scroller.scrollLeft !== left || scroller.scrollTop !== top);
  scrollAsPerson(element, 'nearest', 'nearest');
  // If it had to be scrolled to, centre it, since a sticky header or footer could cover it at the edge.
  if (moved().length) scrollAsPerson(element, 'center', 'nearest');
  return () => {
    for (const { scroller, left, top } of moved()) scroller.scrollTo({ left, top, behavior: 'instant' });
  };
}

/**
 * Adds a style sheet to the documents and shadow roots of the elements, without changing the DOM.
 * @param {Element[]} elements
 * @param {string} text
 * @returns {() => void} A function that removes the sheet.
 */
export function addTemporaryStyle(elements, text) {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(text);
  const roots = new Set(elements.map(rootOf));
  for (const root of roots) root.adoptedStyleSheets = [...root.adoptedStyleSheets, sheet];
  return () => {
    for (const root of roots) root.adoptedStyleSheets = root.adoptedStyleSheets.filter((other) => other !== sheet);
  };
}

/**
 * Returns the document or the shadow root that the element is in.
 * @param {Element} element
 */
export function rootOf(element) {
  return /** @type {Document | ShadowRoot} */ (element.getRootNode());
}

/**
 * Decodes a picture onto a canvas. It uses no URL, which the page's content security policy might refuse.
 * @param {string} png The picture, in base64.
 */
export async function canvasOf(png) {
  const bytes = Uint8Array.from(atob(png), (character) => character.charCodeAt(0));
  const picture = await createImageBitmap(new Blob([bytes]));
  const canvas = /** @type {HTMLCanvasElement} */ (document.createElementNS('http://www.w3.org/1999/xhtml', 'canvas'));
  canvas.width = picture.width;
  canvas.height = picture.height;
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d', { willReadFrequently: true }));
  context.drawImage(picture, 0, 0);
  return context;
}

/** @param {Element} element */
function scrollPositionsAround(element) {
  return selfAndAncestors(element).map((scroller) => ({ scroller, left: scroller.scrollLeft, top: scroller.scrollTop }));
}
