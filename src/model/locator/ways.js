// Runs in the page. Lists the ways to find an element, such as by role, label or test id, and later searches by them. A
// locator's rows (see `rows.js`) limit the search to one table row, list item or card.
/** @import { Locator, Look, Row, Way } from './types.js' */
import { accessibleNameOf, labelsOf, oneLine } from './names.js';
import { isExposed, locatorRoleOf, roleOf } from './roles.js';
import { isInRow, isSameText, rowsOf, rowTextsIn } from './rows.js';
import { allElements, ancestorsOf } from './tree.js';

const TEST_IDS = ['data-testid', 'data-test-id', 'data-test', 'data-cy', 'data-qa'];
const INTERACTIVE_ROLES = [
  'button',
  'link',
  'checkbox',
  'radio',
  'switch',
  'tab',
  'option',
  'combobox',
  'slider',
  'treeitem',
  'menuitem',
  'menuitemcheckbox',
  'menuitemradio',
];
/** A selector for the elements that a user can interact with. */
const INTERACTIVE = [
  'button, a[href], input, select, textarea, summary, label, [onclick], [draggable=true]',
  ...INTERACTIVE_ROLES.map((role) => `[role=${role}]`),
].join(', ');
/** This matches an id or a class that needs no escaping in a selector. */
const PLAIN_IDENTIFIER = /^[a-z][\w-]*$/i;
const MAX_NAME_LENGTH = 120;
/** A control with this much text is really a container that handles its children's events. */
const MAX_CONTROL_TEXT_LENGTH = 4 * MAX_NAME_LENGTH;
/** The most `textContent` to read for a name. It is generous because white space has not been collapsed yet. */
const MAX_RAW_TEXT_LENGTH = 20 * MAX_NAME_LENGTH;
/** A search by text skips elements with this many children or more. */
const MAX_TEXT_CHILDREN = 20;
/** How many of an element's classes are tried as selectors. */
const MAX_CLASSES = 6;
/** How many similar elements are suggested when the recorded one is not found. */
const MAX_NEAREST = 5;

/**
 * Returns the element that an event is meant for, such as the button around the icon that was clicked.
 * @param {Element[]} path The event's target and then its ancestors.
 */
export function subjectOf(path) {
  const editor = path.findLast((element) => /** @type {HTMLElement} */ (element).isContentEditable);
  // An editor may hold controls that are no part of its text, such as the box of a task.
  const isInIsland = !(/** @type {HTMLElement} */ (path[0]).isContentEditable) || path[0].matches('input, select, button');
  if (editor && !isInIsland) return editor;
  if (editor) return path.slice(0, path.indexOf(editor)).find((element) => element.matches('input, select, button, label')) ?? path[0];
  const control = path.find((element) => element.matches(INTERACTIVE));
  if (control && (control.matches('select, textarea') || (control.textContent ?? '').length < MAX_CONTROL_TEXT_LENGTH)) return control;
  return path.findLast((element) => element.localName === 'svg') ?? path[0];
}

/**
 * Returns the left and top scroll position of each scroller around the element, with the page's last.
 * @param {Element} element
 */
export function scrollsOf(element) {
  return scrollersOf(element).map(({ scrollLeft, scrollTop }) => [scrollLeft, scrollTop]);
}

/**
 * Restores the scroll positions that `scrollsOf` gave, from the page inwards.
 * @param {Element} element
 * @param {number[][]} scrolls
 */
export function scrollAsRecorded(element, scrolls) {
  const scrollers = scrollersOf(element);
  // If the number of scrollers has changed, only the page's position can be matched up.
  const known = scrollers.length === scrolls.length ? scrolls : scrolls.slice(-1);
  const outermostFirst = scrollers.toReversed();
  for (const [index, [left, top]] of known.toReversed().entries()) outermostFirst[index].scrollTo({ left, top, behavior: 'instant' });
}

/**
 * Describes an element with its rows, its path, and every way that matches only this element within those rows. Ways
 * that use generated ids or classes are included, and `naming.rs` filters them out.
 * @param {any} element
 */
export function draftOf(element) {
  const all = allElements();
  const alike = lookAlikes(element, all);
  const look = lookOf(element, alike);
  const candidates = candidateWays(element, look);
  const rivals = alike.filter((other) => other !== element);
  const rows = rowsOf(element, rivals, hasOwnId(element, all));

  const isUsable = (/** @type {Way} */ way) => (way.value || way.by === 'role') && way.value.length <= MAX_NAME_LENGTH;
  const isUnique = (/** @type {Way} */ way) => {
    const found = foundBy(way, look.role, all).filter((other) => other === element || isInRows(other, rows));
    return found.length === 1 && meantBy(way, found[0], look.tag) === element;
  };
  const fieldNames = isField(element) ? [element.getAttribute('name'), element.getAttribute('id'), ...labelsOf(element), look.name] : [];
  return {
    ...look,
    rows,
    ways: candidates.filter((way) => isUsable(way) && isUnique(way)),
    field_names: fieldNames.filter(Boolean),
    steps: [element, ...ancestorsOf(element)].map((ancestor) => pathStepOf(ancestor, all)),
  };
}

/**
 * The elements that the last `search` found.
 * @type {Element[]}
 */
let lastFound = [];

/**
 * Finds what each of a locator's ways matches within its rows. Elements are returned as indexes, to be passed to
 * `searchResult`. Hidden elements count only for a way that matches no visible one.
 * @param {Document} _page
 * @param {Locator} locator
 */
export function search(_page, { tag, role, rows = [], ways }) {
  const all = allElements();
  const byWay = ways.map((way) => {
    const meant = foundBy(way, role, all).map((element) => meantBy(way, element, tag));
    const found = meant.filter((element) => isInRows(element, rows));
    const shown = found.filter((element) => element.checkVisibility({ visibilityProperty: true }));
    return shown.length ? shown : found;
  });
  lastFound = [...new Set(byWay.flat())];
  const isOnlyMatch = (/** @type {Element} */ element) => byWay.some((found) => found.length === 1 && found[0] === element);
  return {
    by_way: byWay.map((found) => found.map((element) => lastFound.indexOf(element))),
    looks: lastFound.map((element) => (isOnlyMatch(element) ? lookOf(element, lookAlikes(element, all)) : {})),
  };
}

/**
 * Returns the element with this index in the results of the last `search`.
 * @param {Document} _page
 * @param {number} index
 */
export function searchResult(_page, index) {
  return lastFound[index];
}

/**
 * Describes the elements that best resemble one that was not found, for the error message.
 * @param {Document} _page
 * @param {Locator} locator
 */
export function nearest(_page, { tag, role, name }) {
  const MAX_SCORED = 2000;
  const sameKind = allElements().filter(
    (element) => (role ? locatorRoleOf(element) === role : element.localName === tag) && element.checkVisibility(),
  );
  const scored = sameKind.slice(0, MAX_SCORED).map((element) => {
    const caption = captionOf(element);
    return { element, caption, score: similarity(caption, name) };
  });
  scored.sort((a, b) => b.score - a.score);
  return scored.slice(0, MAX_NEAREST).map(({ element, caption }) => {
    const around = textAround(element);
    const beside = around ? ` beside ${JSON.stringify(around.slice(0, 80))}` : '';
    return `${role || tag} ${JSON.stringify(caption)}${beside}`;
  });
}

/**
 * Returns what a person would call the element: its accessible name, or else its text if that is short.
 * @param {any} element
 */
function captionOf(element) {
  const role = locatorRoleOf(element);
  if (role && !['listitem', 'article'].includes(role)) return accessibleNameOf(element).text.slice(0, MAX_NAME_LENGTH + 1);
  const isContainer = element.isContentEditable || element.matches('html, body') || element.textContent.length > MAX_RAW_TEXT_LENGTH;
  const content = isContainer ? '' : element.textContent;
  const text = oneLine(element.ariaLabel || content || element.getAttribute('title'));
  return text.length > MAX_NAME_LENGTH ? '' : text;
}

/**
 * Returns false if the element clearly does not have this name. It is a cheap filter, since computing an accessible
 * name is slow.
 * @param {Element} element
 * @param {string} name
 */
function mayBeCalled(element, name) {
  const isPlain = !element.childElementCount && element.matches(':not(input, select, textarea, [aria-label], [aria-labelledby], [id])');
  return !isPlain || name.includes('REDACTED') || name.includes(oneLine(element.textContent).slice(0, MAX_NAME_LENGTH));
}

/**
 * Returns the elements with the same tag, role, name and visibility as this one, including itself. With no role and no
 * name, their `class` must be equal too.
 * @param {Element} element
 * @param {Element[]} all
 */
function lookAlikes(element, all) {
  const role = locatorRoleOf(element);
  const name = captionOf(element);
  const isAlike = (/** @type {Element} */ other) =>
    other.localName === element.localName &&
    locatorRoleOf(other) === role &&
    (role || name ? mayBeCalled(other, name) : other.getAttribute('class') === element.getAttribute('class')) &&
    captionOf(other) === name &&
    other.checkVisibility() === element.checkVisibility();
  return all.filter(isAlike);
}

/**
 * @param {Element} element
 * @param {Element[]} alike
 * @returns {Look}
 */
function lookOf(element, alike) {
  return { tag: element.localName, role: locatorRoleOf(element), name: captionOf(element), alike: alike.length };
}

/**
 * Returns the elements that a way finds.
 * @param {Way} way
 * @param {string} role
 * @param {Element[]} all
 * @returns {Element[]}
 */
function foundBy({ by, value }, role, all) {
  const isValue = (/** @type {string | null} */ text) => isSameText(value, oneLine(text));
  switch (by) {
    case 'role':
      return all.filter(
        (element) =>
          roleOf(element) === role && mayBeCalled(element, value) && isValue(accessibleNameOf(element).text) && isExposed(element),
      );
    case 'label':
      return all.filter(
        (element) => element.matches('input, select, textarea, button, [aria-label], [aria-labelledby]') && labelsOf(element).some(isValue),
      );
    case 'placeholder':
      return all.filter((element) => element.hasAttribute('placeholder') && isValue(element.getAttribute('placeholder')));
    case 'text': {
      const withText = all.filter(
        (element) =>
          element.childElementCount < MAX_TEXT_CHILDREN &&
          !element.matches('html, head, head *, script, style') &&
          isShallow(element) &&
          isValue(element.textContent),
      );
      return withText.filter((outer) => !withText.some((inner) => inner !== outer && outer.contains(inner)));
    }
    default:
      return foundByPath(value, all);
  }
}

/**
 * Matches a selector one `>` step at a time, so that it can cross shadow roots.
 * @param {string} path
 * @param {Element[]} all
 */
function foundByPath(path, all) {
  const [ownStep, ...outerSteps] = path.split(' > ').reverse();
  const matches = all.filter((element) => element.matches(ownStep));
  if (!outerSteps.length) return matches;
  return matches.filter((element) => {
    const ancestors = ancestorsOf(element);
    return outerSteps.every((step, level) => ancestors[level]?.matches(step));
  });
}

/**
 * Maps a match to the element that the locator means. A search by text finds the innermost element, such as the
 * `<span>` in a button, so this climbs to the ancestor with the recorded tag.
 * @param {Way} way
 * @param {Element} found
 * @param {string} tag
 */
function meantBy({ by }, found, tag) {
  if (by !== 'text') return found;
  const path = [found, ...ancestorsOf(found)];
  const candidates = [subjectOf(path), ...path];
  return (
    candidates.find((candidate) => candidate.localName === tag && oneLine(candidate.textContent) === oneLine(found.textContent)) ?? found
  );
}

/**
 * Guesses that an element is small if its chain of first children is under five deep. This avoids reading the text of a
 * whole page.
 * @param {Element} element
 */
function isShallow(element) {
  return !element.firstElementChild?.firstElementChild?.firstElementChild?.firstElementChild?.firstElementChild;
}

/**
 * Returns the scroll containers among the element and its ancestors, innermost first, and then the page's.
 * @param {Element} element
 */
function scrollersOf(element) {
  const page = document.scrollingElement ?? document.documentElement;
  const scrolls = (/** @type {Element} */ box) => box !== page && /auto|scroll|hidden/.test(getComputedStyle(box).overflow);
  return [...[element, ...ancestorsOf(element)].filter(scrolls), page];
}

/**
 * Lists the ways that might find the element. A value is empty where the element lacks what the way needs.
 * @param {any} element
 * @param {Look} look
 * @returns {Way[]}
 */
function candidateWays(element, look) {
  const tag = CSS.escape(element.localName);
  // The text of a label that wraps a `<select>` or a `<textarea>` includes that field's content.
  const hasUsableLabel = isField(element) && !element.matches('label :is(select, textarea)');
  const hasUsableRole = look.role && (look.name || element.matches(INTERACTIVE));
  const name = accessibleNameOf(element);
  const valuesByKind = {
    label: hasUsableLabel ? labelsOf(element).slice(0, 1) : [],
    role: hasUsableRole && !name.omitsValue ? [name.text] : [],
    placeholder: [oneLine(element.getAttribute('placeholder'))],
    test_id: testIdSelectors(element),
    text: isField(element) ? [] : [oneLine(element.textContent.slice(0, MAX_RAW_TEXT_LENGTH))],
    id: identifyingSelectors(element),
    class: plainClassesOf(element).map((className) => `${tag}.${className}`),
  };
  return Object.entries(valuesByKind).flatMap(([by, values]) => values.map((value) => ({ by, value })));
}

/**
 * Returns selectors for the element's id, and for the attributes that name a field or a frame.
 * @param {any} element
 */
function identifyingSelectors(element) {
  const tag = CSS.escape(element.localName);
  const selectors = [idSelector(element)];
  const name = attributeSelector(element, 'name');
  if (isField(element) && name) {
    // The radio buttons or checkboxes of one group share a name, so the value is needed too.
    const value = /radio|checkbox/.test(element.type) ? attributeSelector(element, 'value') : '';
    selectors.push(tag + name + value);
  }
  if (tag === 'iframe') {
    const title = attributeSelector(element, 'title');
    if (title) selectors.push(tag + title);
    if (name) selectors.push(tag + name);
  }
  return selectors;
}

/**
 * Whether the element has a unique id or test id. One that looks generated, because it has a digit or resembles React's
 * `:r1:`, does not count.
 * @param {Element} element
 * @param {Element[]} all
 */
function hasOwnId(element, all) {
  const selectors = [...testIdSelectors(element), idSelector(element)];
  return selectors.some((selector) => !/\d|[:«_]r/.test(selector) && matchesOnlyOne(selector, all));
}

/**
 * Describes one step of a CSS path. `place` is the `:nth-of-type` position, or 0 if no sibling has the same tag.
 * @param {Element} element
 * @param {Element[]} all
 */
function pathStepOf(element, all) {
  const sameTag = [...(element.parentNode?.children ?? [])].filter((other) => other.localName === element.localName);
  const id = idSelector(element);
  return {
    tag: CSS.escape(element.localName),
    id: matchesOnlyOne(id, all) ? id : '',
    classes: plainClassesOf(element).filter((name) => sameTag.filter((other) => other.classList.contains(name)).length === 1),
    place: sameTag.length > 1 ? sameTag.indexOf(element) + 1 : 0,
  };
}

/**
 * @param {any} element
 * @returns {boolean}
 */
function isField(element) {
  return element.matches('input:not([type=submit], [type=button]), select, textarea') || element.isContentEditable;
}

/**
 * Returns `[name="value"]`, or an empty string if the value is missing or would need escaping.
 * @param {Element} element
 * @param {string} name
 */
function attributeSelector(element, name) {
  const value = element.getAttribute(name) ?? '';
  return /^[^"\\\n>]+$/.test(value) ? `[${name}="${value}"]` : '';
}

/** @param {Element} element */
function idSelector(element) {
  const id = element.getAttribute('id') ?? '';
  return PLAIN_IDENTIFIER.test(id) ? `#${id}` : attributeSelector(element, 'id');
}

/** @param {Element} element */
function testIdSelectors(element) {
  return TEST_IDS.map((name) => attributeSelector(element, name));
}

/** @param {Element} element */
function plainClassesOf(element) {
  return [...element.classList].filter((name) => PLAIN_IDENTIFIER.test(name)).slice(0, MAX_CLASSES);
}

/**
 * @param {string} selector
 * @param {Element[]} all
 */
function matchesOnlyOne(selector, all) {
  return selector !== '' && all.filter((element) => element.matches(selector)).length === 1;
}

/**
 * @param {Element} element
 * @param {Row[]} rows
 */
function isInRows(element, rows) {
  return rows.every((row) => isInRow(element, row));
}

/**
 * Scores a caption by the fraction of the name's words that it contains, with a bonus for an exact match.
 * @param {string} caption
 * @param {string} name
 */
function similarity(caption, name) {
  const wanted = new Set(name.toLowerCase().split(' '));
  const words = caption.toLowerCase().split(' ');
  const shared = words.filter((word) => wanted.has(word));
  return (caption === name ? 2 : 0) + shared.length / wanted.size;
}

/**
 * Returns the first few texts of the nearest ancestor that has any besides the element's own.
 * @param {Element} element
 */
function textAround(element) {
  for (const ancestor of ancestorsOf(element).slice(0, 3)) {
    const texts = rowTextsIn(ancestor, element).slice(0, 3);
    if (texts.length) return texts.map(({ text }) => text).join(' ');
  }
  return '';
}
