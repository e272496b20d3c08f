// Works out which declaration wins, among the rules that the browser says match an element and its ancestors.
/** @import { Declared, Rule } from './types.js' */
import { css, nameOf, selfAndAncestors } from '../../driver/scripts/dom.js';

/** Matches custom properties, and the inherited CSS properties that the checks look at. */
const INHERITED =
  /^(--|color$|font|line-height|visibility|pointer-events|white-space|text-(align|wrap|indent|transform)|cursor|direction|letter-spacing|word-|overflow-wrap)/;

/** The CSS cascade of one element and its ancestors. It traces a computed value to the rule that set it. */
export class Cascade {
  /** @type {Map<Element, Map<string, Declared[]>>} */
  #declared = new Map();

  /**
   * @param {Element} element
   * @param {Rule[][]} rules The matched rules of the element and then of each ancestor, lowest priority first.
   */
  constructor(element, rules) {
    this.rules = new Map(selfAndAncestors(element).map((ancestor, index) => [ancestor, rules[index] ?? []]));
  }

  /**
   * Returns the declarations of each longhand property, the winner first.
   * @param {Element} element
   */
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

  /**
   * @param {Element} element
   * @param {string} property
   * @returns {Declared | undefined}
   */
  winner(element, property) {
    return this.declaredOn(element).get(property)?.[0];
  }

  /**
   * Returns the winning declaration, unless it is from the user-agent style sheet or its value is one of `defaults`.
   * @param {Element} element
   * @param {string} property
   * @param {string[]} defaults
   */
  authored(element, property, ...defaults) {
    const winner = this.winner(element, property);
    return winner && !winner.rule.isBrowsers && !defaults.includes(winner.value) ? winner : undefined;
  }

  /**
   * Returns the element on which the property is declared: this one, or the ancestor that it inherits from.
   * @param {Element} element
   * @param {string} property
   */
  declarer(element, property) {
    return (INHERITED.test(property) ? selfAndAncestors(element) : [element]).find((ancestor) => this.winner(ancestor, property));
  }

  /**
   * Says where a value comes from, such as `display: none on div#menu, from .shut (app.css:4)`.
   * @param {Element} element
   * @param {string} property
   */
  explain(element, property) {
    const declarer = this.declarer(element, property) ?? element;
    const winner = this.winner(declarer, property);
    if (!winner) return `${property}: ${css(element, property)} on ${nameOf(element)}`;
    return `${textOf(winner)} on ${nameOf(declarer)}, from ${sourceOf(winner.rule)}`;
  }

  /**
   * Explains each of `properties` that the page sets to something other than a neutral value such as `auto`. Returns an
   * empty string if there are none.
   * @param {Element} element
   * @param {string[]} properties
   */
  explainAuthored(element, properties) {
    const set = properties.filter((property) => this.authored(element, property, 'auto', 'none', '0', '0px', 'normal'));
    return [...new Set(set.map((property) => this.explain(element, property)))].join('; ');
  }
}

/**
 * Writes a declaration as CSS.
 * @param {Declared} declared
 */
export function textOf({ name, value, important }) {
  return `${name}: ${value}${important ? ' !important' : ''}`;
}

/**
 * Names a rule and says where it is written.
 * @param {Rule} rule
 */
export function sourceOf({ selector, source, conditions, layer }) {
  if (!selector) return source;
  const atRules = layer ? [...conditions, `@layer ${layer}`] : conditions;
  const within = atRules.map((atRule) => ` in ${atRule}`).join('');
  return `${selector}${within} (${source})`;
}

/**
 * Sorts the valid declarations from the lowest priority to the highest. The rules are already in that order, so only
 * `!important` declarations move.
 * @param {Rule[]} rules
 * @returns {Declared[]}
 */
function weakestFirst(rules) {
  const layers = [...new Set(rules.filter((rule) => !rule.isBrowsers).map(({ layer }) => layer))];
  // `!important` reverses the order of layers and origins. From the lowest rank: normal declarations, then important
  // ones that are unlayered, layered (the first layer highest), inline, and user-agent.
  const rank = (/** @type {Declared} */ { important, rule }) => {
    if (!important) return 0;
    if (rule.isBrowsers) return layers.length + 3;
    if (rule.isInline) return layers.length + 2;
    if (rule.layer) return layers.length + 1 - layers.indexOf(rule.layer);
    return 1;
  };
  const all = rules.flatMap((rule) => rule.declarations.filter(({ isValid }) => isValid).map((declaration) => ({ ...declaration, rule })));
  return all.sort((a, b) => rank(a) - rank(b));
}

/**
 * Returns the physical longhands that a declaration sets, such as `margin-left` for `margin-inline-start`.
 * @param {Declared} declared
 * @param {Element} element
 */
function longhandsOf({ name }, element) {
  if (name.startsWith('--')) return [name];
  // Setting a shorthand on a detached element makes the browser list its longhands.
  const { style } = /** @type {HTMLElement} */ (document.createElementNS('http://www.w3.org/1999/xhtml', 'div'));
  style.setProperty(name, 'initial');
  const axes = logicalAxesOf(element);
  return [...style].map((longhand) =>
    longhand
      .replace(/(?:inset-)?(inline|block)-(start|end)/, (_, axis, side) => axes[axis][side])
      .replace(/(inline|block)-size/, (_, axis) => axes[axis].size),
  );
}

/**
 * Maps the element's inline and block axes to physical sides and sizes, by its writing mode and direction.
 * @param {Element} element
 * @returns {Record<string, Record<string, string>>}
 */
function logicalAxesOf(element) {
  const rightwards = { start: 'left', end: 'right', size: 'width' };
  const leftwards = { start: 'right', end: 'left', size: 'width' };
  const downwards = { start: 'top', end: 'bottom', size: 'height' };
  const upwards = { start: 'bottom', end: 'top', size: 'height' };
  const mode = css(element, 'writing-mode');
  const isRtl = css(element, 'direction') === 'rtl';
  if (mode.startsWith('horizontal')) return { inline: isRtl ? leftwards : rightwards, block: downwards };
  return { inline: isRtl ? upwards : downwards, block: mode.endsWith('rl') ? leftwards : rightwards };
}
