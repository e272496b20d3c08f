// A run numbers its steps across all its tests, which parallel workers interleave. A report shows each step's number
// within its own test, and keeps the run's number for links.
/** @import { StepName } from './types.js' */

/** @type {Map<StepName, number>} */
const numbers = new Map();

/** @param {{ name: StepName, test: number | null | undefined }[]} steps in order within each test */
export function numberWithinTests(steps) {
  for (const [test, ofTest] of Map.groupBy(steps, ({ test }) => test ?? null)) {
    if (test === null) continue;
    for (const [index, { name }] of ofTest.entries()) numbers.set(name, index + 1);
  }
}

/** @param {StepName} name */
export function shownNumber(name) {
  return numbers.get(name) ?? name;
}
