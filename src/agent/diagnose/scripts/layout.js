// Implements the agent's tools `diagnose_layout`, for a single element, and `get_computed_layout`. Runs in the page.
/** @import { Declared, Diagnosis, Finding, Rule } from './types.js' */
import { css, cssNumber, describeBox, nameOf, parentOf, rounded, selfAndAncestors, sizeOf, viewport } from '../../driver/scripts/dom.js';
import { boxesOf, pointsOn, stackAt } from '../../driver/scripts/visibility.js';
import { Cascade, sourceOf, textOf } from './cascade.js';
import { contrastOf, hexOf, textsIn } from './contrast.js';
import { finding, joinCauses } from './finding.js';
import { clipFindings, contentFindings, fixedOrStickyFindings, offScreenFindings, spillFindings } from './overflow.js';
import { coverFindings, ineffectiveZIndexFindings } from './stacking.js';

/** The properties that `computedLayout` lists by default, even if the page does not set them. */
const ALWAYS_SHOWN = ['display', 'position', 'box-sizing', 'width', 'height', 'z-index', 'color', 'font-size'];
/** An element whose effective opacity is below this is reported as invisible. */
const MIN_VISIBLE_OPACITY = 0.1;
/** Text whose contrast ratio is no higher than this is reported as invisible. */
const MAX_INVISIBLE_CONTRAST = 1.1;
/** How many overridden declarations are listed for one property. */
const MAX_OVERRIDDEN_SHOWN = 3;

/**
 * Explains why the element is not drawn at all. The text is empty if it is drawn.
 * @param {Element} element
 * @param {Cascade} cascade
 */
export function whyNotDrawn(element, cascade) {
  const outermostDisplayNone = selfAndAncestors(element).findLast((ancestor) => css(ancestor, 'display') === 'none');
  if (outermostDisplayNone) {
    if (!cascade.authored(outermostDisplayNone, 'display')) {
      if (outermostDisplayNone.matches('[hidden]')) return `the hidden attribute on ${nameOf(outermostDisplayNone)} gives it display: none`;
      if (outermostDisplayNone.matches('dialog, [popover]')) return `${nameOf(outermostDisplayNone)} is not open, so it has display: none`;
    }
    return cascade.explain(outermostDisplayNone, 'display');
  }
  if (css(element, 'display') === 'contents' || element.checkVisibility()) return '';

  const ancestors = selfAndAncestors(element).slice(1);
  const closedDetails = ancestors.find((ancestor) => ancestor.matches('details:not([open])'));
  if (closedDetails) return `${nameOf(closedDetails)} is not open`;
  const skipped = ancestors.find((ancestor) => css(ancestor, 'content-visibility') === 'hidden');
  if (skipped) return cascade.explain(skipped, 'content-visibility');
  const unslotted = selfAndAncestors(element).find((ancestor) => ancestor.parentElement?.shadowRoot && !ancestor.assignedSlot);
  if (unslotted) return `no slot takes ${nameOf(unslotted)}`;
  return `${nameOf(parentOf(element) ?? element)} does not draw its children`;
}

/**
 * Reports why the element receives no clicks: `inert` or `pointer-events: none`.
 * @param {Element} element
 * @param {Cascade} cascade
 * @returns {Finding[]}
 */
export function pointerFindings(element, cascade) {
  const inert = selfAndAncestors(element).find((ancestor) => ancestor.hasAttribute('inert'));
  if (inert) return [finding('warning', 'pointer events', 'it takes no input', `the inert attribute on ${nameOf(inert)}`)];
  if (css(element, 'pointer-events') !== 'none') return [];
  return [finding('warning', 'pointer events', 'clicks pass through it', cascade.explain(element, 'pointer-events'))];
}

/**
 * Finds out whether the element is hidden, clipped, covered or overflowing, and why.
 * @param {Element} element
 * @param {Rule[][]} rules The matched CSS rules of the element, and then of each ancestor.
 * @returns {Diagnosis}
 */
export function diagnoseLayout(element, rules) {
  const cascade = new Cascade(element, rules);
  const notDrawn = whyNotDrawn(element, cascade);
  const { width, height } = element.getBoundingClientRect();
  const checks = [invisibilityFindings];
  if (width && height) checks.push(brokenImageOrInvisibleTextFindings, offScreenFindings, clipFindings, spillFindings, coverFindings);
  checks.push(contentFindings, fixedOrStickyFindings, pointerFindings, ineffectiveZIndexFindings, ineffectiveSizeFindings);
  const findings = notDrawn
    ? [finding('error', 'hidden', 'it is not drawn', notDrawn)]
    : checks.flatMap((check) => check(element, cascade));
  return {
    subject: nameOf(element),
    findings: [...findings, ...declarationFindings(element, cascade)],
    measured: {
      box: describeBox(element),
      viewport: sizeOf(viewport()),
      display: css(element, 'display'),
      position: css(element, 'position'),
    },
  };
}

/**
 * Lists the element's box and computed values, each with the rule that set it.
 * @param {Element} element
 * @param {Rule[][]} rules The matched CSS rules of the element, and then of each ancestor.
 * @param {string[]} wanted The properties to show. If it is empty, `ALWAYS_SHOWN` and all that the page sets are shown.
 * @returns {Diagnosis}
 */
export function computedLayout(element, rules, wanted) {
  const cascade = new Cascade(element, rules);
  const winners = [...cascade.declaredOn(element)].map(([longhand, [winner]]) => ({ longhand, winner }));
  const authored = winners.map(({ winner }) => winner).filter(({ name, rule }) => !rule.isBrowsers && !name.startsWith('--'));
  const names = wanted.length ? wanted.map(cssPropertyName) : [...new Set([...ALWAYS_SHOWN, ...authored.map(({ name }) => name)])];
  const values = names.map((name) => {
    // To find a shorthand's source, use one of its longhands that no other declaration overrides.
    const longhand = winners.find(({ winner }) => winner.name === name)?.longhand ?? name;
    return `${name}: ${css(element, name) || '(no value)'}${provenance(element, cascade, longhand)}`;
  });
  return {
    subject: nameOf(element),
    findings: declarationFindings(element, cascade),
    measured: {
      box: describeBox(element),
      margin: fourSides(element, 'margin-*'),
      border: fourSides(element, 'border-*-width'),
      padding: fourSides(element, 'padding-*'),
      'computed values': values,
    },
  };
}

/**
 * Reports why the element cannot be seen although it is laid out.
 * @param {Element} element
 * @param {Cascade} cascade
 * @returns {Finding[]}
 */
function invisibilityFindings(element, cascade) {
  const chain = selfAndAncestors(element);
  const findings = [];
  if (css(element, 'visibility') !== 'visible') {
    findings.push(finding('error', 'hidden', 'it keeps its space, but is invisible', cascade.explain(element, 'visibility')));
  }

  const opacity = chain.reduce((product, ancestor) => product * cssNumber(ancestor, 'opacity'), 1);
  if (opacity < MIN_VISIBLE_OPACITY) {
    const faintest = chain.reduce((a, b) => (cssNumber(b, 'opacity') < cssNumber(a, 'opacity') ? b : a));
    const problem = `it is transparent, with an opacity of ${rounded(opacity)} in all`;
    findings.push(finding('error', 'hidden', problem, cascade.explain(faintest, 'opacity')));
  }

  for (const ancestor of chain) {
    const property = emptyClipProperty(ancestor);
    if (property) findings.push(finding('error', 'hidden', 'it is clipped to nothing', cascade.explain(ancestor, property)));
  }

  const box = element.getBoundingClientRect();
  if ((!box.width || !box.height) && css(element, 'display') !== 'contents') {
    const showsContent = boxesOf(element).length > 0;
    findings.push(finding(showsContent ? 'warning' : 'error', 'zero size', `its box is ${sizeOf(box)}`, whyZeroSize(element, cascade)));
  }
  return findings;
}

/**
 * Returns the property, if any, that clips the element to nothing.
 * @param {Element} element
 */
function emptyClipProperty(element) {
  // The "visually hidden" idiom: `rect()` with every edge at 0 or 1px.
  if (/^rect\((0|1)px, (0|1)px, (0|1)px, (0|1)px\)$/.test(css(element, 'clip')) && css(element, 'position') !== 'static') return 'clip';
  // An inset of 50% or more, or a circle of radius 0.
  if (/^(inset\(([5-9]\d%\)|.*100%)|circle\(0(px|%)?[ )])/.test(css(element, 'clip-path'))) return 'clip-path';
  return undefined;
}

/**
 * Explains why the element's width or height is 0.
 * @param {Element} element
 * @param {Cascade} cascade
 */
function whyZeroSize(element, cascade) {
  // Look for a `transform` or a `scale` that scales either axis to 0.
  const scaledAway = selfAndAncestors(element).find(
    (ancestor) =>
      /^matrix\(0, 0,|^matrix\([^,]+, [^,]+, 0, 0,/.test(css(ancestor, 'transform')) || /(^| )0( |$)/.test(css(ancestor, 'scale')),
  );
  if (scaledAway) return cascade.explainAuthored(scaledAway, ['transform']) || cascade.explain(scaledAway, 'scale');
  const size = element.getBoundingClientRect().width ? 'height' : 'width';
  const limits = [size, `max-${size}`, 'font-size'].filter((property) => cascade.authored(element, property));
  return joinCauses(limits.map((property) => cascade.explain(element, property))) || 'nothing in its flow gives it a size';
}

/**
 * Reports a broken image, or text that has the same colour as its background.
 * @param {Element} element
 * @param {Cascade} cascade
 * @returns {Finding[]}
 */
function brokenImageOrInvisibleTextFindings(element, cascade) {
  if (element instanceof HTMLImageElement && element.complete && element.currentSrc && !element.naturalWidth) {
    return [finding('error', 'broken image', 'its picture did not load', `${element.currentSrc} failed, or is no picture`)];
  }
  const [text] = textsIn(element);
  const [point] = pointsOn(element);
  if (!text?.ranges.length || text.element !== element || !point) return [];
  const { ratio, foreground, background } = contrastOf(text);
  if (ratio > MAX_INVISIBLE_CONTRAST || mayUseDarkScheme()) return [];

  // The computed background colour is reliable only if nothing else is painted behind the text.
  const chain = selfAndAncestors(element);
  const isPlainAncestor = (/** @type {Element} */ other) =>
    chain.includes(other) &&
    css(other, 'background-image') === 'none' &&
    css(other, 'opacity') === '1' &&
    ['::before', '::after'].every((pseudo) => getComputedStyle(other, pseudo).content === 'none');
  if (![...chain, ...stackAt(element, point)].every(isPlainAncestor)) return [];
  return [finding('error', 'hidden', `its text is ${hexOf(foreground)} on ${hexOf(background)}`, cascade.explain(element, 'color'))];
}

/** Tells whether the page allows a dark colour scheme, in which its default background is not white. */
function mayUseDarkScheme() {
  const fromMetaTag = document.querySelector('meta[name=color-scheme i]')?.getAttribute('content') ?? '';
  return css(document.documentElement, 'color-scheme').includes('dark') || fromMetaTag.includes('dark');
}

/**
 * Returns the CSS variables in a value that resolve to nothing and have no usable fallback.
 * @param {Element} element
 * @param {string} value
 * @returns {string[]}
 */
function unresolvedVariablesIn(element, value) {
  const missing = [];
  const uses = /var\(\s*(--[^\s,)]+)\s*/g;
  for (let use = uses.exec(value); use; use = uses.exec(value)) {
    const variable = use[1];
    const afterName = uses.lastIndex;
    const end = closingParenthesis(value, afterName);
    // Skip past the fallback. It is searched below, and only if the variable is empty.
    uses.lastIndex = end;
    if (css(element, variable)) continue;
    const hasFallback = value[afterName] === ',';
    if (hasFallback) missing.push(...unresolvedVariablesIn(element, value.slice(afterName + 1, end)));
    else missing.push(variable);
  }
  return missing;
}

/**
 * Returns the index of the parenthesis that closes the one open at `start`, or the text's length if there is none.
 * @param {string} text
 * @param {number} start
 */
function closingParenthesis(text, start) {
  let depth = 1;
  for (let index = start; index < text.length; index++) {
    if (text[index] === '(') depth++;
    if (text[index] === ')') depth--;
    if (depth === 0) return index;
  }
  return text.length;
}

/**
 * Reports declarations that the browser throws away.
 * @param {Element} element
 * @param {Cascade} cascade
 * @returns {Finding[]}
 */
function declarationFindings(element, cascade) {
  return [...unresolvedVariableFindings(element, cascade), ...invalidDeclarationFindings(element, cascade)];
}

/**
 * Reports declarations that use an undefined CSS variable. It checks those that win on the element, including inherited
 * ones.
 * @param {Element} element
 * @param {Cascade} cascade
 * @returns {Finding[]}
 */
function unresolvedVariableFindings(element, cascade) {
  const findings = [];
  for (const ancestor of selfAndAncestors(element)) {
    // A shorthand wins several longhands, and is checked once.
    /** @type {Set<Declared>} */
    const winners = new Set();
    for (const [property, [winner]] of cascade.declaredOn(ancestor)) {
      if (!property.startsWith('--') && cascade.declarer(element, property) === ancestor) winners.add(winner);
    }
    const inherited = ancestor === element ? '' : `, which it would inherit from ${nameOf(ancestor)},`;
    for (const declared of winners) {
      for (const variable of new Set(unresolvedVariablesIn(ancestor, declared.value))) {
        const declarer = cascade.declarer(ancestor, variable);
        // `--x: ;` is a known way to turn a declaration off, so it is not reported.
        if (declarer && !cascade.winner(declarer, variable)?.value.trim()) continue;
        const why = declarer
          ? `${variable} has no value: ${cascade.explain(ancestor, variable)}`
          : `${variable} is not defined on the element or any ancestor`;
        const problem = `${textOf(declared)}${inherited} is thrown away`;
        findings.push(finding('error', 'unresolved variable', problem, `${why}; it is used in ${sourceOf(declared.rule)}`));
      }
    }
  }
  return findings;
}

/**
 * @param {Element} element
 * @param {Cascade} cascade
 * @returns {Finding[]}
 */
function invalidDeclarationFindings(element, cascade) {
  const findings = [];
  for (const rule of cascade.rules.get(element) ?? []) {
    if (rule.isBrowsers) continue;
    for (const declaration of rule.declarations) {
      // Vendor prefixes and hacks such as `*zoom` are meant for other browsers.
      const isForOtherBrowser = /^[-*_]/.test(declaration.name) || /^-[a-z]/.test(declaration.value);
      if (declaration.isValid || isForOtherBrowser) continue;
      const problem = `the browser ignores ${textOf({ ...declaration, rule })}`;
      findings.push(finding('info', 'invalid', problem, `it is not valid, in ${sourceOf(rule)}`));
    }
  }
  return findings;
}

/**
 * Reports a `width` or a `height` that has no effect because the element is inline.
 * @param {Element} element
 * @param {Cascade} cascade
 * @returns {Finding[]}
 */
function ineffectiveSizeFindings(element, cascade) {
  if (css(element, 'display') !== 'inline') return [];
  // Replaced elements and SVG take a size even when they are inline.
  if (!(element instanceof HTMLElement) || element.matches('img, video, canvas, iframe, embed, object')) return [];
  const cause = cascade.explainAuthored(element, ['width', 'height']);
  return cause ? [finding('warning', 'no effect', 'a size does nothing with display: inline', cause)] : [];
}

/**
 * Says where a longhand's value comes from and what it overrides. The text is empty if nothing sets it.
 * @param {Element} element
 * @param {Cascade} cascade
 * @param {string} property
 */
function provenance(element, cascade, property) {
  const declarer = cascade.declarer(element, property);
  if (!declarer) return '';
  const [winner, ...losers] = cascade.declaredOn(declarer).get(property) ?? [];
  const cite = (/** @type {Declared} */ declared) => `${textOf(declared)} in ${sourceOf(declared.rule)}`;
  let text = `, set by ${cite(winner)}`;
  if (declarer !== element) text += `, inherited from ${nameOf(declarer)}`;
  const overridden = losers.filter(({ rule }) => !rule.isBrowsers).slice(0, MAX_OVERRIDDEN_SHOWN);
  if (overridden.length) text += `; it overrides ${overridden.map(cite).join(', and ')}`;
  return text;
}

/**
 * Turns a name such as `fontSize` into `font-size`. A variable keeps its case.
 * @param {string} name
 */
function cssPropertyName(name) {
  return name.startsWith('--') ? name : name.replace(/[A-Z]/g, '-$&').toLowerCase();
}

/**
 * Returns the top, right, bottom and left values of a property, separated by spaces.
 * @param {Element} element
 * @param {string} pattern A property's name, with `*` in place of the side.
 */
function fourSides(element, pattern) {
  return ['top', 'right', 'bottom', 'left'].map((side) => css(element, pattern.replace('*', side))).join(' ');
}
