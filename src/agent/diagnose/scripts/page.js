// Implements the agent's tool `diagnose_layout` for a whole page. Runs in the page.
//
// `whole_page.rs` picks suspects, which are elements whose box geometry suggests a fault, and passes each to `examine`,
// which stores the real faults. `closeExamination` adds the faults that geometry cannot reveal. Rust then gets each
// fault's elements from `faultElement`, fetches their CSS rules, and passes those to `explainFault`.
/** @import { Edges, Finding, OwnText, Rule } from './types.js' */
import { allElements } from '../../../model/locator/tree.js';
import {
  areaOf,
  css,
  encloses,
  isOutOfFlow,
  isUserScrollable,
  nameOf,
  overlap,
  pageScroller,
  px,
  rootOf,
  rounded,
  selfAndAncestors,
  viewport,
} from '../../driver/scripts/dom.js';
import { clippersOf, clippingOf, interceptor, pointsOn } from '../../driver/scripts/visibility.js';
import { Cascade } from './cascade.js';
import { alphaOf, contrastOf, hexOf, textsIn } from './contrast.js';
import { finding, joinCauses } from './finding.js';
import { clipsOnPurpose, CONTROLS, coversOnPurpose, isDeliberatelyInactive, isLoading, isOffScreenOnPurpose, isShown } from './intent.js';
import { isFixedToViewport, wholePageArea, whyPlaced, whyWide } from './overflow.js';
import { whyAbove } from './stacking.js';

/**
 * @typedef {object} Fault
 * @property {Finding['severity']} severity
 * @property {string} problem
 * @property {unknown} key Faults of one kind that have the same key are reported together.
 * @property {Element} [culprit] Another element whose styles cause the fault.
 * @property {(own: Cascade, culprits: Cascade) => string} cause Explains the fault, given the cascades of the element
 *   and of the culprit.
 */

/** @typedef {Fault & { kind: string, element: Element, others: Set<Element> }} ListedFault */
/**
 * @typedef {'covered' | 'clipped' | 'off-screen' | 'cut-off' | 'unreadable'} SuspectedKind
 */

/** The kinds of fault, with the most severe first. */
const KINDS = ['covered', 'clipped', 'off-screen', 'unreadable', 'broken image', 'cut-off', 'pointer events', 'sideways scrolling'];
const MAX_FAULTS = 30;
/** How many controls `closeExamination` hit-tests. */
const MAX_CONTROLS_TESTED = 3000;
/** A clipped control is still usable if the shorter side of its visible part is longer than this, in pixels. */
const USABLE_SIDE = 40;
/** Text is reported as unreadable up to this contrast ratio. */
const WARNING_CONTRAST = 1.6;
/** Below this contrast ratio, unreadable text is an error and not a warning. */
const ERROR_CONTRAST = 1.3;
/**
 * The faults of the examination that is under way.
 * @type {ListedFault[]}
 */
let openFaults = [];
/**
 * The faults of the examination that was closed last, in the order in which they are reported.
 * @type {ListedFault[]}
 */
let closedFaults = [];
/**
 * The element that, by geometry alone, seems to cover the suspects being examined.
 * @type {Element | undefined}
 */
let suspectedCover;

/**
 * Sets `suspectedCover` for the `examine` calls that follow.
 * @param {Element} element
 */
export function suspectCover(element) {
  suspectedCover = element;
}

/**
 * Checks a suspect, and stores its fault if it has one. Text faults count on any element, and the other kinds only on
 * controls.
 * @param {Element} element
 * @param {SuspectedKind} kind
 */
export function examine(element, kind) {
  const isControl = element.matches(CONTROLS) || css(element, 'cursor') === 'pointer';
  const isAboutText = kind === 'cut-off' || kind === 'unreadable';
  if (!(isControl || isAboutText) || isDeliberatelyInactive(element)) return;
  const checks = {
    covered: coverFault,
    clipped: clipFault,
    'off-screen': offScreenFault,
    'cut-off': cutTextFault,
    unreadable: contrastFault,
  };
  addFault(kind, element, checks[kind](element));
}

/**
 * Adds the faults that geometry cannot reveal, sorts all by severity, and returns how many there are.
 * @param {Document} page
 */
export function closeExamination(page) {
  const all = allElements();
  const controls = all.filter((element) => element.matches(CONTROLS));
  for (const control of controls.slice(0, MAX_CONTROLS_TESTED)) {
    suspectedCover = undefined;
    const ignoresPointer = css(control, 'pointer-events') === 'none';
    const fault = ignoresPointer ? pointerEventsFault(control) : coverFault(control);
    if (fault && !isDeliberatelyInactive(control)) addFault(ignoresPointer ? 'pointer events' : 'covered', control, fault);
  }
  for (const element of all) {
    if (element instanceof HTMLImageElement) addFault('broken image', element, imageFault(element));
  }
  const sideways = sidewaysScrollingFault(page, all);
  if (sideways) addFault('sideways scrolling', sideways.element, sideways.fault);

  // Where one clipper cuts off both a control and some text, the control's fault is enough.
  const isRedundant = (/** @type {ListedFault} */ { kind, key }) =>
    kind === 'cut-off' && openFaults.some((other) => other.kind === 'clipped' && other.key === key);
  const rank = (/** @type {ListedFault} */ { kind, severity }) => KINDS.indexOf(kind) + (severity === 'error' ? 0 : KINDS.length);
  closedFaults = openFaults
    .filter((fault) => !isRedundant(fault))
    .sort((a, b) => rank(a) - rank(b))
    .slice(0, MAX_FAULTS);
  openFaults = [];
  return closedFaults.length;
}

/**
 * Returns the element that has a fault, or the one that causes it.
 * @param {Document} _page
 * @param {number} index
 * @param {'element' | 'culprit'} party
 */
export function faultElement(_page, index, party) {
  return closedFaults[index][party] ?? null;
}

/**
 * Turns the fault at `index` into a finding, with its cause.
 * @param {Document} _page
 * @param {number} index
 * @param {Rule[][][]} rules The matched rules of the fault's element, and those of its culprit.
 * @returns {Finding}
 */
export function explainFault(_page, index, [ownRules, culpritRules]) {
  const { severity, kind, element, culprit, problem, cause, others } = closedFaults[index];
  let text = kind === 'sideways scrolling' ? problem : `${quotedCaption(element)}${problem}`;
  if (others.size) text += `; likewise ${[...others].slice(0, 3).map(selectorOf).join(', ')}`;
  if (others.size > 3) text += ' and others';
  const why = cause(new Cascade(element, ownRules), new Cascade(culprit ?? element, culpritRules));
  return { ...finding(severity, kind, text, why), selector: selectorOf(element) };
}

/**
 * Returns the start of the element's text in quotes and followed by a space, or an empty text if it has none.
 * @param {Element} element
 */
function quotedCaption(element) {
  const innerText = element instanceof HTMLElement ? element.innerText : '';
  const words = (innerText || element.ariaLabel || '').replace(/\s+/g, ' ').trim();
  if (!words) return '';
  return `${JSON.stringify(words.length > 40 ? `${words.slice(0, 39)}…` : words)} `;
}

/**
 * Stores a fault, or adds its element to a stored fault with the same kind and key. If the new fault is an error and
 * the stored one is not, the new one becomes the group's main entry.
 * @param {string} kind
 * @param {Element} element
 * @param {Fault | undefined} fault
 */
function addFault(kind, element, fault) {
  if (!fault) return;
  const listed = openFaults.find((other) => other.kind === kind && other.key === fault.key);
  if (!listed) {
    openFaults.push({ ...fault, kind, element, others: new Set() });
    return;
  }
  if (listed.element === element) return;
  if (listed.severity !== 'error' && fault.severity === 'error') {
    listed.others.add(listed.element);
    Object.assign(listed, fault, { element });
  } else {
    listed.others.add(element);
  }
}

/**
 * Returns a key that is equal for elements that the same rules are likely to style.
 * @param {Element} element
 */
function styleKeyOf(element) {
  const classes = element.getAttribute('class');
  return classes && !element.getAttribute('id') ? `${element.localName} ${classes}` : element;
}

/**
 * Returns a selector that finds only this element.
 * @param {Element} element
 * @returns {string}
 */
function selectorOf(element) {
  const root = rootOf(element);
  let selector = selectorAmongSiblings(element);
  let ancestor = element.parentElement;
  while (ancestor && root.querySelectorAll(selector).length > 1) {
    selector = `${selectorAmongSiblings(ancestor)} > ${selector}`;
    ancestor = ancestor.parentElement;
  }
  return root instanceof ShadowRoot ? `${selectorOf(root.host)} >> ${selector}` : selector;
}

/** @param {Element} element */
function selectorAmongSiblings(element) {
  const id = element.getAttribute('id');
  const classes = [...element.classList].slice(0, 2).map((name) => `.${CSS.escape(name)}`);
  const selector = id ? `#${CSS.escape(id)}` : CSS.escape(element.localName) + classes.join('');
  const siblings = [...(element.parentNode?.children ?? [])];
  const isAmbiguous = siblings.filter((sibling) => sibling.matches(selector)).length > 1;
  return isAmbiguous ? `${selector}:nth-child(${siblings.indexOf(element) + 1})` : selector;
}

/**
 * Returns the element or an ancestor that is fixed or sticky, and so stays put while `scrolled` moves.
 * @param {Element} element
 * @param {Element} scrolled
 */
function pinnedAncestorOf(element, scrolled) {
  return selfAndAncestors(element).find((ancestor) => /fixed|sticky/.test(css(ancestor, 'position')) && !encloses(ancestor, scrolled));
}

/**
 * Reports a control that another element covers, so that at least half of it cannot be clicked.
 * @param {Element} element
 * @returns {Fault | undefined}
 */
function coverFault(element) {
  const found = permanentCover(element);
  if (!found || css(element, 'pointer-events') === 'none' || coversOnPurpose(found.cover, element)) return undefined;
  const { cover, testablePoints } = found;
  const freePoints = testablePoints.filter((point) => !interceptor(element, point)).length;
  if (freePoints > testablePoints.length / 2) return undefined;

  const culprit =
    selfAndAncestors(cover).findLast((ancestor) => css(ancestor, 'position') !== 'static' && !encloses(ancestor, element)) ?? cover;
  const showsLoading = isLoading(culprit);
  const effect = showsLoading ? 'shows that something is loading' : 'takes its clicks';
  return {
    severity: freePoints || showsLoading ? 'warning' : 'error',
    problem: `is ${freePoints ? 'mostly ' : ''}under ${selectorOf(culprit)}, which ${effect}`,
    key: culprit,
    culprit,
    cause: (_own, culprits) =>
      joinCauses([culprits.explainAuthored(culprit, ['position', 'z-index', 'margin-top']), whyAbove(element, cover)]),
  };
}

/**
 * Finds an element that covers this one at every scroll position. `testablePoints` are the points at which a hit test
 * can measure how much is covered. There are none if the element is out of view, or if the cover is fixed or sticky.
 * @param {Element} element
 */
function permanentCover(element) {
  const points = pointsOn(element);
  const box = element.getBoundingClientRect();
  const showsMost = (/** @type {Edges} */ area) => overlap(box, area).height > box.height / 2;
  const isInView = points.length > 0 && showsMost(viewport()) && clippersOf(element).every(({ visibleArea }) => showsMost(visibleArea));

  // Hit testing works only within the viewport. Outside it, trust `suspectedCover`.
  const candidate = isInView ? interceptor(element, points[0]) : plausibleSuspectedCover(element);
  if (isInView && !candidate) return undefined;
  const scrollsAlong = candidate && !pinnedAncestorOf(candidate, element);
  if (scrollsAlong) return { cover: candidate, testablePoints: isInView ? points : [] };
  const cover = pinnedCover(element);
  return cover ? { cover, testablePoints: [] } : undefined;
}

/**
 * Returns `suspectedCover`, if its styles would let it intercept the element's clicks.
 * @param {Element} element
 */
function plausibleSuspectedCover(element) {
  const cover = suspectedCover;
  if (!cover || !isOutOfFlow(cover) || encloses(cover, element)) return undefined;
  if (css(cover, 'pointer-events') === 'none' || css(cover, 'clip-path') !== 'none') return undefined;
  return clippingOf(element).share > 0.5 ? cover : undefined;
}

/**
 * Returns a fixed or sticky element that covers this one at every scroll position.
 * @param {Element} element
 */
function pinnedCover(element) {
  const box = element.getBoundingClientRect();
  const view = viewport();
  const clippers = clippersOf(element);
  const ancestors = clippers.map((clipper) => clipper.element);
  if (!isFixedToViewport(element)) ancestors.push(pageScroller());
  const scrollers = ancestors.filter((ancestor) => isUserScrollable(ancestor, 'y'));

  // Scrolling can move the element's middle anywhere between `highest` and `lowest`.
  const roomToRise = scrollers.reduce(
    (sum, { scrollHeight, clientHeight, scrollTop }) => sum + (scrollHeight - clientHeight - scrollTop),
    0,
  );
  const roomToSink = scrollers.reduce((sum, { scrollTop }) => sum + scrollTop, 0);
  const x = box.x + box.width / 2;
  const y = box.y + box.height / 2;
  const highest = Math.max(1, y - roomToRise);
  const lowest = Math.min(view.height - 1, y + roomToSink);
  if (!box.width || highest > lowest || x < 0 || x > view.width) return undefined;
  if (clippers.some(({ visibleArea }) => x < visibleArea.left || x > visibleArea.right)) return undefined;

  let cover;
  // Sample five positions in that range. A fixed or sticky element must be on top at every one.
  for (const share of [0.5, 0, 1, 0.25, 0.75]) {
    const hit = document.elementFromPoint(x, highest + (lowest - highest) * share);
    const pinned = hit && pinnedAncestorOf(hit, element);
    if (!pinned) return undefined;
    // A sticky element may move away if anything can scroll.
    if (css(pinned, 'position') === 'sticky' && highest < lowest) return undefined;
    cover ??= hit;
  }
  return cover;
}

/**
 * Names the declarations that make the clipper cut the element off.
 * @param {Element} element
 * @param {Element} clipper
 * @param {Cascade} cascade
 */
function whyClipped(element, clipper, cascade) {
  const causes = [cascade.explainAuthored(clipper, ['overflow-x', 'overflow-y', 'contain', 'height', 'max-height', 'width'])];
  const positioned = selfAndAncestors(element).find(
    (ancestor) => isOutOfFlow(ancestor) && encloses(clipper, ancestor) && ancestor !== clipper,
  );
  if (positioned) causes.push(cascade.explainAuthored(positioned, ['position']));
  return joinCauses(causes) || cascade.explain(clipper, 'overflow-y');
}

/**
 * Reports a control that an ancestor's `overflow` cuts off, so that at most 60% of it can be seen.
 * @param {Element} element
 * @returns {Fault | undefined}
 */
function clipFault(element) {
  const { clipper, share } = clippingOf(element);
  if (share > 0.6) return offScreenFault(element);
  // A control is still usable if a large part shows, as with a link around a cropped picture.
  const shown = overlap(element.getBoundingClientRect(), clipper.getBoundingClientRect());
  if (clipsOnPurpose(element, clipper) || Math.min(shown.width, shown.height) > USABLE_SIDE) return undefined;
  return {
    severity: share < 0.25 ? 'error' : 'warning',
    problem: `is ${share ? 'mostly' : 'wholly'} cut off by ${selectorOf(clipper)}, which no person can scroll`,
    key: styleKeyOf(clipper),
    cause: (own) => whyClipped(element, clipper, own),
  };
}

/**
 * Returns the area that the user can bring into view by scrolling the page, in viewport coordinates. For a fixed
 * element, that is only the viewport.
 * @param {Element} element
 */
function scrollableAreaFor(element) {
  const view = viewport();
  if (isFixedToViewport(element)) return view;
  const { x, width } = isUserScrollable(pageScroller(), 'x') ? wholePageArea() : view;
  const { y, height } = isUserScrollable(pageScroller(), 'y') ? wholePageArea() : view;
  return new DOMRect(x, y, width, height);
}

/**
 * Reports a control that lies outside the area that the user can scroll to.
 * @param {Element} element
 * @returns {Fault | undefined}
 */
function offScreenFault(element) {
  const box = element.getBoundingClientRect();
  const view = viewport();
  const reach = scrollableAreaFor(element);
  const reachable = overlap(box, reach);
  if (
    Math.min(reachable.width, reachable.height) > 4 ||
    clippersOf(element).length ||
    isOffScreenOnPurpose(element, reach) ||
    !view.height
  ) {
    return undefined;
  }
  const problem = `is at (${px(box.x)}, ${px(box.y)}), where no scrolling reaches`;

  const page = pageScroller();
  const isBelowLockedPage = !isUserScrollable(page, 'y') && !isFixedToViewport(element) && box.top >= view.height - 4;
  if (isBelowLockedPage) {
    // An iframe, or a page under an overlay, usually has scrolling disabled on purpose.
    if (window !== top || pinnedCover(document.body)) return undefined;
    const scrollLocker = css(page, 'overflow') === 'visible' ? document.body : page;
    return { severity: 'error', problem, key: scrollLocker, cause: (own) => own.explain(scrollLocker, 'overflow-y') };
  }
  const moved = selfAndAncestors(element).find(
    (ancestor) => css(ancestor, 'position') !== 'static' || css(ancestor, 'transform') !== 'none',
  );
  return { severity: 'error', problem, key: moved ?? element, cause: (own) => whyPlaced(element, own) || whyWide(element, own) };
}

/**
 * @param {Element} element
 * @returns {OwnText | undefined}
 */
function ownTextOf(element) {
  return textsIn(element).find((text) => text.element === element);
}

/**
 * Reports text that `overflow` cuts off without an ellipsis.
 * @param {Element} element
 * @returns {Fault | undefined}
 */
function cutTextFault(element) {
  const clippers = clippersOf(element);
  const hidesOverflow = ['overflow-x', 'overflow-y'].some((property) => /hidden|clip/.test(css(element, property)));
  if (hidesOverflow && css(element, 'display') !== 'inline' && !element.matches('html, body')) {
    const box = element.getBoundingClientRect();
    clippers.unshift({ element, visibleArea: box, reachableArea: box });
  }

  const ranges = ownTextOf(element)?.ranges ?? [];
  const lines = ranges.flatMap((range) => [...range.getClientRects()]).filter(({ width }) => width > 2);
  // A line's box is larger than its letters, so only its middle counts.
  const letters = lines.map(({ x, y, width, height }) => new DOMRect(x + 1, y + height * 0.25, width - 4, height * 0.5));
  const [worst] = letters.map((box) => clippingOf(element, box, clippers)).sort((a, b) => a.share - b.share);
  if (!worst || worst.share > 0.95 || isReplacedByPicture(element) || clipsOnPurpose(element, worst.clipper)) return undefined;

  const { clipper } = worst;
  const problem = `has text that ${clipper === element ? 'its own box' : selectorOf(clipper)} cuts off, with no ellipsis`;
  return { severity: 'warning', problem, key: styleKeyOf(clipper), cause: (own) => whyClipped(element, clipper, own) };
}

/**
 * Tells whether the element's text is pushed aside for a background image, or is the name of an icon in a font.
 * @param {Element} element
 */
function isReplacedByPicture(element) {
  return Math.abs(parseFloat(css(element, 'text-indent'))) >= 100 || /icon|symbol/i.test(css(element, 'font-family'));
}

/**
 * Finds text that has almost the colour of its background.
 * @param {Element} element
 * @returns {Fault | undefined}
 */
function contrastFault(element) {
  const text = ownTextOf(element);
  if (!text) return undefined;
  const words = text.ranges.join('') || ('value' in element ? String(element.value) : '');
  // Wholly transparent text is hidden on purpose.
  if (!/[\p{L}\p{N}]/u.test(words) || !alphaOf(element, 'color')) return undefined;
  if (!clippingOf(element).share || isOffScreenOnPurpose(element, scrollableAreaFor(element))) return undefined;

  const { ratio, foreground, background } = contrastOf(text);
  const isOutlined = css(element, 'text-shadow') !== 'none' || parseFloat(css(element, '-webkit-text-stroke-width')) > 0;
  const opaque = selfAndAncestors(element).find((ancestor) => alphaOf(ancestor, 'background-color') === 1);
  if (ratio > WARNING_CONTRAST || isOutlined || !isComputedBackgroundReliable(text, opaque)) return undefined;

  const problem = `has ${hexOf(foreground)} text on ${hexOf(background)}, a contrast of ${rounded(ratio)}`;
  return {
    severity: ratio < ERROR_CONTRAST ? 'error' : 'warning',
    problem,
    key: problem,
    cause: (own) => joinCauses([own.explain(element, 'color'), opaque ? own.explainAuthored(opaque, ['background-color']) : '']),
  };
}

/**
 * Tells whether the ancestors' background colours alone decide what is drawn behind the text.
 * @param {OwnText} text
 * @param {Element | undefined} opaque The nearest ancestor with an opaque background.
 */
function isComputedBackgroundReliable({ element, ranges }, opaque) {
  if (!opaque && mayHaveDarkCanvas()) return false;
  const ancestors = selfAndAncestors(element);
  const showing = opaque ? ancestors.slice(0, ancestors.indexOf(opaque) + 1) : ancestors;
  if (showing.some(hasPaintEffects)) return false;

  const box = (ranges[0] ?? element).getBoundingClientRect();
  const paintsBehind = (/** @type {Element} */ other) =>
    areaOf(overlap(other.getBoundingClientRect(), box)) > areaOf(box) / 2 && !ancestors.includes(other) && hasOwnPaint(other);
  return !allElements().some(paintsBehind);
}

/** Tells whether what lies behind the document may not be white, as in a frame or with a dark colour scheme. */
function mayHaveDarkCanvas() {
  return (
    window !== top ||
    /dark/.test(css(document.documentElement, 'color-scheme')) ||
    !!document.querySelector('meta[name=color-scheme i][content*=dark]')
  );
}

/**
 * Tells whether a filter, a blend mode or a positioned pseudo-element may change the element's colours.
 * @param {Element} element
 */
function hasPaintEffects(element) {
  return (
    css(element, 'filter') !== 'none' ||
    css(element, 'mix-blend-mode') !== 'normal' ||
    ['::before', '::after'].some((pseudo) => getComputedStyle(element, pseudo).position === 'absolute')
  );
}

/** @param {Element} element */
function hasOwnPaint(element) {
  return (
    element.matches('img, video, canvas, svg, iframe') ||
    css(element, 'background-image') !== 'none' ||
    alphaOf(element, 'background-color') > 0
  );
}

/**
 * Checks a control that has `pointer-events: none`. That is a fault unless something, such as a `disabled` class,
 * suggests that it is intended.
 * @param {Element} element
 * @returns {Fault | undefined}
 */
function pointerEventsFault(element) {
  const ancestors = selfAndAncestors(element);
  const isMarkedInactive = ancestors.some(
    (ancestor) => /disabled|loading|active|current|readonly/i.test(ancestor.getAttribute('class') ?? '') || ancestor.ariaCurrent,
  );
  const isInsideControl = ancestors.slice(1).some((ancestor) => ancestor.matches(CONTROLS));
  if (isMarkedInactive || isInsideControl || element.matches('input, select, textarea, [tabindex="-1"]')) return undefined;
  if (clippingOf(element).share < 1 || isOffScreenOnPurpose(element, viewport())) return undefined;
  return {
    severity: 'warning',
    problem: 'looks usable, but clicks pass through it',
    key: ancestors.findLast((ancestor) => css(ancestor, 'pointer-events') === 'none'),
    cause: (own) => own.explain(element, 'pointer-events'),
  };
}

/**
 * Finds the element that makes the page wider than the viewport, if it is.
 * @param {Document} page
 * @param {Element[]} all
 * @returns {{ element: Element, fault: Fault } | undefined}
 */
function sidewaysScrollingFault(page, all) {
  const root = page.scrollingElement ?? page.documentElement;
  const { width } = viewport();
  if (!root || !width || root.scrollWidth <= width + 1 || !isUserScrollable(root, 'x')) return undefined;

  // An element may widen the page to the right or, in a right-to-left page, to the left.
  const extentOf = (/** @type {Element} */ element) => {
    const { left, right } = element.getBoundingClientRect();
    return Math.max(right + scrollX, width - left - scrollX);
  };
  const canWidenPage = (/** @type {Element} */ element) => !clippersOf(element).length && !isFixedToViewport(element);
  const contentReachesEdge = (/** @type {Element} */ element) =>
    element.getBoundingClientRect().left + scrollX + element.scrollWidth >= root.scrollWidth - 1 &&
    element.scrollWidth > element.clientWidth;
  const atEdge = all.filter((element) => Math.abs(extentOf(element) - root.scrollWidth) <= 1 && canWidenPage(element));
  // One with a width of its own is preferred, since the others may only have been stretched by it.
  const element =
    atEdge.find(hasOwnWidth) ?? atEdge[0] ?? all.findLast((other) => contentReachesEdge(other) && canWidenPage(other)) ?? root;

  const problem = `makes the page ${px(root.scrollWidth)} wide in a viewport of ${px(width)}`;
  const cause = (/** @type {Cascade} */ own) => {
    if (extentOf(element) > width + 1) return whyWide(element, own);
    return `the content of ${nameOf(element)} cannot wrap: ${own.explain(element, 'text-wrap-mode')}`;
  };
  return { element, fault: { severity: 'warning', problem, key: root, cause } };
}

/**
 * Tells whether the element has a non-zero `width` or `min-width` in absolute units, as opposed to `auto` or a
 * percentage.
 * @param {Element} element
 */
function hasOwnWidth(element) {
  return ['width', 'min-width'].some((size) => /[1-9].*(px|vw)$/.test(String(element.computedStyleMap().get(size))));
}

/**
 * @param {HTMLImageElement} image
 * @returns {Fault | undefined}
 */
function imageFault(image) {
  const isBroken = image.complete && image.currentSrc && !image.naturalWidth && image.getAttribute('src') !== '';
  if (!isBroken || !isShown(image) || image.currentSrc === location.href) return undefined;
  return {
    severity: 'error',
    problem: 'did not load',
    key: new URL(image.currentSrc).origin,
    cause: () => `${image.currentSrc} failed, or is no picture`,
  };
}
