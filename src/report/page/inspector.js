// Inspects a step: the element under the pointer, with its locator, box and styles, beside the DOM as a tree.
/** @import { Loaded } from './frame.js' */
/** @import { PageNode, RecordedPage } from './recorded-page.js' */
import { domTree } from './dom-tree.js';
import { copyButton, facts, fill, h, later, quiet, switcher } from './dom.js';
import { framed, placed } from './frame.js';
import { locatorOf, selectorOf } from './naming.js';
import { elementAt, lineageOf, loadPage } from './recorded-page.js';

/** The pointer must rest this long before an element is named, which takes a look at all the others. */
const REST_MS = 120;
/** Values that say only that nothing is set. */
const UNSET = /^(none|normal|auto|static|visible|0px|1|0% 0%|rgba\(0, 0, 0, 0\)|row nowrap|start|fill|disc|clip)$|\bnone\b/;

/** @param {Loaded[]} sides @param {string} [sought] text whose element is chosen at first */
export function inspector(sides, sought) {
  const [holder, captured] = [h('div'), sides.filter(({ page }) => page).reverse()];
  if (!captured.length) return quiet('This step has no captured page.');
  const choice = switcher(
    captured.map(({ label }) => label),
    (index) => {
      const side = captured[index];
      if (side.page) fill(holder, later(loadPage(side.page).then((page) => inspection(side, page, sought))));
    },
  );
  choice.choose(0);
  return h('div', 'inspector', h('div', 'hint', choice.element, quiet('Point at the screenshot, and click to keep an element.')), holder);
}

/** @param {Loaded} side @param {RecordedPage} page @param {string} [sought] */
function inspection(side, page, sought) {
  const { nodes, viewport } = page;
  if (!nodes.length) return quiet('The page is empty.');
  const [details, outline] = [h('div', { className: 'element', tabIndex: 0 }), h('div', 'outline pointed')];
  const frame = side.image ? framed({ ...side, outlines: [] }) : h('div', 'absent', quiet(side.absent));
  const tree = domTree(
    nodes.filter(({ parent }) => !parent),
    keep,
    (node) => mark(node ?? kept),
  );
  const holds = (/** @type {PageNode} */ node) => !!sought && node.text.toLowerCase().includes(sought);
  let kept = nodes.find((node) => node.drawn && holds(node)) ?? nodes.find(holds) ?? nodes.find(({ tag }) => tag === 'body') ?? nodes[0];
  let resting = 0;

  /** @param {PageNode} node */
  function mark({ drawn }) {
    outline.hidden = !drawn || !viewport;
    if (drawn && viewport) placed(outline, drawn.box, viewport);
  }

  /** @param {PageNode} node */
  function point(node, delay = REST_MS) {
    mark(node);
    clearTimeout(resting);
    resting = setTimeout(() => fill(details, elementView(page, lineageOf(node).find(({ tag }) => tag) ?? node)), delay);
  }

  /** @param {PageNode} node */
  function keep(node) {
    point((kept = node), 0);
    tree.show(node);
  }

  /** @param {MouseEvent} event */
  function under({ clientX, clientY }) {
    const { x, y, width } = frame.getBoundingClientRect();
    const scale = (viewport?.width ?? 0) / width;
    return elementAt(page, (clientX - x) * scale, (clientY - y) * scale) ?? kept;
  }

  if (side.image) frame.append(outline);
  frame.onpointermove = (event) => point(under(event));
  frame.onpointerleave = () => point(kept);
  frame.onclick = (event) => keep(under(event));
  // It can scroll to its row only once it is on the page.
  requestAnimationFrame(() => keep(kept));
  return h('div', 'inspection', h('div', '', frame, tree.element), details);
}

/** @param {RecordedPage} page @param {PageNode} node */
function elementView(page, node) {
  const { box, style } = node.drawn ?? {};
  const [locator, round] = [locatorOf(page, node), (/** @type {number} */ length) => Math.round(length * 100) / 100];
  const absence = page.viewport ? 'it is not drawn' : 'this report has no layout for the step';
  const styles = Object.entries(style ?? {});
  const [set, unset] = [false, true].map((isUnset) => styles.filter(([, value]) => UNSET.test(value) === isUnset));
  return [
    h('p', 'code tag', node.text.slice(0, 400)),
    facts([
      ['Locator', h('code', 'remedy', locator)],
      ['Selector', h('code', 'remedy', selectorOf(page, node))],
      ['Box', box ? `${round(box.width)} × ${round(box.height)} at (${round(box.x)}, ${round(box.y)})` : absence],
    ]),
    copyButton('Copy the locator', () => locator),
    h('div', 'headers', facts(set)),
    unset.length > 0 && h('details', 'headers', h('summary', '', 'Other styles'), facts(unset)),
  ];
}
