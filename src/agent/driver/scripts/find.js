// Finds elements by selector, and reads from them and from the page.
import { childNodesOf } from '../../../model/locator/tree.js';
import { css, describeBox, nameOf, rounded } from './dom.js';
import { markerOf, maskedHtmlOf } from './masked-fields.js';
import { isDisabled, isVisible } from './visibility.js';

/**
 * Trims a text, and makes each run of white space in it one space.
 * @param {string | null} text
 */
export function collapseWhitespace(text) {
  return (text ?? '').replace(/\s+/g, ' ').trim();
}

/**
 * Counts the elements that a selector matches, or returns null if the selector is not valid.
 * @param {Document} page
 * @param {string} selector
 */
export function countMatches(page, selector) {
  try {
    return matching(page, selector).length;
  } catch {
    return null;
  }
}

/**
 * Returns the first element that a selector matches. With `prefersVisible`, a visible match wins over earlier ones.
 * @param {Document} page
 * @param {string} selector
 * @param {boolean} prefersVisible
 */
export function firstMatch(page, selector, prefersVisible) {
  const found = matching(page, selector);
  return (prefersVisible && found.find(isVisible)) || found[0];
}

/**
 * Returns the element for a node of the accessibility tree, which may be text or a pseudo-element. Returns null if the
 * node has left the page.
 * @param {Node} node
 */
export function elementOf(node) {
  // Generated content, such as `::before`, resolves to a `CSSPseudoElement` and not to a `Node`.
  if (!(node instanceof Node)) return /** @type {any} */ (node).element ?? null;
  if (!node.isConnected) return null;
  let element = node instanceof Element ? node : (node.parentElement ?? /** @type {ShadowRoot} */ (node.getRootNode()).host);
  // Text that lies directly in a shadow host or a slot has no box of its own to aim at.
  while (element && !(node instanceof Element) && css(element, 'display') === 'contents' && element.parentElement) {
    element = element.parentElement;
  }
  return element;
}

/**
 * Tells whether the page's visible text contains `text`, ignoring case and differences in white space.
 * @param {Document} page
 * @param {string} text
 */
export function showsText(page, text) {
  return collapseWhitespace(visibleText(page.documentElement)).toLowerCase().includes(collapseWhitespace(text).toLowerCase());
}

/**
 * Counts the visible elements that a selector matches.
 * @param {Document} page
 * @param {string} selector
 */
export function countVisible(page, selector) {
  return matching(page, selector).filter(isVisible).length;
}

/**
 * Returns what a person reads in an element: a field's value, or else its visible text.
 * @param {Element | Document} node
 */
export function shownIn(node) {
  const element = node instanceof Document ? node.documentElement : node;
  const isField = element.matches('input:not([type=button], [type=submit]), textarea');
  const chosen = element instanceof HTMLSelectElement && [...element.selectedOptions].map((option) => option.label).join(', ');
  const isValue = isField || element instanceof HTMLInputElement;
  return {
    text: collapseWhitespace(isValue ? String(readElement(element, 'value', '')) : chosen || visibleText(element)),
    is_field: isField,
  };
}

/**
 * Reads the property of an element that `what` names. The value of a masked field is replaced by its redaction marker.
 * `attribute` is used only if `what` is `attr`.
 * @param {any} element
 * @param {string} what
 * @param {string} attribute
 */
export function readElement(element, what, attribute) {
  const marker = markerOf(element);
  /** @type {Record<string, () => unknown>} */
  const readers = {
    text: () => (visibleText(element) || element.textContent).split('\n').map(collapseWhitespace).filter(Boolean).join('\n'),
    html: () => maskedHtmlOf(element),
    value: () => marker ?? element.value ?? element.textContent,
    attr: () =>
      marker && attribute.toLowerCase() === 'value' ? marker : (element.getAttribute(attribute) ?? `(no ${attribute} attribute)`),
    box: () => describeBox(element),
    visible: () => isVisible(element),
    enabled: () => !isDisabled(element),
    checked: () => (element.control ?? element).checked ?? element.getAttribute('aria-checked') === 'true',
  };
  return readers[what]();
}

/**
 * Describes the document. See `PageState` in `page.rs` for the fields.
 * @param {Document} page
 */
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

/**
 * Sets or clears web storage as `verb` says. It then returns the entry for `key`, or every entry if that is null.
 * @param {Document} _page
 * @param {boolean} isSession
 * @param {string} verb
 * @param {string | null} key
 * @param {string} value
 */
export function useStorage(_page, isSession, verb, key, value) {
  const storage = isSession ? sessionStorage : localStorage;
  if (verb === 'set') storage.setItem(key ?? '', value);
  else if (verb === 'clear' && key === null) storage.clear();
  else if (verb === 'clear') storage.removeItem(key ?? '');
  const names = Array.from({ length: storage.length }, (_, index) => storage.key(index) ?? '').sort();
  return names.filter((name) => key === null || name === key).map((name) => [name, storage.getItem(name)]);
}

/**
 * Matches each selector inside the elements that the one before it matched.
 * @param {Document} page
 * @param {string[]} selectors
 */
function matchingChain(page, [first, ...rest]) {
  let found = matchingInside(page, first);
  for (const selector of rest) found = [...new Set(found.flatMap((scope) => matchingInside(scope, selector)))];
  return found;
}

/**
 * Matches one selector within a scope. It may be CSS, CSS that ends in `:has-text(…)` or `:contains(…)`, or `text=…`.
 * @param {Document | Element} scope
 * @param {string} selector
 * @returns {Element[]}
 */
function matchingInside(scope, selector) {
  const [, query, text] = /^(.*):(?:has-text|contains)\((.*)\)$/.exec(selector) ?? [];
  if (text) {
    const wanted = textToSearchFor(text);
    return queryThroughShadows(scope, query || '*').filter((element) => searchableText(element).includes(wanted));
  }
  if (selector.startsWith('text=')) return matchingText(scope, textToSearchFor(selector.slice('text='.length)));
  return queryThroughShadows(scope, selector.replace(/^css=/, ''));
}

/**
 * Finds the innermost elements that contain a text. If some match it exactly, only those are returned.
 * @param {Document | Element} scope
 * @param {string} wanted
 */
function matchingText(scope, wanted) {
  const candidates = queryThroughShadows(scope, ':not(head, head *, script, style)');
  const containing = new Set(candidates.filter((element) => searchableText(element).includes(wanted)));
  const innermost = [...containing].filter(
    (element) => !element.matches('html') && ![...element.children].some((child) => containing.has(child)),
  );
  const exact = innermost.filter((element) => searchableText(element) === wanted);
  return exact.length ? exact : innermost;
}

/**
 * Runs a CSS query in the scope and in every open shadow root inside it.
 * @param {Document | Element} scope
 * @param {string} query
 */
function queryThroughShadows(scope, query) {
  /** @type {ParentNode[]} */
  const roots = [scope];
  if (scope instanceof Element && scope.shadowRoot) roots.push(scope.shadowRoot);
  // The loop also visits the roots that it appends.
  for (const root of roots) {
    for (const { shadowRoot } of root.querySelectorAll('*')) {
      if (shadowRoot) roots.push(shadowRoot);
    }
  }
  return roots.flatMap((root) => [...root.querySelectorAll(query)]);
}

/**
 * Removes the quotes from a selector's text, and normalises it as `searchableText` does.
 * @param {string} text
 */
function textToSearchFor(text) {
  return collapseWhitespace(text.replace(/^(["'])(.*)\1$/, '$2')).toLowerCase();
}

/** @param {Element} element */
function searchableText(element) {
  const isButtonInput = element.matches('input:is([type=submit], [type=button])');
  return collapseWhitespace(isButtonInput ? element.getAttribute('value') : element.textContent).toLowerCase();
}

/**
 * Finds what a CSS, `text=…` or XPath selector matches. All but XPath also search open shadow roots.
 * @param {Document} page
 * @param {string} selector
 * @returns {Element[]}
 */
function matching(page, selector) {
  // A selector is XPath if it starts with `xpath=`, `//`, `(//` or `/html`.
  if (/^(xpath=|\(*\/\/|\/html)/.test(selector)) {
    const found = page.evaluate(selector.replace(/^xpath=/, ''), page, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
    return Array.from({ length: found.snapshotLength }, (_, index) => found.snapshotItem(index)).filter((node) => node instanceof Element);
  }
  // `>>` and `>>>` chain selectors, except between double quotes.
  const found = matchingChain(page, selector.split(/\s+>>>?\s+(?=(?:[^"]*"[^"]*")*[^"]*$)/));
  if (found.length) return found;
  // A plain descendant selector, such as `my-card button`, is meant to reach into the card's shadow root.
  const isPlainDescendant = /^[\w#.-]+( +[\w#.-]+)+$/.test(selector);
  return isPlainDescendant ? matchingChain(page, selector.split(/ +/)) : [];
}

/**
 * Returns the text that a person sees, shadow roots included, with line breaks around each block.
 * @param {Node} node
 * @returns {string}
 */
function visibleText(node) {
  if (!(node instanceof Element)) return node instanceof Text ? node.data.replace(/\s+/g, ' ') : '';
  const display = css(node, 'display');
  if (display === 'none' || node.matches('noscript')) return '';
  const isClosedDetails = node.matches('details:not([open])');
  const isInvisible = css(node, 'visibility') !== 'visible';
  const shown = childNodesOf(node).filter((child) => {
    if (isClosedDetails) return child instanceof Element && child.matches('summary');
    // A child element may make itself visible again.
    return child instanceof Element || !isInvisible;
  });
  const text = shown.map(visibleText).join('');
  return /^(inline|contents)/.test(display) && !node.matches('br') ? text : `\n${text}\n`;
}
