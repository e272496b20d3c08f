// Builds elements. Strings only ever become text nodes, so nothing from a run can be taken for markup.

/** @typedef {Node | string | number | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Partial<HTMLElementTagNameMap[Tag]>} properties or just the class
 * @param {(Child | Child[])[]} children
 */
export function h(tag, properties = '', ...children) {
  const element = document.createElement(tag);
  if (properties) Object.assign(element, typeof properties === 'string' ? { className: properties } : properties);
  return fill(element, ...children);
}

/**
 * Replaces what `element` holds, passing over children that are false, 0 or empty.
 * @template {Element} E
 * @param {E} element
 * @param {(Child | Child[])[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat()) if (child) element.append(child instanceof Node ? child : visible(String(child)));
  return element;
}

/** Spells out the characters that could hide or reorder text. @param {string} text */
function visible(text) {
  return text.replace(/[^\P{Cc}\t\n\r]|[\u202a-\u202e\u2066-\u2069]/gu, (found) => `\\u{${found.charCodeAt(0).toString(16)}}`);
}

const RING = 'M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5';
/** @type {Record<string, string>} */
const ICONS = {
  good: 'M3 8.5l3.3 3.3L13 4.7',
  bad: 'M4 4l8 8M12 4l-8 8',
  warn: 'M8 3v6M8 12.5v.1',
  live: 'M1.5 8h3l2-5l3 10l2-5h3',
  blocked: `${RING}M3.6 3.6l8.8 8.8`,
  write: 'M8 11V2.5M4.5 6L8 2.5L11.5 6M2.5 13.5h11',
  error: `${RING}M8 5v3.5M8 11v.1`,
  failed: 'M2 5h11M10.5 2.5L13 5l-2.5 2.5M14 11h-3M8 11H7M4.5 9l-3 4M1.5 9l3 4',
  caution: 'M8 2.2L1.7 13.3h12.6zM8 6.7v3M8 11.5v.1',
  changed: 'M8 2.5v7M4.5 6h7M4.5 13h7',
  previous: 'M10 3.5L5.5 8l4.5 4.5',
  next: 'M6 3.5L10.5 8L6 12.5',
  play: 'M5 3v10l8-5z',
  pause: 'M5.5 3.5v9M10.5 3.5v9',
  theme: `${RING}v12.5M8 5h5M8 8h6M8 11h5`,
  keys: 'M1.5 4h13v8.5h-13zM5.5 10h5M4.5 7h.1M8 7h.1M11.5 7h.1',
  search: 'M7 2a5 5 0 1 0 0 10A5 5 0 0 0 7 2M10.7 10.7L14 14',
  eye: 'M1 8c1.7-3.2 4-4.7 7-4.7s5.3 1.5 7 4.7c-1.7 3.2-4 4.7-7 4.7s-5.3-1.5-7-4.7M8 6.3a1.7 1.7 0 1 0 0 3.4a1.7 1.7 0 0 0 0-3.4',
};

/** @param {string} name */
export function icon(name) {
  const [svg, path] = ['svg', 'path'].map((tag) => document.createElementNS('http://www.w3.org/2000/svg', tag));
  svg.setAttribute('viewBox', '0 0 16 16');
  svg.ariaHidden = 'true';
  path.setAttribute('d', ICONS[name]);
  return fill(svg, path);
}

/** @param {string} name @param {string} label @param {() => void} onclick */
export function iconButton(name, label, onclick) {
  return h('button', { className: 'icon', title: label, ariaLabel: label, onclick }, icon(name));
}

/**
 * A row of buttons of which one is pressed.
 * @param {string[]} labels @param {(index: number) => void} onchoice
 */
export function switcher(labels, onchoice) {
  const buttons = labels.map((label, index) => h('button', { ariaPressed: String(!index), onclick: () => choose(index) }, label));
  /** @param {number} chosen */
  function choose(chosen) {
    buttons.forEach((button, index) => {
      button.ariaPressed = String(index === chosen);
    });
    onchoice(chosen);
  }
  return { element: h('div', 'switcher', buttons), choose };
}

/**
 * The first few of `items`, and a button that brings more.
 * @template T
 * @param {T[]} items @param {number} few @param {(item: T) => Node} render
 */
export function someOf(items, few, render) {
  const more = h('button', { className: 'more', onclick: () => show(200) });
  const list = h('div', 'list', more);
  let shown = 0;
  /** @param {number} count */
  function show(count) {
    more.before(...items.slice(shown, (shown += count)).map((item) => render(item)));
    if (shown < items.length) fill(more, `${grouped(items.length - shown)} more`);
    else more.remove();
  }
  show(items.length === few + 1 ? few + 1 : few);
  return list;
}

/** A table of names and values, without the values that are absent. @param {[string, Child][]} pairs */
export function facts(pairs) {
  return h(
    'dl',
    'facts',
    pairs.filter(([, value]) => value || value === '').flatMap(([name, value]) => [h('dt', '', name), h('dd', '', value)]),
  );
}

/** An element that fills when `content` is ready, or says why it cannot. @param {Promise<Child | Child[]>} content */
export function later(content) {
  const holder = h('div', { ariaBusy: 'true' });
  content
    .catch((error) => quiet(error.message))
    .then((children) => {
      fill(holder, children).ariaBusy = null;
    });
  return holder;
}

/** @param {string} text */
export const quiet = (text) => h('p', 'quiet', text);

/** Text that may be too long for its place, and can then be scrolled by keyboard too. @param {(Child | Child[])[]} content */
export const scrollable = (...content) => h('pre', { className: 'scrollable', tabIndex: 0 }, ...content);

/** @param {string} label @param {() => Promise<string> | string} text */
export function copyButton(label, text) {
  const button = h('button', { className: 'action', ariaLive: 'polite' }, label);
  button.onclick = async () => {
    const copied = await text();
    const words = await navigator.clipboard?.writeText(copied).then(
      () => 'Copied',
      () => undefined,
    );
    fill(button, words ?? 'Select it to copy it');
    setTimeout(() => fill(button, label), 2000);
  };
  return button;
}

/** @param {number} count */
export const grouped = (count) => count.toLocaleString('en');

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? '' : 's'}`;

/** @param {number} count */
export function inBytes(count) {
  return count < 1e3 ? `${count} B` : count < 1e6 ? `${(count / 1e3).toFixed(1)} kB` : `${(count / 1e6).toFixed(1)} MB`;
}

/** @param {number} ms */
export function lasting(ms) {
  if (ms < 6e4) return ms < 1e3 ? `${Math.round(ms)} ms` : `${(ms / 1e3).toFixed(1)} s`;
  return `${Math.floor(ms / 6e4)} min ${Math.floor((ms % 6e4) / 1e3)} s`;
}

/** A URL with its path standing out. It is never a link: the report leads nowhere. @param {string} url */
export function address(url) {
  const [, host, path, query] = /^(?:https?:\/\/)?((?:\w+:\/\/)?[^/?]*)([^?]*)(.*)$/s.exec(url.slice(0, 2000)) ?? [];
  const part = (/** @type {string} */ kind, /** @type {string} */ text) => text && h('span', kind, h('bdi', { dir: 'ltr' }, text));
  return h('span', 'address', h('span', 'host', host), h('span', 'place', part('pathname', path), part('query', query)));
}

/** Keys that act anywhere on the page, with what the help says of each. @type {Map<string, { help: string, act: () => void }>} */
export const shortcuts = new Map();
