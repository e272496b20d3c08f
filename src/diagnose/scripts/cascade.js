// Which declaration wins, among the rules that the browser says match an element and its ancestors.
/** @import { Declared, Rule } from './types.js' */
import { css, lineage, nameOf } from '../../driver/scripts/dom.js';

const INHERITED =
  /^(--|color$|font|line-height|visibility|pointer-events|white-space|text-(align|wrap|indent|transform)|cursor|direction|letter-spacing|word-|overflow-wrap)/;

export class Cascade {
  /** @type {Map<Element, Map<string, Declared[]>>} */
  #declared = new Map();

  /** @param {Element} element @param {Rule[][]} rules the element's and then each ancestor's, weakest first */
  constructor(element, rules) {
    this.rules = new Map(lineage(element).map((at, index) => [at, rules[index] ?? []]));
  }

  /** Each longhand's declarations, the winner first. @param {Element} element */
  declaredOn(element) {
    const known = this.#declared.get(element);
    if (known) return known;
    /** @type {Map<string, Declared[]>} */
    const byProperty = new Map();
    for (const declared of weakestFirst(this.rules.get(element) ?? [])) {
      for (const longhand of longhandsOf(declared, element)) byProperty.set(longhand, [declared, ...(byProperty.get(longhand) ?? [])]);
    }
    this.#declared.set(element, byProperty);
    return byProperty;
  }

  /** @param {Element} element @param {string} property @returns {Declared | undefined} */
  winner(element, property) {
    return this.declaredOn(element).get(property)?.[0];
  }

  /** The page's own winning declaration, unless it only restates one of `defaults`. @param {Element} element @param {string} property @param {string[]} defaults */
  authored(element, property, ...defaults) {
    const winner = this.winner(element, property);
    return winner && !winner.rule.isBrowsers && !defaults.includes(winner.value) ? winner : undefined;
  }

  /** The element that gives it the property: itself, or the ancestor that it inherits from. @param {Element} element @param {string} property */
  giver(element, property) {
    return (INHERITED.test(property) ? lineage(element) : [element]).find((at) => this.winner(at, property));
  }

  /** Such as `display: none on div#menu, from .shut (app.css:4)`. @param {Element} element @param {string} property */
  blame(element, property) {
    const giver = this.giver(element, property) ?? element;
    const winner = this.winner(giver, property);
    if (!winner) return `${property}: ${css(element, property)} on ${nameOf(element)}`;
    return `${textOf(winner)} on ${nameOf(giver)}, from ${sourceOf(winner.rule)}`;
  }

  /** Blames those of the properties that the page has set. @param {Element} element @param {string[]} properties */
  blameAny(element, properties) {
    const set = properties.filter((property) => this.authored(element, property, 'auto', 'none', '0', '0px', 'normal'));
    return [...new Set(set.map((property) => this.blame(element, property)))].join('; ');
  }
}

/** @param {Declared} declared */
export function textOf({ name, value, important }) {
  return `${name}: ${value}${important ? ' !important' : ''}`;
}

/** @param {Rule} rule */
export function sourceOf({ selector, source, conditions, layer }) {
  const within = [...conditions, ...(layer ? [`@layer ${layer}`] : [])].map((condition) => ` in ${condition}`).join('');
  return selector ? `${selector}${within} (${source})` : source;
}

/** `!important` turns the order of layers and of origins round. @param {Rule[]} rules @returns {Declared[]} */
function weakestFirst(rules) {
  const layers = [...new Set(rules.filter((rule) => !rule.isBrowsers).map(({ layer }) => layer))];
  const rank = (/** @type {Declared} */ { important, rule }) => {
    if (!important) return 0;
    if (rule.isBrowsers || rule.isInline) return layers.length + (rule.isBrowsers ? 3 : 2);
    return rule.layer ? layers.length + 1 - layers.indexOf(rule.layer) : 1;
  };
  const all = rules.flatMap((rule) => rule.declarations.filter(({ isValid }) => isValid).map((declaration) => ({ ...declaration, rule })));
  return all.sort((a, b) => rank(a) - rank(b));
}

/** The physical longhands that a declaration sets. @param {Declared} declared @param {Element} element */
function longhandsOf({ name }, element) {
  if (name.startsWith('--')) return [name];
  const { style } = /** @type {HTMLElement} */ (document.createElementNS('http://www.w3.org/1999/xhtml', 'div'));
  style.setProperty(name, 'initial');
  const mode = css(element, 'writing-mode');
  const isVertical = !mode.startsWith('horizontal');
  const inline = isVertical ? ['top', 'bottom'] : ['left', 'right'];
  if (css(element, 'direction') === 'rtl') inline.reverse();
  const block = !isVertical ? ['top', 'bottom'] : mode.endsWith('rl') ? ['right', 'left'] : ['left', 'right'];
  return [...style].map((longhand) =>
    longhand
      .replace(/(?:inset-)?(inline|block)-(start|end)/, (_, axis, end) => (axis === 'inline' ? inline : block)[Number(end === 'end')])
      .replace(/(inline|block)-size/, (_, axis) => ((axis === 'inline') === isVertical ? 'height' : 'width')),
  );
}
