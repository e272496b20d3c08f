// Implements the agent's tool `inspect_stacking`, which explains the stacking contexts that decide what is drawn over
// what. Runs in the page.
/** @import { Diagnosis, Finding, Rule } from './types.js' */
import { addTemporaryStyle, css, encloses, layoutParent, nameOf, scrollTemporarilyTo, selfAndAncestors } from '../../driver/scripts/dom.js';
import { interceptor, pointsOn, stackAt } from '../../driver/scripts/visibility.js';
import { Cascade } from './cascade.js';
import { alphaOf } from './contrast.js';
import { finding, joinCauses } from './finding.js';

/** Each of these properties creates a stacking context unless it has the value given here. */
const NEUTRAL = {
  opacity: '1',
  transform: 'none',
  translate: 'none',
  rotate: 'none',
  scale: 'none',
  perspective: 'none',
  filter: 'none',
  'backdrop-filter': 'none',
  'clip-path': 'none',
  'mask-image': 'none',
  'mix-blend-mode': 'normal',
  isolation: 'auto',
  'transform-style': 'flat',
  'view-transition-name': 'none',
  'content-visibility': 'visible',
  'offset-path': 'none',
};

/**
 * Explains why `cover` is drawn above `element`.
 * @param {Element} element
 * @param {Element} cover
 */
export function whyAbove(element, cover) {
  if (encloses(cover, element)) {
    return `its ancestor ${nameOf(cover)} paints over it, through ::before or ::after or because of a negative z-index (it has ${describeLevel(element)})`;
  }
  const lower = decidingLayer(element, cover);
  const upper = decidingLayer(cover, element);
  let why = `${nameOf(upper)} (${describeLevel(upper)}) is drawn above ${nameOf(lower)} (${describeLevel(lower)})`;
  const comesLater = lower.compareDocumentPosition(upper) & Node.DOCUMENT_POSITION_FOLLOWING;
  if (effectiveZIndex(lower) === effectiveZIndex(upper) && comesLater) why += ', and comes later in the document';
  if (lower !== element && makesContext(lower) && css(element, 'z-index') !== 'auto') {
    why += `; z-index: ${css(element, 'z-index')} on ${nameOf(element)} counts only inside the stacking context of ${nameOf(lower)}`;
  }
  return why;
}

/**
 * Reports the elements that are drawn over this one, whether they intercept its clicks or only hide it.
 * @param {Element} element
 * @returns {Finding[]}
 */
export function coverFindings(element) {
  const MAX_COVERS = 3;
  const { covers, clickInterceptors } = coversAtPoints(element);
  const modal = [...document.querySelectorAll(':modal')].at(-1);
  if (modal && !encloses(modal, element) && !encloses(element, modal)) {
    return [finding('error', 'covered', `it is behind the modal ${nameOf(modal)}`, 'a modal dialog makes the rest of the page inert')];
  }
  const distinct = [...new Set(covers)].filter((cover) => cover !== undefined);
  return distinct.slice(0, MAX_COVERS).map((cover) => {
    const count = covers.filter((other) => other === cover).length;
    const clicks = clickInterceptors.includes(cover) ? ', which takes its clicks' : '';
    const problem = `${nameOf(cover)} lies over it at ${count} of ${covers.length} points tested${clicks}`;
    const coversMiddle = covers[0] === cover;
    return finding(coversMiddle ? 'error' : 'warning', 'covered', problem, whyAbove(element, cover));
  });
}

/**
 * @param {Element} element
 * @param {Cascade} cascade
 * @returns {Finding[]}
 */
export function ineffectiveZIndexFindings(element, cascade) {
  if (css(element, 'z-index') === 'auto' || obeysZIndex(element)) return [];
  return [
    finding('warning', 'no effect', 'z-index does nothing, since the element has position: static', cascade.explain(element, 'z-index')),
  ];
}

/**
 * Lists the stacking contexts around the element, and reports what covers it.
 * @param {Element} element
 * @param {Rule[][]} rules The matched CSS rules of the element, and then of each ancestor.
 * @returns {Diagnosis}
 */
export function inspectStacking(element, rules) {
  const cascade = new Cascade(element, rules);
  const ancestors = selfAndAncestors(element).slice(1).filter(makesContext);
  return {
    subject: nameOf(element),
    findings: [...coverFindings(element), ...ineffectiveZIndexFindings(element, cascade)],
    measured: {
      position: css(element, 'position'),
      'z-index': css(element, 'z-index'),
      'makes a stacking context': makesContext(element) ? `yes: ${whyContext(element, cascade) || 'the root'}` : 'no',
      'ancestors that make one, nearest first': ancestors.map((ancestor) => {
        const why = ancestor === document.documentElement ? 'the root' : whyContext(ancestor, cascade);
        return `${nameOf(ancestor)}: ${why}`;
      }),
    },
  };
}

/** @param {Element} element */
function obeysZIndex(element) {
  const parent = layoutParent(element);
  return css(element, 'position') !== 'static' || (!!parent && /flex|grid/.test(css(parent, 'display')));
}

/**
 * Returns the properties by which the element makes a stacking context.
 * @param {Element} element
 */
function contextProperties(element) {
  if (css(element, 'display') === 'contents') return [];
  const properties = [];
  const hasZIndex = css(element, 'z-index') !== 'auto' && obeysZIndex(element);
  const position = css(element, 'position');
  if (['fixed', 'sticky'].includes(position) || (hasZIndex && position !== 'static')) properties.push('position');
  if (hasZIndex) properties.push('z-index');
  for (const [property, neutral] of Object.entries(NEUTRAL)) {
    // The value is empty if the browser does not know the property.
    const value = css(element, property);
    if (value !== neutral && value !== '') properties.push(property);
  }
  if (/layout|paint|strict|content/.test(css(element, 'contain'))) properties.push('contain');
  const willChange = css(element, 'will-change').split(', ');
  if (willChange.some((property) => property in NEUTRAL || ['position', 'mask', 'contain'].includes(property))) {
    properties.push('will-change');
  }
  if (css(element, 'animation-name') !== 'none' && animatesContext(element)) properties.push('animation-name');
  return properties;
}

/**
 * Tells whether the element animates a property that creates a stacking context.
 * @param {Element} element
 */
function animatesContext(element) {
  const frames = element.getAnimations().flatMap(({ effect }) => (effect instanceof KeyframeEffect ? effect.getKeyframes() : []));
  // A keyframe names its properties in camelCase, such as `clipPath`.
  const hyphenated = (/** @type {string} */ key) => key.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);
  return frames.some((frame) => Object.keys(frame).some((key) => hyphenated(key) in NEUTRAL));
}

/** @param {Element} element */
function makesContext(element) {
  return element === document.documentElement || contextProperties(element).length > 0;
}

/**
 * Lists the values that decide the element's stacking order, such as `position: relative; z-index: 2`.
 * @param {Element} element
 */
function describeLevel(element) {
  if (element.matches(':modal, :popover-open, :fullscreen')) return 'in the top layer';
  const shown = new Set(['position', 'z-index', ...contextProperties(element)]);
  return [...shown].map((property) => `${property}: ${css(element, property)}`).join('; ');
}

/**
 * Returns the element, or the ancestor of it, whose z-order decides whether it is drawn above `other`. That is the
 * outermost stacking context that does not also contain `other`, or else the nearest such positioned element.
 * @param {Element} element
 * @param {Element} other
 */
function decidingLayer(element, other) {
  const unshared = selfAndAncestors(element).filter((ancestor) => !encloses(ancestor, other));
  return unshared.findLast(makesContext) ?? unshared.find((ancestor) => css(ancestor, 'position') !== 'static') ?? element;
}

/** @param {Element} element */
function effectiveZIndex(element) {
  if (!obeysZIndex(element)) return 0;
  return parseInt(css(element, 'z-index')) || 0;
}

/**
 * Tells whether the element draws enough to hide what is under it.
 * @param {Element} element
 */
function isOpaqueEnough(element) {
  const hasPaint = element.matches('img, video, canvas, iframe') || css(element, 'background-image') !== 'none';
  return element.checkVisibility({ opacityProperty: true }) && (hasPaint || alphaOf(element, 'background-color') >= 0.5);
}

/**
 * For each sample point on the element, finds what covers it there and what intercepts its clicks. It restores the
 * scroll positions and the styles afterwards.
 * @param {Element} element
 */
function coversAtPoints(element) {
  const scrollBack = scrollTemporarilyTo(element);
  const points = pointsOn(element);
  const clickInterceptors = points.map((point) => (stackAt(element, point).includes(element) ? interceptor(element, point) : undefined));
  // Hit testing skips elements with `pointer-events: none`, but they are still drawn, so override that.
  const removeStyle = addTemporaryStyle(selfAndAncestors(element), '* { pointer-events: auto !important }');
  const covers = points.map((point, index) => {
    const stack = stackAt(element, point);
    const above = stack.slice(0, Math.max(0, stack.indexOf(element)));
    return (
      clickInterceptors[index] ?? above.find((other) => !encloses(element, other) && !encloses(other, element) && isOpaqueEnough(other))
    );
  });
  removeStyle();
  scrollBack();
  return { covers, clickInterceptors };
}

/**
 * Names the declarations that make the element a stacking context, without repeating the element's name.
 * @param {Element} element
 * @param {Cascade} cascade
 */
function whyContext(element, cascade) {
  return joinCauses(contextProperties(element).map((property) => cascade.explain(element, property).replace(` on ${nameOf(element)}`, '')));
}
