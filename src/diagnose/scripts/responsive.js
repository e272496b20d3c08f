// `inspect_responsive`: one viewport's share of the answer. `diagnose.rs` resizes between calls.
/** @import { Diagnosis, Rule } from './types.js' */
import { Cascade } from './cascade.js';
import { css, lineage, nameOf, placeOf, px, viewport } from '../../driver/scripts/dom.js';
import { finding } from './finding.js';
import { whyNotDrawn } from './layout.js';
import { clipFindings, contentFindings, offScreenFindings, spillFindings } from './overflow.js';

/** @param {Element} element @param {Rule[][]} rules @returns {Diagnosis} */
export function measureAtWidth(element, rules) {
  // A transition would otherwise be measured at its start.
  for (const animation of document.getAnimations()) if (animation instanceof CSSTransition) animation.finish();
  const cascade = new Cascade(element, rules);
  const notDrawn = whyNotDrawn(element, cascade);
  const misfits = () => [offScreenFindings, clipFindings, spillFindings, contentFindings].flatMap((check) => check(element, cascade));
  const findings = notDrawn
    ? [finding('info', 'hidden', 'it is not drawn', notDrawn)]
    : misfits()
        .filter(({ severity }) => severity !== 'info')
        .slice(0, 1);
  const conditions = new Set(
    lineage(element)
      .slice(0, 2)
      .flatMap((at) => cascade.rules.get(at) ?? [])
      .filter((rule) => !rule.isBrowsers)
      .flatMap((rule) => rule.conditions),
  );
  const { scrollWidth } = document.scrollingElement ?? document.documentElement;
  const facts = [
    notDrawn ? 'not drawn' : `${placeOf(element)}, display: ${css(element, 'display')}, font-size: ${css(element, 'font-size')}`,
    ...conditions,
    ...(scrollWidth > viewport().width + 1 ? [`the page scrolls sideways, being ${px(scrollWidth)} wide`] : []),
  ];
  return {
    subject: nameOf(element),
    findings: findings.map((found) => ({ ...found, problem: `at ${innerWidth}px, ${found.problem}` })),
    measured: {
      'viewport meta tag':
        document.querySelector('meta[name=viewport i]')?.getAttribute('content') ??
        'none, so phones lay the page out 980px wide and shrink it',
      [`at ${innerWidth}px`]: facts.join('; '),
    },
  };
}
