// Implements the agent's tool `get_page_performance` from the browser's performance timeline. It runs in an isolated
// world, so it sees the real clock even if the run freezes the page's.
/** @import { Diagnosis } from './types.js' */
import { nameOf } from '../../driver/scripts/dom.js';
import { finding } from './finding.js';

/**
 * The "good" thresholds of the Core Web Vitals, and Lighthouse's thresholds for the rest. Times are in milliseconds.
 */
const GOOD = { firstByte: 800, largestPaint: 2500, shift: 0.1, blocking: 200, elements: 1400, bytes: 1_600_000 };
/** The part of a task beyond this duration counts as blocking time. */
const LONG_TASK_MS = 50;

/**
 * @param {Document} page
 * @returns {Diagnosis}
 */
export function pagePerformance(page) {
  const metrics = readMetrics(page);
  const { navigation, resources, firstPaint, largestPaint, shift, blocking, elements, bytes } = metrics;
  const paintedElement = largestPaint?.element ? `, ${nameOf(largestPaint.element)}` : '';
  return {
    subject: location.href,
    findings: performanceFindings(metrics),
    measured: {
      'first byte (TTFB)': milliseconds(navigation?.responseStart),
      'first contentful paint (FCP)': milliseconds(firstPaint?.startTime),
      'largest contentful paint (LCP)': milliseconds(largestPaint?.startTime) + paintedElement,
      DOMContentLoaded: milliseconds(navigation?.domContentLoadedEventEnd),
      load: milliseconds(navigation?.loadEventEnd),
      'cumulative layout shift (CLS)': shift.toFixed(3),
      'blocking time': `${Math.round(blocking)} ms`,
      'DOM elements': String(elements),
      resources: `${resources.length}, ${kilobytes(bytes)} with the document`,
      slowest: topResources(resources, 'duration'),
    },
  };
}

/**
 * Returns the buffered performance entries of a type. Some types are available only through an observer.
 * @param {string} type
 * @returns {any[]}
 */
function entriesOf(type) {
  const observer = new PerformanceObserver(() => {});
  observer.observe({ type, buffered: true });
  const entries = observer.takeRecords();
  observer.disconnect();
  return entries;
}

/**
 * Returns the Cumulative Layout Shift, which is the sum of the worst burst of shifts. A burst has gaps of at most one
 * second, and lasts at most five seconds.
 * @param {any[]} shifts
 */
function cumulativeShift(shifts) {
  let worst = 0;
  let burstSum = 0;
  let burstStart = -Infinity;
  let previousTime = -Infinity;
  for (const { startTime, value } of shifts) {
    if (startTime - previousTime > 1000 || startTime - burstStart > 5000) {
      burstSum = 0;
      burstStart = startTime;
    }
    burstSum += value;
    previousTime = startTime;
    worst = Math.max(worst, burstSum);
  }
  return worst;
}

/** @param {Document} page */
function readMetrics(page) {
  const [navigation] = entriesOf('navigation');
  const resources = entriesOf('resource');
  const shifts = entriesOf('layout-shift').filter(({ hadRecentInput }) => !hadRecentInput);
  const longTasks = entriesOf('longtask');
  return {
    navigation,
    resources,
    firstPaint: entriesOf('paint').find(({ name }) => name === 'first-contentful-paint'),
    largestPaint: entriesOf('largest-contentful-paint').at(-1),
    shifts,
    shift: cumulativeShift(shifts),
    longTasks,
    blocking: longTasks.reduce((sum, { duration }) => sum + duration - LONG_TASK_MS, 0),
    elements: page.querySelectorAll('*').length,
    bytes: [navigation, ...resources].reduce((sum, entry) => sum + (entry?.encodedBodySize ?? 0), 0),
  };
}

/** @param {ReturnType<typeof readMetrics>} metrics */
function performanceFindings({ navigation, resources, largestPaint, shifts, shift, longTasks, blocking, elements, bytes }) {
  const findings = [];
  if (navigation?.responseStart > GOOD.firstByte) {
    const problem = `the first byte took ${milliseconds(navigation.responseStart)}`;
    findings.push(finding('warning', 'slow server', problem, 'the server was slow to answer for the document'));
  }
  if (largestPaint?.startTime > GOOD.largestPaint) {
    const slowest = topResources(resources, 'duration')[0] ?? 'the document itself';
    findings.push(finding('warning', 'slow paint', `the largest paint came at ${milliseconds(largestPaint.startTime)}`, slowest));
  }
  if (shift > GOOD.shift) {
    const nodes = shifts.flatMap(({ sources }) => sources).map(({ node }) => node);
    const names = new Set(nodes.filter((node) => node instanceof Element).map(nameOf));
    const cause = `these moved: ${[...names].slice(0, 5).join(', ')}`;
    findings.push(finding('warning', 'layout shift', `the layout shifted by ${shift.toFixed(3)}`, cause));
  }
  if (blocking > GOOD.blocking) {
    const longest = Math.max(...longTasks.map(({ duration }) => duration));
    const problem = `the main thread was blocked for ${milliseconds(blocking)}`;
    findings.push(finding('warning', 'long tasks', problem, `the longest task took ${milliseconds(longest)}`));
  }
  if (elements > GOOD.elements) {
    const cause = `style and layout slow down past about ${GOOD.elements}`;
    findings.push(finding('info', 'large DOM', `the page has ${elements} elements`, cause));
  }
  if (bytes > GOOD.bytes) {
    const largest = topResources(resources, 'encodedBodySize')[0] ?? 'the document itself';
    findings.push(finding('warning', 'heavy page', `it loads ${kilobytes(bytes)}`, largest));
  }
  return findings;
}

/**
 * Describes the three resources that are highest by a measure.
 * @param {any[]} resources
 * @param {'duration' | 'encodedBodySize'} measure
 */
function topResources(resources, measure) {
  const highest = resources.toSorted((a, b) => b[measure] - a[measure]).slice(0, 3);
  return highest.map(({ name, duration, encodedBodySize, renderBlockingStatus }) => {
    const blocks = renderBlockingStatus === 'blocking' ? ', blocks rendering' : '';
    return `${name}: ${milliseconds(duration)}, ${kilobytes(encodedBodySize)}${blocks}`;
  });
}

/** @param {number | undefined} time */
function milliseconds(time) {
  return time ? `${Math.round(time)} ms` : 'not reached';
}

/** @param {number} bytes */
function kilobytes(bytes) {
  return `${Math.round(bytes / 100) / 10} kB`;
}
