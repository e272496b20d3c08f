// Implements the agent's tool `check_accessibility`, which checks an element's contrast, target size, pointer events,
// role and name. Runs in the page.
/** @import { Box, Diagnosis, Finding, Rule } from './types.js' */
import { addTemporaryStyle, canvasOf, css, nameOf, scrollTemporarilyTo, selfAndAncestors, sizeOf } from '../../driver/scripts/dom.js';
import { isDisabled } from '../../driver/scripts/visibility.js';
import { Cascade } from './cascade.js';
import { contrastOf, hexOf, textsIn } from './contrast.js';
import { finding, joinCauses } from './finding.js';
import { pointerFindings, whyNotDrawn } from './layout.js';
import { coverFindings } from './stacking.js';

/** The name of the CSS custom highlight that `hideText` registers. */
const HIGHLIGHT = 'webwitness-text';
/** Matches the ARIA roles of interactive elements. */
const OPERABLE = /^(button|link|checkbox|radio|switch|tab|menuitem.*|option|textbox|searchbox|combobox|listbox|slider|spinbutton)$/;
/** The smallest side of a click target that WCAG AA allows, in CSS pixels. */
const MIN_TARGET = 24;
/** The side of a touch target that WCAG AAA asks for, in CSS pixels. */
const COMFORTABLE_TARGET = 44;

/**
 * The steps that undo `hideText`.
 * @type {(() => void)[]}
 */
let undoSteps = [];

/**
 * Makes the element's text transparent until `showText`, so that a screenshot shows what is behind it. It uses the CSS
 * Custom Highlight API, which leaves the DOM unchanged.
 * @param {Element} element
 */
export function hideText(element) {
  const texts = textsIn(element);
  const scrollBack = scrollTemporarilyTo(element);
  const owners = texts.map((text) => text.element);
  const removeStyle = addTemporaryStyle(owners, `::highlight(${HIGHLIGHT}) { color: transparent; text-shadow: none }`);
  CSS.highlights.set(HIGHLIGHT, new Highlight(...texts.flatMap(({ ranges }) => ranges)));
  undoSteps = [scrollBack, removeStyle, () => CSS.highlights.delete(HIGHLIGHT)];
}

/** Undoes `hideText`. */
export function showText() {
  const steps = undoSteps;
  undoSteps = [];
  for (const undo of steps) undo();
}

/**
 * Runs the accessibility checks on an element. Call `hideText` first.
 * @param {Element} element
 * @param {Rule[][]} rules The matched CSS rules of the element, and then of each ancestor.
 * @param {{ role: string, name: string, png: string | null, area: Box }} seen The element's role and accessible name,
 *   and a screenshot taken with its text hidden. `area` is the screenshot's extent, measured from the element's top
 *   left corner.
 * @returns {Promise<Diagnosis>}
 */
export async function checkAccessibility(element, rules, { role, name, png, area }) {
  const MAX_CONTRAST_FINDINGS = 5;
  const cascade = new Cascade(element, rules);
  const notDrawn = whyNotDrawn(element, cascade);
  if (notDrawn) {
    const hidden = finding('error', 'hidden', 'it is not drawn, so no one can use it', notDrawn);
    return { subject: nameOf(element), findings: [hidden], measured: {} };
  }

  const box = element.getBoundingClientRect();
  const covers = coverFindings(element);
  // A picture of a covered element shows the cover, and says nothing about the text's background.
  let backdrop;
  if (png && !covers.length) {
    backdrop = { picture: await canvasOf(png), area: new DOMRect(box.x + area.x, box.y + area.y, area.width, area.height) };
  }
  const contrasts = [];
  for (const text of textsIn(element)) contrasts.push(contrastOf(text, backdrop));
  contrasts.sort((a, b) => a.ratio / a.needed - b.ratio / b.needed);
  const failing = contrasts.filter(({ ratio, needed }) => ratio < needed).slice(0, MAX_CONTRAST_FINDINGS);

  const isCramped = OPERABLE.test(role) && Math.min(box.width, box.height) < COMFORTABLE_TARGET;
  const touchAdvice = isCramped ? ` (${COMFORTABLE_TARGET}×${COMFORTABLE_TARGET} is advised for touch)` : '';
  return {
    subject: nameOf(element),
    findings: [
      ...failing.map((contrast) => contrastFinding(contrast, cascade)),
      ...semanticFindings(element, role, name),
      ...targetSizeFindings(element, cascade, role),
      ...pointerFindings(element, cascade),
      ...covers,
    ],
    measured: {
      role,
      name: JSON.stringify(name),
      contrast: contrasts.length ? describeContrast(contrasts[0]) : 'it has no text',
      'target size': `${sizeOf(box)}${touchAdvice}`,
      'pointer-events': css(element, 'pointer-events'),
    },
  };
}

/**
 * Formats a ratio with two decimals. A failing ratio is never rounded up to the passing value: 4.499 becomes 4.49.
 * @param {{ ratio: number, needed: number }} contrast
 */
function shownRatio({ ratio, needed }) {
  return `${(ratio < needed ? Math.min(ratio, needed - 0.01) : ratio).toFixed(2)}:1`;
}

/**
 * @param {ReturnType<typeof contrastOf>} contrast
 * @param {Cascade} cascade
 * @returns {Finding}
 */
function contrastFinding(contrast, cascade) {
  const { element, foreground, background, isSampled, needed } = contrast;
  const problem = `${shownRatio(contrast)} in ${nameOf(element)} (${hexOf(foreground)} on ${hexOf(background)}) fails WCAG AA, which needs ${needed}:1`;
  const against = isSampled ? 'the worst of the pixels drawn behind it' : explainBackground(element, cascade);
  const opacityCauses = selfAndAncestors(element)
    .filter((ancestor) => css(ancestor, 'opacity') !== '1')
    .map((ancestor) => cascade.explain(ancestor, 'opacity'));
  const cause = joinCauses([`${cascade.explain(element, 'color')}, against ${against}`, ...opacityCauses]);
  return finding(isDisabled(element) ? 'info' : 'error', 'contrast', problem, cause);
}

/**
 * Names the declaration that sets the nearest background colour behind the element.
 * @param {Element} element
 * @param {Cascade} cascade
 */
function explainBackground(element, cascade) {
  const painter = selfAndAncestors(element).find((ancestor) => css(ancestor, 'background-color') !== 'rgba(0, 0, 0, 0)');
  return painter ? cascade.explain(painter, 'background-color') : "the page's default background";
}

/**
 * Sums up the worst contrast of an element's texts.
 * @param {ReturnType<typeof contrastOf>} contrast
 */
function describeContrast(contrast) {
  const { ratio, needed, isLarge, foreground, background } = contrast;
  const neededForAaa = isLarge ? 4.5 : 7;
  let level = 'fails AA';
  if (ratio >= neededForAaa) level = 'passes AA and AAA';
  else if (ratio >= needed) level = 'passes AA';
  return `${shownRatio(contrast)}, ${hexOf(foreground)} on ${hexOf(background)}; ${level} for ${isLarge ? 'large' : 'normal'} text`;
}

/**
 * Checks the element's accessible name, its role, and whether the keyboard can reach it.
 * @param {Element} element
 * @param {string} role
 * @param {string} name
 * @returns {Finding[]}
 */
function semanticFindings(element, role, name) {
  const isOperable = OPERABLE.test(role);
  const { tabIndex } = /** @type {HTMLElement} */ (element);
  const findings = [];
  if ((isOperable || role === 'image') && !name.trim()) {
    const cause = 'it has no text, label, alt, aria-label or aria-labelledby';
    findings.push(finding('error', 'name', `this ${role} has no accessible name`, cause));
  }
  const ariaHidden = selfAndAncestors(element).find((ancestor) => ancestor.matches('[aria-hidden=true]'));
  if (ariaHidden && tabIndex >= 0) {
    const problem = 'it takes the focus, but screen readers are not told of it';
    findings.push(finding('error', 'role', problem, `aria-hidden on ${nameOf(ariaHidden)}`));
  }
  if (isClickableWithoutRole(element)) {
    const cause = 'it is not a <button> or a link, and has no role attribute';
    findings.push(finding('warning', 'role', 'it is made to be clicked, but has no such role', cause));
  }
  // Options and menu items are reached with the arrow keys, and need no tabindex.
  if (isOperable && element.hasAttribute('role') && !element.hasAttribute('tabindex') && tabIndex < 0 && !/option|menuitem/.test(role)) {
    findings.push(finding('warning', 'keyboard', 'the keyboard cannot reach it', `role="${role}" without tabindex`));
  }
  return findings;
}

/** @param {Element} element */
function isClickableWithoutRole(element) {
  const isInControl = selfAndAncestors(element).some((ancestor) =>
    ancestor.matches('a[href], button, label, summary, input, select, [role]'),
  );
  return !isInControl && (element.hasAttribute('onclick') || css(element, 'cursor') === 'pointer');
}

/**
 * Checks that a control is large enough to click. WCAG exempts inline links, and controls that have the browser's
 * default size.
 * @param {Element} element
 * @param {Cascade} cascade
 * @param {string} role
 * @returns {Finding[]}
 */
function targetSizeFindings(element, cascade, role) {
  if (!OPERABLE.test(role) && !isClickableWithoutRole(element)) return [];
  const box = element.getBoundingClientRect();
  const isInSentence = css(element, 'display') === 'inline' && element.parentElement?.textContent?.trim() !== element.textContent?.trim();
  if (Math.min(box.width, box.height) >= MIN_TARGET || isInSentence) return [];

  const problem = `${sizeOf(box)} is smaller than the ${MIN_TARGET}×${MIN_TARGET} of WCAG AA`;
  const sizing = cascade.explainAuthored(element, ['width', 'height', 'font-size']);
  if (sizing) return [finding('warning', 'target size', problem, sizing)];
  if (cascade.authored(element, 'padding-top'))
    return [finding('warning', 'target size', problem, cascade.explain(element, 'padding-top'))];
  if (element.matches('input, button, select')) {
    return [finding('info', 'target size', problem, "the browser's own size, which WCAG excepts")];
  }
  return [finding('warning', 'target size', problem, 'its content is all that sizes it')];
}
