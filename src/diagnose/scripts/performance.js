// `get_page_performance`, from the browser's own timeline, which the freeze leaves alone in this world.
/** @import { Diagnosis } from './types.js' */
import { nameOf } from '../../driver/scripts/dom.js';
import { finding } from './finding.js';

/** The limits of "good" in the Core Web Vitals, and Lighthouse's for the rest. */
const GOOD = { firstByte: 800, largestPaint: 2500, shift: 0.1, blocking: 200, elements: 1400, bytes: 1_600_000 };
const LONG_TASK_MS = 50;

/** @param {string} type @returns {any[]} */
function entriesOf(type) {
  const observer = new PerformanceObserver(() => {});
  observer.observe({ type, buffered: true });
  const entries = observer.takeRecords();
  observer.disconnect();
  return entries;
}

/** The worst burst of shifts: those under a second apart, over five seconds at most. @param {any[]} shifts */
function cumulativeShift(shifts) {
  let [worst, sum, first, last] = [0, 0, -Infinity, -Infinity];
  for (const { startTime, value } of shifts) {
    if (startTime - last > 1000 || startTime - first > 5000) [sum, first] = [0, startTime];
    [sum, last] = [sum + value, startTime];
    worst = Math.max(worst, sum);
  }
  return worst;
}

/** @param {Document} page @returns {Diagnosis} */
export function pagePerformance(page) {
  const ms = (/** @type {number | undefined} */ time) => (time ? `${Math.round(time)} ms` : 'not reached');
  const kilobytes = (/** @type {number} */ bytes) => `${Math.round(bytes / 100) / 10} kB`;
  const [navigation] = entriesOf('navigation');
  const resources = entriesOf('resource');
  const paint = entriesOf('largest-contentful-paint').at(-1);
  const shifts = entriesOf('layout-shift').filter(({ hadRecentInput }) => !hadRecentInput);
  const shift = cumulativeShift(shifts);
  const moved = new Set(
    shifts
      .flatMap(({ sources }) => sources)
      .map(({ node }) => node)
      .filter((node) => node instanceof Element)
      .map(nameOf),
  );
  const tasks = entriesOf('longtask');
  const blocking = tasks.reduce((sum, { duration }) => sum + duration - LONG_TASK_MS, 0);
  const elements = page.querySelectorAll('*').length;
  const bytes = [navigation, ...resources].reduce((sum, entry) => sum + (entry?.encodedBodySize ?? 0), 0);
  const top = (/** @type {string} */ measure) =>
    resources
      .toSorted((a, b) => b[measure] - a[measure])
      .slice(0, 3)
      .map(
        ({ name, duration, encodedBodySize, renderBlockingStatus }) =>
          `${name}: ${ms(duration)}, ${kilobytes(encodedBodySize)}${renderBlockingStatus === 'blocking' ? ', blocks rendering' : ''}`,
      );
  const findings = [
    navigation?.responseStart > GOOD.firstByte &&
      finding(
        'warning',
        'slow server',
        `the first byte took ${ms(navigation.responseStart)}`,
        'the server was slow to answer for the document',
      ),
    paint?.startTime > GOOD.largestPaint &&
      finding('warning', 'slow paint', `the largest paint came at ${ms(paint.startTime)}`, top('duration')[0] ?? 'the document itself'),
    shift > GOOD.shift &&
      finding('warning', 'layout shift', `the layout shifted by ${shift.toFixed(3)}`, `these moved: ${[...moved].slice(0, 5).join(', ')}`),
    blocking > GOOD.blocking &&
      finding(
        'warning',
        'long tasks',
        `the main thread was blocked for ${ms(blocking)}`,
        `the longest task took ${ms(Math.max(...tasks.map(({ duration }) => duration)))}`,
      ),
    elements > GOOD.elements &&
      finding('info', 'large DOM', `the page has ${elements} elements`, `style and layout slow down past about ${GOOD.elements}`),
    bytes > GOOD.bytes &&
      finding('warning', 'heavy page', `it loads ${kilobytes(bytes)}`, top('encodedBodySize')[0] ?? 'the document itself'),
  ];
  return {
    subject: location.href,
    findings: findings.filter((found) => !!found),
    measured: {
      'first byte (TTFB)': ms(navigation?.responseStart),
      'first contentful paint (FCP)': ms(entriesOf('paint').find(({ name }) => name === 'first-contentful-paint')?.startTime),
      'largest contentful paint (LCP)': ms(paint?.startTime) + (paint?.element ? `, ${nameOf(paint.element)}` : ''),
      DOMContentLoaded: ms(navigation?.domContentLoadedEventEnd),
      load: ms(navigation?.loadEventEnd),
      'cumulative layout shift (CLS)': shift.toFixed(3),
      'blocking time': `${Math.round(blocking)} ms`,
      'DOM elements': String(elements),
      resources: `${resources.length}, ${kilobytes(bytes)} with the document`,
      slowest: top('duration'),
    },
  };
}
