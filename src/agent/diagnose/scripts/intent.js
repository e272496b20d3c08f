// Heuristics that distinguish content that is hidden on purpose, such as a closed menu, from content that is hidden by
// a layout bug. In doubt, they assume that it is on purpose.
//
// A cover is an element that is drawn over another. A clipper is an ancestor whose `overflow` cuts an element off.
import { areaOf, css, encloses, isOutOfFlow, overlap, selfAndAncestors, subtree, viewport } from '../../driver/scripts/dom.js';
import { interceptor, isDisabled, pointsOn } from '../../driver/scripts/visibility.js';

export const CONTROLS = `a[href], button, input:not([type=hidden]), select, textarea, summary, [role=button], [role=link], [role=checkbox],
  [role=radio], [role=switch], [role=tab], [role^=menuitem], [role=option], [role=combobox], [role=textbox], [role=slider]`;
const MODALS = ':modal, [aria-modal=true]';
const POPUPS = `dialog[open], :popover-open, [role$=dialog], [role=menu], [role=listbox], [role=tooltip], [role=alert], [role=status],
  [class*=dropdown-menu], [class*=popover i], [class*=datepicker i], [class*=cookie i], [id*=cookie i], [class*=consent i]`;
/** Matches the class names and ids of containers whose content moves sideways. `ps` is perfect-scrollbar's class. */
const SLIDING = /carousel|slide|swiper|slick|splide|marquee|ticker|gallery|scroll|virtual|(^| )ps( |$)|tabs|monaco|leaflet|viewport/i;
/** Matches the class names and ids of panels that stay out of view until they are opened. */
const DRAWERS = /drawer|sidebar|side-?nav|off-?canvas|menu|nav|sheet|flyout|collaps|accordion|toast|snackbar|closed|hidden/i;
/** A box whose shorter side is no more than this many pixels is effectively invisible. */
const TINY_SIDE = 4;

/**
 * Tells whether the page means the element to be seen: it is not tiny, invisible, or clipped to nothing.
 * @param {Element} element
 */
export function isShown(element) {
  const { width, height } = element.getBoundingClientRect();
  const isClippedAway = (/** @type {Element} */ ancestor) =>
    (isOutOfFlow(ancestor) && css(ancestor, 'clip') !== 'auto') || /^inset\((50|100)%/.test(css(ancestor, 'clip-path'));
  return (
    Math.min(width, height) > TINY_SIDE &&
    element.checkVisibility({ visibilityProperty: true, opacityProperty: true }) &&
    !selfAndAncestors(element).some(isClippedAway)
  );
}

/**
 * Tells whether the page has deliberately made the element unusable: it is hidden, disabled, inert, busy or behind a
 * modal.
 * @param {Element} element
 */
export function isDeliberatelyInactive(element) {
  if (!isShown(element) || isDisabled(element)) return true;
  const ancestors = selfAndAncestors(element);
  if (ancestors.some((ancestor) => ancestor.ariaHidden === 'true' || ancestor.hasAttribute('inert') || ancestor.ariaBusy === 'true')) {
    return true;
  }
  // A popup that a modal opens may lie outside the modal in the DOM.
  if (ancestors.some((ancestor) => ancestor.matches(POPUPS))) return false;
  const modal = [...document.querySelectorAll(MODALS)].findLast((candidate) => isShown(candidate) && pointsOn(candidate).length > 0);
  return !!modal && !encloses(modal, element);
}

/**
 * Tells whether a cover is an open popup, the backdrop of one, or a part of the widget that it lies over.
 * @param {Element} cover
 * @param {Element} element
 */
export function coversOnPurpose(cover, element) {
  return (
    selfAndAncestors(cover).some((ancestor) => ancestor.matches(POPUPS) && isOpenPopupWithout(ancestor, element)) ||
    isReplacementToolbar(cover, element) ||
    isPartOfSameWidget(cover, element) ||
    isBackdropInUse(cover, element)
  );
}

/**
 * Tells whether a cover shows a spinner, and so may go away by itself.
 * @param {Element} cover
 */
export function isLoading(cover) {
  const isSpinner = (/** @type {Element} */ part) =>
    /loader|loading|spin|progressbar|\b(sync|refresh)\b/i.test(purposeHintsOf(part)) && isShown(part);
  return isShown(cover) && subtree(cover, 30).some(isSpinner);
}

/**
 * Tells whether the clipper cuts the element off by design, as a closed menu, a carousel or a "read more" does.
 * @param {Element} element
 * @param {Element} clipper
 */
export function clipsOnPurpose(element, clipper) {
  const frame = clipper.getBoundingClientRect();
  const box = element.getBoundingClientRect();
  const ancestors = selfAndAncestors(element);
  const between = ancestors.slice(0, ancestors.indexOf(clipper));
  const upToClipper = [...between, clipper];

  const isCollapsed = Math.min(frame.width, frame.height) <= TINY_SIDE;
  const hasEllipsis = upToClipper.some((part) => css(part, 'text-overflow') === 'ellipsis' || css(part, '-webkit-line-clamp') !== 'none');
  const expandsOrFades = /height|width/.test(css(clipper, 'transition-property')) || css(clipper, 'mask-image') !== 'none';
  const isAnimated = between.some((part) => part.getAnimations().length > 0);
  if (isCollapsed || hasEllipsis || expandsOrFades || isAnimated) return true;

  const isCutSideways = box.left < frame.left - 1 || box.right > frame.right + 1;
  if (isCutSideways) {
    if (between.some((part) => isSlide(part, frame))) return true;
    const nearClipper = [...between.slice(-2), ...selfAndAncestors(clipper).slice(0, 3)];
    if (nearClipper.some((part) => !part.matches('html, body') && SLIDING.test(purposeHintsOf(part)))) return true;
  } else if (/scroll|virtual|carousel|collaps|(^| )ps( |$)/i.test(purposeHintsOf(clipper))) {
    return true;
  }
  return hasClosedToggle(upToClipper) || isOffScreenOnPurpose(element, frame);
}

/**
 * Tells whether the element is outside `frame` on purpose, as a closed drawer or a skip link for keyboard users is.
 * @param {Element} element
 * @param {DOMRect} frame
 */
export function isOffScreenOnPurpose(element, frame) {
  const outside = selfAndAncestors(element).filter((ancestor) => {
    const { width, height } = overlap(ancestor.getBoundingClientRect(), frame);
    return Math.min(width, height) <= 1;
  });
  if (!outside.length) return false;
  const isForKeyboard =
    element.matches('a[href^="#"], [tabindex="-1"], [type=checkbox], [type=radio], [type=file]') ||
    outside.some((ancestor) => /skip|sr-only|visually|screen-?reader|offscreen/i.test(purposeHintsOf(ancestor)));
  return isForKeyboard || outside.slice(1).some((ancestor) => isDrawer(ancestor, frame)) || hasClosedToggle(outside);
}

/**
 * Joins the tag, classes, id and role of an element, from which its purpose is guessed.
 * @param {Element} element
 */
function purposeHintsOf(element) {
  const attributes = ['class', 'id', 'role', 'aria-roledescription'].map((name) => element.getAttribute(name) ?? '');
  return [element.localName, ...attributes].join(' ');
}

/**
 * Tells whether a popup is open, has text, is in view, and does not contain the element.
 * @param {Element} popup
 * @param {Element} element
 */
function isOpenPopupWithout(popup, element) {
  return isShown(popup) && !encloses(popup, element) && !!popup.textContent?.trim() && pointsOn(popup).length > 0;
}

/**
 * Tells whether the cover is a toolbar that temporarily replaces the element's toolbar, as bulk actions do when rows
 * are selected.
 * @param {Element} cover
 * @param {Element} element
 */
function isReplacementToolbar(cover, element) {
  const nearAncestors = selfAndAncestors(element).slice(1, 4);
  if (!nearAncestors.some((ancestor) => /toolbar|action/i.test(purposeHintsOf(ancestor)))) return false;
  return selfAndAncestors(cover).some(
    (bar) => /toolbar|action-?bar/i.test(purposeHintsOf(bar)) && !encloses(bar, element) && isShown(bar) && !!bar.querySelector(CONTROLS),
  );
}

/**
 * Tells whether the cover and the element belong to one widget, such as a field and its floating label.
 * @param {Element} cover
 * @param {Element} element
 */
function isPartOfSameWidget(cover, element) {
  if (cover.matches('label')) return true;
  // Custom widgets often put an invisible native field over the styled one.
  if (cover.matches('input, select') && !isShown(cover)) return true;
  if (element.matches('a') && cover.closest('a')?.getAttribute('href') === element.getAttribute('href')) return true;

  const nearAncestors = selfAndAncestors(element).slice(1, 4);
  const shared = nearAncestors.filter((ancestor) => encloses(ancestor, cover));
  const isFieldWrapper = (/** @type {Element} */ ancestor) =>
    /select|combo|field|input|picker|switch|check|slider/i.test(purposeHintsOf(ancestor)) && ancestor.getBoundingClientRect().height < 100;
  if (element.matches('input') && shared.some(isFieldWrapper)) return true;
  return shared.some((ancestor) => /carousel|slide|swiper|gallery|stack|avatar/i.test(purposeHintsOf(ancestor)));
}

/**
 * Tells whether the cover belongs to a backdrop over most of the viewport, with a popup or a usable control on it.
 * @param {Element} cover
 * @param {Element} element
 */
function isBackdropInUse(cover, element) {
  const isSeparateOverlay = (/** @type {Element} */ other) => isOutOfFlow(other) && !encloses(other, element);
  const layer = selfAndAncestors(cover).findLast(isSeparateOverlay) ?? cover;
  const previous = layer.previousElementSibling;
  const hasBackdrop = fillsViewport(layer) || (!!previous && css(previous, 'position') === 'fixed' && fillsViewport(previous));
  if (!hasBackdrop) return false;

  if ([...document.querySelectorAll(POPUPS)].some((popup) => isOpenPopupWithout(popup, element))) return true;
  const layers = [layer, layer.nextElementSibling, previous].filter((other) => other !== null).filter(isSeparateOverlay);
  return layers.some((other) => subtree(other, 500).some(isUsableControl));
}

/**
 * Tells whether the element covers more than 80% of the viewport.
 * @param {Element} element
 */
function fillsViewport(element) {
  const view = viewport();
  return areaOf(overlap(element.getBoundingClientRect(), view)) > 0.8 * view.width * view.height;
}

/**
 * Tells whether the element is a control that a click reaches. Those of the page's header do not count.
 * @param {Element} element
 */
function isUsableControl(element) {
  if (!element.matches(CONTROLS) || !isShown(element) || element.closest('header, [role=banner]')) return false;
  return pointsOn(element).some((point) => !interceptor(element, point));
}

/**
 * Tells whether the element looks like a carousel's slide: it is wide, with a sibling of the same width beside it.
 * @param {Element} element
 * @param {DOMRect} frame
 */
function isSlide(element, frame) {
  const { width, top } = element.getBoundingClientRect();
  if (width <= frame.width / 5 || element.matches(`td, th, ${CONTROLS}`)) return false;
  return [element.previousElementSibling, element.nextElementSibling].some((sibling) => {
    if (sibling?.localName !== element.localName) return false;
    const box = sibling.getBoundingClientRect();
    return Math.abs(box.width - width) < 2 && Math.abs(box.top - top) < 2;
  });
}

/**
 * Tells whether an element outside `frame` looks like a panel that slides in.
 * @param {Element} element
 * @param {DOMRect} frame
 */
function isDrawer(element, frame) {
  const hasTransition = parseFloat(css(element, 'transition-duration')) > 0;
  if (hasTransition && /transform|translate|left|right|top|bottom|margin|inset|all/.test(css(element, 'transition-property'))) return true;
  if (!element.matches('aside, [role$=dialog]') && !DRAWERS.test(purposeHintsOf(element))) return false;
  const box = element.getBoundingClientRect();
  const isBeside = box.right <= frame.left + 1 || box.left >= frame.right - 1;
  return isBeside || css(element, 'transform') !== 'none' || css(element, 'position') === 'fixed';
}

/**
 * Tells whether the parts look collapsed: an `aria-expanded=false` toggle controls one of them, or such a toggle or a
 * "read more" link is next to the outermost.
 * @param {Element[]} parts Nested elements, the outermost last.
 */
function hasClosedToggle(parts) {
  for (const toggle of document.querySelectorAll('[aria-expanded=false]')) {
    if (parts.some((part) => part.id && toggle.getAttribute('aria-controls') === part.id)) return true;
  }
  const outermost = parts[parts.length - 1];
  return [outermost.previousElementSibling, outermost.nextElementSibling].some((sibling) => {
    if (!sibling) return false;
    return sibling.ariaExpanded === 'false' || /^(read|show|see) (more|all)/i.test(sibling.textContent?.trim() ?? '');
  });
}
