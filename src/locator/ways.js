// The ways in which an element can be named, and the elements that a way finds.
/** @import { Locator, Look, Way } from './types.js' */
import { accessibleName, allElements, ancestorsOf, isExposed, labelsOf, oneLine, roleOf } from './roles.js';
import { isInRow, isSameText, rowsOf, textsIn } from './rows.js';

const TEST_IDS = ['data-testid', 'data-test-id', 'data-test', 'data-cy', 'data-qa'];
const ACTABLE = `button, a[href], input, select, textarea, summary, label, [onclick], [draggable=true], ${'button link checkbox radio switch tab option combobox slider treeitem menuitem menuitemcheckbox menuitemradio'
  .split(' ')
  .map((role) => `[role=${role}]`)}`;
const MAX_NAME_LENGTH = 120;
const MAX_NEAREST = 5;

/** What an event at the first of these elements is aimed at. @param {Element[]} path from the event's target outwards */
export function subjectOf(path) {
  const editor = path.findLast((element) => /** @type {HTMLElement} */ (element).isContentEditable);
  const control = path.find((element) => element.matches(ACTABLE));
  const isOwn = control && (control.matches('select, textarea') || (control.textContent ?? '').length < 4 * MAX_NAME_LENGTH);
  return editor ?? (isOwn ? control : (path.findLast((element) => element.localName === 'svg') ?? path[0]));
}

/** @param {any} element */
function captionOf(element) {
  if (roleOf(element) && !['listitem', 'article'].includes(roleOf(element))) return accessibleName(element).slice(0, MAX_NAME_LENGTH + 1);
  const isHolder = element.isContentEditable || element.matches('html, body') || element.textContent.length > 20 * MAX_NAME_LENGTH;
  const text = oneLine(element.ariaLabel || (isHolder ? '' : element.textContent) || element.getAttribute('title'));
  return text.length > MAX_NAME_LENGTH ? '' : text;
}

/** Spares working out most names. @param {Element} element @param {string} name */
function mayBeCalled(element, name) {
  const isPlain = !element.childElementCount && element.matches(':not(input, select, textarea, [aria-label], [aria-labelledby], [id])');
  return !isPlain || name.includes('REDACTED') || name.includes(oneLine(element.textContent).slice(0, MAX_NAME_LENGTH));
}

/** The elements that nothing but their place tells from it. @param {Element} element @param {Element[]} all */
function lookAlikes(element, all) {
  const [role, name] = [roleOf(element), captionOf(element)];
  const isAlike = (/** @type {Element} */ other) =>
    other.localName === element.localName &&
    roleOf(other) === role &&
    (role || name ? mayBeCalled(other, name) : other.getAttribute('class') === element.getAttribute('class')) &&
    captionOf(other) === name &&
    other.checkVisibility() === element.checkVisibility();
  return all.filter(isAlike);
}

/** @param {Element} element @param {Element[]} alike @returns {Look} */
function lookOf(element, alike) {
  return { tag: element.localName, role: roleOf(element), name: captionOf(element), alike: alike.length };
}

/** @param {Way} way @param {string} role @param {Element[]} all @returns {Element[]} */
function foundBy({ by, value }, role, all) {
  const is = (/** @type {string | null} */ text) => isSameText(value, oneLine(text));
  if (by === 'role') return all.filter((it) => roleOf(it) === role && mayBeCalled(it, value) && is(accessibleName(it)) && isExposed(it));
  if (by === 'label')
    return all.filter((it) => it.matches('input, select, textarea, button, [aria-label], [aria-labelledby]') && labelsOf(it).some(is));
  if (by === 'placeholder') return all.filter((it) => it.hasAttribute('placeholder') && is(it.getAttribute('placeholder')));
  if (by === 'text') {
    const holders = all.filter(
      (it) => it.childElementCount < 20 && !it.matches('html, head, head *, script, style') && isShort(it) && is(it.textContent),
    );
    return holders.filter((holder) => !holders.some((inner) => inner !== holder && holder.contains(inner)));
  }
  const [last, ...outer] = value.split(' > ').reverse();
  const isInPlace = (/** @type {Element[]} */ line) => outer.every((step, level) => line[level]?.matches(step));
  return all.filter((it) => it.matches(last) && (!outer.length || isInPlace(ancestorsOf(it))));
}

/** What a way means by an element that it found: a text may be in an element inside. @param {Way} way @param {Element} found @param {string} tag */
function meantBy({ by }, found, tag) {
  if (by !== 'text') return found;
  const line = [found, ...ancestorsOf(found)];
  return [subjectOf(line), ...line].find((at) => at.localName === tag && oneLine(at.textContent) === oneLine(found.textContent)) ?? found;
}

/** Without reading the text of a whole page. @param {Element} element */
function isShort(element) {
  return !element.firstElementChild?.firstElementChild?.firstElementChild?.firstElementChild?.firstElementChild;
}

/** The element and those around it that can scroll, and then the page. @param {Element} element */
function scrollersOf(element) {
  const page = document.scrollingElement ?? document.documentElement;
  const scrolls = (/** @type {Element} */ at) => at !== page && /auto|scroll|hidden/.test(getComputedStyle(at).overflow);
  return [...[element, ...ancestorsOf(element)].filter(scrolls), page];
}

/** @param {Element} element */
export function scrollsOf(element) {
  return scrollersOf(element).map(({ scrollLeft, scrollTop }) => [scrollLeft, scrollTop]);
}

/** @param {Element} element @param {number[][]} scrolls */
export function scrollAsRecorded(element, scrolls) {
  const scrollers = scrollersOf(element);
  // With others between them than there were, only the page is still known.
  for (const back of scrollers.length === scrolls.length ? scrolls.keys() : scrolls.length ? [0] : []) {
    const [left, top] = scrolls[scrolls.length - 1 - back];
    scrollers[scrollers.length - 1 - back].scrollTo({ left, top, behavior: 'instant' });
  }
}

/** Every way that finds the element alone within its rows, and its path. Generated names are among them. @param {any} element */
export function draftOf(element) {
  const all = allElements();
  const [alike, tag] = [lookAlikes(element, all), CSS.escape(element.localName)];
  const look = lookOf(element, alike);
  /** @param {string} name @param {Element} of */
  const having = (name, of = element) => (/^[^"\\\n>]+$/.test(of.getAttribute(name) ?? '') ? `[${name}="${of.getAttribute(name)}"]` : '');
  const idOf = (/** @type {Element} */ at) =>
    /^[a-z][\w-]*$/i.test(at.getAttribute('id') ?? '') ? `#${at.getAttribute('id')}` : having('id', at);
  const classesOf = (/** @type {Element} */ at) => [...at.classList].filter((name) => /^[a-z][\w-]*$/i.test(name)).slice(0, 6);
  const isAlone = (/** @type {string} */ selector) => !!selector && all.filter((it) => it.matches(selector)).length === 1;
  const isField = element.matches('input:not([type=submit], [type=button]), select, textarea') || element.isContentEditable;
  const values = {
    // A label that holds a list has the options' words too.
    label: isField && !element.matches('label :is(select, textarea)') ? labelsOf(element).slice(0, 1) : [],
    role: look.role && (look.name || element.matches(ACTABLE)) ? [accessibleName(element)] : [],
    placeholder: [oneLine(element.getAttribute('placeholder'))],
    test_id: TEST_IDS.map((name) => having(name)),
    text: isField ? [] : [oneLine(element.textContent.slice(0, 20 * MAX_NAME_LENGTH))],
    id: [
      idOf(element),
      isField && having('name') ? tag + having('name') + (/radio|checkbox/.test(element.type) ? having('value') : '') : '',
      ...(tag === 'iframe' ? ['title', 'name'].map((name) => having(name) && tag + having(name)) : []),
    ],
    class: classesOf(element).map((name) => `${tag}.${name}`),
  };
  const hasOwnId = [...values.test_id, idOf(element)].some((selector) => !/\d|[:«_]r/.test(selector) && isAlone(selector));
  const rows = rowsOf(
    element,
    alike.filter((other) => other !== element),
    hasOwnId,
  );
  const isUnique = (/** @type {Way} */ way) => {
    const found = foundBy(way, look.role, all).filter((it) => it === element || rows.every((row) => isInRow(it, row)));
    return found.length === 1 && meantBy(way, found[0], look.tag) === element;
  };
  const ways = Object.entries(values).flatMap(([by, texts]) => texts.map((value) => ({ by, value })));
  const steps = [element, ...ancestorsOf(element)].map((at) => {
    const twins = [...(at.parentNode?.children ?? [])].filter((other) => other.localName === at.localName);
    const classes = classesOf(at).filter((name) => twins.filter((twin) => twin.classList.contains(name)).length === 1);
    return {
      tag: CSS.escape(at.localName),
      id: isAlone(idOf(at)) ? idOf(at) : '',
      classes,
      place: twins.length > 1 ? twins.indexOf(at) + 1 : 0,
    };
  });
  return {
    ...look,
    rows,
    ways: ways.filter((way) => (way.value || way.by === 'role') && way.value.length <= MAX_NAME_LENGTH && isUnique(way)),
    field_names: isField ? [element.getAttribute('name'), element.getAttribute('id'), ...labelsOf(element), look.name].filter(Boolean) : [],
    steps,
  };
}

/** What the last search found. @type {Element[]} */
let searched = [];

/** For each way, the elements that it finds within the rows, as indexes for `searchResult`. @param {Document} _page @param {Locator} locator */
export function search(_page, { tag, role, rows = [], ways }) {
  const all = allElements();
  const byWay = ways.map((way) => {
    const controls = foundBy(way, role, all).map((it) => meantBy(way, it, tag));
    const found = controls.filter((it) => rows.every((row) => isInRow(it, row)));
    const shown = found.filter((it) => it.checkVisibility({ visibilityProperty: true }));
    return shown.length ? shown : found;
  });
  searched = [...new Set(byWay.flat())];
  const isSingle = (/** @type {Element} */ element) => byWay.some((found) => found.length === 1 && found[0] === element);
  return {
    by_way: byWay.map((found) => found.map((element) => searched.indexOf(element))),
    looks: searched.map((element) => (isSingle(element) ? lookOf(element, lookAlikes(element, all)) : {})),
  };
}

/** @param {Document} _page @param {number} index */
export function searchResult(_page, index) {
  return searched[index];
}

/** The elements that are most like the one that was not found, in words. @param {Document} _page @param {Locator} locator */
export function nearest(_page, { tag, role, name }) {
  const words = new Set(name.toLowerCase().split(' '));
  const kin = allElements().filter((it) => (role ? roleOf(it) === role : it.localName === tag) && it.checkVisibility());
  const scored = kin.slice(0, 2000).map((element) => {
    const caption = captionOf(element);
    return {
      element,
      caption,
      score:
        2 * Number(caption === name) +
        caption
          .toLowerCase()
          .split(' ')
          .filter((word) => words.has(word)).length /
          words.size,
    };
  });
  return scored
    .sort((a, b) => b.score - a.score)
    .slice(0, MAX_NEAREST)
    .map(({ element, caption }) => {
      const around = ancestorsOf(element)
        .slice(0, 3)
        .map((at) =>
          textsIn(at, element)
            .slice(0, 3)
            .map(({ text }) => text)
            .join(' '),
        )
        .find(Boolean);
      return `${role || tag} ${JSON.stringify(caption)}${around ? ` beside ${JSON.stringify(around.slice(0, 80))}` : ''}`;
    });
}
