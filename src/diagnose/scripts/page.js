// `diagnose_layout` with no element. `whole_page.rs` brings the suspects, and asks about each fault that is left.
/** @import { Finding, Rule } from './types.js' */
import { allElements } from '../../locator/roles.js';
import { Cascade } from './cascade.js';
import { colourOf, contrastOf, hexOf, textsIn } from './contrast.js';
import { css, holds, isOutOfFlow, lineage, nameOf, overlap, px, rounded, takesScrolling, viewport } from '../../driver/scripts/dom.js';
import { finding } from './finding.js';
import { clipsOnPurpose, CONTROLS, coversOnPurpose, isLoading, isParked, isSetAside, isShown } from './intent.js';
import { whyPlaced, whyWide } from './overflow.js';
import { whyAbove } from './stacking.js';
import { clippersOf, clippingOf, containersOf, interceptor, pointsOn } from '../../driver/scripts/visibility.js';

/**
 * Faults with one `key` are told together. `cause` gets the rules of the element, and those of the culprit.
 * @typedef {object} Fault
 * @property {Finding['severity']} severity
 * @property {string} problem
 * @property {unknown} key
 * @property {Element} [culprit]
 * @property {(own: Cascade, culprits: Cascade) => string} cause
 * @typedef {Fault & { kind: string, element: Element, others: Set<Element> }} Listed
 */

/** The gravest first. */
const KINDS = ['covered', 'clipped', 'off-screen', 'unreadable', 'broken image', 'cut-off', 'pointer events', 'sideways scrolling'];
const MAX_FAULTS = 30;
const MAX_SWEPT = 3000;

/** @type {Listed[]} */
let faults = [];
/** Those of the examination that was closed last. @type {Listed[]} */
let closed = [];
/** @type {Element | undefined} */
let accused;

/** The element that the boxes say is at fault for the suspects that follow. @param {Element} element */
export function nameCulprit(element) {
  accused = element;
}

/** @param {Element} element @param {'covered' | 'clipped' | 'off-screen' | 'cut-off' | 'unreadable'} kind */
export function examine(element, kind) {
  const isControl = element.matches(CONTROLS) || css(element, 'cursor') === 'pointer';
  const checks = {
    covered: coverFault,
    clipped: clipFault,
    'off-screen': offScreenFault,
    'cut-off': cutTextFault,
    unreadable: contrastFault,
  };
  if ((isControl || kind === 'cut-off' || kind === 'unreadable') && !isSetAside(element)) note(kind, element, checks[kind](element));
}

/** Adds what boxes cannot show, and returns how many faults there are. @param {Document} page */
export function closeExamination(page) {
  const all = allElements();
  for (const control of all.filter((at) => at.matches(CONTROLS)).slice(0, MAX_SWEPT)) {
    accused = undefined;
    const [kind, fault] =
      css(control, 'pointer-events') === 'none' ? ['pointer events', deadFault(control)] : ['covered', coverFault(control)];
    if (fault && !isSetAside(control)) note(kind, control, fault);
  }
  for (const image of all.filter((at) => at instanceof HTMLImageElement)) note('broken image', image, imageFault(image));
  const wide = widener(page, all);
  if (wide) note('sideways scrolling', wide.element, wide.fault);
  const isToldAsControl = (/** @type {Listed} */ { kind, key }) =>
    kind === 'cut-off' && faults.some((it) => it.kind === 'clipped' && it.key === key);
  const rank = (/** @type {Listed} */ { kind, severity }) => KINDS.indexOf(kind) + (severity === 'error' ? 0 : KINDS.length);
  closed = faults
    .filter((it) => !isToldAsControl(it))
    .sort((a, b) => rank(a) - rank(b))
    .slice(0, MAX_FAULTS);
  faults = [];
  return closed.length;
}

/** @param {Document} _page @param {number} index @param {'element' | 'culprit'} party */
export function partyTo(_page, index, party) {
  return closed[index][party] ?? null;
}

/** @param {Document} _page @param {number} index @param {Rule[][][]} rules @returns {Finding} */
export function explainFault(_page, index, [own, culprits]) {
  const { severity, kind, element, culprit, problem, cause, others } = closed[index];
  const words = ((element instanceof HTMLElement && element.innerText) || element.ariaLabel || '').replace(/\s+/g, ' ').trim();
  const label = words && kind !== 'sideways scrolling' ? `${JSON.stringify(words.length > 40 ? `${words.slice(0, 39)}…` : words)} ` : '';
  const alike = others.size
    ? `; likewise ${[...others].slice(0, 3).map(selectorOf).join(', ')}${others.size > 3 ? ' and others' : ''}`
    : '';
  const why = cause(new Cascade(element, own), new Cascade(culprit ?? element, culprits));
  return { ...finding(severity, kind, `${label}${problem}${alike}`, why), selector: selectorOf(element) };
}

/** @param {string} kind @param {Element} element @param {Fault | undefined} fault */
function note(kind, element, fault) {
  const known = fault && faults.find((it) => it.kind === kind && it.key === fault.key);
  if (!fault || known?.element === element) return;
  if (!known) faults.push({ ...fault, kind, element, others: new Set() });
  else if (known.severity !== 'error' && fault.severity === 'error')
    Object.assign(known, fault, { element, others: known.others.add(known.element) });
  else known.others.add(element);
}

/** Equal for elements that the same rules are likely to style. @param {Element} element */
const likeness = (element) =>
  element.getAttribute('class') && !element.getAttribute('id') ? `${element.localName} ${element.getAttribute('class')}` : element;

/** One that finds it alone. @param {Element} element @returns {string} */
function selectorOf(element) {
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  let selector = '';
  for (
    let at = /** @type {Element | null} */ (element);
    at && (!selector || root.querySelectorAll(selector).length > 1);
    at = at.parentElement
  ) {
    const [id, name] = [at.getAttribute('id'), at.localName];
    const own = id
      ? `#${CSS.escape(id)}`
      : CSS.escape(name) +
        [...at.classList]
          .slice(0, 2)
          .map((it) => `.${CSS.escape(it)}`)
          .join('');
    const siblings = [...(at.parentNode?.children ?? [])];
    const place = siblings.filter((it) => it.matches(own)).length > 1 ? `:nth-child(${siblings.indexOf(at) + 1})` : '';
    selector = `${own}${place}${selector && ` > ${selector}`}`;
  }
  return root instanceof ShadowRoot ? `${selectorOf(root.host)} >> ${selector}` : selector;
}

/** The part of an element that stays put while `scrolled` moves. @param {Element} element @param {Element} scrolled */
const pinnedPartOf = (element, scrolled) => lineage(element).find((at) => /fixed|sticky/.test(css(at, 'position')) && !holds(at, scrolled));

/** @param {Element} element @returns {Fault | undefined} */
function coverFault(element) {
  const [points, box, view] = [pointsOn(element), element.getBoundingClientRect(), viewport()];
  const isWhole =
    points.length > 0 &&
    overlap(box, view).height > box.height / 2 &&
    clippersOf(element).every(({ shows }) => overlap(box, shows).height > box.height / 2);
  // Hit testing needs it in view. Elsewhere the boxes have the word, for what scrolls along with it.
  const isBlamed =
    accused &&
    isOutOfFlow(accused) &&
    css(accused, 'pointer-events') !== 'none' &&
    css(accused, 'clip-path') === 'none' &&
    !holds(accused, element);
  const met = isWhole ? interceptor(element, points[0]) : isBlamed && clippingOf(element).share > 0.5 ? accused : undefined;
  const isLoose = met && !pinnedPartOf(met, element);
  const cover = isLoose ? met : isWhole && !met ? undefined : pinnedCover(element);
  if (!cover || css(element, 'pointer-events') === 'none' || coversOnPurpose(cover, element)) return undefined;
  const free = isLoose && isWhole ? points.filter((point) => !interceptor(element, point)).length : 0;
  if (free > points.length / 2) return undefined;
  const culprit = lineage(cover).findLast((at) => css(at, 'position') !== 'static' && !holds(at, element)) ?? cover;
  return {
    severity: free || isLoading(culprit) ? 'warning' : 'error',
    problem: `is ${free ? 'mostly ' : ''}under ${selectorOf(culprit)}, which ${isLoading(culprit) ? 'shows that something is loading' : 'takes its clicks'}`,
    key: culprit,
    culprit,
    cause: (_, culprits) =>
      [culprits.blameAny(culprit, ['position', 'z-index', 'margin-top']), whyAbove(element, cover)].filter(Boolean).join('; '),
  };
}

/** What is fixed over it wherever the page is scrolled to. @param {Element} element */
function pinnedCover(element) {
  const [box, view, page] = [element.getBoundingClientRect(), viewport(), document.scrollingElement ?? document.documentElement];
  const scrollers = [...clippersOf(element).map(({ at }) => at), ...(isPinned(element) ? [] : [page])].filter((at) =>
    takesScrolling(at, 'y'),
  );
  const room = (/** @type {(at: Element) => number} */ of) => scrollers.reduce((sum, at) => sum + of(at), 0);
  const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
  const top = Math.max(1, y - room((at) => at.scrollHeight - at.clientHeight - at.scrollTop));
  const bottom = Math.min(view.height - 1, y + room((at) => at.scrollTop));
  let cover;
  if (!box.width || top > bottom || x < 0 || x > view.width) return undefined;
  for (const share of [0.5, 0, 1, 0.25, 0.75]) {
    const met = document.elementFromPoint(x, top + (bottom - top) * share);
    const pinned = met && pinnedPartOf(met, element);
    if (
      !pinned ||
      (css(pinned, 'position') === 'sticky' && top < bottom) ||
      clippersOf(element).some(({ shows }) => x < shows.left || x > shows.right)
    )
      return undefined;
    cover ??= met;
  }
  return cover;
}

/** @param {Element} element @param {Element} clipper @returns {Fault['cause']} */
const blameClipper = (element, clipper) => (own) => {
  const moved = lineage(element).find((at) => isOutOfFlow(at) && holds(clipper, at) && at !== clipper);
  const parts = [
    own.blameAny(clipper, ['overflow-x', 'overflow-y', 'contain', 'height', 'max-height', 'width']),
    moved && own.blameAny(moved, ['position']),
  ];
  return parts.filter(Boolean).join('; ') || own.blame(clipper, 'overflow-y');
};

/** @param {Element} element @returns {Fault | undefined} */
function clipFault(element) {
  const { at, share } = clippingOf(element);
  if (share > 0.6) return offScreenFault(element);
  // A link round a cropped picture is no less a link.
  const frame = overlap(element.getBoundingClientRect(), at.getBoundingClientRect());
  if (clipsOnPurpose(element, at) || Math.min(frame.width, frame.height) > 40) return undefined;
  const problem = `is ${share ? 'mostly' : 'wholly'} cut off by ${selectorOf(at)}, which no person can scroll`;
  return { severity: share < 0.25 ? 'error' : 'warning', problem, key: likeness(at), cause: blameClipper(element, at) };
}

/** The part of the page that scrolling could show it in. @param {Element} element */
function reachOf(element) {
  const [view, page] = [viewport(), document.scrollingElement ?? document.documentElement];
  const [across, down] = /** @type {const} */ (['x', 'y']).map((axis) => !isPinned(element) && takesScrolling(page, axis));
  const start = css(document.body ?? page, 'direction') === 'rtl' ? view.width - page.scrollWidth : 0;
  return new DOMRect(
    across ? start - scrollX : 0,
    down ? -scrollY : 0,
    across ? page.scrollWidth : view.width,
    down ? page.scrollHeight : view.height,
  );
}

/** @param {Element} element */
const isPinned = (element) => css(containersOf(element).at(-1) ?? element, 'position') === 'fixed';

/** @param {Element} element @returns {Fault | undefined} */
function offScreenFault(element) {
  const [box, view, page] = [element.getBoundingClientRect(), viewport(), document.scrollingElement ?? document.documentElement];
  const reach = reachOf(element);
  const seen = overlap(box, reach);
  if (Math.min(seen.width, seen.height) > 4 || clippersOf(element).length || isParked(element, reach) || !view.height) return undefined;
  const isLocked = !takesScrolling(page, 'y') && !isPinned(element) && box.top >= view.height - 4;
  const locker = css(page, 'overflow') === 'visible' ? document.body : page;
  if (isLocked && (window !== top || pinnedCover(document.body))) return undefined;
  return {
    severity: 'error',
    problem: `is at (${px(box.x)}, ${px(box.y)}), where no scrolling reaches`,
    key: isLocked
      ? locker
      : (lineage(element).find((at) => css(at, 'position') !== 'static' || css(at, 'transform') !== 'none') ?? element),
    cause: (own) => (isLocked ? own.blame(locker, 'overflow-y') : whyPlaced(element, own) || whyWide(element, own)),
  };
}

/** @param {Element} element @returns {Fault | undefined} */
function cutTextFault(element) {
  const cuts = (/** @type {string} */ axis) => /hidden|clip/.test(css(element, `overflow-${axis}`));
  const [own, frame] = [textsIn(element).find(({ at }) => at === element), element.getBoundingClientRect()];
  const lines = own?.ranges.flatMap((range) => [...range.getClientRects()]).filter(({ width }) => width > 2) ?? [];
  const isOwnClipper = (cuts('x') || cuts('y')) && css(element, 'display') !== 'inline' && !element.matches('html, body');
  const clippers = [...(isOwnClipper ? [{ at: element, shows: frame, reaches: frame }] : []), ...clippersOf(element)];
  // A line's box is taller than its letters.
  const letters = lines.map(({ x, y, width, height }) => new DOMRect(x + 1, y + height * 0.25, width - 4, height * 0.5));
  const [worst] = letters.map((box) => clippingOf(element, box, clippers)).sort((a, b) => a.share - b.share);
  const isReplacedByPicture =
    Math.abs(parseFloat(css(element, 'text-indent'))) >= 100 ||
    css(element, 'text-indent') === '100%' ||
    /icon|symbol/i.test(css(element, 'font-family'));
  if (!worst || worst.share > 0.95 || isReplacedByPicture || clipsOnPurpose(element, worst.at)) return undefined;
  const problem = `has text that ${worst.at === element ? 'its own box' : selectorOf(worst.at)} cuts off, with no ellipsis`;
  return { severity: 'warning', problem, key: likeness(worst.at), cause: blameClipper(element, worst.at) };
}

/** @param {Element} element @returns {Fault | undefined} */
function contrastFault(element) {
  const text = textsIn(element).find(({ at }) => at === element);
  const [line, box] = [lineage(element), (text?.ranges[0] ?? element).getBoundingClientRect()];
  const words = text?.ranges.join('') || ('value' in element ? String(element.value) : '');
  if (!text || !/[\p{L}\p{N}]/u.test(words) || !colourOf(css(element, 'color'))[3]) return undefined;
  if (!clippingOf(element).share || isParked(element, reachOf(element))) return undefined;
  const ground = line.findIndex((at) => colourOf(css(at, 'background-color'))[3] === 1);
  const isPlain = (/** @type {Element} */ at) =>
    css(at, 'filter') === 'none' &&
    css(at, 'mix-blend-mode') === 'normal' &&
    ['::before', '::after'].every((part) => getComputedStyle(at, part).position !== 'absolute');
  const paintsBehind = (/** @type {Element} */ at) => {
    const seen = overlap(at.getBoundingClientRect(), box);
    const paints = () =>
      at.matches('img, video, canvas, svg, iframe') ||
      css(at, 'background-image') !== 'none' ||
      colourOf(css(at, 'background-color'))[3] > 0;
    return seen.width * seen.height > (box.width * box.height) / 2 && !line.includes(at) && paints();
  };
  const isOutlined = css(element, 'text-shadow') !== 'none' || parseFloat(css(element, '-webkit-text-stroke-width')) > 0;
  const isOnDarkCanvas =
    ground < 0 &&
    (window !== top ||
      /dark/.test(css(document.documentElement, 'color-scheme')) ||
      !!document.querySelector('meta[name=color-scheme i][content*=dark]'));
  const { ratio, foreground, background } = contrastOf(text, undefined, new DOMRect());
  if (
    ratio > 1.6 ||
    isOutlined ||
    isOnDarkCanvas ||
    !line.slice(0, ground < 0 ? undefined : ground + 1).every(isPlain) ||
    allElements().some(paintsBehind)
  )
    return undefined;
  const problem = `has ${hexOf(foreground)} text on ${hexOf(background)}, a contrast of ${rounded(ratio)}`;
  const cause = (/** @type {Cascade} */ own) =>
    [own.blame(element, 'color'), ground >= 0 && own.blameAny(line[ground], ['background-color'])].filter(Boolean).join('; ');
  return { severity: ratio < 1.3 ? 'error' : 'warning', problem, key: problem, cause };
}

/** @param {Element} element @returns {Fault | undefined} */
function deadFault(element) {
  const line = lineage(element);
  const isMeant =
    line.some((at) => /disabled|loading|active|current|readonly/i.test(at.getAttribute('class') ?? '') || at.ariaCurrent) ||
    line.slice(1).some((at) => at.matches(CONTROLS));
  if (
    isMeant ||
    element.matches('input, select, textarea, [tabindex="-1"]') ||
    clippingOf(element).share < 1 ||
    isParked(element, viewport())
  )
    return undefined;
  const key = line.findLast((at) => css(at, 'pointer-events') === 'none');
  return {
    severity: 'warning',
    problem: 'looks usable, but clicks pass through it',
    key,
    cause: (own) => own.blame(element, 'pointer-events'),
  };
}

/** @param {HTMLImageElement} image @returns {Fault | undefined} */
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

/** The outermost element that makes the page wider than the viewport. @param {Document} page @param {Element[]} all */
function widener(page, all) {
  const [root, { width }] = [page.scrollingElement ?? page.documentElement, viewport()];
  if (!root || !width || root.scrollWidth <= width + 1 || !takesScrolling(root, 'x')) return undefined;
  const endOf = (/** @type {Element} */ at) =>
    Math.max(at.getBoundingClientRect().right + scrollX, width - at.getBoundingClientRect().left - scrollX);
  const isFree = (/** @type {Element} */ at) => !clippersOf(at).length && !isPinned(at);
  const spills = (/** @type {Element} */ at) =>
    at.getBoundingClientRect().left + scrollX + at.scrollWidth >= root.scrollWidth - 1 && at.scrollWidth > at.clientWidth;
  const farthest = all.filter((at) => Math.abs(endOf(at) - root.scrollWidth) <= 1 && isFree(at));
  // The others may only have been stretched by it.
  const hasOwnWidth = (/** @type {Element} */ at) =>
    ['width', 'min-width'].some((size) => /[1-9].*(px|vw)$/.test(String(at.computedStyleMap().get(size))));
  const element = farthest.find(hasOwnWidth) ?? farthest[0] ?? all.findLast((at) => spills(at) && isFree(at)) ?? root;
  const problem = `makes the page ${px(root.scrollWidth)} wide in a viewport of ${px(width)}`;
  const cause = (/** @type {Cascade} */ own) =>
    endOf(element) > width + 1
      ? whyWide(element, own)
      : `the content of ${nameOf(element)} cannot wrap: ${own.blame(element, 'text-wrap-mode')}`;
  return { element, fault: /** @type {Fault} */ ({ severity: 'warning', problem, key: root, cause }) };
}
