// Written runs that show each kind of change. The folders beside this file have what release 0.1.0 wrote to accept them.
import fs from 'node:fs';
import { join } from 'node:path';
import { png, writeRun } from '../../support/written-run.js';

/** Chromium lays out in 64ths of a pixel. */
const UNITS = 64;
const STYLE = {
  display: 'block',
  position: 'static',
  visibility: 'visible',
  opacity: '1',
  overflow: 'visible',
  color: 'rgb(0, 0, 0)',
  'background-color': 'rgba(0, 0, 0, 0)',
  'background-image': 'none',
  'font-family': 'Brand',
  'font-size': '16px',
};
const UUIDS = ['0b9f6c1e-3d52-4c7a-9a41-7e2f5d8c6b10', 'f47ac10b-58cc-4372-a567-0e02b2c3d479', '9c858901-8a57-4791-81fe-4c455b099bc9'];
const FILLER = 'filler '.repeat(400);

/** An element. Its `box` is `[x, y, width, height]`, and one without a box is not drawn. */
const element = (tag, more, ...children) => ({ tag, ...more, children });
const paragraph = (more, text = 'Tea') => element('p id="name"', { box: [0, 0, 100, 20], ...more }, text);
const page = (...children) => ({ steps: [{ page: children }] });
const dom = (...children) => ({ steps: [{ after: { dom: markup(element('body', {}, ...children)) } }] });
const json = (value) => ({ url: 'http://shop.test/cart', type: 'application/json', response: JSON.stringify(value) });
const post = (request) => ({ method: 'POST', kind: 'write', url: 'http://shop.test/order', request });
const requests = (...network) => ({ network });
const item = (text) => element('li', {}, text);
const square = (size) => png(320, 240, (x, y) => (x < size && y < size ? 0 : 255));

/**
 * Each case makes a run from a version: 0 is the baseline, 1 has the change that was accepted, and 2 has a change that is
 * like it but must not pass for it.
 */
export const CASES = {
  text: (version) => dom(element('p class="total"', {}, `Order ${UUIDS[version]} costs £${version + 3}`)),
  'long-text': (version) => dom(element('p', {}, FILLER + ['red', 'green', 'blue'][version])),
  attribute: (version) => dom(element(`a href="/page-${'abc'[version]}"`, {}, 'Next')),
  added: (version) => {
    const link = element(`a href="/${version}" data-order="${UUIDS[version]}" class="css-1x2y3z4"`, {}, FILLER);
    return dom(element('ul', {}, item('Tea'), ...(version ? [element('li', {}, link)] : [])));
  },
  removed: (version) => dom(element('ul', {}, ...['Tea', 'Mug', 'Pot'].toSpliced(version, Math.min(version, 1)).map(item))),
  moved: (version) => dom(element('ul', {}, ...[...['abcdefghijk', 'abcdefghjik', 'abcdefghkji'][version]].map(item))),
  unlisted: (version) => dom(element('div', {}, ...Array([0, 501, 502][version]).fill(element('hr', {})))),
  step: (version) => ({ steps: [{}, ...(version ? [{ action: 'fill', label: `fill ${'abc'[version]}` }] : [])] }),
  label: (version) => ({ steps: [{ label: `click "${'abc'[version]}"`, url: `http://shop.test/${'abc'[version]}` }] }),
  message: (version) => ({
    ...page(paragraph()),
    console: version ? [{ kind: 'flash', step: 1, text: ['', 'Saved', 'Lost'][version], shown_ms: 1200 }] : [],
  }),
  test: (version) => ({
    tests: [{ title: 'tea' }, { title: `mug ${version}` }],
    steps: [{ test: 0 }, { test: 1, url: `http://shop.test/${'abc'[version]}` }],
  }),
  error: (version) => ({ console: [{ level: 'error', text: `no ${'abc'[version]} in ${UUIDS[version]}` }] }),
  pixels: (version) => ({ steps: [{ page: [paragraph()], after: { shot: square(version * 8) } }] }),

  status: (version) => requests({ status: [200, 404, 500][version] }),
  decision: (version) => requests({ ...post('{}'), decision: ['allowed', 'blocked', 'approved'][version] }),
  hung: (version) => requests(version ? { status: [0, null, 200][version], error: 'cut short', timings: { total_ms: 9000 } } : {}),
  flood: (version) => requests(...Array([1, 30, 30][version]).fill({ status: version === 2 ? 404 : 200 })),
  repeat: (version) => requests(post('{"n":1}'), ...(version ? [post(`{"n":${version}}`)] : [])),
  'new-write': (version) => requests(...(version ? [post(`{"n":${version},"id":"${UUIDS[version]}"}`)] : [])),
  body: (version) => requests(json({ items: [{ price: version }] }), post(`plain text ${version}`)),
  header: (version) => requests({ response_headers: [['cache-control', `max-age=${version}`], ...(version ? [['location', '/']] : [])] }),
  picture: (version) => requests({ url: 'http://shop.test/logo.png', type: 'image/png', response: 'dot'.repeat(version * 1000 + 1) }),

  style: (version) => {
    const style = { color: `rgb(${version * 100}, 0, 0)` };
    return page(paragraph({ style }), element('p', { box: [0, 20, 100, 20], style }, 'Mug'));
  },
  'style-and-growth': (version) =>
    page(paragraph({ box: [0, 0, 100, 20 + version * 5], style: { 'font-size': version ? '20px' : '16px' } })),
  'text-and-growth': (version) => page(paragraph({ box: [0, 0, 100, 20 + version * 20] }, version ? 'Green tea' : 'Tea')),
  'added-and-drawn': (version) => page(...(version ? [paragraph({ style: { color: `rgb(0, 0, ${version * 100})` } })] : [])),
  size: (version) => page(paragraph({ box: [0, 0, 100 + version * 10, 20] })),
  'text-size': (version) => page(paragraph({ textWidth: 30 + version * 10 })),
  position: (version) => page(paragraph({ box: [version * 3, 900 + version * 4, 100, 20] })),
  scroll: (version) => page(paragraph({ scroll: { offset: [0, version * 10], range: [0, 50] } })),
  hidden: (version) => page(paragraph(version === 1 ? { box: null } : {}), element('h1', { box: version === 2 ? null : [0, 20, 100, 20] })),
  shown: (version) => page(paragraph(version === 1 ? {} : { box: null }), element('h1', { box: version === 2 ? [0, 20, 100, 20] : null })),
  covered: (version) => {
    const style = { position: 'fixed', 'z-index': `${[-1, 1, 2][version]}` };
    return page(paragraph(), element('div id="veil"', { box: [0, 0, 320, 240], style }));
  },
  clipped: (version) => {
    const style = { overflow: ['visible', 'hidden', 'clip'][version] };
    const list = element('div id="list"', { box: [0, 0, 50, 20], style }, paragraph(), element('b', { box: [0, 90, 40, 20] }, 'Last'));
    return page(element('main', { box: [0, 0, 320, 200] }, list));
  },
  unreadable: (version) => page(paragraph({ style: { color: ['rgb(0, 0, 0)', 'rgb(255, 255, 255)', 'rgb(254, 254, 254)'][version] } })),
  font: (version) => ({ steps: [{ page: [paragraph()], font: ['Noto Sans', 'Brand', 'DejaVu Sans'][version] }] }),
  'pseudo-element': (version) => page(paragraph({ after: ['*', '"?"', '!'][version] })),
  canvas: (version) => page(element('canvas', { box: [0, 0, 100 + (version === 2 ? 9 : 0), 20], content: `hash ${version}` })),
};

/** Writes a case's three versions as the runs `baseline`, `accepted` and `further`. */
export function writeCase(cwd, name) {
  for (const [version, id] of ['baseline', 'accepted', 'further'].entries()) {
    const run = CASES[name](version);
    const step = run.steps?.[0];
    if (!step?.page) {
      writeRun(cwd, id, run);
      continue;
    }
    const screen = { box: [0, 0, 320, 240] };
    const root = element('html', screen, element('body', screen, ...step.page));
    const dir = writeRun(cwd, id, { ...run, steps: [{ after: { ...step.after, dom: markup(root) } }] });
    addLayout(dir, layoutOf(root, step.font ?? 'Brand'));
  }
}

/** A node in the form of a DOM file. */
function markup(node, indent = '') {
  if (typeof node === 'string') return `${indent}${node}\n`;
  return `${indent}<${node.tag}>\n${node.children.map((child) => markup(child, `${indent}  `)).join('')}`;
}

/** Gives the first step of a written run a layout. */
function addLayout(dir, layout) {
  const log = join(dir, 'steps.jsonl');
  const step = JSON.parse(fs.readFileSync(log, 'utf8'));
  step.after.layout = 'steps/1.after.layout.json';
  fs.writeFileSync(join(dir, step.after.layout), JSON.stringify(layout));
  fs.writeFileSync(log, `${JSON.stringify(step)}\n`);
}

/** The layout file of a page, as docs/format.md describes it. A text takes the box of its element. */
function layoutOf(root, font) {
  const file = { node_count: 0, viewport: { x: 0, y: 0, width: 320, height: 240 }, fonts: { Brand: font } };
  Object.assign(file, { styles: [], pseudo: {}, content: {}, scroll: {} });
  const boxes = [];
  const addBox = (box, parent, style) => boxes.push({ node: file.node_count, box, parent, style }) - 1;

  function visit(node, parent, outer) {
    file.node_count++;
    if (typeof node === 'string') {
      if (outer.box) addBox(outer.box.with(2, outer.textWidth ?? 80), parent, -1);
      return;
    }
    let index;
    if (node.box) {
      const style = file.styles.push({ ...STYLE, ...node.style }) - 1;
      index = addBox(node.box, parent, style);
      if (node.content) file.content[index] = node.content;
      if (node.scroll) file.scroll[index] = node.scroll;
      if (node.after) {
        const pseudo = addBox(node.box, index, style);
        file.pseudo[pseudo] = 'after';
        file.content[pseudo] = node.after;
      }
    }
    for (const child of node.children) visit(child, index, node);
  }
  visit(root);

  const deltas = (numbers) => numbers.map((number, index) => number - (numbers[index - 1] ?? 0));
  const lengths = (at) => deltas(boxes.map(({ box }) => box[at] * UNITS));
  return {
    ...file,
    node: deltas(boxes.map(({ node }) => node)),
    parent: boxes.map(({ parent }, index) => index - (parent ?? index)),
    style: boxes.map(({ style }) => style),
    paint_order: deltas(boxes.map((_, index) => index)),
    x: lengths(0),
    y: lengths(1),
    width: lengths(2),
    height: lengths(3),
  };
}
