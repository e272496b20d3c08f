// Builds elements and formats values. Strings only ever become text nodes, so recorded text is never parsed as HTML.

/**
 * A child of an element. Falsy children are skipped, which allows `condition && child`.
 * @typedef {Node | string | number | false | null | undefined} Child
 */

/** The "more" button of a list adds this many items. */
const ITEMS_PER_PAGE = 200;
/** How long a copy button shows its result before its label returns. */
const COPY_NOTICE_MS = 2000;
const MAX_SHOWN_URL = 2000;

/** The SVG path of the circle that several icons share. */
const RING = 'M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5';
/**
 * The SVG path of each icon, on a grid of 16 by 16.
 * @type {Record<string, string>}
 */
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

/**
 * The global keyboard shortcuts by key, each with its text for the help dialog.
 * @type {Map<string, { help: string, act: () => void }>}
 */
export const shortcuts = new Map();

/**
 * Creates an HTML element.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Partial<HTMLElementTagNameMap[Tag]>} properties its DOM properties, or just its class
 * @param {(Child | Child[])[]} children
 */
export function h(tag, properties = '', ...children) {
  const element = document.createElement(tag);
  if (typeof properties !== 'string') Object.assign(element, properties);
  else if (properties) element.className = properties;
  return fill(element, ...children);
}

/**
 * Replaces the children of `element`, and returns it.
 * @template {Element} E
 * @param {E} element
 * @param {(Child | Child[])[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat()) {
    if (child instanceof Node) element.append(child);
    else if (child) element.append(escapeInvisible(String(child)));
  }
  return element;
}

/**
 * Draws one of the `ICONS`.
 * @param {string} name
 */
export function icon(name) {
  const namespace = 'http://www.w3.org/2000/svg';
  const svg = document.createElementNS(namespace, 'svg');
  svg.setAttribute('viewBox', '0 0 16 16');
  svg.ariaHidden = 'true';
  const path = document.createElementNS(namespace, 'path');
  path.setAttribute('d', ICONS[name]);
  return fill(svg, path);
}

/**
 * Makes a button that shows only an icon.
 * @param {string} name
 * @param {string} label its tooltip and accessible name
 * @param {() => void} onclick
 */
export function iconButton(name, label, onclick) {
  return h('button', { className: 'icon', title: label, ariaLabel: label, onclick }, icon(name));
}

/**
 * Makes a row of buttons of which one is pressed. The first starts pressed, without a call to `onchoice`.
 * @param {string[]} labels
 * @param {(index: number) => void} onchoice
 */
export function switcher(labels, onchoice) {
  const buttons = labels.map((label, index) => h('button', { ariaPressed: String(index === 0), onclick: () => choose(index) }, label));

  /**
   * Presses one button and releases the others.
   * @param {number} chosen
   */
  function choose(chosen) {
    for (const [index, button] of buttons.entries()) button.ariaPressed = String(index === chosen);
    onchoice(chosen);
  }
  return { element: h('div', 'switcher', buttons), choose };
}

/**
 * Renders the first `initialCount` items, with a button that shows more.
 * @template T
 * @param {T[]} items
 * @param {number} initialCount
 * @param {(item: T) => Node} render
 */
export function pagedList(items, initialCount, render) {
  const moreButton = h('button', { className: 'more', onclick: () => showNext(ITEMS_PER_PAGE) });
  const list = h('div', 'list', moreButton);
  let shown = 0;

  /**
   * Adds the next items to the list.
   * @param {number} count
   */
  function showNext(count) {
    const next = items.slice(shown, shown + count);
    shown += count;
    moreButton.before(...next.map((item) => render(item)));
    if (shown < items.length) fill(moreButton, `${formatNumber(items.length - shown)} more`);
    else moreButton.remove();
  }

  // If only one item would be left over, show it: the button would take as much room.
  showNext(items.length === initialCount + 1 ? initialCount + 1 : initialCount);
  return list;
}

/**
 * Makes a `<dl>` of names and values. Falsy values are left out, except for the empty string.
 * @param {[string, Child][]} pairs
 */
export function definitionList(pairs) {
  const present = pairs.filter(([, value]) => value || value === '');
  const cells = present.flatMap(([name, value]) => [h('dt', '', name), h('dd', '', value)]);
  return h('dl', 'facts', cells);
}

/**
 * Makes a placeholder that is filled when `content` resolves, or shows the error's message if it rejects.
 * @param {Promise<Child | Child[]>} content
 */
export function asyncContent(content) {
  const placeholder = h('div', { ariaBusy: 'true' });
  content
    .catch((error) => mutedText(error.message))
    .then((children) => {
      fill(placeholder, children);
      placeholder.ariaBusy = null;
    });
  return placeholder;
}

/**
 * Makes a paragraph of muted text.
 * @param {string} text
 */
export function mutedText(text) {
  return h('p', 'quiet', text);
}

/**
 * Makes a block for text that may be too long for its place. It can be scrolled by keyboard too.
 * @param {(Child | Child[])[]} content
 */
export function scrollable(...content) {
  return h('pre', { className: 'scrollable', tabIndex: 0 }, ...content);
}

/**
 * Makes a button that copies a text to the clipboard, and says for a moment whether that worked.
 * @param {string} label
 * @param {() => Promise<string> | string} getText
 */
export function copyButton(label, getText) {
  const button = h('button', { className: 'action', ariaLive: 'polite' }, label);
  button.onclick = async () => {
    const text = await getText();
    try {
      await navigator.clipboard.writeText(text);
      fill(button, 'Copied');
    } catch {
      // The clipboard is missing outside a secure context, and may be refused anywhere.
      fill(button, 'Select it to copy it');
    }
    setTimeout(() => fill(button, label), COPY_NOTICE_MS);
  };
  return button;
}

/**
 * Shows a URL with its path emphasised. It is never a link, because recorded URLs are untrusted.
 * @param {string} url
 */
export function address(url) {
  // Split the URL into host, path and query. `http://` and `https://` are dropped, and any other scheme is kept.
  const [, host, path, query] = /^(?:https?:\/\/)?((?:\w+:\/\/)?[^/?]*)([^?]*)(.*)$/s.exec(url.slice(0, MAX_SHOWN_URL)) ?? [];
  const place = h('span', 'place', addressPart('pathname', path), addressPart('query', query));
  return h('span', 'address', h('span', 'host', host), place);
}

/**
 * Writes a number with its thousands separated, as in "1,234".
 * @param {number} count
 */
export function formatNumber(count) {
  return count.toLocaleString('en');
}

/**
 * Writes a number with its noun, as in "1 step" or "2 steps".
 * @param {number} count
 * @param {string} noun in the singular
 */
export function counted(count, noun) {
  return `${formatNumber(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/**
 * Writes a size in the unit that suits it, as in "1.5 kB".
 * @param {number} bytes
 */
export function formatBytes(bytes) {
  if (bytes < 1000) return `${bytes} B`;
  if (bytes < 1_000_000) return `${(bytes / 1000).toFixed(1)} kB`;
  return `${(bytes / 1_000_000).toFixed(1)} MB`;
}

/**
 * Writes a duration in the units that suit it, as in "2 min 5 s".
 * @param {number} ms
 */
export function formatDuration(ms) {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`;
  const minutes = Math.floor(ms / 60_000);
  const seconds = Math.floor((ms % 60_000) / 1000);
  return `${minutes} min ${seconds} s`;
}

/**
 * Shows a part of a URL from left to right, whatever the direction around it. An empty part is left out.
 * @param {string} className
 * @param {string} text
 */
function addressPart(className, text) {
  return text && h('span', className, h('bdi', { dir: 'ltr' }, text));
}

/**
 * Escapes the characters that could hide or reorder text: bidirectional controls, and control characters other than tab
 * and line breaks.
 * @param {string} text
 */
function escapeInvisible(text) {
  return text.replace(/[^\P{Cc}\t\n\r]|[\u202a-\u202e\u2066-\u2069]/gu, (found) => `\\u{${found.charCodeAt(0).toString(16)}}`);
}
