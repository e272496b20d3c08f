// Implements the agent's tool `inspect_responsive` for one viewport width. Runs in the page. Rust resizes the viewport
// between calls.
/** @import { Diagnosis, Finding, Rule } from './types.js' */
import { css, describeBox, nameOf, pageScroller, px, selfAndAncestors, viewport } from '../../driver/scripts/dom.js';
import { Cascade } from './cascade.js';
import { finding } from './finding.js';
import { whyNotDrawn } from './layout.js';
import { clipFindings, contentFindings, offScreenFindings, spillFindings } from './overflow.js';

/**
 * Reports the element's box, its active media queries and its first overflow problem at the current viewport width.
 * @param {Element} element
 * @param {Rule[][]} rules The matched CSS rules of the element, and then of each ancestor.
 * @returns {Diagnosis}
 */
export function measureAtWidth(element, rules) {
  // A transition would otherwise be measured at its start.
  for (const animation of document.getAnimations()) {
    if (animation instanceof CSSTransition) animation.finish();
  }
  const cascade = new Cascade(element, rules);
  const notDrawn = whyNotDrawn(element, cascade);
  const findings = notDrawn ? [finding('info', 'hidden', 'it is not drawn', notDrawn)] : fitFindings(element, cascade).slice(0, 1);

  const facts = [
    notDrawn ? 'not drawn' : `${describeBox(element)}, display: ${css(element, 'display')}, font-size: ${css(element, 'font-size')}`,
    ...activeConditions(element, cascade),
  ];
  const { scrollWidth } = pageScroller();
  if (scrollWidth > viewport().width + 1) facts.push(`the page scrolls sideways, being ${px(scrollWidth)} wide`);

  const viewportTag = document.querySelector('meta[name=viewport i]')?.getAttribute('content');
  return {
    subject: nameOf(element),
    findings: findings.map((found) => ({ ...found, problem: `at ${innerWidth}px, ${found.problem}` })),
    measured: {
      'viewport meta tag': viewportTag ?? 'none, so phones lay the page out 980px wide and shrink it',
      [`at ${innerWidth}px`]: facts.join('; '),
    },
  };
}

/**
 * Returns the errors and warnings about where the element or its content does not fit.
 * @param {Element} element
 * @param {Cascade} cascade
 * @returns {Finding[]}
 */
function fitFindings(element, cascade) {
  const checks = [offScreenFindings, clipFindings, spillFindings, contentFindings];
  return checks.flatMap((check) => check(element, cascade)).filter(({ severity }) => severity !== 'info');
}

/**
 * Returns the conditions, such as media queries, of the page's rules that match the element or its parent.
 * @param {Element} element
 * @param {Cascade} cascade
 */
function activeConditions(element, cascade) {
  const elementAndParent = selfAndAncestors(element).slice(0, 2);
  const rules = elementAndParent.flatMap((styled) => cascade.rules.get(styled) ?? []);
  return new Set(rules.filter((rule) => !rule.isBrowsers).flatMap((rule) => rule.conditions));
}
