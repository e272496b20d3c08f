// Selectors, and what can be read from the elements that they find.
import { childNodesOf, css, nameOf, placeOf, rounded } from './dom.js';
import { isDisabled, isVisible } from './visibility.js';

/** CSS, `text=…` or XPath, in the document and its open shadow roots. @param {Document} page @param {string} selector @returns {Element[]} */
function matching(page, selector) {
  if (/^(xpath=|\(*\/\/|\/html)/.test(selector)) {
    const found = page.evaluate(selector.replace(/^xpath=/, ''), page, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
    return Array.from({ length: found.snapshotLength }, (_, index) => found.snapshotItem(index)).filter((node) => node instanceof Element);
  }
  const chained = (/** @type {string[]} */ [first, ...rest]) =>
    rest.reduce((scopes, part) => [...new Set(scopes.flatMap((scope) => inside(scope, part)))], inside(page, first));
  const found = chained(selector.split(/\s+>>>?\s+(?=(?:[^"]*"[^"]*")*[^"]*$)/));
  // `my-card button` is meant to reach into the card's shadow root.
  return !found.length && /^[\w#.-]+( +[\w#.-]+)+$/.test(selector) ? chained(selector.split(/ +/)) : found;
}

/** @param {Document | Element} scope @param {string} selector @returns {Element[]} */
function inside(scope, selector) {
  /** @type {ParentNode[]} */
  const roots = scope instanceof Element && scope.shadowRoot ? [scope, scope.shadowRoot] : [scope];
  for (const root of roots) {
    for (const { shadowRoot } of root.querySelectorAll('*')) if (shadowRoot) roots.push(shadowRoot);
  }
  const all = (/** @type {string} */ query) => roots.flatMap((root) => [...root.querySelectorAll(query)]);
  const plain = (/** @type {string} */ text) => squeezed(text.replace(/^(["'])(.*)\1$/, '$2')).toLowerCase();
  const words = (/** @type {Element} */ element) =>
    squeezed(element.matches('input:is([type=submit], [type=button])') ? element.getAttribute('value') : element.textContent).toLowerCase();
  const [, query, text] = /^(.*):(?:has-text|contains)\((.*)\)$/.exec(selector) ?? [];
  if (text) return all(query || '*').filter((element) => words(element).includes(plain(text)));
  if (!selector.startsWith('text=')) return all(selector.replace(/^css=/, ''));

  const wanted = plain(selector.slice('text='.length));
  const holders = new Set(all(':not(head, head *, script, style)').filter((element) => words(element).includes(wanted)));
  const innermost = [...holders].filter(
    (element) => !element.matches('html') && ![...element.children].some((child) => holders.has(child)),
  );
  const exact = innermost.filter((element) => words(element) === wanted);
  return exact.length ? exact : innermost;
}

/** @param {string | null} text */
export function squeezed(text) {
  return (text ?? '').replace(/\s+/g, ' ').trim();
}

/** Null if it is no selector. @param {Document} page @param {string} selector */
export function countMatches(page, selector) {
  try {
    return matching(page, selector).length;
  } catch {
    return null;
  }
}

/** @param {Document} page @param {string} selector @param {boolean} prefersVisible */
export function firstMatch(page, selector, prefersVisible) {
  const found = matching(page, selector);
  return (prefersVisible && found.find(isVisible)) || found[0];
}

/** @param {Document} page @param {string} selector */
export function boxesMatching(page, selector) {
  return inside(page, selector)
    .map((element) => element.getBoundingClientRect().toJSON())
    .filter(({ width }) => width > 0);
}

/** The element that a ref's node stands for, while it is still in the page. @param {Node} node */
export function elementOf(node) {
  // Generated content, such as `::before`, is no node.
  if (!(node instanceof Node)) return /** @type {any} */ (node).element ?? null;
  if (!node.isConnected) return null;
  let element = node instanceof Element ? node : (node.parentElement ?? /** @type {ShadowRoot} */ (node.getRootNode()).host);
  // Text that lies directly in a shadow host or a slot has no box of its own to aim at.
  while (element && !(node instanceof Element) && css(element, 'display') === 'contents' && element.parentElement)
    element = element.parentElement;
  return element;
}

/** The words that a person sees, shadow roots included. @param {Node} node @returns {string} */
function visibleText(node) {
  if (!(node instanceof Element)) return node instanceof Text ? node.data.replace(/\s+/g, ' ') : '';
  const display = css(node, 'display');
  if (display === 'none' || node.matches('noscript')) return '';
  const isShut = node.matches('details:not([open])');
  const isInvisible = css(node, 'visibility') !== 'visible';
  const shown = childNodesOf(node).filter((child) =>
    child instanceof Element ? !isShut || child.matches('summary') : !isShut && !isInvisible,
  );
  const text = shown.map(visibleText).join('');
  return /^(inline|contents)/.test(display) && !node.matches('br') ? text : `\n${text}\n`;
}

/** @param {Document} page @param {string} text */
export function showsText(page, text) {
  return squeezed(visibleText(page.documentElement)).toLowerCase().includes(squeezed(text).toLowerCase());
}

/** A secret in a field is `null`. @param {any} element @param {string} what @param {string} attribute */
export function readElement(element, what, attribute) {
  const purpose = element.role === 'combobox' && element.autocomplete === 'new-password' ? '' : (element.autocomplete ?? '');
  const isSecret = element.type === 'password' || /password|one-time-code|cc-(number|csc)/.test(purpose);
  /** @type {Record<string, () => unknown>} */
  const readers = {
    text: () => (visibleText(element) || element.textContent).split('\n').map(squeezed).filter(Boolean).join('\n'),
    html: () => element.outerHTML,
    value: () => (isSecret ? null : (element.value ?? element.textContent)),
    attr: () => (isSecret && attribute === 'value' ? null : (element.getAttribute(attribute) ?? `(no ${attribute} attribute)`)),
    box: () => placeOf(element),
    visible: () => isVisible(element),
    enabled: () => !isDisabled(element),
    checked: () => (element.control ?? element).checked ?? element.getAttribute('aria-checked') === 'true',
  };
  return readers[what]();
}

/** @param {Document} page */
export function pageState(page) {
  const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType('navigation'));
  const { scrollWidth, scrollHeight } = page.scrollingElement ?? page.documentElement ?? { scrollWidth: 0, scrollHeight: 0 };
  const hasFailed = location.protocol === 'chrome-error:';
  let focused = page.activeElement;
  while (focused?.shadowRoot?.activeElement) focused = focused.shadowRoot.activeElement;
  return {
    url: (hasFailed && navigation?.name) || location.href,
    hasFailed,
    title: page.title,
    status: navigation?.responseStatus ?? 0,
    readiness: page.readyState,
    viewport: { x: rounded(scrollX), y: rounded(scrollY), width: innerWidth, height: innerHeight },
    whole: { x: 0, y: 0, width: scrollWidth, height: scrollHeight },
    pixelRatio: devicePixelRatio,
    focus: focused && focused !== page.body ? nameOf(focused) : null,
  };
}

/** @param {Document} _page @param {boolean} isSession @param {string} verb @param {string | null} key @param {string} value */
export function useStorage(_page, isSession, verb, key, value) {
  const storage = isSession ? sessionStorage : localStorage;
  if (verb === 'set') storage.setItem(key ?? '', value);
  else if (verb === 'clear' && key === null) storage.clear();
  else if (verb === 'clear') storage.removeItem(key ?? '');
  const names = Array.from({ length: storage.length }, (_, index) => storage.key(index) ?? '').sort();
  return names.filter((name) => key === null || name === key).map((name) => [name, storage.getItem(name)]);
}
