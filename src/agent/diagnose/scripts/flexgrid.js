// Implements the agent's tool `debug_flexgrid`, which describes a flex or grid container and explains the sizes of its
// items. Runs in the page.
/** @import { Diagnosis, Finding, Rule } from './types.js' */
import {
  boundedAlong,
  css,
  cssNumber,
  describeBox,
  describeOverflow,
  itemsOf,
  layoutParent,
  nameOf,
  overlap,
  px,
} from '../../driver/scripts/dom.js';
import { Cascade } from './cascade.js';
import { finding, joinCauses } from './finding.js';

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

/**
 * Examines the element if it is a flex or grid container, or else its parent.
 * @param {Element} element
 * @param {Rule[][]} rules The matched CSS rules of the element, and then of each ancestor.
 * @returns {Diagnosis}
 */
export function debugFlexGrid(element, rules) {
  const cascade = new Cascade(element, rules);
  const container = [element, layoutParent(element)].find(isFlexOrGrid);
  const ineffective = ineffectivePropertyFindings(element, cascade);
  if (!container) {
    const measured = { display: css(element, 'display'), container: 'neither it nor its parent is a flex or grid container' };
    return { subject: nameOf(element), findings: ineffective, measured };
  }

  const isFlex = css(container, 'display').includes('flex');
  const items = itemsOf(container);
  const findings = isFlex ? flexFindings(container, items, cascade) : gridFindings(container, items, cascade);

  /** @type {Diagnosis['measured']} */
  const measured = { container: `${nameOf(container)}, ${describeBox(container)}`, display: css(container, 'display') };
  for (const property of isFlex ? FLEX_PROPERTIES : GRID_PROPERTIES) measured[property] = css(container, property);

  const itemProperties = isFlex ? ['flex-grow', 'flex-shrink', 'flex-basis', 'min-width'] : ['grid-column', 'grid-row'];
  const lines = items.slice(0, MAX_ITEMS).map((item) => {
    const values = itemProperties.map((property) => `${property}: ${css(item, property)}`);
    return `${nameOf(item)}: ${describeBox(item)}; ${values.join('; ')}`;
  });
  if (items.length > MAX_ITEMS) lines.push(`and ${items.length - MAX_ITEMS} more`);
  measured[`items (${items.length})`] = lines;
  return { subject: nameOf(element), findings: [...findings, ...ineffective], measured };
}

/** @param {Element | undefined} element */
function isFlexOrGrid(element) {
  return !!element && /flex|grid/.test(css(element, 'display'));
}

/**
 * Returns a value before layout, such as `auto` or `1fr`, where `getComputedStyle` would give pixels.
 * @param {Element} element
 * @param {string} property
 */
function specifiedValue(element, property) {
  return String(element.computedStyleMap().get(property));
}

/**
 * Names the first few items, separated by commas.
 * @param {Element[]} items
 */
function listOf(items) {
  return items.slice(0, 4).map(nameOf).join(', ') + (items.length > 4 ? ', …' : '');
}

/**
 * Tells whether an item has the automatic minimum size, which stops it from shrinking below its content.
 * @param {Element} item
 * @param {string} size
 */
function hasContentMinimum(item, size) {
  return specifiedValue(item, `min-${size}`) === 'auto' && /visible|clip/.test(css(item, 'overflow'));
}

/**
 * Reports overflow, items that are shrunk below their declared size, and grid properties on a flex container.
 * @param {Element} container
 * @param {Element[]} items
 * @param {Cascade} cascade
 * @returns {Finding[]}
 */
function flexFindings(container, items, cascade) {
  const size = css(container, 'flex-direction').startsWith('row') ? 'width' : 'height';
  const findings = overflowFindings(container, items, size, () => whyFlexOverflows(container, items, size, cascade));
  for (const item of items.slice(0, MAX_ITEMS)) {
    const wanted = specifiedValue(item, css(item, 'flex-basis') === 'auto' ? size : 'flex-basis');
    if (!wanted.endsWith('px') || cssNumber(item, size) >= parseFloat(wanted) - 1) continue;
    const problem = `${nameOf(item)} asks for a ${size} of ${wanted} and is shrunk to ${px(cssNumber(item, size))}`;
    const cause = `flex-shrink: ${css(item, 'flex-shrink')}, in a container that is too small, with flex-wrap: ${css(container, 'flex-wrap')}`;
    findings.push(finding('warning', 'shrunk', problem, cause));
  }
  const gridOnly = cascade.explainAuthored(container, ['grid-template-columns', 'grid-template-rows', 'justify-items']);
  if (gridOnly) findings.push(finding('warning', 'no effect', 'grid properties do nothing in a flex container', gridOnly));
  return findings;
}

/**
 * Reports how far the last item that overflows the container sticks out, if any does.
 * @param {Element} container
 * @param {Element[]} items
 * @param {'width' | 'height'} size
 * @param {() => string} explain Returns the cause.
 * @returns {Finding[]}
 */
function overflowFindings(container, items, size, explain) {
  const box = container.getBoundingClientRect();
  const room = boundedAlong(box, { x: size === 'width', y: size === 'height' });
  const last = items.findLast((item) => describeOverflow(item.getBoundingClientRect(), room));
  if (!last) return [];
  const problem = `the items overflow the container's ${px(box[size])} by ${describeOverflow(last.getBoundingClientRect(), room)}`;
  const scrolls = /auto|scroll/.test(css(container, 'overflow'));
  return [finding(scrolls ? 'info' : 'error', 'overflow', problem, explain())];
}

/**
 * Lists what keeps the items from shrinking or wrapping to fit.
 * @param {Element} container
 * @param {Element[]} items
 * @param {'width' | 'height'} size
 * @param {Cascade} cascade
 */
function whyFlexOverflows(container, items, size, cascade) {
  const minimum = `min-${size}`;
  const causes = [];
  const rigid = items.filter((item) => css(item, 'flex-shrink') === '0');
  if (rigid.length) causes.push(`flex-shrink: 0 on ${listOf(rigid)}`);

  const atMinimum = items.filter((item) => cssNumber(item, minimum) > 0 && cssNumber(item, size) <= cssNumber(item, minimum) + 1);
  if (atMinimum.length) causes.push(`${minimum}: ${css(atMinimum[0], minimum)} on ${listOf(atMinimum)}`);

  const shrinkable = items.filter((item) => !rigid.includes(item));
  const largest = largestWithContentMinimum(shrinkable, size);
  if (largest) {
    causes.push(
      `${minimum}: auto keeps ${nameOf(largest)} at its content's ${px(cssNumber(largest, size))}, which ${minimum}: 0 would lift`,
    );
  }

  if (css(container, 'flex-wrap') === 'nowrap') causes.push(cascade.explain(container, 'flex-wrap'));
  return joinCauses(causes);
}

/**
 * Returns the largest of the items that cannot shrink below their content.
 * @param {Element[]} items
 * @param {'width' | 'height'} size
 * @returns {Element | undefined}
 */
function largestWithContentMinimum(items, size) {
  const candidates = items.filter((item) => hasContentMinimum(item, size));
  return candidates.sort((a, b) => cssNumber(b, size) - cssNumber(a, size))[0];
}

/**
 * Reports overflow, implicit columns, unknown area names and overlapping items.
 * @param {Element} container
 * @param {Element[]} items
 * @param {Cascade} cascade
 * @returns {Finding[]}
 */
function gridFindings(container, items, cascade) {
  const findings = overflowFindings(container, items, 'width', () => whyGridOverflows(container, items, cascade));
  findings.push(...implicitTrackFindings(container, items));
  for (const [index, item] of items.slice(0, MAX_ITEMS).entries()) {
    findings.push(...unknownAreaFindings(container, item), ...overlapFindings(item, items.slice(0, index)));
  }
  return findings;
}

/**
 * @param {Element} container
 * @param {Element[]} items
 * @param {Cascade} cascade
 */
function whyGridOverflows(container, items, cascade) {
  const cause = cascade.explain(container, 'grid-template-columns');
  // Outside `minmax()`, an `fr` or `auto` track is never narrower than its content.
  const bareTracks = specifiedValue(container, 'grid-template-columns').replace(/minmax\([^)]*\)/g, '');
  const widest = largestWithContentMinimum(items, 'width');
  if (!widest || !/fr|auto\b(?!-)|none/.test(bareTracks)) return cause;
  return `${cause}; min-width: auto keeps ${nameOf(widest)} at its content's ${px(cssNumber(widest, 'width'))}, which minmax(0, 1fr) would lift`;
}

/**
 * Reports implicit columns, which the grid adds when an item is placed beyond `grid-template-columns`.
 * @param {Element} container
 * @param {Element[]} items
 * @returns {Finding[]}
 */
function implicitTrackFindings(container, items) {
  const template = specifiedValue(container, 'grid-template-columns');
  // Extra columns are expected with no template, `auto-fill`, `auto-fit`, `subgrid` or column flow.
  if (/none|auto-fi|subgrid/.test(template) || !css(container, 'grid-auto-flow').startsWith('row')) return [];
  // Expand `repeat(2, 1fr)` to `1fr 1fr`. The repeated list may contain one level of functions, such as `minmax()`.
  const withoutRepeats = template.replace(/repeat\((\d+), ((?:[^()]|\([^()]*\))*)\)/g, (_, count, list) =>
    `${list} `.repeat(Number(count)),
  );
  const declared = countTracks(withoutRepeats);
  const extra = countTracks(css(container, 'grid-template-columns')) - declared;
  if (extra <= 0) return [];
  const placements = items
    .filter((item) => css(item, 'grid-column') !== 'auto')
    .slice(0, 4)
    .map((item) => `grid-column: ${css(item, 'grid-column')} on ${nameOf(item)}`);
  return [
    finding('warning', 'implicit tracks', `the grid has ${extra} more columns than its template's ${declared}`, joinCauses(placements)),
  ];
}

/**
 * Counts the tracks in a list such as `[start] 100px minmax(0, 1fr)`.
 * @param {string} list A track list that has no `repeat()` in it.
 */
function countTracks(list) {
  const withoutLineNames = list.replace(/\[.*?\]/g, '');
  const withoutFunctions = withoutLineNames.replace(/\w+\([^()]*\)/g, 'track');
  return withoutFunctions.trim().split(/\s+/).length;
}

/**
 * Reports an item that is placed by a name which the template lacks.
 * @param {Element} container
 * @param {Element} item
 * @returns {Finding[]}
 */
function unknownAreaFindings(container, item) {
  const area = css(item, 'grid-column-start');
  // Only a name is of interest, and not a line number or a span.
  if (area === 'auto' || !/^[a-z_][\w-]*$/i.test(area)) return [];
  const areas = css(container, 'grid-template-areas');
  const templates = `${areas} ${specifiedValue(container, 'grid-template-columns')} ${specifiedValue(container, 'grid-template-rows')}`;
  const names = templates.split(/[\s"[\]]+/);
  if (names.some((name) => name === area || `${name}-start` === area || name === `${area}-start`)) return [];
  const cause = `it names "${area}", and grid-template-areas is ${areas}`;
  return [finding('error', 'unknown area', `${nameOf(item)} is placed outside the template`, cause)];
}

/**
 * @param {Element} item
 * @param {Element[]} earlierItems
 * @returns {Finding[]}
 */
function overlapFindings(item, earlierItems) {
  const other = earlierItems.find((earlier) => {
    const shared = overlap(item.getBoundingClientRect(), earlier.getBoundingClientRect());
    return shared.width > 1 && shared.height > 1;
  });
  if (!other) return [];
  const areas = [item, other].map(
    (placed) => `grid-area: ${css(placed, 'grid-area')} and width: ${css(placed, 'width')} on ${nameOf(placed)}`,
  );
  return [finding('warning', 'overlap', `${nameOf(item)} overlaps ${nameOf(other)}`, joinCauses(areas))];
}

/**
 * Reports container properties on an element that is not a flex or grid container, and item properties on one that is
 * not an item.
 * @param {Element} element
 * @param {Cascade} cascade
 * @returns {Finding[]}
 */
function ineffectivePropertyFindings(element, cascade) {
  const findings = [];
  if (!isFlexOrGrid(element)) {
    const cause = cascade.explainAuthored(element, [
      'flex-direction',
      'flex-wrap',
      'justify-content',
      'align-items',
      'row-gap',
      'grid-template-columns',
    ]);
    if (cause) {
      findings.push(
        finding('warning', 'no effect', `it is no flex or grid container, having ${cascade.explain(element, 'display')}`, cause),
      );
    }
  }
  const parent = layoutParent(element);
  if (parent && !isFlexOrGrid(parent)) {
    const cause = cascade.explainAuthored(element, ['flex-grow', 'flex-basis', 'order', 'grid-column-start', 'grid-row-start']);
    if (cause) {
      findings.push(
        finding('warning', 'no effect', `it is no flex or grid item, its parent having ${cascade.explain(parent, 'display')}`, cause),
      );
    }
  }
  return findings;
}
