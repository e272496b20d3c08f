// The lists and date fields of component libraries, which are built of plain elements round a hidden real one.
/** @import { Obstacle } from './types.js' */
import { allElements } from '../../locator/roles.js';
import { css, isOutOfFlow, lineage, nameOf, subtree } from './dom.js';
import { squeezed } from './find.js';
import { clippingOf, isVisible, pointsOn } from './visibility.js';

const OPENERS = '[role=combobox], [aria-haspopup]:not([aria-haspopup=false]), [aria-expanded]';
const OPTIONS = '[role=option], [role^=menuitem], [role=treeitem]';
const UNMARKED_OPTIONS = 'li, [class*=option i], [class*=item i]';
/** A field with its label and its icons is no taller. */
const MAX_WRAPPER_HEIGHT = 100;
const MAX_NAMED_OPTIONS = 30;
/** @type {[RegExp, number][]} Each section of a date, by its label, with its place in `2026-07-04T13:45:59`. */
const DATE_SECTIONS = [/year/i, /month/i, /^day|day$/i, /hour/i, /minute/i, /second/i].map((label, place) => [label, place]);

/** Whether it is there only for the form or for screen readers. @param {Element} element */
export function isUnderstudy(element) {
  const { width, height } = element.getBoundingClientRect();
  return !isVisible(element) || element.ariaHidden === 'true' || Math.min(width, height) <= 4;
}

/** The ancestors that hold this one field and no more, the nearest first. @param {Element} field */
export function wrappersOf(field) {
  const line = lineage(field).slice(1, 5);
  const end = line.findIndex((at) => at.matches('body, form') || at.getBoundingClientRect().height > MAX_WRAPPER_HEIGHT);
  return end < 0 ? line : line.slice(0, end);
}

/** What a person clicks to open the list that an element stands for, or null if that is a real `<select>`. @param {Element} element */
export function openerOf(element) {
  const inside = subtree(element.closest('label')?.control ?? element, 200);
  const named = inside.find((at) => at.matches(`select, ${OPENERS}`) && !isUnderstudy(at));
  if (named) return named.matches('select') ? null : named;
  const hidden = inside.find((at) => at.matches('select, input'));
  if (!hidden || !isUnderstudy(hidden)) return hidden ?? element;
  // A library puts its own list straight after the real one, or round it, or else before it.
  const near = [
    hidden.nextElementSibling,
    hidden.parentElement?.matches('body, form') ? null : hidden.parentElement,
    hidden.previousElementSibling,
  ];
  const shown = near.filter((at) => !!at).filter((at) => isVisible(at) && !at.matches('label, select'));
  const marked = shown
    .map((at) => subtree(at, 60).filter((it) => it.matches(OPENERS) && !isUnderstudy(it)))
    .find(({ length }) => length === 1);
  const isMadeFor = (/** @type {Element} */ at) =>
    /select|dropdown|chosen|choices|combo/i.test(at.className) || css(at, 'cursor') === 'pointer';
  return (
    marked?.[0] ??
    shown.find(isMadeFor) ??
    (hidden.matches('select') ? null : (wrappersOf(hidden).find((at) => !isUnderstudy(at)) ?? element))
  );
}

/** The label for each value that a hidden `<select>` knows. @param {Element} element @param {string[]} values */
export function labelsFor(element, values) {
  const options = element instanceof HTMLSelectElement ? [...element.options] : [];
  return values.map((text) => options.find(({ value }) => value === text)?.label ?? text);
}

/** Those of the list that is open. @param {Element} opener */
function openOptions(opener) {
  const root = /** @type {Document | ShadowRoot} */ (opener.getRootNode());
  const owned = ['aria-controls', 'aria-owns'].flatMap((name) => root.getElementById(opener.getAttribute(name) ?? '') ?? []);
  const shown = (/** @type {Element[]} */ all, /** @type {string} */ selector) =>
    all.filter((at) => at.matches(selector) && !isUnderstudy(at));
  const [own, all] = [
    shown(
      owned.flatMap((list) => subtree(list, 20_000)),
      OPTIONS,
    ),
    allElements(),
  ];
  const floats = (/** @type {Element} */ at) =>
    lineage(at)
      .slice(1, 8)
      .some((outer) => isOutOfFlow(outer) && !outer.contains(opener));
  const isBeside = (/** @type {Element} */ at) => !opener.contains(at) && (floats(at) || opener.parentElement?.contains(at));
  const lists = [
    () => own,
    () => shown(all, OPTIONS).filter(isBeside),
    () => shown(all, UNMARKED_OPTIONS).filter((at) => !opener.contains(at) && floats(at)),
  ];
  return lists.reduce((found, list) => (found.length ? found : list()), /** @type {Element[]} */ ([]));
}

/** @param {Element} option */
const wordsOfOption = (option) => squeezed(/** @type {HTMLElement} */ (option).innerText ?? option.textContent);

/** @param {Element} opener @param {string} wanted a value or a label */
export function optionFor(opener, wanted) {
  const [options, plain] = [openOptions(opener), squeezed(wanted).toLowerCase()];
  const firstLine = (/** @type {any} */ option) => squeezed(option.innerText?.trim().split('\n')[0]);
  const ways = [wordsOfOption, (/** @type {Element} */ at) => at.getAttribute('data-value') ?? at.getAttribute('value'), firstLine];
  const found = ways.map((way) => options.find((option) => way(option)?.toLowerCase() === plain)).find(Boolean);
  // A list that a script scrolls holds a few options beyond its edge, and only the wheel brings those in.
  return found && clippingOf(found).share > 0.5 ? found : null;
}

/** @param {Element} opener */
export function listState(opener) {
  const [options, focused] = [openOptions(opener), /** @type {any} */ (opener.getRootNode()).activeElement];
  const names = [...new Set(options.map(wordsOfOption))].slice(0, MAX_NAMED_OPTIONS).map((words) => JSON.stringify(words));
  return {
    isOpen: opener.ariaExpanded === 'true' || (opener.ariaExpanded === null && options.some((at) => at.matches(OPTIONS))),
    takesSeveral: options.some((option) => option.closest('[aria-multiselectable=true]')),
    takesText: !!focused?.matches('input:read-write'),
    shown: names.join(),
    lack: names.length ? `${nameOf(opener)} has no such option; it shows ${names.join(', ')}` : `${nameOf(opener)} shows no such option`,
  };
}

/** One that the pointer can rest on, to turn the wheel. @param {Element} opener */
export function middleOption(opener) {
  const inView = openOptions(opener).filter((option) => pointsOn(option).length);
  return inView[inView.length >> 1] ?? null;
}

/** @param {Element} option */
export function isChosen(option) {
  return option.ariaSelected === 'true' || option.ariaChecked === 'true';
}

/** The year, the month and their like, where each is a field of its own. @param {Element} element */
function sectionsOf(element) {
  const holders = [
    element,
    ...(element.matches('input, label') && !(element.matches('input') && !isUnderstudy(element)) ? wrappersOf(element).slice(0, 1) : []),
  ];
  const sections = holders.map((at) => subtree(at, 200).filter((it) => it.matches('[role=spinbutton]') && isVisible(it)));
  return sections.find(({ length }) => length > 1) ?? [];
}

/** What to type in each section of a date field; nothing if it is none. @param {Element} element @param {string} text @returns {string[] | Obstacle} */
export function dateKeys(element, text) {
  const [sections, parts] = [sectionsOf(element), text.match(/\d+|[ap](?=m)/gi) ?? []];
  const places = sections.map(({ ariaLabel }) => DATE_SECTIONS.find(([label]) => label.test(ariaLabel?.replace(/,.*/, '') ?? ''))?.[1]);
  const isTwelveHour = places.includes(undefined) && parts.length > 3;
  const ofIso = (/** @type {number | undefined} */ place) =>
    place === undefined
      ? isTwelveHour && (Number(parts[3]) < 12 ? 'a' : 'p')
      : place === 3 && isTwelveHour
        ? String(Number(parts[3]) % 12 || 12)
        : parts[place];
  const keys = /^\s*\d{4}-\d\d/.test(text) && places.includes(0) ? places.map(ofIso) : parts.slice(0, sections.length);
  if (keys.length === sections.length && keys.every(Boolean)) return keys.map(String);
  return {
    obstacle: `${nameOf(element)} has ${sections.length} sections; write such as 2026-07-04, or as the field shows it`,
    isFinal: true,
  };
}

/** @param {Element} element @param {number} index */
export function dateSection(element, index) {
  return sectionsOf(element)[index] ?? null;
}
