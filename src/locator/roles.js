// An element's role and accessible name, worked out as Playwright's `getByRole` does, so that an exported test finds it.

/** @type {Record<string, string>} */
const TAG_ROLES = {
  article: 'article',
  button: 'button',
  img: 'img',
  li: 'listitem',
  option: 'option',
  td: 'cell',
  textarea: 'textbox',
  tr: 'row',
};
/** @type {Record<string, string>} */
const INPUT_ROLES = { checkbox: 'checkbox', hidden: '', number: 'spinbutton', radio: 'radio', range: 'slider', search: 'searchbox' };
const BUTTON_TYPES = ['button', 'file', 'image', 'reset', 'submit'];
const NAMED_BY_CONTENT = /^(button|cell|checkbox|columnheader|gridcell|heading|link|menuitem\w*|option|radio|row|switch|tab|treeitem)$/;

/** @param {string | null | undefined} text */
export function oneLine(text) {
  return (text ?? '')
    .replace(/[\u200b\u00ad]/g, '')
    .replace(/\s+/g, ' ')
    .trim();
}

/** The elements around it, through shadow roots, the nearest first. @param {Element} element */
export function ancestorsOf(element) {
  /** @type {Element[]} */
  const line = [];
  for (let at = element.parentNode; at; at = at instanceof ShadowRoot ? at.host : at.parentNode) if (at instanceof Element) line.push(at);
  return line;
}

/** Those of open shadow roots too. */
export function allElements() {
  const found = [...document.querySelectorAll('*')];
  for (const { shadowRoot } of found) for (const inner of shadowRoot?.querySelectorAll('*') ?? []) found.push(inner);
  return found;
}

/** @param {Element} element @returns {string} */
export function roleOf(element) {
  const stated = element.getAttribute('role')?.trim().split(/\s+/)[0];
  if (stated) return /^(none|presentation)$/.test(stated) ? '' : stated;
  if (element instanceof HTMLSelectElement) return element.multiple || element.size > 1 ? 'listbox' : 'combobox';
  if (element instanceof HTMLInputElement)
    return BUTTON_TYPES.includes(element.type) ? 'button' : element.list ? 'combobox' : (INPUT_ROLES[element.type] ?? 'textbox');
  if (element.localName === 'a') return element.hasAttribute('href') ? 'link' : '';
  return /^h[1-6]$/.test(element.localName) ? 'heading' : Object.hasOwn(TAG_ROLES, element.localName) ? TAG_ROLES[element.localName] : '';
}

/** Whether a screen reader would come to it. @param {Element} element */
export function isExposed(element) {
  const box = element.closest('select') ?? element;
  const isDrawn = box.checkVisibility({ visibilityProperty: true }) || getComputedStyle(box).display === 'contents';
  return isDrawn && ![element, ...ancestorsOf(element)].some((at) => at.ariaHidden === 'true');
}

/** @param {Element} element */
function labellersOf(element) {
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  return (element.getAttribute('aria-labelledby')?.split(/\s+/) ?? []).flatMap((id) => root.getElementById(id) ?? []);
}

/** The texts by which `getByLabel` would find it. @param {any} element @returns {string[]} */
export function labelsOf(element) {
  const [labellers, stated] = [labellersOf(element), oneLine(element.ariaLabel)];
  if (stated && !labellers.length) return [stated];
  return (labellers.length ? labellers : [...(element.labels ?? [])]).map((label) => oneLine(label.textContent));
}

/** @param {any} element */
export function accessibleName(element) {
  const read = (/** @type {Element[]} */ sources) =>
    sources.map((source) => oneLine(source.ariaLabel) || contentOf(source, element)).join(' ');
  const isButton = element.localName === 'input' && BUTTON_TYPES.includes(element.type) && element.type !== 'file';
  const sources = [
    () => read(labellersOf(element)),
    () => element.ariaLabel,
    () => isButton && (element.alt || element.value || { submit: 'Submit', reset: 'Reset' }[/** @type {'submit'} */ (element.type)]),
    () => read([...(element.labels ?? [])]),
    () => element.localName === 'img' && element.alt,
    () => NAMED_BY_CONTENT.test(roleOf(element)) && contentOf(element, element),
    () => element.getAttribute('title'),
    () => element.getAttribute('placeholder'),
  ];
  for (const source of sources) {
    const name = oneLine(source() || '');
    if (name) return name;
  }
  return '';
}

/** @param {Element} element @param {Element} named is left out of its own label @returns {string} */
function contentOf(element, named) {
  const generated = (/** @type {string} */ pseudo) => {
    const { content, display } = getComputedStyle(element, pseudo);
    const text = /"((?:[^"\\]|\\.)*)"$/.exec(content)?.[1].replace(/\\(.)/g, '$1') ?? '';
    return display === 'none' || !text ? '' : display === 'inline' ? text : ` ${text} `;
  };
  const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
  const children = assigned.length ? assigned : [...(element.shadowRoot ?? element).childNodes];
  return generated('::before') + children.map((child) => wordsIn(child, named)).join('') + generated('::after');
}

/** @param {any} node @param {Element} named @returns {string} */
function wordsIn(node, named) {
  if (!(node instanceof Element)) return node instanceof Text ? node.data : '';
  if (node.localName === 'title') return node.textContent ?? '';
  const { display, visibility } = getComputedStyle(node);
  if (node === named || display === 'none' || visibility !== 'visible' || node.ariaHidden === 'true') return '';
  const ofField = node.matches('input:not([type=checkbox], [type=radio], [type=password]), textarea') && /** @type {any} */ (node).value;
  const words =
    ofField || oneLine(node.ariaLabel) || node.getAttribute('alt') || contentOf(node, named) || node.getAttribute('title') || '';
  return display === 'inline' && node.localName !== 'br' ? words : ` ${words} `;
}
