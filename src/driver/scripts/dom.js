// The tree as it is drawn, through shadow roots and slots, and short words for its parts.
/** @import { Edges } from './types.js' */

/** @param {Element} element @returns {Element | null} */
export function parentOf(element) {
  const parent = element.assignedSlot ?? element.parentNode;
  return parent instanceof ShadowRoot ? parent.host : parent instanceof Element ? parent : null;
}

/** The element, and then its ancestors. @param {Element} element */
export function lineage(element) {
  const line = [];
  for (let at = /** @type {Element | null} */ (element); at; at = parentOf(at)) line.push(at);
  return line;
}

/** The nearest ancestor that has a box. @param {Element} element */
export function layoutParent(element) {
  return lineage(element)
    .slice(1)
    .find((ancestor) => css(ancestor, 'display') !== 'contents');
}

/** @param {Element} element @returns {Node[]} */
export function childNodesOf(element) {
  const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
  return assigned.length ? assigned : [...(element.shadowRoot ?? element).childNodes];
}

/** The children that take part in its layout. @param {Element} element @returns {Element[]} */
export function itemsOf(element) {
  return childNodesOf(element)
    .filter((node) => node instanceof Element)
    .flatMap((child) => (css(child, 'display') === 'contents' ? itemsOf(child) : [child]))
    .filter((child) => css(child, 'display') !== 'none' && !isOutOfFlow(child));
}

/** The element and what is drawn inside it, breadth first. @param {Element} element @param {number} limit */
export function subtree(element, limit) {
  const found = [element];
  for (const at of found) {
    for (const node of childNodesOf(at)) if (node instanceof Element && found.length < limit) found.push(node);
  }
  return found;
}

/** @param {Element} outer @param {Element} inner */
export function holds(outer, inner) {
  // A closed shadow root does not tell a light child which slot it is in.
  const slots = outer.getRootNode() instanceof ShadowRoot ? [...outer.querySelectorAll('slot')] : [];
  const assigned = slots.flatMap((slot) => slot.assignedElements());
  return lineage(inner).some((at) => at === outer || assigned.includes(at));
}

/** @param {Element} element @param {string} property */
export function css(element, property) {
  return getComputedStyle(element).getPropertyValue(property);
}

/** A computed length in pixels, or 0. @param {Element} element @param {string} property */
export function lengthOf(element, property) {
  return parseFloat(css(element, property)) || 0;
}

/** @param {Element} element */
export function isOutOfFlow(element) {
  return ['absolute', 'fixed'].includes(css(element, 'position'));
}

/** Such as `div#cart.wide`. @param {Element} element */
export function nameOf(element) {
  const id = element.getAttribute('id');
  const classes = [...element.classList].slice(0, id ? 1 : 3).map((name) => `.${name}`);
  return `${element.localName}${id ? `#${id}` : ''}${classes.join('')}`;
}

/** @param {number} value */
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

/** @param {Element} element */
export function placeOf(element) {
  const box = element.getBoundingClientRect();
  return `${sizeOf(box)} at (${rounded(box.x)}, ${rounded(box.y)})`;
}

/** Without scroll bars. */
export function viewport() {
  const { clientWidth, clientHeight } = document.scrollingElement ?? document.documentElement;
  return new DOMRect(0, 0, clientWidth, clientHeight);
}

/** @param {Edges} a @param {Edges} b */
export function overlap(a, b) {
  const [left, top] = [Math.max(a.left, b.left), Math.max(a.top, b.top)];
  return new DOMRect(left, top, Math.max(0, Math.min(a.right, b.right) - left), Math.max(0, Math.min(a.bottom, b.bottom) - top));
}

/** How far `inner` sticks out of `outer`, such as `40px on the right`; empty if it does not. @param {Edges} inner @param {Edges} outer */
export function excess(inner, outer) {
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

/** `box`, without limits along the axes that are not kept. @param {Edges} box @param {boolean} keepsX @param {boolean} keepsY @returns {Edges} */
export function along({ left, top, right, bottom }, keepsX, keepsY) {
  const FAR = 1e9;
  return { left: keepsX ? left : -FAR, right: keepsX ? right : FAR, top: keepsY ? top : -FAR, bottom: keepsY ? bottom : FAR };
}

let mayScroll = true;

/** For a page that is only to be read. */
export function neverScroll() {
  mayScroll = false;
}

/** Whether a wheel moves it along the axis. The root's overflow, or else the body's, is the viewport's. @param {Element} element @param {'x' | 'y'} axis */
export function takesScrolling(element, axis) {
  const isViewports = element === document.scrollingElement && css(document.documentElement, 'overflow') === 'visible';
  return !/hidden|clip/.test(css((isViewports && document.body) || element, `overflow-${axis}`));
}

/** As `scrollIntoView`, which would also scroll what no person can. @param {Element} element @param {ScrollLogicalPosition} block @param {ScrollLogicalPosition} inline */
export function scrollAsPerson(element, block, inline) {
  const places = lineage(element).map((at) => ({ at, left: at.scrollLeft, top: at.scrollTop }));
  if (mayScroll) element.scrollIntoView({ block, inline, behavior: 'instant' });
  for (const { at, left, top } of places) {
    if (at.scrollLeft !== left && !takesScrolling(at, 'x')) at.scrollTo({ left, behavior: 'instant' });
    if (at.scrollTop !== top && !takesScrolling(at, 'y')) at.scrollTo({ top, behavior: 'instant' });
  }
}

/** Scrolls to the element if need be. @param {Element} element @returns {() => void} scrolls back */
export function visit(element) {
  const places = lineage(element).map((at) => ({ at, left: at.scrollLeft, top: at.scrollTop }));
  const moved = () => places.filter(({ at, left, top }) => at.scrollLeft !== left || at.scrollTop !== top);
  scrollAsPerson(element, 'nearest', 'nearest');
  // At the very edge, it would lie under any sticky header or footer.
  if (moved().length) scrollAsPerson(element, 'center', 'nearest');
  return () => moved().forEach(({ at, left, top }) => at.scrollTo({ left, top, behavior: 'instant' }));
}

/** Adds a style sheet that leaves no trace in the DOM. @param {Element[]} elements @param {string} text @returns {() => void} removes it */
export function styleRootsOf(elements, text) {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(text);
  const roots = new Set(elements.map((element) => /** @type {Document | ShadowRoot} */ (element.getRootNode())));
  for (const root of roots) root.adoptedStyleSheets = [...root.adoptedStyleSheets, sheet];
  return () =>
    roots.forEach((root) => {
      root.adoptedStyleSheets = root.adoptedStyleSheets.filter((other) => other !== sheet);
    });
}

/** A picture that the page's content security policy has no say in. @param {string} png in base64 */
export async function canvasOf(png) {
  const bytes = Uint8Array.from(atob(png), (character) => character.charCodeAt(0));
  const picture = await createImageBitmap(new Blob([bytes]));
  const canvas = /** @type {HTMLCanvasElement} */ (document.createElementNS('http://www.w3.org/1999/xhtml', 'canvas'));
  [canvas.width, canvas.height] = [picture.width, picture.height];
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d', { willReadFrequently: true }));
  context.drawImage(picture, 0, 0);
  return context;
}
