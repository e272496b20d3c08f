// A Playwright locator and a CSS selector for an element of a recorded page. Each fits no other element there.
/** @import { PageNode, RecordedPage } from './recorded-page.js' */
import { lineageOf } from './recorded-page.js';

const ROLE_BY_TAG = new Map(Object.entries({ button: 'button', img: 'img', option: 'option', select: 'combobox', textarea: 'textbox' }));
const ROLE_BY_TYPE = new Map(
  Object.entries({
    button: 'button',
    checkbox: 'checkbox',
    number: 'spinbutton',
    radio: 'radio',
    range: 'slider',
    reset: 'button',
    search: 'searchbox',
    submit: 'button',
  }),
);
const NAMED_BY_TEXT = /^(button|link|heading|option|tab|menuitem|treeitem)$/;
const MAX_NAME = 80;

/** @param {RecordedPage} page @param {PageNode} node @returns {string} */
export function locatorOf(page, node) {
  const frame = frameOf(node);
  const drawn = page.nodes.filter((other) => other.tag && (other.drawn || !node.drawn) && frameOf(other) === frame);
  const labels = new Map(drawn.filter(({ tag }) => tag === 'label').map((label) => [label.attributes.get('for'), label]));
  const ways = waysTo(node, labels);
  const alike = drawn.map((other) => ({ other, ways: other === node ? [] : waysTo(other, labels) }));
  const isAlone = (/** @type {string} */ way, /** @type {PageNode | undefined} */ row) =>
    !alike.some(({ other, ways }) => ways.includes(way) && (!row || lineageOf(other).includes(row)));
  const within = frame ? `${locatorOf(page, frame)}.contentFrame()` : 'page';
  const own = ways.find((way) => isAlone(way, undefined));
  if (own) return `${within}.${own}`;

  const row = lineageOf(node).find(({ tag }) => tag === 'tr' || tag === 'li');
  const others = drawn.filter((other) => other.tag === row?.tag && other !== row).map((other) => wordsOfNode(other).toLowerCase());
  const key =
    row && textsOfNode(row).find((text) => text.length <= MAX_NAME && !others.some((words) => words.includes(text.toLowerCase())));
  const inRow = key && ways.find((way) => isAlone(way, row));
  return inRow
    ? `${within}.locator('${row.tag}', { hasText: ${quoted(key)} }).${inRow}`
    : `${within}.locator(${quoted(selectorOf(page, node))})`;
}

/** Within its frame. @param {RecordedPage} page @param {PageNode} node */
export function selectorOf(page, node) {
  const [parts, frame] = [/** @type {string[]} */ ([]), frameOf(node)];
  for (const at of lineageOf(node)) {
    const id = at.attributes.get('id');
    // Digits and colons mark the ids that frameworks make up.
    const isAnchor =
      /^[a-z][a-z_-]*$/i.test(id ?? '') && !page.nodes.some((it) => it !== at && it.attributes.get('id') === id && frameOf(it) === frame);
    const siblings = at.parent?.children.filter(({ tag }) => tag === at.tag) ?? [];
    parts.unshift(isAnchor ? `#${id}` : CSS.escape(at.tag) + (siblings.length > 1 ? `:nth-of-type(${siblings.indexOf(at) + 1})` : ''));
    if (isAnchor || at.tag === 'body' || at.tag === 'html') break;
  }
  return parts.join(' > ');
}

/** @param {PageNode} node */
function frameOf(node) {
  let outer = node.parent;
  while (outer && outer.tag !== 'iframe' && outer.tag !== 'frame') outer = outer.parent;
  return outer;
}

/** The best first. @param {PageNode} node @param {Map<string | undefined, PageNode>} labels by the id that each is for */
function waysTo(node, labels) {
  const [attribute, role] = [(/** @type {string} */ name) => node.attributes.get(name) ?? '', roleOfNode(node)];
  const isField = /^(input|select|textarea)$/.test(node.tag);
  const label = isField && (labels.get(attribute('id')) ?? lineageOf(node).find(({ tag }) => tag === 'label'));
  const content = NAMED_BY_TEXT.test(role) && (isField ? attribute('value') : wordsOfNode(node));
  const name = attribute('aria-label') || (label && wordsOfNode(label, node)) || content || attribute('alt');
  const text = node.children.every(({ tag }) => !tag) && wordsOfNode(node);
  const exactly = (/** @type {string | false} */ words, /** @type {(words: string) => string} */ way) =>
    words && words.length <= MAX_NAME ? [way(quoted(words))] : [];
  return [
    ...exactly(attribute('data-testid'), (id) => `getByTestId(${id})`),
    ...exactly(role && !attribute('aria-labelledby') && name, (words) => `getByRole(${quoted(role)}, { name: ${words}, exact: true })`),
    ...exactly(attribute('placeholder'), (words) => `getByPlaceholder(${words}, { exact: true })`),
    ...exactly(text, (words) => `getByText(${words}, { exact: true })`),
  ];
}

/** @param {PageNode} node */
function roleOfNode({ tag, attributes }) {
  const ofTag = /^h[1-6]$/.test(tag) ? 'heading' : tag === 'a' && attributes.has('href') ? 'link' : (ROLE_BY_TAG.get(tag) ?? '');
  const ofInput = ROLE_BY_TYPE.get(attributes.get('type') ?? '') ?? 'textbox';
  return attributes.get('role') ?? (tag === 'input' ? ofInput : tag === 'select' && attributes.has('multiple') ? 'listbox' : ofTag);
}

/** @param {PageNode} node @param {PageNode} [leftOut] @returns {string[]} */
function textsOfNode(node, leftOut) {
  if (node === leftOut || node.attributes.get('aria-hidden') === 'true' || /^(script|style)$/.test(node.tag)) return [];
  return node.tag ? node.children.flatMap((child) => textsOfNode(child, leftOut)) : [node.text];
}

/** @param {PageNode} node @param {PageNode} [leftOut] */
const wordsOfNode = (node, leftOut) => textsOfNode(node, leftOut).join(' ');

/** @param {string} text */
const quoted = (text) => `'${JSON.stringify(text).slice(1, -1).replaceAll('\\"', '"').replaceAll("'", "\\'")}'`;
