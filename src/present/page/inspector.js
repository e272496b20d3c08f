// The element inspector for a recorded page. Pointing at the screenshot or the DOM tree shows an element's Playwright
// locator, box and styles.
/** @import { Loaded } from './frame.js' */
/** @import { PageNode, RecordedPage } from './recorded-page.js' */
import { domTree } from './dom-tree.js';
import { copyButton, definitionList, fill, h, asyncContent, mutedText, switcher } from './dom.js';
import { framed, placed } from './frame.js';
import { locatorOf, selectorOf } from './naming.js';
import { elementAt, selfAndAncestors, loadPage } from './recorded-page.js';

/** The debounce delay for an element's details. Finding a unique locator is slow, as it checks every other element. */
const POINTER_REST_MS = 120;
/** An element's start tag is cut to this many characters. */
const MAX_TAG_TEXT = 400;
/** Matches the computed values that usually mean that a property was left at its default. */
const UNSET_STYLE = /^(none|normal|auto|static|visible|0px|1|0% 0%|rgba\(0, 0, 0, 0\)|row nowrap|start|fill|disc|clip)$|\bnone\b/;

/**
 * Makes the inspector, with a button for each side (before and after) that has a captured page. It starts on the later
 * one.
 * @param {Loaded[]} sides
 * @param {string} [soughtText] lower-case text; the first node that contains it starts selected
 */
export function inspector(sides, soughtText) {
  const captured = sides.filter(({ page }) => page).reverse();
  if (!captured.length) return mutedText('This step has no captured page.');
  const content = h('div');
  const labels = captured.map(({ label }) => label);
  const sideChoice = switcher(labels, (index) => {
    const side = captured[index];
    if (!side.page) return;
    const view = loadPage(side.page).then((page) => inspection(side, page, soughtText));
    fill(content, asyncContent(view));
  });
  sideChoice.choose(0);
  const hint = h('div', 'hint', sideChoice.element, mutedText('Point at the screenshot, and click to keep an element.'));
  return h('div', 'inspector', hint, content);
}

/**
 * Shows one page's screenshot, tree and details. Pointing previews an element, and clicking selects it.
 * @param {Loaded} side
 * @param {RecordedPage} page
 * @param {string} [soughtText]
 */
function inspection(side, page, soughtText) {
  const { nodes, viewport } = page;
  if (!nodes.length) return mutedText('The page is empty.');
  const details = h('div', { className: 'element', tabIndex: 0 });
  const outline = h('div', 'outline pointed');
  const frame = side.image ? framed({ ...side, outlines: [] }) : h('div', 'absent', mutedText(side.absent));
  let selected = firstNodeToInspect(nodes, soughtText);
  let detailsTimer = 0;
  const roots = nodes.filter(({ parent }) => !parent);
  const tree = domTree(roots, select, (hovered) => moveOutlineTo(hovered ?? selected));

  /**
   * Outlines a node on the screenshot, or hides the outline if the node is not drawn.
   * @param {PageNode} node
   */
  function moveOutlineTo({ drawn }) {
    outline.hidden = !drawn || !viewport;
    if (drawn && viewport) placed(outline, drawn.box, viewport);
  }

  /**
   * Outlines a node at once, and shows its details after a delay. For a text node, it shows the parent element's.
   * @param {PageNode} node
   * @param {number} delayMs
   */
  function preview(node, delayMs = POINTER_REST_MS) {
    moveOutlineTo(node);
    clearTimeout(detailsTimer);
    detailsTimer = setTimeout(() => {
      const element = selfAndAncestors(node).find(({ tag }) => tag) ?? node;
      fill(details, elementView(page, element));
    }, delayMs);
  }

  /**
   * Selects a node. The inspector returns to it whenever the pointer is not previewing another.
   * @param {PageNode} node
   */
  function select(node) {
    selected = node;
    preview(node, 0);
    tree.show(node);
  }

  /**
   * Finds the recorded element under the pointer, or returns the selected node if there is none.
   * @param {MouseEvent} event
   */
  function nodeUnder({ clientX, clientY }) {
    const { x, y, width } = frame.getBoundingClientRect();
    const scale = (viewport?.width ?? 0) / width;
    return elementAt(page, (clientX - x) * scale, (clientY - y) * scale) ?? selected;
  }

  if (side.image) frame.append(outline);
  frame.onpointermove = (event) => preview(nodeUnder(event));
  frame.onpointerleave = () => preview(selected);
  frame.onclick = (event) => select(nodeUnder(event));
  // The tree can scroll to the selected row only once it is in the document.
  requestAnimationFrame(() => select(selected));
  return h('div', 'inspection', h('div', '', frame, tree.element), details);
}

/**
 * Picks a node that contains the sought text, preferably one that is drawn, or else the body.
 * @param {PageNode[]} nodes
 * @param {string} [soughtText]
 */
function firstNodeToInspect(nodes, soughtText) {
  const matches = soughtText ? nodes.filter((node) => node.text.toLowerCase().includes(soughtText)) : [];
  return matches.find((node) => node.drawn) ?? matches[0] ?? nodes.find(({ tag }) => tag === 'body') ?? nodes[0];
}

/**
 * Shows an element's tag, locator, selector, box and styles.
 * @param {RecordedPage} page
 * @param {PageNode} node
 */
function elementView(page, node) {
  const locator = locatorOf(page, node);
  const styles = Object.entries(node.drawn?.style ?? {});
  const setStyles = styles.filter(([, value]) => !UNSET_STYLE.test(value));
  const unsetStyles = styles.filter(([, value]) => UNSET_STYLE.test(value));
  return [
    h('p', 'code tag', node.text.slice(0, MAX_TAG_TEXT)),
    definitionList([
      ['Locator', h('code', 'remedy', locator)],
      ['Selector', h('code', 'remedy', selectorOf(page, node))],
      ['Box', inspectedBoxText(page, node)],
    ]),
    copyButton('Copy the locator', () => locator),
    h('div', 'headers', definitionList(setStyles)),
    unsetStyles.length > 0 && h('details', 'headers', h('summary', '', 'Other styles'), definitionList(unsetStyles)),
  ];
}

/**
 * Formats an element's size and position, or the reason why it has none.
 * @param {RecordedPage} page
 * @param {PageNode} node
 */
function inspectedBoxText(page, { drawn }) {
  if (!drawn) return page.viewport ? 'it is not drawn' : 'this report has no layout for the step';
  const { x, y, width, height } = drawn.box;
  return `${toHundredths(width)} × ${toHundredths(height)} at (${toHundredths(x)}, ${toHundredths(y)})`;
}

/**
 * Rounds a length to two decimal places.
 * @param {number} length
 */
function toHundredths(length) {
  return Math.round(length * 100) / 100;
}
