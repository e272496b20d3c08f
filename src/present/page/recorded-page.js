// Parses a captured page into plain objects. It comes from a DOM file (a text snapshot with one node per line) and a
// layout file (each node's box and computed styles). Nothing here is inserted into the report's document.
/** @import { Box, PageKeys } from './types.js' */
import { loadJson, loadText } from './assets.js';

/**
 * An element or a text node of a captured page.
 * @typedef {object} PageNode
 * @property {string} tag empty for a text node
 * @property {string} text its line of the DOM file
 * @property {Map<string, string>} attributes
 * @property {PageNode} [parent]
 * @property {PageNode[]} children
 * @property {Drawn} [drawn] absent if the browser gave it no box
 * @property {Map<string, { text: string, style: Record<string, string> }>} [generated] keyed by `::before` etc.
 */

/**
 * A box that the browser laid out, for a node or for one of its pseudo-elements.
 * @typedef {object} Drawn
 * @property {PageNode} node
 * @property {boolean} isText
 * @property {Box} box relative to the viewport
 * @property {Record<string, string>} style the computed styles; a text node has its parent's
 * @property {number} paintOrder a higher one is painted over a lower
 * @property {Drawn} [parent]
 */

/**
 * A captured page. Without a layout file it has no viewport, and nothing is drawn.
 * @typedef {{ nodes: PageNode[], drawn: Drawn[], viewport?: Box }} RecordedPage
 */

/** A layout file measures lengths in 64ths of a pixel. */
const LAYOUT_UNITS = 64;
/**
 * The named entities that a DOM file uses.
 * @type {Record<string, string>}
 */
const NAMED_ENTITIES = { amp: '&', lt: '<', gt: '>', quot: '"' };

/**
 * Loads a captured page. Its layout is ignored if it cannot be loaded, or if its node count differs from the DOM
 * file's.
 * @param {PageKeys} keys
 * @returns {Promise<RecordedPage>}
 */
export async function loadPage(keys) {
  const nodes = parseDomFile(await loadText(keys.dom));
  const layout = keys.layout ? await loadJson(keys.layout).catch(() => null) : null;
  if (layout?.node_count !== nodes.length) return { nodes, drawn: [] };
  return { nodes, drawn: attachLayout(layout, nodes), viewport: layout.viewport };
}

/**
 * Decodes the HTML entities that a DOM file uses.
 * @param {string} text
 */
export function unescaped(text) {
  return text.replace(/&(amp|lt|gt|quot|#\d{1,4});/g, (_, name) => NAMED_ENTITIES[name] ?? String.fromCharCode(Number(name.slice(1))));
}

/**
 * Lists a node and then its ancestors, from the nearest outwards.
 * @param {PageNode} node
 */
export function selfAndAncestors(node) {
  const lineage = [node];
  for (let ancestor = node.parent; ancestor; ancestor = ancestor.parent) lineage.push(ancestor);
  return lineage;
}

/**
 * Says whether a node is an element whose children are another document.
 * @param {PageNode} node
 */
export function isFrameElement({ tag }) {
  return tag === 'iframe' || tag === 'frame';
}

/**
 * Finds the topmost element at a point of the viewport.
 * @param {RecordedPage} page
 * @param {number} x
 * @param {number} y
 * @returns {PageNode | undefined}
 */
export function elementAt(page, x, y) {
  /** @type {Drawn | undefined} */
  let topmost;
  for (const drawn of page.drawn) {
    const isAbove = drawn.paintOrder >= (topmost?.paintOrder ?? -1);
    if (isAbove && isSeenAtPoint(drawn, x, y)) topmost = drawn;
  }
  if (!topmost) return undefined;
  const elements = selfAndAncestors(topmost.node).filter(({ tag }) => tag);
  // Prefer a whole SVG icon to one of its paths.
  return elements.find(({ tag }) => tag === 'svg') ?? elements[0];
}

/**
 * Says whether a box covers a point, and is neither hidden nor clipped there.
 * @param {Drawn} drawn
 * @param {number} x
 * @param {number} y
 */
function isSeenAtPoint(drawn, x, y) {
  const { box, style, isText } = drawn;
  if (!boxContainsPoint(box, x, y) || style.visibility !== 'visible') return false;
  const isTransparentOverlay = !isText && style['pointer-events'] === 'none' && style['background-color'] === 'rgba(0, 0, 0, 0)';
  if (isTransparentOverlay) return false;
  return clippingAncestorsOf(drawn).every((ancestor) => boxContainsPoint(ancestor.box, x, y));
}

/**
 * Says whether a point is inside a box.
 * @param {Box} box
 * @param {number} x
 * @param {number} y
 */
function boxContainsPoint(box, x, y) {
  return x >= box.x && y >= box.y && x < box.x + box.width && y < box.y + box.height;
}

/**
 * Lists the ancestors whose `overflow` clips a box. None clips a `position: fixed` box, and static ancestors do not
 * clip an absolutely positioned one.
 * @param {Drawn} drawn
 */
function clippingAncestorsOf(drawn) {
  const clipping = [];
  let position = drawn.isText ? 'static' : drawn.style.position;
  for (let ancestor = drawn.parent; ancestor && position !== 'fixed'; ancestor = ancestor.parent) {
    if (position === 'absolute' && ancestor.style.position === 'static') continue;
    if (ancestor.style.overflow !== 'visible' && !['html', 'body'].includes(ancestor.node.tag)) clipping.push(ancestor);
    position = ancestor.style.position;
  }
  return clipping;
}

/**
 * Parses a DOM file, which has one node to a line and shows nesting by indentation.
 * @param {string} file
 */
function parseDomFile(file) {
  /** @type {PageNode[]} */
  const nodes = [];
  /** @type {{ indent: number, node: PageNode }[]} */
  const openElements = [];
  for (const line of file.split('\n')) {
    const indent = line.search(/[^ ]/);
    const source = line.slice(indent);
    if (indent < 0 || source.startsWith('</')) continue;
    while (openElements.length && openElements[openElements.length - 1].indent >= indent) openElements.pop();
    const parent = openElements.at(-1)?.node;
    const node = parseDomLine(source, parent);
    parent?.children.push(node);
    nodes.push(node);
    if (node.tag) openElements.push({ indent, node });
  }
  return nodes;
}

/**
 * Parses a start tag or a text.
 * @param {string} source a line of a DOM file, without its indentation
 * @param {PageNode | undefined} parent
 * @returns {PageNode}
 */
function parseDomLine(source, parent) {
  const tag = /^<([^ >]*)/.exec(source)?.[1] ?? '';
  const attributeMatches = tag ? [...source.matchAll(/ ([^ ="]+)="([^"]*)"/g)] : [];
  const attributes = new Map(attributeMatches.map(([, name, value]) => [name, unescaped(value)]));
  return { tag, text: unescaped(source), attributes, parent, children: [] };
}

/**
 * Decodes the boxes of a layout file, and sets `drawn` and `generated` on the nodes that they belong to.
 * @param {any} layout a layout file, as described in docs/format.md
 * @param {PageNode[]} nodes
 */
function attachLayout(layout, nodes) {
  // Every style after the first lists only the properties that differ from the first.
  const styles = [];
  for (const differences of layout.styles) styles.push({ ...layout.styles[0], ...differences });

  // These arrays are delta-encoded: each value is the difference from the previous box's value.
  const totals = { node: 0, paint_order: 0, x: 0, y: 0, width: 0, height: 0 };
  const columns = /** @type {(keyof typeof totals)[]} */ (Object.keys(totals));
  /** @type {Drawn[]} */
  const boxes = [];
  for (const [index, distanceToParent] of layout.parent.entries()) {
    for (const column of columns) totals[column] += layout[column][index];
    // Node numbers start at 1.
    const node = nodes[totals.node - 1];
    const parent = distanceToParent ? boxes[index - distanceToParent] : undefined;
    const isText = layout.style[index] < 0;
    const style = (isText ? parent?.style : styles[layout.style[index]]) ?? {};
    const box = {
      x: totals.x / LAYOUT_UNITS - layout.viewport.x,
      y: totals.y / LAYOUT_UNITS - layout.viewport.y,
      width: totals.width / LAYOUT_UNITS,
      height: totals.height / LAYOUT_UNITS,
    };
    const drawn = { node, isText, box, parent, paintOrder: totals.paint_order, style };
    boxes.push(drawn);
    if (index in layout.pseudo) {
      node.generated ??= new Map();
      node.generated.set(`::${layout.pseudo[index]}`, { text: layout.content?.[index] ?? '', style });
    } else {
      node.drawn = drawn;
    }
  }
  return boxes;
}
