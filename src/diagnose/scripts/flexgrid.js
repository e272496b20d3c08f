// `debug_flexgrid`: a flex or grid container, its items, and why they are sized as they are.
/** @import { Diagnosis, Finding, Rule } from './types.js' */
import { Cascade } from './cascade.js';
import { along, css, excess, itemsOf, layoutParent, lengthOf, nameOf, overlap, placeOf, px } from '../../driver/scripts/dom.js';
import { finding } from './finding.js';

const MAX_ITEMS = 24;
const FLEX_PROPERTIES = ['flex-direction', 'flex-wrap', 'justify-content', 'align-items', 'gap'];
const GRID_PROPERTIES = [
  'grid-template-columns',
  'grid-template-rows',
  'grid-template-areas',
  'grid-auto-flow',
  'justify-items',
  'align-items',
  'gap',
];

/** @param {Element | undefined} element */
function arranges(element) {
  return !!element && /flex|grid/.test(css(element, 'display'));
}

/** The value as written, where `getComputedStyle` gives the outcome. @param {Element} element @param {string} property */
function specified(element, property) {
  return String(element.computedStyleMap().get(property));
}

/** @param {Element[]} items */
function listOf(items) {
  return items.slice(0, 4).map(nameOf).join(', ') + (items.length > 4 ? ', …' : '');
}

/** Whether its content is all that keeps it from shrinking. @param {Element} item @param {string} size */
function hasContentMinimum(item, size) {
  return specified(item, `min-${size}`) === 'auto' && /visible|clip/.test(css(item, 'overflow'));
}

/** @param {Element} container @param {Element[]} items @param {Cascade} cascade @returns {Finding[]} */
function flexFindings(container, items, cascade) {
  const isRow = css(container, 'flex-direction').startsWith('row');
  const size = isRow ? 'width' : 'height';
  const room = container.getBoundingClientRect();
  const findings = [];
  const last = items.findLast((item) => excess(item.getBoundingClientRect(), along(room, isRow, !isRow)));
  if (last) {
    const rigid = items.filter((item) => css(item, 'flex-shrink') === '0');
    const floored = items.filter((item) => lengthOf(item, `min-${size}`) > 0 && lengthOf(item, size) <= lengthOf(item, `min-${size}`) + 1);
    const [widest] = items
      .filter((item) => !rigid.includes(item) && hasContentMinimum(item, size))
      .sort((a, b) => lengthOf(b, size) - lengthOf(a, size));
    const causes = [
      rigid.length && `flex-shrink: 0 on ${listOf(rigid)}`,
      floored.length && `min-${size}: ${css(floored[0], `min-${size}`)} on ${listOf(floored)}`,
      widest && `min-${size}: auto keeps ${nameOf(widest)} at its content's ${px(lengthOf(widest, size))}, which min-${size}: 0 would lift`,
      css(container, 'flex-wrap') === 'nowrap' && cascade.blame(container, 'flex-wrap'),
    ];
    const problem = `the items overflow the container's ${px(room[size])} by ${excess(last.getBoundingClientRect(), along(room, isRow, !isRow))}`;
    findings.push(
      finding(/auto|scroll/.test(css(container, 'overflow')) ? 'info' : 'error', 'overflow', problem, causes.filter(Boolean).join('; ')),
    );
  }
  for (const item of items.slice(0, MAX_ITEMS)) {
    const wanted = specified(item, css(item, 'flex-basis') === 'auto' ? size : 'flex-basis');
    if (!wanted.endsWith('px') || lengthOf(item, size) >= parseFloat(wanted) - 1) continue;
    const problem = `${nameOf(item)} asks for a ${size} of ${wanted} and is shrunk to ${px(lengthOf(item, size))}`;
    findings.push(
      finding(
        'warning',
        'shrunk',
        problem,
        `flex-shrink: ${css(item, 'flex-shrink')}, in a container that is too small, with flex-wrap: ${css(container, 'flex-wrap')}`,
      ),
    );
  }
  const gridOnly = cascade.blameAny(container, ['grid-template-columns', 'grid-template-rows', 'justify-items']);
  return gridOnly ? [...findings, finding('warning', 'no effect', 'grid properties do nothing in a flex container', gridOnly)] : findings;
}

/** @param {Element} container @param {Element[]} items @param {Cascade} cascade @returns {Finding[]} */
function gridFindings(container, items, cascade) {
  const room = container.getBoundingClientRect();
  const template = specified(container, 'grid-template-columns');
  const findings = [];
  const last = items.findLast((item) => excess(item.getBoundingClientRect(), along(room, true, false)));
  if (last) {
    const [widest] = items.filter((item) => hasContentMinimum(item, 'width')).sort((a, b) => lengthOf(b, 'width') - lengthOf(a, 'width'));
    const isBlownOut = widest && /fr|auto\b(?!-)|none/.test(template.replace(/minmax\([^)]*\)/g, ''));
    const blowout = isBlownOut
      ? `; min-width: auto keeps ${nameOf(widest)} at its content's ${px(lengthOf(widest, 'width'))}, which minmax(0, 1fr) would lift`
      : '';
    const problem = `the items overflow the container's ${px(room.width)} by ${excess(last.getBoundingClientRect(), along(room, true, false))}`;
    findings.push(
      finding(
        /auto|scroll/.test(css(container, 'overflow')) ? 'info' : 'error',
        'overflow',
        problem,
        cascade.blame(container, 'grid-template-columns') + blowout,
      ),
    );
  }
  const names = `${css(container, 'grid-template-areas')} ${template} ${specified(container, 'grid-template-rows')}`.split(/[\s"[\]]+/);
  const tracks = (/** @type {string} */ list) =>
    list
      .replace(/\[.*?\]/g, '')
      .replace(/\w+\([^()]*\)/g, 'track')
      .trim()
      .split(/\s+/).length;
  const expanded = template.replace(/repeat\((\d+), ((?:[^()]|\([^()]*\))*)\)/g, (_, count, list) => `${list} `.repeat(Number(count)));
  const extra = /none|auto-fi|subgrid/.test(template) ? 0 : tracks(css(container, 'grid-template-columns')) - tracks(expanded);
  if (extra > 0 && css(container, 'grid-auto-flow').startsWith('row')) {
    const placed = items
      .filter((item) => css(item, 'grid-column') !== 'auto')
      .slice(0, 4)
      .map((item) => `grid-column: ${css(item, 'grid-column')} on ${nameOf(item)}`);
    findings.push(
      finding(
        'warning',
        'implicit tracks',
        `the grid has ${extra} more columns than its template's ${tracks(expanded)}`,
        placed.join('; '),
      ),
    );
  }
  for (const [index, item] of items.slice(0, MAX_ITEMS).entries()) {
    const area = css(item, 'grid-column-start');
    if (
      /^[a-z_][\w-]*$/i.test(area) &&
      area !== 'auto' &&
      !names.some((name) => [name, `${name}-start`].includes(area) || name === `${area}-start`)
    ) {
      findings.push(
        finding(
          'error',
          'unknown area',
          `${nameOf(item)} is placed outside the template`,
          `it names "${area}", and grid-template-areas is ${css(container, 'grid-template-areas')}`,
        ),
      );
    }
    const shares = (/** @type {Element} */ other) => overlap(item.getBoundingClientRect(), other.getBoundingClientRect());
    const other = items.slice(0, index).find((earlier) => shares(earlier).width > 1 && shares(earlier).height > 1);
    if (other) {
      const areas = [item, other].map((at) => `grid-area: ${css(at, 'grid-area')} and width: ${css(at, 'width')} on ${nameOf(at)}`);
      findings.push(finding('warning', 'overlap', `${nameOf(item)} overlaps ${nameOf(other)}`, areas.join('; ')));
    }
  }
  return findings;
}

/** @param {Element} element @param {Cascade} cascade @returns {Finding[]} */
function idleProperties(element, cascade) {
  const parent = layoutParent(element);
  const ofContainer =
    !arranges(element) &&
    cascade.blameAny(element, ['flex-direction', 'flex-wrap', 'justify-content', 'align-items', 'row-gap', 'grid-template-columns']);
  const ofItem =
    parent && !arranges(parent) && cascade.blameAny(element, ['flex-grow', 'flex-basis', 'order', 'grid-column-start', 'grid-row-start']);
  return [
    ofContainer &&
      finding('warning', 'no effect', `it is no flex or grid container, having ${cascade.blame(element, 'display')}`, ofContainer),
    ofItem && finding('warning', 'no effect', `it is no flex or grid item, its parent having ${cascade.blame(parent, 'display')}`, ofItem),
  ].filter((found) => !!found);
}

/** @param {Element} element @param {Rule[][]} rules @returns {Diagnosis} */
export function debugFlexGrid(element, rules) {
  const cascade = new Cascade(element, rules);
  const container = [element, layoutParent(element)].find(arranges);
  const idle = idleProperties(element, cascade);
  if (!container) {
    return {
      subject: nameOf(element),
      findings: idle,
      measured: { display: css(element, 'display'), container: 'neither it nor its parent is a flex or grid container' },
    };
  }
  const isFlex = css(container, 'display').includes('flex');
  const items = itemsOf(container);
  const shown = isFlex ? ['flex-grow', 'flex-shrink', 'flex-basis', 'min-width'] : ['grid-column', 'grid-row'];
  const lines = items
    .slice(0, MAX_ITEMS)
    .map((item) => `${nameOf(item)}: ${placeOf(item)}; ${shown.map((property) => `${property}: ${css(item, property)}`).join('; ')}`);
  return {
    subject: nameOf(element),
    findings: [...(isFlex ? flexFindings : gridFindings)(container, items, cascade), ...idle],
    measured: {
      container: `${nameOf(container)}, ${placeOf(container)}`,
      ...Object.fromEntries(
        ['display', ...(isFlex ? FLEX_PROPERTIES : GRID_PROPERTIES)].map((property) => [property, css(container, property)]),
      ),
      [`items (${items.length})`]: items.length > MAX_ITEMS ? [...lines, `and ${items.length - MAX_ITEMS} more`] : lines,
    },
  };
}
