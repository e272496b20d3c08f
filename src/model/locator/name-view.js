// Wraps DOM nodes in stand-ins, called views, so that `dom-accessibility-api` computes the same accessible names as
// Playwright.
//
// Given real DOM nodes, the library skips shadow roots, drops the space in `<b>Pay </b>now`, puts spaces around
// generated content, includes the values of fields, and rejects a document that has no window. A view implements only
// the DOM members that the library uses, so check them when upgrading the library.
/** @import { StyleOf } from './types.js' */
import { roleOf } from './roles.js';
import { childNodesOf } from './tree.js';

/** This noncharacter stands for a space, so that the library does not trim it away. */
const KEPT_SPACE = '\uffff';
/** An element with one of these roles has a value, which its user enters or chooses. */
const VALUE_ROLES = ['combobox', 'listbox', 'searchbox', 'slider', 'spinbutton', 'textbox'];
const VALUE_ATTRIBUTES = ['value', 'aria-valuenow', 'aria-valuetext'];

/**
 * Caches the views for one name computation. The library compares nodes by identity, so each element needs exactly one
 * view.
 */
export class PageView {
  /** @type {Map<Element, ElementView>} */
  #views = new Map();

  /**
   * @param {Element} named The element whose name is wanted.
   * @param {StyleOf} styleOf
   */
  constructor(named, styleOf) {
    this.named = named;
    this.styleOf = styleOf;
  }

  /** @param {Element} element */
  viewOf(element) {
    const view = this.#views.get(element) ?? new ElementView(element, this);
    this.#views.set(element, view);
    return view;
  }

  /** Lists the elements that the library has visited. */
  elementsSeen() {
    return [...this.#views.keys()];
  }
}

/**
 * Whether the element is a field with a value. Playwright would include that value in the name of an enclosing element.
 * @param {any} element
 */
export function hasValue(element) {
  return isField(element, roleOf(element)) && Boolean(element.value ?? (element.textContent || element.ariaValueNow));
}

/**
 * Whether the text contains only white space and invisible characters.
 * @param {string} text
 */
export function isBlank(text) {
  return /^[\s\p{Noncharacter_Code_Point}\u200b\u00ad]*$/u.test(text);
}

/**
 * Turns each `KEPT_SPACE` in the library's result back into a space.
 * @param {string} computed
 */
export function withSpacesRestored(computed) {
  return computed.replaceAll(KEPT_SPACE, ' ');
}

/** Stands for a text node, or for text that CSS generates. */
class TextView {
  ELEMENT_NODE = Node.ELEMENT_NODE;
  TEXT_NODE = Node.TEXT_NODE;
  nodeType = Node.TEXT_NODE;

  /** @param {string} text */
  constructor(text) {
    this.textContent = text.replace(/\s+/g, KEPT_SPACE);
  }
}

/** Stands for an element. A field's view is always empty, so that its value cannot end up in a name. */
class ElementView {
  ELEMENT_NODE = Node.ELEMENT_NODE;
  TEXT_NODE = Node.TEXT_NODE;
  nodeType = Node.ELEMENT_NODE;
  ownerDocument = { defaultView: window };
  value = '';
  /** @type {never[]} */
  selectedOptions = [];

  #element;
  #page;
  #role;
  #isField;
  /** @type {(ElementView | TextView)[] | undefined} */
  #childNodes;

  /**
   * @param {any} element
   * @param {PageView} page
   */
  constructor(element, page) {
    this.#element = element;
    this.#page = page;
    this.#role = roleOf(element);
    this.#isField = isField(element, this.#role);
    this.localName = element.localName;
    this.type = element.type;
    this.ownerSVGElement = element.ownerSVGElement;
  }

  get style() {
    return this.#page.styleOf(this.#element);
  }

  /** The library reads this for an SVG `<title>`, and as the value of a field that is not an `<input>`. */
  get textContent() {
    return this.#isField ? '' : this.#element.textContent;
  }

  get labels() {
    // A field inside another element's name is not named by its own labels.
    if (this.#isField && this.#element !== this.#page.named) return [];
    return [...(this.#element.labels ?? [])].map((label) => this.#page.viewOf(label));
  }

  get childNodes() {
    this.#childNodes ??= this.#isField ? [] : contentOf(this.#element, this.#page);
    return this.#childNodes;
  }

  /** A slot's content is already among its view's children. */
  assignedNodes() {
    return [];
  }

  /** The library calls this only to find selected options. Those are a field's value, so none are returned. */
  querySelectorAll() {
    return [];
  }

  getRootNode() {
    const root = this.#element.getRootNode();
    const getElementById = (/** @type {string} */ id) => {
      const found = root.getElementById?.(id);
      return found ? this.#page.viewOf(found) : null;
    };
    return { getElementById };
  }

  /**
   * @param {string} name
   * @returns {string | null}
   */
  getAttribute(name) {
    // The library does not know that a search box is a kind of text box.
    if (name === 'role' && this.#role) return this.#role === 'searchbox' ? 'textbox' : this.#role;
    return this.getAttributeNode(name)?.value ?? null;
  }

  /** @param {string} name */
  hasAttribute(name) {
    return this.getAttributeNode(name) !== null;
  }

  /**
   * @param {string} name
   * @returns {Attr | null}
   */
  getAttributeNode(name) {
    // `names.js` applies the `title` fallback itself, so that it can report when a name is only a fallback.
    if (name === 'title' && this.#element === this.#page.named) return null;
    if (this.#isField && VALUE_ATTRIBUTES.includes(name)) return null;
    return this.#element.getAttributeNode(name);
  }
}

/**
 * @param {any} element
 * @param {string} role
 * @returns {boolean}
 */
function isField(element, role) {
  return VALUE_ROLES.includes(role) || element.isContentEditable || element.matches('select, textarea, input[type=password]');
}

/**
 * Lists the content that contributes to an element's name: its `::before` and `::after` text, and its visible children.
 * @param {Element} element
 * @param {PageView} page
 */
function contentOf(element, page) {
  /** @type {(ElementView | TextView)[]} */
  const content = [new TextView(generatedText(page.styleOf(element, '::before')))];
  for (const child of childNodesOf(element)) {
    if (child instanceof Text) content.push(new TextView(child.data));
    if (!(child instanceof Element) || isHiddenWithin(element, child, page.styleOf)) continue;
    const isInline = page.styleOf(child).getPropertyValue('display') === 'inline' && child.localName !== 'br';
    if (isInline) content.push(page.viewOf(child));
    else content.push(new TextView(' '), page.viewOf(child), new TextView(' '));
  }
  content.push(new TextView(generatedText(page.styleOf(element, '::after'))));

  // An icon that has no content, such as `<i title="Edit">`, gives its title to the element around it.
  const isEmpty = content.every((part) => part instanceof TextView && isBlank(part.textContent));
  if (isEmpty && element !== page.named) content.push(new TextView(element.getAttribute('title') ?? ''));
  return content;
}

/**
 * Whether a child is hidden in its own right, and not just because its parent is. A hidden label still names its field.
 * @param {Element} parent
 * @param {Element} child
 * @param {StyleOf} styleOf
 */
function isHiddenWithin(parent, child, styleOf) {
  if (child instanceof SVGTitleElement) return false;
  if (child.ariaHidden === 'true' || child.matches('noscript, script, style, template')) return true;
  const style = styleOf(child);
  if (style.getPropertyValue('display') === 'none') return true;
  return style.getPropertyValue('visibility') !== 'visible' && styleOf(parent).getPropertyValue('visibility') === 'visible';
}

/**
 * Returns the text that CSS `content` puts in a pseudo-element. For `"★" / "Favourite"`, that is the alternative text.
 * @param {ReturnType<StyleOf>} style The style of the pseudo-element.
 */
function generatedText(style) {
  // Captures the quoted string that is the whole value, or that follows the `/`.
  const [, quoted] = /(?:^|\/ )"((?:[^"\\]|\\.)*)"$/s.exec(style.getPropertyValue('content')) ?? [];
  if (quoted === undefined) return '';
  const display = style.getPropertyValue('display');
  if (display === 'none' || style.getPropertyValue('visibility') === 'hidden') return '';
  // A computed value escapes only quotes, backslashes and control characters, such as `\a ` for a line break.
  const text = quoted.replace(/\\(?:[\da-f]+ ?|(.))/gs, (_, character) => character ?? ' ');
  return display === 'inline' ? text : ` ${text} `;
}
