// Where a box or its content does not fit, and which declaration makes it so.
/** @import { Cascade } from './cascade.js' */
/** @import { Edges, Finding } from './types.js' */
import {
  along,
  css,
  excess,
  holds,
  isOutOfFlow,
  itemsOf,
  layoutParent,
  lengthOf,
  lineage,
  nameOf,
  overlap,
  px,
  sizeOf,
  subtree,
  viewport,
} from '../../driver/scripts/dom.js';
import { finding } from './finding.js';
import { clippersOf, containersOf, containingProperty } from '../../driver/scripts/visibility.js';

const PLACING = ['left', 'right', 'top', 'bottom', 'transform', 'translate', 'margin-left', 'margin-top'];
const MAX_SEARCHED = 2000;

/** What moved it to where it is: its own declarations, or the nearest ancestor's. @param {Element} element @param {Cascade} cascade */
export function whyPlaced(element, cascade) {
  const blames = lineage(element).map((at) => cascade.blameAny(at, css(at, 'position') === 'static' ? PLACING.slice(4) : PLACING));
  const index = blames.findIndex(Boolean);
  return index < 0 ? '' : `${blames[index]} (position: ${css(lineage(element)[index], 'position')})`;
}

/** @param {Element} element @param {Cascade} cascade */
export function whyWide(element, cascade) {
  const { width } = element.getBoundingClientRect();
  const parent = layoutParent(element);
  const isWiderThanParent = !parent || width > parent.getBoundingClientRect().width + 1;
  const sized = cascade.blameAny(element, ['width', 'min-width', 'flex-basis']);
  const edges = ['padding-left', 'padding-right', 'border-left-width', 'border-right-width'].reduce(
    (sum, edge) => sum + lengthOf(element, edge),
    0,
  );
  const added =
    edges && css(element, 'box-sizing') === 'content-box' ? `; box-sizing: content-box adds ${px(edges)} of padding and border` : '';
  if (sized && isWiderThanParent) return sized + added;
  if (isWiderThanParent && element.matches('img, video, canvas, svg, iframe'))
    return `it keeps its own width of ${px(width)}, with max-width: ${css(element, 'max-width')}`;
  if (isWiderThanParent) return whyContentIsWide(element, cascade);
  const fixed = lineage(element)
    .slice(1)
    .find((at) => at.getBoundingClientRect().width > viewport().width + 1 && cascade.blameAny(at, ['width', 'min-width']));
  if (fixed) return cascade.blameAny(fixed, ['width', 'min-width']);
  const row = /flex/.test(css(parent, 'display')) ? `its row does not fit, with ${cascade.blame(parent, 'flex-wrap')}` : '';
  return [sized, row || whyPlaced(element, cascade)].filter(Boolean).join('; ') || 'what comes before it pushes it there';
}

/** @param {Element} element @param {Cascade} cascade */
function whyContentIsWide(element, cascade) {
  const { right } = element.getBoundingClientRect();
  const [widest] = subtree(element, MAX_SEARCHED)
    .slice(1)
    .map((at) => ({ at, box: at.getBoundingClientRect() }))
    .filter(({ box }) => box.right > right + 1)
    .sort((a, b) => b.box.right - a.box.right)
    .filter(({ at }) => clippersOf(at).every((clipper) => holds(clipper.at, element)));
  if (widest)
    return `${nameOf(widest.at)} inside it is ${px(widest.box.width)} wide, and ends ${px(widest.box.right - right)} past its edge`;
  if (css(element, 'text-wrap-mode') === 'nowrap') return `its text cannot wrap: ${cascade.blame(element, 'text-wrap-mode')}`;
  return `its content cannot be broken any narrower (overflow-wrap: ${css(element, 'overflow-wrap')})`;
}

/** @param {Element} element @param {Cascade} cascade @returns {Finding[]} */
export function offScreenFindings(element, cascade) {
  const [box, view] = [element.getBoundingClientRect(), viewport()];
  const clippers = clippersOf(element);
  const outermost = containersOf(element).at(-1) ?? element;
  const isPinned = css(outermost, 'position') === 'fixed';
  const { scrollWidth, scrollHeight } = document.scrollingElement ?? document.documentElement;
  const start = css(document.body ?? document.documentElement, 'direction') === 'rtl' ? view.width - scrollWidth : 0;
  const reach = isPinned ? view : new DOMRect(start - scrollX, -scrollY, scrollWidth, scrollHeight);
  const isOutside = (/** @type {Edges} */ area) => !overlap(box, area).width || !overlap(box, area).height;
  const where = `it is at (${px(box.x)}, ${px(box.y)})`;

  const scroller = clippers.find(({ shows }) => isOutside(shows));
  if (scroller)
    return isOutside(scroller.reaches)
      ? []
      : [finding('info', 'off-screen', `${where}, scrolled out of view`, `${nameOf(scroller.at)} must be scrolled to show it`)];
  const shown = clippers.map(({ shows }) => shows).reduce(overlap, box);
  if (isOutside(reach))
    return [
      finding(
        'error',
        'off-screen',
        `${where}, outside the ${sizeOf(view)} viewport, where no scrolling reaches`,
        whyPlaced(element, cascade) || 'its place in the flow',
      ),
    ];
  if (excess(shown, reach))
    return [
      finding(
        'warning',
        'off-screen',
        `${excess(shown, reach)} lie outside the viewport, where no scrolling reaches`,
        whyPlaced(element, cascade) || whyWide(element, cascade),
      ),
    ];
  const page = along(new DOMRect(-scrollX, 0, view.width, 0), true, false);
  if (isOutside(page)) return [finding('error', 'off-screen', `${where}, beside the ${sizeOf(view)} viewport`, whyWide(element, cascade))];
  if (excess(shown, page))
    return [
      finding('warning', 'overflow', `it overflows the ${px(view.width)} viewport by ${excess(shown, page)}`, whyWide(element, cascade)),
    ];
  if (!isOutside(view)) return [];
  return [
    finding(
      'info',
      'off-screen',
      `${where}, ${box.y < 0 ? 'above' : 'below'} the ${sizeOf(view)} viewport`,
      whyPlaced(element, cascade) || 'the page must be scrolled to show it',
    ),
  ];
}

/** @param {Element} element @param {Cascade} cascade @returns {Finding[]} */
export function clipFindings(element, cascade) {
  let box = /** @type {Edges} */ (element.getBoundingClientRect());
  for (const { at, shows, reaches } of clippersOf(element)) {
    const left = overlap(box, reaches);
    if (excess(box, reaches)) {
      const isGone = !left.width || !left.height;
      const problem = `${nameOf(at)} (${sizeOf(at.getBoundingClientRect())}) cuts off ${isGone ? 'all of it' : 'part of it'}: it overflows by ${excess(box, reaches)}`;
      const cause = [
        cascade.blameAny(at, ['overflow-x', 'overflow-y', 'contain']) || cascade.blame(at, 'overflow-x'),
        cascade.blameAny(element, ['width', 'min-width', 'height', ...PLACING]),
      ];
      return [finding(isGone ? 'error' : 'warning', 'clipped', problem, cause.filter(Boolean).join('; '))];
    }
    // Beyond a scroller, only the scroller's own box can be cut.
    if (excess(box, shows)) box = at.getBoundingClientRect();
  }
  return [];
}

/** @param {Element} element @param {Cascade} cascade @returns {Finding[]} */
export function spillFindings(element, cascade) {
  const parent = layoutParent(element);
  const isContained = parent && !isOutOfFlow(element) && !parent.matches('html, body') && css(parent, 'overflow') === 'visible';
  if (!isContained || css(parent, 'display') === 'inline') return [];
  const [box, room] = [element.getBoundingClientRect(), parent.getBoundingClientRect()];
  const sideways = excess(box, along(room, true, false));
  // A line's glyphs may stand taller than the line.
  const downwards = css(element, 'display') === 'inline' ? '' : excess(box, along(room, false, true));
  if (!sideways && !downwards) return [];
  const floats = css(element, 'float') === 'none' ? '' : cascade.blame(element, 'float');
  const tall = () =>
    cascade.blameAny(parent, ['height', 'max-height']) || floats || whyPlaced(element, cascade) || 'it is taller than its parent';
  const problem = `it overflows its parent ${nameOf(parent)} (${sizeOf(room)}) by ${[sideways, downwards].filter(Boolean).join(' and ')}`;
  return [finding('warning', 'overflow', problem, sideways ? whyWide(element, cascade) : tall())];
}

/** @param {Element} element @param {Cascade} cascade @returns {Finding[]} */
export function contentFindings(element, cascade) {
  if (css(element, 'display') === 'inline' || element.matches('input, select, textarea')) return [];
  // What widens the page need not lie within the body's box.
  const { scrollWidth, clientWidth } =
    element === document.body && css(element, 'overflow-x') === 'visible' ? (document.scrollingElement ?? element) : element;
  const { scrollHeight, clientHeight } = element;
  const fate = (/** @type {string} */ axis) =>
    css(element, axis) === 'visible' ? 'spills out' : `is cut off (${cascade.blame(element, axis)})`;
  const scrolls = (/** @type {string} */ axis) => /auto|scroll/.test(css(element, axis));
  const findings = [];
  if (scrollWidth > clientWidth + 1) {
    const problem = `its content is ${px(scrollWidth)} wide in ${px(clientWidth)}, so ${px(scrollWidth - clientWidth)} ${scrolls('overflow-x') ? 'must be scrolled to' : fate('overflow-x')}`;
    findings.push(finding(scrolls('overflow-x') ? 'info' : 'warning', 'overflow', problem, whyContentIsWide(element, cascade)));
  }
  const limit = cascade.blameAny(element, ['height', 'max-height', '-webkit-line-clamp']);
  if (limit && scrollHeight > clientHeight + 2 && !scrolls('overflow-y') && !element.matches('html, body')) {
    const problem = `its content is ${px(scrollHeight)} tall in ${px(clientHeight)}, so ${px(scrollHeight - clientHeight)} ${fate('overflow-y')}`;
    findings.push(finding('warning', 'overflow', problem, limit));
  }
  if (!clientHeight && itemsOf(element).some((item) => css(item, 'float') !== 'none')) {
    findings.push(finding('warning', 'collapsed', 'it has no height', 'its children float; display: flow-root would contain them'));
  }
  return findings;
}

/** `fixed` and `sticky` that an ancestor undoes. @param {Element} element @param {Cascade} cascade @returns {Finding[]} */
export function pinningFindings(element, cascade) {
  const position = css(element, 'position');
  const [container] = containersOf(element);
  if (position === 'fixed' && container) {
    const problem = `position: fixed follows ${nameOf(container)}, not the viewport`;
    return [finding('warning', 'position', problem, cascade.blame(container, containingProperty(container) ?? 'transform'))];
  }
  if (position !== 'sticky') return [];
  if (['top', 'bottom', 'left', 'right'].every((side) => css(element, side) === 'auto')) {
    return [finding('warning', 'position', 'position: sticky never sticks', 'none of top, bottom, left and right is set')];
  }
  const scroller = clippersOf(element).find(({ at }) => /hidden|auto|scroll/.test(css(at, 'overflow')))?.at;
  if (!scroller || scroller.scrollHeight > scroller.clientHeight || scroller.scrollWidth > scroller.clientWidth) return [];
  return [
    finding(
      'warning',
      'position',
      `position: sticky holds to ${nameOf(scroller)}, which does not scroll`,
      cascade.blame(scroller, 'overflow-x'),
    ),
  ];
}
