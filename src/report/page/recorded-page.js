// A captured page as plain data, read from its DOM file and its layout. It never becomes part of a document.
/** @import { Box, PageKeys } from './types.js' */
import { loadJson, loadText } from './assets.js';

/**
 * @typedef {object} PageNode
 * @property {string} tag empty for text
 * @property {string} text its line of the DOM file
 * @property {Map<string, string>} attributes
 * @property {PageNode} [parent]
 * @property {PageNode[]} children
 * @property {Drawn} [drawn]
 * @typedef {{ node: PageNode, isText: boolean, box: Box, style: Record<string, string>, order: number, outer?: Drawn }} Drawn
 * @typedef {{ nodes: PageNode[], drawn: Drawn[], viewport?: Box }} RecordedPage
 */

/** Lengths are kept in 64ths of a pixel. */
const LAYOUT_UNITS = 64;

/** @param {PageKeys} keys @returns {Promise<RecordedPage>} */
export async function loadPage({ dom, layout }) {
  const nodes = nodesIn(await loadText(dom));
  const file = layout && (await loadJson(layout).catch(() => null));
  return file?.node_count === nodes.length ? { nodes, drawn: drawnIn(file, nodes), viewport: file.viewport } : { nodes, drawn: [] };
}

/** @param {string} text */
export function unescaped(text) {
  /** @type {Record<string, string>} */
  const named = { amp: '&', lt: '<', gt: '>', quot: '"' };
  return text.replace(/&(amp|lt|gt|quot|#\d{1,4});/g, (_, name) => named[name] ?? String.fromCharCode(Number(name.slice(1))));
}

/** The node, and then those around it. @param {PageNode} node */
export function lineageOf(node) {
  const line = [];
  for (let at = /** @type {PageNode | undefined} */ (node); at; at = at.parent) line.push(at);
  return line;
}

/** The topmost element at a point of the viewport. @param {RecordedPage} page @param {number} x @param {number} y */
export function elementAt({ drawn }, x, y) {
  const holds = (/** @type {Drawn} */ { box }) => x >= box.x && y >= box.y && x < box.x + box.width && y < box.y + box.height;
  const isSeen = (/** @type {Drawn} */ it) => {
    const isEmptyVeil = !it.isText && it.style['pointer-events'] === 'none' && it.style['background-color'] === 'rgba(0, 0, 0, 0)';
    return it.style.visibility === 'visible' && !isEmptyVeil && clippersOf(it).every(holds);
  };
  const top = drawn.reduce(
    (/** @type {Drawn | undefined} */ top, it) => (holds(it) && it.order >= (top?.order ?? -1) && isSeen(it) ? it : top),
    undefined,
  );
  const line = top ? lineageOf(top.node).filter(({ tag }) => tag) : [];
  // The strokes of an icon are of no interest.
  return line.find(({ tag }) => tag === 'svg') ?? line[0];
}

/** The boxes whose `overflow` applies to it. @param {Drawn} drawn */
function clippersOf(drawn) {
  const clippers = [];
  let position = drawn.isText ? 'static' : drawn.style.position;
  for (let outer = drawn.outer; outer && position !== 'fixed'; outer = outer.outer) {
    if (position === 'absolute' && outer.style.position === 'static') continue;
    if (outer.style.overflow !== 'visible' && !['html', 'body'].includes(outer.node.tag)) clippers.push(outer);
    position = outer.style.position;
  }
  return clippers;
}

/** @param {string} file */
function nodesIn(file) {
  /** @type {PageNode[]} */
  const nodes = [];
  /** @type {{ indent: number, node: PageNode }[]} */
  const open = [];
  for (const line of file.split('\n')) {
    const indent = line.search(/[^ ]/);
    const source = line.slice(indent);
    if (indent < 0 || source.startsWith('</')) continue;
    while (open.length && open[open.length - 1].indent >= indent) open.pop();
    const [tag, parent] = [/^<([^ >]*)/.exec(source)?.[1] ?? '', open.at(-1)?.node];
    const pairs = tag ? [...source.matchAll(/ ([^ ="]+)="([^"]*)"/g)] : [];
    const attributes = new Map(pairs.map(([, name, value]) => [name, unescaped(value)]));
    const node = { tag, text: unescaped(source), attributes, parent, children: [] };
    parent?.children.push(node);
    nodes.push(node);
    if (tag) open.push({ indent, node });
  }
  return nodes;
}

/** @param {any} file a layout, as the manual's page on the format describes it @param {PageNode[]} nodes */
function drawnIn(file, nodes) {
  /** @type {Drawn[]} */
  const all = [];
  const styles = file.styles.map((/** @type {object} */ style) => ({ ...file.styles[0], ...style }));
  const sums = { node: 0, paint_order: 0, x: 0, y: 0, width: 0, height: 0 };
  for (const [index, back] of file.parent.entries()) {
    for (const column of /** @type {(keyof typeof sums)[]} */ (Object.keys(sums))) sums[column] += file[column][index];
    const [x, y, width, height] = [sums.x, sums.y, sums.width, sums.height].map((length) => length / LAYOUT_UNITS);
    const [node, outer, isText] = [nodes[sums.node - 1], back ? all[index - back] : undefined, file.style[index] < 0];
    const box = { x: x - file.viewport.x, y: y - file.viewport.y, width, height };
    all.push({ node, isText, box, outer, order: sums.paint_order, style: (isText ? outer?.style : styles[file.style[index]]) ?? {} });
    if (!(index in file.pseudo)) node.drawn = all[index];
  }
  return all;
}
