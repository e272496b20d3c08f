// A recorded page as a tree to browse. Only the open branches are drawn.
/** @import { PageNode } from './recorded-page.js' */
import { counted, fill, h } from './dom.js';
import { lineageOf } from './recorded-page.js';

/** Of one element's children, only this many on each side of the chosen one. */
const NEAR_CHILDREN = 100;

/** @param {PageNode[]} roots @param {(node: PageNode) => void} onchoice @param {(node?: PageNode) => void} onhover */
export function domTree(roots, onchoice, onhover) {
  const open = new Set(roots.flatMap((root) => [root, ...root.children.filter(({ tag }) => tag === 'body')]));
  const element = h('div', { className: 'tree', role: 'tree', ariaLabel: 'The DOM', onkeydown, onpointerleave: () => onhover() });
  /** @type {PageNode[]} */
  let shown = [];
  let chosen = roots[0];

  function draw() {
    const [path, hadFocus] = [new Set(lineageOf(chosen)), element.contains(document.activeElement)];
    /** @type {HTMLElement[]} */
    const rows = [];
    shown = [];
    /** @param {PageNode[]} nodes @param {number} level */
    function add(nodes, level) {
      const first = Math.max(0, nodes.findIndex((node) => path.has(node)) - NEAR_CHILDREN);
      const end = first + 2 * NEAR_CHILDREN + 1;
      const skip = (/** @type {PageNode} */ next, /** @type {number} */ count) =>
        rows.push(row(next, level, `… ${counted(count, 'more node')}`));
      if (first > 0) skip(nodes[first - 1], first);
      for (const node of nodes.slice(first, end)) {
        rows.push(row(node, level));
        shown.push(node);
        if (open.has(node)) add(node.children, level + 1);
      }
      if (end < nodes.length) skip(nodes[end], nodes.length - end);
    }
    add(roots, 1);
    fill(element, rows);
    const current = rows.find(({ tabIndex }) => tabIndex === 0);
    const offset = (current?.offsetTop ?? 0) - element.scrollTop;
    if (offset < 0 || offset > element.clientHeight - 24) element.scrollTop += offset - element.clientHeight / 2;
    if (hadFocus) current?.focus({ preventScroll: true });
  }

  /** @param {PageNode} node @param {number} level @param {string} [words] in place of its own */
  function row(node, level, words) {
    const onclick = () => {
      if (!words && !(node === chosen && open.delete(node))) open.add(node);
      onchoice(node);
    };
    const item = h(
      'div',
      {
        className: node.tag && !words ? 'tag' : '',
        role: 'treeitem',
        tabIndex: node === chosen ? 0 : -1,
        ariaLevel: String(level),
        ariaSelected: String(node === chosen),
        ariaExpanded: node.children.length && !words ? String(open.has(node)) : null,
        onclick,
        onpointerenter: () => onhover(node),
      },
      words ?? node.text.slice(0, 300),
    );
    item.style.setProperty('--level', String(level));
    return item;
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const place = shown.indexOf(chosen);
    /** @type {Record<string, () => PageNode | undefined>} */
    const moves = {
      ArrowDown: () => shown[place + 1],
      ArrowUp: () => shown[place - 1],
      ArrowRight: () => (open.has(chosen) ? chosen.children[0] : void open.add(chosen)),
      ArrowLeft: () => (open.delete(chosen) && chosen.children.length ? chosen : chosen.parent),
    };
    if (!moves[event.key]) return;
    event.preventDefault();
    event.stopPropagation();
    onchoice(moves[event.key]() ?? chosen);
  }

  /** @param {PageNode} node */
  function show(node) {
    chosen = node;
    for (const outer of lineageOf(node).slice(1)) open.add(outer);
    draw();
  }
  return { element, show };
}
