// Shows a recorded page's DOM as a collapsible tree. Only expanded branches are rendered.
/** @import { PageNode } from './recorded-page.js' */
import { counted, fill, h } from './dom.js';
import { selfAndAncestors } from './recorded-page.js';

/** A long list of children is cut to this many on each side of the chosen one. */
const NEAR_CHILDREN = 100;
/** The chosen row counts as out of view when its top is within this many pixels of the tree's bottom. */
const TREE_ROW_HEIGHT = 24;
const MAX_TREE_ROW_TEXT = 300;

/**
 * Makes the tree. It is empty until `show` is called. It does not select a node itself: the caller's `onchoice` must
 * call `show`.
 * @param {PageNode[]} roots
 * @param {(node: PageNode) => void} onchoice is called when a click or an arrow key picks a node
 * @param {(node?: PageNode) => void} onhover is called with no node when the pointer leaves the tree
 */
export function domTree(roots, onchoice, onhover) {
  const expanded = new Set(roots.flatMap((root) => [root, ...root.children.filter(({ tag }) => tag === 'body')]));
  const element = h('div', { className: 'tree', role: 'tree', ariaLabel: 'The DOM', onkeydown, onpointerleave: () => onhover() });
  /**
   * The nodes that have a row, from top to bottom.
   * @type {PageNode[]}
   */
  let shown = [];
  let chosen = roots[0];

  /**
   * Chooses a node, and expands its ancestors so that it can be seen.
   * @param {PageNode} node
   */
  function show(node) {
    chosen = node;
    for (const ancestor of selfAndAncestors(node).slice(1)) expanded.add(ancestor);
    draw();
  }

  function draw() {
    const hadFocus = element.contains(document.activeElement);
    shown = [];
    const rows = rowsFor(roots, 1, new Set(selfAndAncestors(chosen)));
    fill(element, rows);

    const chosenRow = rows.find(({ tabIndex }) => tabIndex === 0);
    const offset = (chosenRow?.offsetTop ?? 0) - element.scrollTop;
    const isOutOfView = offset < 0 || offset > element.clientHeight - TREE_ROW_HEIGHT;
    if (isOutOfView) element.scrollTop += offset - element.clientHeight / 2;
    if (hadFocus) chosenRow?.focus({ preventScroll: true });
  }

  /**
   * Makes the rows of some siblings and of their expanded descendants, and adds those nodes to `shown`.
   * @param {PageNode[]} siblings
   * @param {number} level
   * @param {Set<PageNode>} chosenLineage the chosen node and its ancestors
   * @returns {HTMLElement[]}
   */
  function rowsFor(siblings, level, chosenLineage) {
    const chosenIndex = siblings.findIndex((node) => chosenLineage.has(node));
    const first = Math.max(0, chosenIndex - NEAR_CHILDREN);
    const end = first + 2 * NEAR_CHILDREN + 1;
    const rows = [];
    if (first > 0) rows.push(row(siblings[first - 1], level, first));
    for (const node of siblings.slice(first, end)) {
      rows.push(row(node, level));
      shown.push(node);
      if (!expanded.has(node)) continue;
      for (const descendantRow of rowsFor(node.children, level + 1, chosenLineage)) rows.push(descendantRow);
    }
    if (end < siblings.length) rows.push(row(siblings[end], level, siblings.length - end));
    return rows;
  }

  /**
   * Makes a node's row, or an "N more nodes" row in place of siblings that are left out.
   * @param {PageNode} node the node that a click on the row chooses
   * @param {number} level
   * @param {number} [omitted] how many omitted siblings the row represents
   */
  function row(node, level, omitted = 0) {
    function onclick() {
      if (!omitted) {
        if (node === chosen && expanded.has(node)) expanded.delete(node);
        else expanded.add(node);
      }
      onchoice(node);
    }
    const item = h(
      'div',
      {
        className: node.tag && !omitted ? 'tag' : '',
        role: 'treeitem',
        tabIndex: node === chosen ? 0 : -1,
        ariaLevel: String(level),
        ariaSelected: String(node === chosen),
        ariaExpanded: node.children.length && !omitted ? String(expanded.has(node)) : null,
        onclick,
        onpointerenter: () => onhover(node),
      },
      omitted ? `… ${counted(omitted, 'more node')}` : node.text.slice(0, MAX_TREE_ROW_TEXT),
    );
    item.style.setProperty('--level', String(level));
    return item;
  }

  /**
   * Moves through the tree with the arrow keys.
   * @param {KeyboardEvent} event
   */
  function onkeydown(event) {
    const index = shown.indexOf(chosen);
    /** @type {Record<string, () => PageNode | undefined>} */
    const moves = {
      ArrowDown: () => shown[index + 1],
      ArrowUp: () => shown[index - 1],
      ArrowRight: expandOrEnter,
      ArrowLeft: collapseOrLeave,
    };
    const move = moves[event.key];
    if (!move) return;
    event.preventDefault();
    event.stopPropagation();
    onchoice(move() ?? chosen);
  }

  /** Expands the chosen node and stays on it, or moves to its first child if it was expanded. */
  function expandOrEnter() {
    if (expanded.has(chosen)) return chosen.children[0];
    expanded.add(chosen);
    return chosen;
  }

  /** Collapses the chosen node and stays on it, or moves to its parent if there was nothing to collapse. */
  function collapseOrLeave() {
    const wasExpanded = expanded.delete(chosen);
    return wasExpanded && chosen.children.length ? chosen : chosen.parent;
  }

  return { element, show };
}
