// Tells what a page hides on purpose from what it hides by mistake. In doubt, it is on purpose.
import { css, holds, isOutOfFlow, lineage, overlap, subtree, viewport } from '../../driver/scripts/dom.js';
import { interceptor, isDisabled, pointsOn } from '../../driver/scripts/visibility.js';

export const CONTROLS = `a[href], button, input:not([type=hidden]), select, textarea, summary, [role=button], [role=link], [role=checkbox],
  [role=radio], [role=switch], [role=tab], [role^=menuitem], [role=option], [role=combobox], [role=textbox], [role=slider]`;
const MODALS = ':modal, [aria-modal=true]';
const POPUPS = `dialog[open], :popover-open, [role$=dialog], [role=menu], [role=listbox], [role=tooltip], [role=alert], [role=status],
  [class*=dropdown-menu], [class*=popover i], [class*=datepicker i], [class*=cookie i], [id*=cookie i], [class*=consent i]`;
const SLIDING = /carousel|slide|swiper|slick|splide|marquee|ticker|gallery|scroll|virtual|(^| )ps( |$)|tabs|monaco|leaflet|viewport/i;
const DRAWERS = /drawer|sidebar|side-?nav|off-?canvas|menu|nav|sheet|flyout|collaps|accordion|toast|snackbar|closed|hidden/i;

/** @param {Element} element */
const namesOf = (element) =>
  [element.localName, ...['class', 'id', 'role', 'aria-roledescription'].map((name) => element.getAttribute(name) ?? '')].join(' ');

/** @param {Element} element */
export function isShown(element) {
  const { width, height } = element.getBoundingClientRect();
  const isClippedAway = (/** @type {Element} */ at) =>
    (isOutOfFlow(at) && css(at, 'clip') !== 'auto') || /^inset\((50|100)%/.test(css(at, 'clip-path'));
  return (
    Math.min(width, height) > 4 &&
    element.checkVisibility({ visibilityProperty: true, opacityProperty: true }) &&
    !lineage(element).some(isClippedAway)
  );
}

/** Whether the page itself says that it is not for use now, as behind a modal. @param {Element} element */
export function isSetAside(element) {
  const modal = [...document.querySelectorAll(MODALS)].filter(isShown).findLast((it) => pointsOn(it).length);
  const isFloating = lineage(element).some((at) => at.matches(POPUPS));
  return (
    !isShown(element) ||
    isDisabled(element) ||
    lineage(element).some((at) => at.ariaHidden === 'true' || at.hasAttribute('inert') || at.ariaBusy === 'true') ||
    (!!modal && !holds(modal, element) && !isFloating)
  );
}

/** Whether it is an open popup, the backdrop of one, or a part of the control that it lies over. @param {Element} cover @param {Element} element */
export function coversOnPurpose(cover, element) {
  const isOpen = (/** @type {Element} */ popup) =>
    isShown(popup) && !holds(popup, element) && !!popup.textContent?.trim() && pointsOn(popup).length > 0;
  if (lineage(cover).some((at) => at.matches(POPUPS) && isOpen(at))) return true;
  // A bar of actions for what is selected takes the usual one's place.
  const isActionBar = (/** @type {Element} */ at) =>
    /toolbar|action-?bar/i.test(namesOf(at)) && !holds(at, element) && isShown(at) && !!at.querySelector(CONTROLS);
  if (/toolbar|action/i.test(lineage(element).slice(1, 4).map(namesOf).join()) && lineage(cover).some(isActionBar)) return true;
  // A real field lies unseen over a painted one.
  if (cover.matches('input, select, label') && (!isShown(cover) || cover.matches('label'))) return true;
  const near = lineage(element).slice(1, 4);
  if (
    element.matches('input') &&
    near.some(
      (at) =>
        holds(at, cover) &&
        /select|combo|field|input|picker|switch|check|slider/i.test(namesOf(at)) &&
        at.getBoundingClientRect().height < 100,
    )
  )
    return true;
  if (element.matches('a') && cover.closest('a')?.getAttribute('href') === element.getAttribute('href')) return true;
  if (near.some((at) => holds(at, cover) && /carousel|slide|swiper|gallery|stack|avatar/i.test(namesOf(at)))) return true;

  const layer = lineage(cover).findLast((at) => isOutOfFlow(at) && !holds(at, element)) ?? cover;
  const [view, spans] = [viewport(), overlap(layer.getBoundingClientRect(), viewport())];
  const veil = [layer, layer.previousElementSibling].find((at) => {
    const { width, height } = at && css(at, 'position') === 'fixed' ? overlap(at.getBoundingClientRect(), view) : spans;
    return width * height > 0.8 * view.width * view.height;
  });
  if (!veil) return false;
  // A backdrop is meant while something stands on it.
  const stands = (/** @type {Element} */ control) =>
    isShown(control) && pointsOn(control).some((point) => !interceptor(control, point)) && !control.closest('header, [role=banner]');
  const above = [layer, layer.nextElementSibling, layer.previousElementSibling]
    .filter((at) => !!at)
    .filter((at) => isOutOfFlow(at) && !holds(at, element));
  return (
    [...document.querySelectorAll(POPUPS)].some(isOpen) ||
    above.some((at) => subtree(at, 500).some((it) => it.matches(CONTROLS) && stands(it)))
  );
}

/** Whether it shows a spinner, which may yet go. @param {Element} cover */
export function isLoading(cover) {
  return (
    isShown(cover) &&
    subtree(cover, 30).some((at) => /loader|loading|spin|progressbar|\b(sync|refresh)\b/i.test(namesOf(at)) && isShown(at))
  );
}

/** Whether a closed menu, a carousel or a "read more" holds it. @param {Element} element @param {Element} clipper */
export function clipsOnPurpose(element, clipper) {
  const [frame, box, line] = [clipper.getBoundingClientRect(), element.getBoundingClientRect(), lineage(element)];
  const between = line.slice(0, line.indexOf(clipper));
  const isSideways = box.left < frame.left - 1 || box.right > frame.right + 1;
  const isShortened = [...between, clipper].some(
    (at) => css(at, 'text-overflow') === 'ellipsis' || css(at, '-webkit-line-clamp') !== 'none',
  );
  const isAnimated = /height|width/.test(css(clipper, 'transition-property')) || css(clipper, 'mask-image') !== 'none';
  const isPaged = between.some((at) => at.getAnimations().length) || (isSideways && between.some(isSlide));
  const names = [...between.slice(-2), clipper, ...lineage(clipper).slice(1, 3)].filter((at) => !at.matches('html, body')).map(namesOf);
  const isNamedSo = (isSideways ? names : [namesOf(clipper)]).some((it) =>
    (isSideways ? SLIDING : /scroll|virtual|carousel|collaps|(^| )ps( |$)/i).test(it),
  );
  return (
    Math.min(frame.width, frame.height) <= 4 ||
    isShortened ||
    isAnimated ||
    isPaged ||
    isNamedSo ||
    hasShutToggle([...between, clipper]) ||
    isParked(element, frame)
  );

  /** @param {Element} at */
  function isSlide(at) {
    const { width, top } = at.getBoundingClientRect();
    const isTwin = (/** @type {Element | null} */ other) =>
      other?.localName === at.localName &&
      Math.abs(other.getBoundingClientRect().width - width) < 2 &&
      Math.abs(other.getBoundingClientRect().top - top) < 2;
    return width > frame.width / 5 && !at.matches(`td, th, ${CONTROLS}`) && [at.previousElementSibling, at.nextElementSibling].some(isTwin);
  }
}

/** Whether it waits outside `frame` to slide in, or is there only for the keyboard. @param {Element} element @param {DOMRect} frame */
export function isParked(element, frame) {
  const isOutside = (/** @type {Element} */ at) => {
    const { width, height } = overlap(at.getBoundingClientRect(), frame);
    return Math.min(width, height) <= 1;
  };
  const moved = lineage(element).filter(isOutside);
  const slides = (/** @type {Element} */ at) =>
    parseFloat(css(at, 'transition-duration')) > 0 &&
    /transform|translate|left|right|top|bottom|margin|inset|all/.test(css(at, 'transition-property'));
  const isBeside = (/** @type {Element} */ at) =>
    at.getBoundingClientRect().right <= frame.left + 1 || at.getBoundingClientRect().left >= frame.right - 1;
  const isDrawer = (/** @type {Element} */ at) =>
    slides(at) ||
    ((at.matches('aside, [role$=dialog]') || DRAWERS.test(namesOf(at))) &&
      (isBeside(at) || css(at, 'transform') !== 'none' || css(at, 'position') === 'fixed'));
  const isForKeyboard =
    element.matches('a[href^="#"], [tabindex="-1"], [type=checkbox], [type=radio], [type=file]') ||
    /skip|sr-only|visually|screen-?reader|offscreen/i.test(moved.map(namesOf).join());
  return (moved.length > 0 && isForKeyboard) || moved.slice(1).some(isDrawer) || (moved.length > 0 && hasShutToggle(moved));
}

/** @param {Element[]} parts */
function hasShutToggle(parts) {
  const [outermost, toggles] = [parts[parts.length - 1], [...document.querySelectorAll('[aria-expanded=false]')]];
  const isNext = (/** @type {Element | null} */ at) =>
    !!at && (at.ariaExpanded === 'false' || /^(read|show|see) (more|all)/i.test(at.textContent?.trim() ?? ''));
  const controls = (/** @type {Element} */ toggle) => parts.some((at) => at.id && toggle.getAttribute('aria-controls') === at.id);
  return toggles.some(controls) || [outermost.previousElementSibling, outermost.nextElementSibling].some(isNext);
}
