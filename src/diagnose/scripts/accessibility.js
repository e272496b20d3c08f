// `check_accessibility`: contrast, target size, pointer events, role and name.
/** @import { Box, Diagnosis, Finding, Rule } from './types.js' */
import { Cascade } from './cascade.js';
import { contrastOf, hexOf, textsIn } from './contrast.js';
import { canvasOf, css, lineage, nameOf, sizeOf, styleRootsOf, visit } from '../../driver/scripts/dom.js';
import { finding } from './finding.js';
import { pointerFindings, whyNotDrawn } from './layout.js';
import { coverFindings } from './stacking.js';
import { isDisabled } from '../../driver/scripts/visibility.js';

const HIGHLIGHT = 'webwitness-text';
const OPERABLE = /^(button|link|checkbox|radio|switch|tab|menuitem.*|option|textbox|searchbox|combobox|listbox|slider|spinbutton)$/;
const MIN_TARGET = 24;
const COMFORTABLE_TARGET = 44;

let restorePage = () => {};

/** Leaves its text out of the picture, and the DOM as it is, until `showText`. @param {Element} element */
export function hideText(element) {
  const texts = textsIn(element);
  const undoings = [
    visit(element),
    styleRootsOf(
      texts.map(({ at }) => at),
      `::highlight(${HIGHLIGHT}) { color: transparent; text-shadow: none }`,
    ),
    () => CSS.highlights.delete(HIGHLIGHT),
  ];
  CSS.highlights.set(HIGHLIGHT, new Highlight(...texts.flatMap(({ ranges }) => ranges)));
  restorePage = () => undoings.splice(0).forEach((undo) => undo());
}

export function showText() {
  restorePage();
}

/** Two decimals, but never rounded up to a level that it misses. @param {{ ratio: number, needed: number }} contrast */
function shownRatio({ ratio, needed }) {
  return `${(ratio < needed ? Math.min(ratio, needed - 0.01) : ratio).toFixed(2)}:1`;
}

/** @param {ReturnType<typeof contrastOf>} contrast @param {Cascade} cascade @returns {Finding} */
function contrastFinding(contrast, cascade) {
  const { at, foreground, background, isSampled, needed } = contrast;
  const painter = lineage(at).find((ancestor) => css(ancestor, 'background-color') !== 'rgba(0, 0, 0, 0)');
  const styled = painter ? cascade.blame(painter, 'background-color') : "the page's default background";
  const faded = lineage(at)
    .filter((ancestor) => css(ancestor, 'opacity') !== '1')
    .map((ancestor) => cascade.blame(ancestor, 'opacity'));
  const problem = `${shownRatio(contrast)} in ${nameOf(at)} (${hexOf(foreground)} on ${hexOf(background)}) fails WCAG AA, which needs ${needed}:1`;
  const cause = [cascade.blame(at, 'color'), isSampled ? 'the worst of the pixels drawn behind it' : styled].join(', against ');
  return finding(isDisabled(at) ? 'info' : 'error', 'contrast', problem, [cause, ...faded].join('; '));
}

/** @param {Element} element @param {Cascade} cascade @param {string} role @param {string} name @returns {Finding[]} */
function controlFindings(element, cascade, role, name) {
  const isOperable = OPERABLE.test(role);
  const box = element.getBoundingClientRect();
  const findings = [];
  if ((isOperable || role === 'image') && !name.trim()) {
    findings.push(
      finding('error', 'name', `this ${role} has no accessible name`, 'it has no text, label, alt, aria-label or aria-labelledby'),
    );
  }
  const unheard = lineage(element).find((at) => at.matches('[aria-hidden=true]'));
  const tabIndex = /** @type {HTMLElement} */ (element).tabIndex;
  if (unheard && tabIndex >= 0)
    findings.push(
      finding('error', 'role', 'it takes the focus, but screen readers are not told of it', `aria-hidden on ${nameOf(unheard)}`),
    );
  const isInControl = lineage(element).some((at) => at.matches('a[href], button, label, summary, input, select, [role]'));
  const looksOperable = !isInControl && (element.hasAttribute('onclick') || css(element, 'cursor') === 'pointer');
  if (looksOperable)
    findings.push(
      finding(
        'warning',
        'role',
        'it is made to be clicked, but has no such role',
        'it is not a <button> or a link, and has no role attribute',
      ),
    );
  if (isOperable && element.hasAttribute('role') && !element.hasAttribute('tabindex') && tabIndex < 0 && !/option|menuitem/.test(role)) {
    findings.push(finding('warning', 'keyboard', 'the keyboard cannot reach it', `role="${role}" without tabindex`));
  }
  // WCAG excepts links in a sentence, and controls whose size is the browser's own.
  const isInSentence = css(element, 'display') === 'inline' && element.parentElement?.textContent?.trim() !== element.textContent?.trim();
  const sized =
    cascade.blameAny(element, ['width', 'height', 'font-size']) ||
    (cascade.authored(element, 'padding-top') && cascade.blame(element, 'padding-top'));
  if ((isOperable || looksOperable) && Math.min(box.width, box.height) < MIN_TARGET && !isInSentence) {
    const isNative = !sized && element.matches('input, button, select');
    const problem = `${sizeOf(box)} is smaller than the ${MIN_TARGET}×${MIN_TARGET} of WCAG AA`;
    findings.push(
      finding(
        isNative ? 'info' : 'warning',
        'target size',
        problem,
        sized || (isNative ? "the browser's own size, which WCAG excepts" : 'its content is all that sizes it'),
      ),
    );
  }
  return findings;
}

/**
 * @param {Element} element @param {Rule[][]} rules
 * @param {{ role: string, name: string, png: string | null, area: Box }} seen `png` shows `area`, from the element's corner
 * @returns {Promise<Diagnosis>}
 */
export async function checkAccessibility(element, rules, { role, name, png, area }) {
  const cascade = new Cascade(element, rules);
  const notDrawn = whyNotDrawn(element, cascade);
  if (notDrawn)
    return {
      subject: nameOf(element),
      findings: [finding('error', 'hidden', 'it is not drawn, so no one can use it', notDrawn)],
      measured: {},
    };
  const box = element.getBoundingClientRect();
  const covers = coverFindings(element);
  // A picture of something covered shows the cover.
  const picture = png && !covers.length ? await canvasOf(png) : undefined;
  const pictured = new DOMRect(box.x + area.x, box.y + area.y, area.width, area.height);
  const contrasts = textsIn(element)
    .map((text) => contrastOf(text, picture, pictured))
    .sort((a, b) => a.ratio / a.needed - b.ratio / b.needed);
  const [worst] = contrasts;
  const level =
    worst && (worst.ratio >= (worst.isLarge ? 4.5 : 7) ? 'passes AA and AAA' : worst.ratio >= worst.needed ? 'passes AA' : 'fails AA');
  const isCramped = OPERABLE.test(role) && Math.min(box.width, box.height) < COMFORTABLE_TARGET;
  return {
    subject: nameOf(element),
    findings: [
      ...contrasts
        .filter(({ ratio, needed }) => ratio < needed)
        .slice(0, 5)
        .map((contrast) => contrastFinding(contrast, cascade)),
      ...controlFindings(element, cascade, role, name),
      ...pointerFindings(element, cascade),
      ...covers,
    ],
    measured: {
      role,
      name: JSON.stringify(name),
      contrast: worst
        ? `${shownRatio(worst)}, ${hexOf(worst.foreground)} on ${hexOf(worst.background)}; ${level} for ${worst.isLarge ? 'large' : 'normal'} text`
        : 'it has no text',
      'target size': `${sizeOf(box)}${isCramped ? ` (${COMFORTABLE_TARGET}×${COMFORTABLE_TARGET} is advised for touch)` : ''}`,
      'pointer-events': css(element, 'pointer-events'),
    },
  };
}
