// `inspect_stacking`: the stacking contexts that decide what is drawn over what.
/** @import { Diagnosis, Finding, Rule } from './types.js' */
import { Cascade } from './cascade.js';
import { css, holds, layoutParent, lineage, nameOf, styleRootsOf, visit } from '../../driver/scripts/dom.js';
import { finding } from './finding.js';
import { colourOf } from './contrast.js';
import { interceptor, pointsOn, stackAt } from '../../driver/scripts/visibility.js';

/** Any other value makes a stacking context. */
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

/** @param {Element} element */
function obeysZIndex(element) {
  const parent = layoutParent(element);
  return css(element, 'position') !== 'static' || (!!parent && /flex|grid/.test(css(parent, 'display')));
}

/** The properties by which it makes a stacking context. @param {Element} element */
function contextProperties(element) {
  if (css(element, 'display') === 'contents') return [];
  const hasZIndex = css(element, 'z-index') !== 'auto' && obeysZIndex(element);
  const position = css(element, 'position');
  const willChange = css(element, 'will-change').split(', ');
  return [
    (['fixed', 'sticky'].includes(position) || (hasZIndex && position !== 'static')) && 'position',
    hasZIndex && 'z-index',
    ...Object.entries(NEUTRAL).map(([property, neutral]) => ![neutral, ''].includes(css(element, property)) && property),
    /layout|paint|strict|content/.test(css(element, 'contain')) && 'contain',
    willChange.some((property) => property in NEUTRAL || ['position', 'mask', 'contain'].includes(property)) && 'will-change',
    css(element, 'animation-name') !== 'none' && animatesContext(element) && 'animation-name',
  ].filter((property) => typeof property === 'string');
}

/** @param {Element} element */
function animatesContext(element) {
  const frames = element.getAnimations().flatMap(({ effect }) => (effect instanceof KeyframeEffect ? effect.getKeyframes() : []));
  return frames.some((frame) => Object.keys(frame).some((property) => property in NEUTRAL));
}

/** @param {Element} element */
function makesContext(element) {
  return element === document.documentElement || contextProperties(element).length > 0;
}

/** @param {Element} element */
function levelOf(element) {
  if (element.matches(':modal, :popover-open, :fullscreen')) return 'in the top layer';
  const shown = new Set(['position', 'z-index', ...contextProperties(element)]);
  return [...shown].map((property) => `${property}: ${css(element, property)}`).join('; ');
}

/** Why `cover` is drawn above `element`. @param {Element} element @param {Element} cover */
export function whyAbove(element, cover) {
  if (holds(cover, element))
    return `its ancestor ${nameOf(cover)} paints over it, through ::before or ::after or because of a negative z-index (it has ${levelOf(element)})`;
  const rival = (/** @type {Element} */ own, /** @type {Element} */ other) => {
    const apart = lineage(own).filter((at) => !holds(at, other));
    return apart.findLast(makesContext) ?? apart.find((at) => css(at, 'position') !== 'static') ?? own;
  };
  const [ours, theirs] = [rival(element, cover), rival(cover, element)];
  const level = (/** @type {Element} */ at) => (obeysZIndex(at) && parseInt(css(at, 'z-index'))) || 0;
  const isTie = level(ours) === level(theirs) && ours.compareDocumentPosition(theirs) & Node.DOCUMENT_POSITION_FOLLOWING;
  const order = `${nameOf(theirs)} (${levelOf(theirs)}) is drawn above ${nameOf(ours)} (${levelOf(ours)})${isTie ? ', and comes later in the document' : ''}`;
  const isTrapped = ours !== element && makesContext(ours) && css(element, 'z-index') !== 'auto';
  return isTrapped
    ? `${order}; z-index: ${css(element, 'z-index')} on ${nameOf(element)} counts only inside the stacking context of ${nameOf(ours)}`
    : order;
}

/** @param {Element} element */
function paints(element) {
  const hasPaint = element.matches('img, video, canvas, iframe') || css(element, 'background-image') !== 'none';
  return element.checkVisibility({ opacityProperty: true }) && (hasPaint || colourOf(css(element, 'background-color'))[3] >= 0.5);
}

/** What lies over it, whether that takes its clicks or only hides it. @param {Element} element @returns {Finding[]} */
export function coverFindings(element) {
  const scrollBack = visit(element);
  const points = pointsOn(element);
  const takers = points.map((point) => (stackAt(element, point).includes(element) ? interceptor(element, point) : undefined));
  // Hit testing passes over what has `pointer-events: none`, which is drawn all the same.
  const unstyle = styleRootsOf(lineage(element), '* { pointer-events: auto !important }');
  const covers = points.map((point, index) => {
    const stack = stackAt(element, point);
    const above = stack.slice(0, Math.max(0, stack.indexOf(element)));
    return takers[index] ?? above.find((other) => !holds(element, other) && !holds(other, element) && paints(other));
  });
  unstyle();
  scrollBack();
  const modal = [...document.querySelectorAll(':modal')].at(-1);
  if (modal && !holds(modal, element) && !holds(element, modal)) {
    return [finding('error', 'covered', `it is behind the modal ${nameOf(modal)}`, 'a modal dialog makes the rest of the page inert')];
  }
  return [...new Set(covers)]
    .filter((cover) => !!cover)
    .slice(0, 3)
    .map((cover) => {
      const count = covers.filter((other) => other === cover).length;
      const clicks = takers.includes(cover) ? ', which takes its clicks' : '';
      const problem = `${nameOf(cover)} lies over it at ${count} of ${points.length} points tested${clicks}`;
      return finding(covers[0] === cover ? 'error' : 'warning', 'covered', problem, whyAbove(element, cover));
    });
}

/** @param {Element} element @param {Cascade} cascade @returns {Finding[]} */
export function idleZIndex(element, cascade) {
  if (css(element, 'z-index') === 'auto' || obeysZIndex(element)) return [];
  return [
    finding('warning', 'no effect', 'z-index does nothing, since the element has position: static', cascade.blame(element, 'z-index')),
  ];
}

/** @param {Element} element @param {Rule[][]} rules @returns {Diagnosis} */
export function inspectStacking(element, rules) {
  const cascade = new Cascade(element, rules);
  const reasons = (/** @type {Element} */ at) =>
    contextProperties(at)
      .map((property) => cascade.blame(at, property).replace(` on ${nameOf(at)}`, ''))
      .join('; ');
  const ancestors = lineage(element).slice(1).filter(makesContext);
  return {
    subject: nameOf(element),
    findings: [...coverFindings(element), ...idleZIndex(element, cascade)],
    measured: {
      position: css(element, 'position'),
      'z-index': css(element, 'z-index'),
      'makes a stacking context': makesContext(element) ? `yes: ${reasons(element) || 'the root'}` : 'no',
      'ancestors that make one, nearest first': ancestors.map(
        (at) => `${nameOf(at)}: ${at === document.documentElement ? 'the root' : reasons(at)}`,
      ),
    },
  };
}
