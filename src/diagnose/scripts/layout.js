// `diagnose_layout` and `get_computed_layout`.
/** @import { Declared, Diagnosis, Finding, Rule } from './types.js' */
import { Cascade, sourceOf, textOf } from './cascade.js';
import { contrastOf, hexOf, textsIn } from './contrast.js';
import { css, lengthOf, lineage, nameOf, parentOf, placeOf, rounded, sizeOf, viewport } from '../../driver/scripts/dom.js';
import { finding } from './finding.js';
import { clipFindings, contentFindings, offScreenFindings, pinningFindings, spillFindings } from './overflow.js';
import { coverFindings, idleZIndex } from './stacking.js';
import { boxesOf, pointsOn, stackAt } from '../../driver/scripts/visibility.js';

const ALWAYS_SHOWN = ['display', 'position', 'box-sizing', 'width', 'height', 'z-index', 'color', 'font-size'];

/** Why it is not drawn at all; empty if it is. @param {Element} element @param {Cascade} cascade */
export function whyNotDrawn(element, cascade) {
  const line = lineage(element);
  const removed = line.findLast((at) => css(at, 'display') === 'none');
  if (removed?.matches('[hidden]') && !cascade.authored(removed, 'display'))
    return `the hidden attribute on ${nameOf(removed)} gives it display: none`;
  if (removed?.matches('dialog, [popover]') && !cascade.authored(removed, 'display'))
    return `${nameOf(removed)} is not open, so it has display: none`;
  if (removed) return cascade.blame(removed, 'display');
  if (css(element, 'display') === 'contents' || element.checkVisibility()) return '';
  const shut = line.slice(1).find((at) => at.matches('details:not([open])'));
  if (shut) return `${nameOf(shut)} is not open`;
  const skipped = line.slice(1).find((at) => css(at, 'content-visibility') === 'hidden');
  if (skipped) return cascade.blame(skipped, 'content-visibility');
  const unslotted = line.find((at) => at.parentElement?.shadowRoot && !at.assignedSlot);
  return unslotted ? `no slot takes ${nameOf(unslotted)}` : `${nameOf(parentOf(element) ?? element)} does not draw its children`;
}

/** Why it cannot be seen although it is laid out. @param {Element} element @param {Cascade} cascade @returns {Finding[]} */
function invisibilityFindings(element, cascade) {
  const line = lineage(element);
  const findings = [];
  if (css(element, 'visibility') !== 'visible')
    findings.push(finding('error', 'hidden', 'it keeps its space, but is invisible', cascade.blame(element, 'visibility')));
  const opacity = line.reduce((product, at) => product * lengthOf(at, 'opacity'), 1);
  if (opacity < 0.1) {
    const faintest = line.reduce((a, b) => (lengthOf(b, 'opacity') < lengthOf(a, 'opacity') ? b : a));
    findings.push(
      finding('error', 'hidden', `it is transparent, with an opacity of ${rounded(opacity)} in all`, cascade.blame(faintest, 'opacity')),
    );
  }
  for (const at of line) {
    const isEmptyClip = /^rect\((0|1)px, (0|1)px, (0|1)px, (0|1)px\)$/.test(css(at, 'clip')) && css(at, 'position') !== 'static';
    const isEmptyPath = /^(inset\(([5-9]\d%\)|.*100%)|circle\(0(px|%)?[ )])/.test(css(at, 'clip-path'));
    if (isEmptyClip || isEmptyPath)
      findings.push(finding('error', 'hidden', 'it is clipped to nothing', cascade.blame(at, isEmptyClip ? 'clip' : 'clip-path')));
  }
  const box = element.getBoundingClientRect();
  if ((!box.width || !box.height) && css(element, 'display') !== 'contents') {
    const shrunk = line.find(
      (at) => /^matrix\(0, 0,|^matrix\([^,]+, [^,]+, 0, 0,/.test(css(at, 'transform')) || /(^| )0( |$)/.test(css(at, 'scale')),
    );
    const limits = (box.width ? ['height', 'max-height'] : ['width', 'max-width'])
      .concat('font-size')
      .filter((property) => cascade.authored(element, property));
    const sized = limits.map((property) => cascade.blame(element, property)).join('; ');
    const cause = shrunk
      ? cascade.blameAny(shrunk, ['transform']) || cascade.blame(shrunk, 'scale')
      : sized || 'nothing in its flow gives it a size';
    findings.push(finding(boxesOf(element).length ? 'warning' : 'error', 'zero size', `its box is ${sizeOf(box)}`, cause));
  }
  return findings;
}

/** Why a box that is drawn shows nothing. @param {Element} element @param {Cascade} cascade @returns {Finding[]} */
function blankFindings(element, cascade) {
  if (element instanceof HTMLImageElement && element.complete && element.currentSrc && !element.naturalWidth) {
    return [finding('error', 'broken image', 'its picture did not load', `${element.currentSrc} failed, or is no picture`)];
  }
  const [text] = textsIn(element);
  const [point] = pointsOn(element);
  if (!text?.ranges.length || text.at !== element || !point) return [];
  // The styles tell the background only where nothing else is drawn behind the text.
  const line = lineage(element);
  const isPlain = (/** @type {Element} */ at) =>
    line.includes(at) &&
    css(at, 'background-image') === 'none' &&
    css(at, 'opacity') === '1' &&
    ['::before', '::after'].every((part) => getComputedStyle(at, part).content === 'none');
  const { ratio, foreground, background } = contrastOf(text, undefined, new DOMRect());
  if (ratio > 1.1 || /dark/.test(usedScheme()) || ![...line, ...stackAt(element, point)].every(isPlain)) return [];
  return [finding('error', 'hidden', `its text is ${hexOf(foreground)} on ${hexOf(background)}`, cascade.blame(element, 'color'))];
}

function usedScheme() {
  return `${css(document.documentElement, 'color-scheme')} ${document.querySelector('meta[name=color-scheme i]')?.getAttribute('content')}`;
}

/** The variables in `value` that have no value and no fallback that has. @param {Element} element @param {string} value @returns {string[]} */
function unresolvedIn(element, value) {
  const missing = [];
  const uses = /var\(\s*(--[^\s,)]+)\s*/g;
  for (let use = uses.exec(value); use; use = uses.exec(value)) {
    const start = uses.lastIndex;
    let end = start;
    for (let depth = 1; end < value.length; end++) {
      depth += Number(value[end] === '(') - Number(value[end] === ')');
      if (!depth) break;
    }
    uses.lastIndex = end;
    if (css(element, use[1])) continue;
    missing.push(...(value[start] === ',' ? unresolvedIn(element, value.slice(start + 1, end)) : [use[1]]));
  }
  return missing;
}

/** @param {Element} element @param {Cascade} cascade @returns {Finding[]} */
function declarationFindings(element, cascade) {
  // What it inherits counts too.
  const winners = lineage(element).flatMap((at) => {
    const given = [...cascade.declaredOn(at)].filter(([property]) => !property.startsWith('--') && cascade.giver(element, property) === at);
    return [...new Set(given.map(([, [winner]]) => winner))].map((declared) => ({ at, declared }));
  });
  const unresolved = winners.flatMap(({ at, declared }) =>
    [...new Set(unresolvedIn(at, declared.value))].flatMap((variable) => {
      const giver = cascade.giver(at, variable);
      // A variable that is empty on purpose is a switch, not a fault.
      if (giver && !cascade.winner(giver, variable)?.value.trim()) return [];
      const why = giver
        ? `${variable} has no value: ${cascade.blame(at, variable)}`
        : `${variable} is not defined on the element or any ancestor`;
      const problem = `${textOf(declared)}${at === element ? '' : `, which it would inherit from ${nameOf(at)},`} is thrown away`;
      return [finding('error', 'unresolved variable', problem, `${why}; it is used in ${sourceOf(declared.rule)}`)];
    }),
  );
  const invalid = (cascade.rules.get(element) ?? []).flatMap((rule) =>
    rule.declarations
      .filter(({ name, value, isValid }) => !isValid && !/^[-*_]/.test(name) && !/^-[a-z]/.test(value) && !rule.isBrowsers)
      .map((declaration) =>
        finding('info', 'invalid', `the browser ignores ${textOf({ ...declaration, rule })}`, `it is not valid, in ${sourceOf(rule)}`),
      ),
  );
  return [...unresolved, ...invalid];
}

/** @param {Element} element @param {Cascade} cascade @returns {Finding[]} */
function idleSizes(element, cascade) {
  const isInline =
    css(element, 'display') === 'inline' && element instanceof HTMLElement && !element.matches('img, video, canvas, iframe, embed, object');
  const sized = isInline && cascade.blameAny(element, ['width', 'height']);
  return sized ? [finding('warning', 'no effect', 'a size does nothing with display: inline', sized)] : [];
}

/** @param {Element} element @param {Cascade} cascade @returns {Finding[]} */
export function pointerFindings(element, cascade) {
  const inert = lineage(element).find((at) => at.hasAttribute('inert'));
  if (inert) return [finding('warning', 'pointer events', 'it takes no input', `the inert attribute on ${nameOf(inert)}`)];
  if (css(element, 'pointer-events') !== 'none') return [];
  return [finding('warning', 'pointer events', 'clicks pass through it', cascade.blame(element, 'pointer-events'))];
}

/** @param {Element} element @param {Rule[][]} rules @returns {Diagnosis} */
export function diagnoseLayout(element, rules) {
  const cascade = new Cascade(element, rules);
  const notDrawn = whyNotDrawn(element, cascade);
  const { width, height } = element.getBoundingClientRect();
  const placed = width && height ? [blankFindings, offScreenFindings, clipFindings, spillFindings, coverFindings] : [];
  const checks = [invisibilityFindings, ...placed, contentFindings, pinningFindings, pointerFindings, idleZIndex, idleSizes];
  const findings = notDrawn
    ? [finding('error', 'hidden', 'it is not drawn', notDrawn)]
    : checks.flatMap((check) => check(element, cascade));
  return {
    subject: nameOf(element),
    findings: [...findings, ...declarationFindings(element, cascade)],
    measured: { box: placeOf(element), viewport: sizeOf(viewport()), display: css(element, 'display'), position: css(element, 'position') },
  };
}

/** Where a longhand's value comes from; empty if nothing sets it. @param {Element} element @param {Cascade} cascade @param {string} property */
function provenance(element, cascade, property) {
  const giver = cascade.giver(element, property);
  const [winner, ...losers] = (giver && cascade.declaredOn(giver).get(property)) ?? [];
  if (!giver || !winner) return '';
  const cite = (/** @type {Declared} */ declared) => `${textOf(declared)} in ${sourceOf(declared.rule)}`;
  const beaten = losers
    .filter(({ rule }) => !rule.isBrowsers)
    .slice(0, 3)
    .map(cite);
  const inherited = giver === element ? '' : `, inherited from ${nameOf(giver)}`;
  return `, set by ${cite(winner)}${inherited}${beaten.length ? `; it overrides ${beaten.join(', and ')}` : ''}`;
}

/** @param {Element} element @param {Rule[][]} rules @param {string[]} wanted @returns {Diagnosis} */
export function computedLayout(element, rules, wanted) {
  const cascade = new Cascade(element, rules);
  const sides = (/** @type {string} */ pattern) =>
    ['top', 'right', 'bottom', 'left'].map((side) => css(element, pattern.replace('*', side))).join(' ');
  const winners = [...cascade.declaredOn(element)].map(([longhand, [winner]]) => ({ longhand, winner }));
  const authored = winners.map(({ winner }) => winner).filter(({ name, rule }) => !rule.isBrowsers && !name.startsWith('--'));
  const dashed = wanted.map((name) => (name.startsWith('--') ? name : name.replace(/[A-Z]/g, '-$&').toLowerCase()));
  const names = wanted.length ? dashed : [...new Set([...ALWAYS_SHOWN, ...authored.map(({ name }) => name)])];
  const line = (/** @type {string} */ name) => {
    // A shorthand is traced through a longhand that it still decides.
    const longhand = winners.find(({ winner }) => winner.name === name)?.longhand ?? name;
    return `${name}: ${css(element, name) || '(no value)'}${provenance(element, cascade, longhand)}`;
  };
  return {
    subject: nameOf(element),
    findings: declarationFindings(element, cascade),
    measured: {
      box: placeOf(element),
      margin: sides('margin-*'),
      border: sides('border-*-width'),
      padding: sides('padding-*'),
      'computed values': names.map(line),
    },
  };
}
