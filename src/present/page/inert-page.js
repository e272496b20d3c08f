// Rebuilds a recorded page as real DOM nodes, so that the code that computes ARIA roles and accessible names in a live
// page can run on it. The input is a DOM file: the recorder's text snapshot, with one node per line.
//
// The recording is untrusted, so each frame is rebuilt in a document with no window, where nothing loads or runs. No
// markup is parsed, only attributes that affect a role or a name are copied, and no node is inserted into the report's
// document.
/** @import { StyleOf } from '../../model/locator/types.js' */
/** @import { PageNode, RecordedPage } from './recorded-page.js' */
import { accessibleNameOf } from '../../model/locator/names.js';
import { roleOf } from '../../model/locator/roles.js';
import { isFrameElement, selfAndAncestors } from './recorded-page.js';

/**
 * Marks a place in a name where the page may or may not have had a space, because a DOM file does not record white
 * space between nodes. It is a Unicode noncharacter, so real text should not contain it.
 */
export const POSSIBLE_SPACE = '\ufffe';

const COPIED_ATTRIBUTES = /^(aria-[a-z]+|alt|contenteditable|for|id|label|list|multiple|placeholder|role|scope|size|title|type|value)$/;
const NOT_REBUILT = /^(!doctype|base|head|link|meta|script|style)$/i;
const HTML_NAMESPACE = 'http://www.w3.org/1999/xhtml';
const SVG_NAMESPACE = 'http://www.w3.org/2000/svg';

/** The roles and names of a recorded page's elements. */
export class InertPage {
  /** @type {Map<PageNode, Element>} */
  #elements = new Map();
  /** @type {Map<Element, PageNode>} */
  #nodes = new Map();
  /**
   * The nodes that are drawn, or have a descendant that is.
   * @type {Set<PageNode>}
   */
  #shown = new Set();
  #hasLayout;

  /** @param {RecordedPage} page */
  constructor(page) {
    this.#hasLayout = page.drawn.length > 0;
    const top = emptyBody();
    for (const node of page.nodes) {
      const parent = node.parent ? this.#elements.get(node.parent) : top;
      if (!parent || NOT_REBUILT.test(node.tag)) continue;
      this.#rebuild(node, node.parent && isFrameElement(node.parent) ? emptyBody() : parent);
    }
    for (const drawn of page.drawn) {
      /** @type {PageNode | undefined} */
      let node = drawn.node;
      for (; node && !this.#shown.has(node); node = node.parent) this.#shown.add(node);
    }
  }

  /**
   * Returns the role by which `getByRole` would find a node. It is empty if the node is hidden from the accessibility
   * tree.
   * @param {PageNode} node
   */
  exposedRoleOf(node) {
    const element = this.#elements.get(node);
    const role = element ? roleOf(element) : '';
    return role && this.#isExposed(node) ? role : '';
  }

  /**
   * Returns a node's accessible name, which may contain `POSSIBLE_SPACE`. Returns undefined if the recording is not
   * enough to determine the name that Playwright would compute.
   * @param {PageNode} node
   */
  nameOf(node) {
    const element = this.#elements.get(node);
    if (!element || ambiguousLabelsOf(element).length) return undefined;
    const { text, omitsValue } = accessibleNameOf(element, this.#styleOf);
    return omitsValue ? undefined : text;
  }

  /**
   * Says whether Playwright might compute `name` as the node's accessible name. If uncertain, it returns true.
   * @param {PageNode} node
   * @param {string} name
   */
  mayHaveName(node, name) {
    const element = this.#elements.get(node);
    if (!element) return false;
    const wanted = withoutSpaces(name);
    const { text, omitsValue } = accessibleNameOf(element, this.#styleOf);
    if (omitsValue || withoutSpaces(text) === wanted) return true;
    return ambiguousLabelsOf(element).some((label) => wanted.includes(withoutSpaces(label.textContent)));
  }

  /**
   * @param {PageNode} node
   * @param {Element} parent
   */
  #rebuild(node, parent) {
    if (parent.hasChildNodes()) parent.append(POSSIBLE_SPACE);
    if (!node.tag) {
      parent.append(POSSIBLE_SPACE + node.text + POSSIBLE_SPACE);
      return;
    }
    const element = inertElement(node, parent);
    parent.append(element);
    this.#elements.set(node, element);
    this.#nodes.set(element, node);
  }

  /** @param {PageNode} node */
  #isExposed(node) {
    const lineage = selfAndAncestors(node);
    if (lineage.some(({ attributes }) => attributes.get('aria-hidden') === 'true') || lineage.some(isInClosedDetails)) return false;
    if (!this.#hasLayout) return !lineage.some(({ attributes }) => attributes.has('hidden'));
    // The options of a closed `<select>` have no layout boxes, so check the `<select>` itself.
    const boxed = lineage.find(({ tag }) => tag === 'select') ?? node;
    return this.#shown.has(boxed) && (boxed.drawn?.style.visibility ?? 'visible') === 'visible';
  }

  /** @type {StyleOf} */
  #styleOf = (element, pseudo) => {
    const node = /** @type {PageNode} */ (this.#nodes.get(element));
    const style = pseudo ? pseudoStyleOf(node, pseudo) : this.#elementStyleOf(node);
    return { getPropertyValue: (property) => style[property] ?? '' };
  };

  /**
   * Returns an element's recorded style. An element with no layout box has none, so a plausible `display` is inferred.
   * @param {PageNode} node
   * @returns {Record<string, string>}
   */
  #elementStyleOf(node) {
    if (node.drawn) return node.drawn.style;
    if (this.#shown.has(node)) return { display: 'contents', visibility: 'visible' };
    const isOutermostHidden = node.parent && this.#shown.has(node.parent);
    return { display: isOutermostHidden || node.attributes.has('hidden') ? 'none' : 'inline', visibility: 'visible' };
  }
}

/**
 * Removes all spaces, so that texts can be compared although a DOM file omits the spaces between nodes.
 * @param {string} text
 */
export function withoutSpaces(text) {
  return text.replaceAll(' ', '').replaceAll(POSSIBLE_SPACE, '');
}

/** Makes the body of a new document that has no window. */
function emptyBody() {
  return document.implementation.createHTMLDocument('').body;
}

/**
 * Makes the element for a node, in the document of `parent`.
 * @param {PageNode} node
 * @param {Element} parent
 */
function inertElement({ tag, attributes }, parent) {
  const isSvg = tag === 'svg' || (parent instanceof SVGElement && parent.localName !== 'foreignObject');
  // The HTML parser accepts tag names that `createElementNS` rejects. None has a role, so a span will do.
  const name = /^[a-z][\w-]*$/i.test(tag) ? tag : 'span';
  const element = parent.ownerDocument.createElementNS(isSvg ? SVG_NAMESPACE : HTML_NAMESPACE, name);
  for (const [attribute, value] of attributes) {
    if (COPIED_ATTRIBUTES.test(attribute)) element.setAttribute(attribute, value);
  }
  // Any `href` gives these tags the link role, so the untrusted URL need not be copied.
  if ((tag === 'a' || tag === 'area') && attributes.has('href')) element.setAttribute('href', '');
  if (tag === 'textarea') element.append(attributes.get('value') ?? '');
  return element;
}

/**
 * Returns the recorded style of a node's `::before` or `::after`, with its text as the value of `content`.
 * @param {PageNode} node
 * @param {string} pseudo
 * @returns {Record<string, string>}
 */
function pseudoStyleOf(node, pseudo) {
  const generated = node.generated?.get(pseudo);
  if (!generated) return { content: 'none' };
  return { ...generated.style, content: `"${generated.text.replace(/["\\]/g, '\\$&')}"` };
}

/**
 * Says whether a node is the content of a closed `<details>`. The browser gives it a box, although it is not shown.
 * @param {PageNode} node
 */
function isInClosedDetails({ tag, parent }) {
  return parent?.tag === 'details' && !parent.attributes.has('open') && tag !== 'summary';
}

/**
 * Lists the possible labels of an element that are linked to it by a duplicated id. Ids are scoped to a shadow root,
 * and a DOM file does not record shadow boundaries, so the real label is unknown.
 * @param {Element} element
 */
function ambiguousLabelsOf(element) {
  /** @type {(attribute: string, id: string) => Element[]} */
  const elementsWith = (attribute, id) => [...element.ownerDocument.querySelectorAll(`[${attribute}="${CSS.escape(id)}"]`)];
  const isRepeated = (/** @type {string} */ id) => id !== '' && elementsWith('id', id).length > 1;

  const labellerIds = element.getAttribute('aria-labelledby')?.split(/\s+/) ?? [];
  const labellers = labellerIds.filter(isRepeated).flatMap((id) => elementsWith('id', id));
  const labels = isRepeated(element.id) ? elementsWith('for', element.id) : [];
  return [...labellers, ...labels];
}
