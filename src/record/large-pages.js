// A DOM snapshot blocks the page for a time that grows with its size, and cannot be cancelled. So of a very large page
// only the part in view is read. That is still needed, to find the secrets that its screenshot shows.

/** `docs/recording.md` states these limits. An element that is not rendered costs a snapshot far less. */
const MAX_RENDERED_ELEMENTS = 25_000;
const MAX_ELEMENTS = 150_000;
const LONG_LIST_ITEMS = 500;
const BATCH_ITEMS = 250;

/**
 * Says whether a document is too large for a DOM snapshot.
 * @param {ArrayLike<Element> & Iterable<Element>} elements
 */
export function isTooLarge(elements) {
  if (elements.length <= MAX_RENDERED_ELEMENTS) return false;
  if (elements.length > MAX_ELEMENTS) return true;
  let renderedCount = 0;
  for (const element of elements) {
    if (element.checkVisibility() && ++renderedCount > MAX_RENDERED_ELEMENTS) return true;
  }
  return false;
}

/**
 * Lists the elements that are in the viewport, including those in open shadow roots. A descendant can be in view while
 * its ancestor is not, as a row's pop-up menu is.
 */
export function elementsInView() {
  const shown = [];
  /** @type {ParentNode[]} */
  const containers = [document];
  // The loop also visits the containers that are added while it runs.
  for (const container of containers) {
    const isLongList = container.childElementCount > LONG_LIST_ITEMS;
    for (const element of isLongList ? itemsThatMayShow(container) : container.children) {
      if (isInView(element)) shown.push(element);
      containers.push(element);
      if (element.shadowRoot) containers.push(element.shadowRoot);
    }
  }
  return shown;
}

/**
 * Picks the items of a long list that may draw something in the viewport. Measuring every element in them would take
 * too long, so they are measured in batches: a range's box covers its items and all the text in them, wherever that is.
 * @param {ParentNode} list
 */
function itemsThatMayShow(list) {
  const items = [...list.children];
  // A range does not measure the text in a field or in a frame.
  const ownersOfFields = withAncestors([...list.querySelectorAll('input, textarea, select, iframe')].filter(isInView));
  const picked = [];
  const range = new Range();
  for (let start = 0; start < items.length; start += BATCH_ITEMS) {
    const batch = items.slice(start, start + BATCH_ITEMS);
    range.setStartBefore(batch[0]);
    range.setEndAfter(batch[batch.length - 1]);
    const mayShow = touchesViewport(range.getBoundingClientRect());
    picked.push(...batch.filter((item) => mayShow || item.shadowRoot || ownersOfFields.has(item)));
  }
  return picked;
}

/**
 * Reads the part of the document that is in the viewport. `snapshot` has the form of CDP's
 * `DOMSnapshot.captureSnapshot`, and `unread` lists the areas whose content a script cannot see.
 * @param {Element[]} shown the result of `elementsInView`
 * @param {string[]} properties the CSS properties to record
 */
export function readView(shown, properties) {
  // A column's header says whether its cells are secret, even when it is scrolled out of view.
  const wanted = withAncestors([...shown, ...document.querySelectorAll('thead th')]);
  const builder = snapshotBuilder(properties);

  /** @type {{ node: Node, parent: number }[]} */
  const pending = [{ node: document.documentElement, parent: 0 }];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const parent = builder.add(next.node, next.parent);
    for (const container of [next.node, /** @type {Element} */ (next.node).shadowRoot]) {
      for (let child = container?.lastChild; child; child = child.previousSibling) {
        if (wanted.has(child) || (child instanceof Text && child.data.trim())) pending.push({ node: child, parent });
      }
    }
  }
  const unread = shown.filter(mayHideContent).map((element) => element.getBoundingClientRect().toJSON());
  return { snapshot: builder.finish(), unread };
}

/** @param {Element} element */
function isInView(element) {
  const box = element.getBoundingClientRect();
  if (!box.width && !box.height) return getComputedStyle(element).display === 'contents';
  return touchesViewport(box);
}

/** @param {DOMRect} box */
function touchesViewport({ top, right, bottom, left }) {
  return bottom >= 0 && right >= 0 && top <= innerHeight && left <= innerWidth;
}

/**
 * Says whether an element is a frame, or a component that may have a closed shadow root.
 * @param {Element} element
 */
function mayHideContent(element) {
  const isOpaqueComponent = element.localName.includes('-') && !element.shadowRoot && !element.hasChildNodes();
  return isOpaqueComponent || element.matches('iframe, frame, object, embed');
}

/** @param {Node[]} nodes */
function withAncestors(nodes) {
  const all = new Set(nodes);
  // The loop also visits the nodes that are added while it runs.
  for (const node of all) {
    const parent = node instanceof ShadowRoot ? node.host : node.parentNode;
    if (parent) all.add(parent);
  }
  return all;
}

/**
 * Collects nodes, in document order, into the columns that `capture/snapshot.rs` reads.
 * @param {string[]} properties
 */
function snapshotBuilder(properties) {
  /** @type {Map<string, number>} */
  const strings = new Map();
  /** @type {Record<string, unknown[]>} */
  const nodes = { parentIndex: [], nodeType: [], nodeName: [], nodeValue: [], attributes: [] };
  /** @type {Record<string, unknown[]>} */
  const layout = { nodeIndex: [], bounds: [], styles: [] };
  /** @type {Record<string, unknown[]>} */
  const inputValue = { index: [], value: [] };
  add(document, -1);

  /** @param {string} text */
  function indexOf(text) {
    if (!strings.has(text)) strings.set(text, strings.size);
    return strings.get(text);
  }

  /**
   * Adds a node, and returns its index.
   * @param {Node} node
   * @param {number} parentIndex
   */
  function add(node, parentIndex) {
    const index = nodes.nodeType.length;
    const attributes = node instanceof Element ? [...node.attributes] : [];
    appendRow(nodes, {
      parentIndex,
      nodeType: node.nodeType,
      nodeName: indexOf(node.nodeName),
      nodeValue: indexOf(node.nodeValue ?? ''),
      attributes: attributes.flatMap(({ name, value }) => [indexOf(name), indexOf(value)]),
    });
    if (node instanceof HTMLInputElement || node instanceof HTMLTextAreaElement) {
      appendRow(inputValue, { index, value: indexOf(node.value) });
    }
    const style = node instanceof Element ? getComputedStyle(node) : undefined;
    const styles = style ? properties.map((property) => indexOf(style.getPropertyValue(property))) : [];
    appendRow(layout, { nodeIndex: index, bounds: boundsOf(node), styles });
    return index;
  }

  function finish() {
    const position = { scrollOffsetX: scrollX, scrollOffsetY: scrollY };
    const page = { documentURL: indexOf(location.href), frameId: -1, nodes: { ...nodes, inputValue }, layout, ...position };
    return { documents: [page], strings: [...strings.keys()] };
  }

  return { add, finish };
}

/**
 * @param {Record<string, unknown[]>} columns
 * @param {Record<string, unknown>} row
 */
function appendRow(columns, row) {
  for (const [name, value] of Object.entries(row)) columns[name].push(value);
}

/**
 * Measures a node's box from the corner of the document. The document's own box is the viewport.
 * @param {Node} node
 */
function boundsOf(node) {
  if (node instanceof Document) return [0, 0, innerWidth, innerHeight];
  const range = new Range();
  range.selectNodeContents(node);
  const { x, y, width, height } = (node instanceof Element ? node : range).getBoundingClientRect();
  return [x + scrollX, y + scrollY, width, height];
}
