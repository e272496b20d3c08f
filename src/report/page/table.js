// A searchable table that holds only the rows in view, so that its length costs nothing.
import { counted, fill, grouped, h, quiet } from './dom.js';

const SPARE_ROWS = 8;

/**
 * @template T
 * @param {object} plan
 * @param {string} plan.id
 * @param {string} plan.title
 * @param {string} plan.noun
 * @param {Record<string, string>} plan.columns headings, by the class of their cells
 * @param {Record<string, (item: T) => boolean>} plan.filters the first is the default
 * @param {(item: T) => string} plan.words what a search looks through
 * @param {(item: T) => HTMLElement} plan.render
 */
export function searchableTable({ id, title, noun, columns, filters, words, render }) {
  /** @type {T[]} */
  let items = [];
  let filter = Object.keys(filters)[0];
  const search = h('input', {
    type: 'search',
    placeholder: 'Filter, or -word to leave out',
    ariaLabel: `Filter ${noun}s`,
    oninput: () => sift(true),
  });
  const chips = Object.keys(filters).map((name) =>
    h('button', {
      name,
      onclick: () => {
        filter = name;
        sift(true);
      },
    }),
  );
  const tally = h('span', { className: 'tally', role: 'status' });
  const rows = windowed(render);
  const none = quiet('');
  const heading = h(
    'div',
    'row heading',
    Object.entries(columns).map(([kind, label]) => h('span', kind, label)),
  );
  const bar = h('div', 'bar', h('div', 'switcher', chips), search);
  const element = h(
    'section',
    { id },
    h('header', '', h('h2', '', title), tally),
    h('div', 'card table', bar, heading, rows.element, none),
  );

  /** @param {boolean} fromTop */
  function sift(fromTop) {
    const terms = search.value
      .toLowerCase()
      .split(/\s+/)
      .filter((term) => term && term !== '-');
    /** @param {string} text */
    const matches = (text) => terms.every((term) => (term[0] === '-' ? !text.includes(term.slice(1)) : text.includes(term)));
    const found = terms.length ? items.filter((item) => matches(words(item).toLowerCase())) : items;
    for (const chip of chips) {
      fill(chip, chip.name, h('span', 'count', grouped(found.filter(filters[chip.name]).length)));
      chip.ariaPressed = String(chip.name === filter);
      chip.hidden = chip.name !== filter && chip !== chips[0] && !items.some(filters[chip.name]);
    }
    const shown = found.filter(filters[filter]);
    fill(tally, shown.length < items.length && `${grouped(shown.length)} of `, counted(items.length, noun));
    fill(none, items.length ? 'Nothing matches.' : `No ${noun}s.`).hidden = shown.length > 0;
    heading.hidden = !shown.length;
    bar.hidden = !items.length;
    rows.show(shown, fromTop);
  }

  return {
    element,
    search,
    update(/** @type {T[]} */ all) {
      items = all;
      sift(false);
    },
  };
}

/** @template T @param {(item: T) => HTMLElement} render */
function windowed(render) {
  /** @type {T[]} */
  let items = [];
  /** Rows that stay in view are kept, and with them the focus. @type {Map<number, HTMLElement>} */
  const drawn = new Map();
  const sheet = h('div', 'sheet');
  const element = h('div', { className: 'window', onscroll: draw, onkeydown: moveFocus }, sheet);
  new ResizeObserver(draw).observe(element);

  function draw() {
    const height = parseFloat(getComputedStyle(element).getPropertyValue('--row')) || 1;
    const first = Math.max(0, Math.floor(element.scrollTop / height) - SPARE_ROWS);
    const end = Math.min(items.length, first + Math.ceil(element.clientHeight / height) + 2 * SPARE_ROWS);
    for (const [index, row] of drawn) {
      if (index >= first && index < end) continue;
      row.remove();
      drawn.delete(index);
    }
    for (let index = end - 1; index >= first; index--) {
      if (drawn.has(index)) continue;
      const row = render(items[index]);
      row.style.setProperty('--index', String(index));
      drawn.set(index, sheet.insertBefore(row, drawn.get(index + 1) ?? null));
    }
  }

  /** @param {KeyboardEvent} event */
  function moveFocus(event) {
    const row = document.activeElement;
    const neighbour = { ArrowDown: row?.nextElementSibling, ArrowUp: row?.previousElementSibling }[event.key];
    if (!(neighbour instanceof HTMLElement)) return;
    event.preventDefault();
    neighbour.scrollIntoView({ block: 'nearest' });
    neighbour.focus();
  }

  /** @param {T[]} all @param {boolean} fromTop */
  function show(all, fromTop) {
    items = all;
    drawn.clear();
    fill(sheet).style.setProperty('--rows', String(items.length));
    if (fromTop) element.scrollTop = 0;
    draw();
  }
  return { element, show };
}
