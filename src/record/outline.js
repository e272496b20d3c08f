// An "outline" is a number that stands for the shape of a document: which elements it has, and how long its texts are.
// It is cheap enough to keep up to date through every change, so it marks the states that pass too quickly to be
// captured. It depends on no text's content, so it shows no secret, and ids and times of one length do not alter it.

/** A document that has had more nodes than this has no outline from then on. */
const MAX_NODES = 100_000;
/** These draw nothing, and the order in which they are added depends on timing. */
const UNDRAWN = new Set(['script', 'style', 'link', 'meta']);

/**
 * Starts to keep the outline of the document. It is the sum of a hash of each node, so a change costs only as much as
 * the nodes that it touches.
 * @param {(root: ShadowRoot) => void} onShadowRoot is called with each open shadow root that is found
 */
export function outlineKeeper(onShadowRoot) {
  /**
   * What each node has added to the sum.
   * @type {WeakMap<Node, number>}
   */
  const counted = new WeakMap();
  let sum = 0;
  let nodeCount = 0;
  let hasOverflowed = false;

  /**
   * Brings the outline up to date with a batch of changes.
   * @param {MutationRecord[]} records
   */
  function update(records) {
    for (const { type, target, addedNodes, removedNodes } of records) {
      if (hasOverflowed) return;
      if (type !== 'childList') {
        recount(target);
        continue;
      }
      for (const node of removedNodes) visit(node);
      for (const node of addedNodes) visit(node);
    }
  }

  /**
   * Counts a subtree that has joined the document, or discounts one that has left it.
   * @param {Node} root
   */
  function visit(root) {
    const pending = [root];
    for (let node = pending.pop(); node && !hasOverflowed; node = pending.pop()) {
      // A node that was only moved, or that came with an earlier record's subtree, is counted rightly already.
      if (counted.has(node) === node.isConnected) continue;
      if (UNDRAWN.has(/** @type {Element} */ (node).localName ?? node.parentElement?.localName)) continue;
      if (node.isConnected) add(node);
      else subtract(node);

      for (let child = node.firstChild; child; child = child.nextSibling) pending.push(child);
      const { shadowRoot } = /** @type {Element} */ (node);
      if (!shadowRoot) continue;
      if (node.isConnected) onShadowRoot(shadowRoot);
      pending.push(shadowRoot);
    }
  }

  /**
   * Counts a node again after its text or its attributes have changed.
   * @param {Node} node
   */
  function recount(node) {
    if (!counted.has(node)) return;
    subtract(node);
    add(node);
  }

  /** @param {Node} node */
  function add(node) {
    const hash = hashOf(node);
    counted.set(node, hash);
    sum = (sum + hash) >>> 0;
    nodeCount++;
    hasOverflowed = nodeCount > MAX_NODES;
  }

  /** @param {Node} node */
  function subtract(node) {
    sum = (sum - (counted.get(node) ?? 0)) >>> 0;
    counted.delete(node);
    nodeCount--;
  }

  return { update, visit, current: () => (hasOverflowed ? undefined : sum) };
}

/**
 * Hashes a text's length, or an element's name and the attributes that tell one of its states from another.
 * @param {Node} node
 */
function hashOf(node) {
  if (node instanceof Text) {
    const { length } = node.data.trim();
    return length && hashOfText(`#${length}`);
  }
  if (!(node instanceof Element)) return 0;
  if (!node.hasAttributes()) return hashOfText(node.localName);
  // The names of classes often hold a hash of the build, so only their length counts.
  const classLength = node.getAttribute('class')?.length ?? 0;
  const names = node.getAttributeNames().filter((name) => name !== 'class' && name !== 'style');
  // A script that animates an element changes only the numbers in its style.
  const style = node.getAttribute('style')?.replace(/[\d.-]+/g, '') ?? '';
  return hashOfText(`${node.localName} ${classLength} ${names.sort()} ${style}`);
}

/**
 * A 32-bit hash whose bits are mixed well enough for hashes to be added together.
 * @param {string} text
 */
function hashOfText(text) {
  let hash = 0;
  for (let index = 0; index < text.length; index++) {
    hash = Math.imul(hash ^ text.charCodeAt(index), 0x2c1b3c6d);
    hash ^= hash >>> 15;
  }
  return hash;
}
