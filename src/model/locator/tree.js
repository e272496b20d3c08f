// Walks a page's elements through its open shadow roots.

/**
 * Returns the element's ancestors, through shadow roots, the nearest first.
 * @param {Element} element
 */
export function ancestorsOf(element) {
  /** @type {Element[]} */
  const ancestors = [];
  let node = element.parentNode;
  while (node) {
    if (node instanceof Element) ancestors.push(node);
    node = node instanceof ShadowRoot ? node.host : node.parentNode;
  }
  return ancestors;
}

/** Returns every element of the document and of its open shadow roots. */
export function allElements() {
  const found = [...document.querySelectorAll('*')];
  // The loop also visits the elements that it appends, and so reaches nested shadow roots.
  for (const { shadowRoot } of found) {
    if (!shadowRoot) continue;
    for (const inner of shadowRoot.querySelectorAll('*')) found.push(inner);
  }
  return found;
}

/**
 * Returns the nodes that are drawn as the element's children: a slot's assigned nodes, or a host's shadow tree.
 * @param {Element} element
 * @returns {Node[]}
 */
export function childNodesOf(element) {
  const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
  return assigned.length ? assigned : [...(element.shadowRoot ?? element).childNodes];
}
