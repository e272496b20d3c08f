// Makes a searchable table. Only the visible rows are in the document, so that a long table stays fast.
import { counted, fill, formatNumber, h, mutedText } from './dom.js';

/** The text of a row is cut to this many characters. */
export const MAX_ROW_TEXT = 500;
/** This many rows are drawn beyond each end of the view. */
const SPARE_ROWS = 8;

/**
 * Makes a section with a table, a button for each filter, and a search field. It is empty until its `update` is called.
 * @template T
 * @param {object} options
 * @param {string} options.id the section's id
 * @param {string} options.title
 * @param {string} options.noun what one item is called
 * @param {Record<string, string>} options.columns the headings, by the class of their cells
 * @param {Record<string, (item: T) => boolean>} options.filters by their labels; the first is the default
 * @param {(item: T) => string} options.searchText returns the text that a search matches
 * @param {(item: T) => HTMLElement} options.render
 */
export function searchableTable({ id, title, noun, columns, filters, searchText, render }) {
  /** @type {T[]} */
  let items = [];
  const filterNames = Object.keys(filters);
  const defaultFilter = filterNames[0];
  let activeFilter = defaultFilter;

  const searchField = h('input', {
    type: 'search',
    placeholder: 'Filter, or -word to leave out',
    ariaLabel: `Filter ${noun}s`,
    oninput: () => refresh({ scrollToTop: true }),
  });
  const filterButtons = filterNames.map((name) => h('button', { name, onclick: () => chooseFilter(name) }));
  const bar = h('div', 'bar', h('div', 'switcher', filterButtons), searchField);
  const headingCells = Object.entries(columns).map(([className, label]) => h('span', className, label));
  const heading = h('div', 'row heading', headingCells);
  const rows = virtualList(render);
  const emptyNotice = mutedText('');
  const tally = h('span', { className: 'tally', role: 'status' });
  const card = h('div', 'card table', bar, heading, rows.element, emptyNotice);
  const element = h('section', { id }, h('header', '', h('h2', '', title), tally), card);

  /**
   * Replaces the items, and keeps the search, the filter and the scroll position.
   * @param {T[]} newItems
   */
  function update(newItems) {
    items = newItems;
    refresh({ scrollToTop: false });
  }

  /**
   * Switches to another filter.
   * @param {string} name
   */
  function chooseFilter(name) {
    activeFilter = name;
    refresh({ scrollToTop: true });
  }

  /**
   * Shows the items that pass both the search and the filter.
   * @param {{ scrollToTop: boolean }} options
   */
  function refresh({ scrollToTop }) {
    const terms = filterTermsIn(searchField.value);
    const found = terms.length ? items.filter((item) => matchesFilterTerms(searchText(item).toLowerCase(), terms)) : items;
    refreshFilterButtons(found);
    const shown = found.filter(filters[activeFilter]);
    fill(tally, shown.length < items.length && `${formatNumber(shown.length)} of `, counted(items.length, noun));
    fill(emptyNotice, items.length ? 'Nothing matches.' : `No ${noun}s.`);
    emptyNotice.hidden = shown.length > 0;
    heading.hidden = !shown.length;
    bar.hidden = !items.length;
    rows.show(shown, { scrollToTop });
  }

  /**
   * Writes on each filter's button how many items it would show. A filter that no item passes is hidden.
   * @param {T[]} found the items that pass the search
   */
  function refreshFilterButtons(found) {
    for (const button of filterButtons) {
      const { name } = button;
      fill(button, name, h('span', 'count', formatNumber(found.filter(filters[name]).length)));
      button.ariaPressed = String(name === activeFilter);
      button.hidden = name !== activeFilter && name !== defaultFilter && !items.some(filters[name]);
    }
  }

  return { element, searchField, update };
}

/**
 * Splits what was typed in a search field into words in lower case.
 * @param {string} typed
 */
function filterTermsIn(typed) {
  const words = typed.toLowerCase().split(/\s+/);
  return words.filter((word) => word && word !== '-');
}

/**
 * Says whether a text contains every term, and none of those that are written with a leading minus.
 * @param {string} text
 * @param {string[]} terms
 */
function matchesFilterTerms(text, terms) {
  return terms.every((term) => (term.startsWith('-') ? !text.includes(term.slice(1)) : text.includes(term)));
}

/**
 * Makes a scrolling list that renders only the visible rows. table.css positions them with three custom properties:
 * `--row` (a row's height), `--index` (its position) and `--rows` (the total count).
 * @template T
 * @param {(item: T) => HTMLElement} render
 */
function virtualList(render) {
  /** @type {T[]} */
  let items = [];
  /**
   * The rows in the document, by their index. A row that stays in view is not drawn again, so that it keeps the focus.
   * @type {Map<number, HTMLElement>}
   */
  const drawn = new Map();
  const sheet = h('div', 'sheet');
  const element = h('div', { className: 'window', onscroll: draw, onkeydown: moveRowFocus }, sheet);
  new ResizeObserver(draw).observe(element);

  /**
   * Replaces all the rows.
   * @param {T[]} newItems
   * @param {{ scrollToTop: boolean }} options
   */
  function show(newItems, { scrollToTop }) {
    items = newItems;
    drawn.clear();
    sheet.replaceChildren();
    sheet.style.setProperty('--rows', String(items.length));
    if (scrollToTop) element.scrollTop = 0;
    draw();
  }

  /** Removes the rows that have left the view, and adds those that have entered it. */
  function draw() {
    const rowHeight = parseFloat(getComputedStyle(element).getPropertyValue('--row')) || 1;
    const first = Math.max(0, Math.floor(element.scrollTop / rowHeight) - SPARE_ROWS);
    const end = Math.min(items.length, first + Math.ceil(element.clientHeight / rowHeight) + 2 * SPARE_ROWS);
    for (const [index, row] of drawn) {
      if (index >= first && index < end) continue;
      row.remove();
      drawn.delete(index);
    }
    // Going backwards lets each row be inserted before the next, which keeps the rows in order for the keyboard.
    for (let index = end - 1; index >= first; index--) {
      if (drawn.has(index)) continue;
      const row = render(items[index]);
      row.style.setProperty('--index', String(index));
      sheet.insertBefore(row, drawn.get(index + 1) ?? null);
      drawn.set(index, row);
    }
  }

  return { element, show };
}

/**
 * Moves the focus between rows with the up and down arrows.
 * @param {KeyboardEvent} event
 */
function moveRowFocus(event) {
  const row = document.activeElement;
  let neighbour;
  if (event.key === 'ArrowDown') neighbour = row?.nextElementSibling;
  if (event.key === 'ArrowUp') neighbour = row?.previousElementSibling;
  if (!(neighbour instanceof HTMLElement)) return;
  event.preventDefault();
  neighbour.scrollIntoView({ block: 'nearest' });
  neighbour.focus();
}
