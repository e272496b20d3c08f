// How many one-line faults in a react-admin app `diff` catches, and whether runs of the unchanged app are the same.
// The faults were written by a model. Half of the unchanged runs are made beside four busy loops a core.
//
//   WEBWITNESS=target/release/webwitness node benches/faults.js [faults] [unchanged]
import assert from 'node:assert/strict';

import fs from 'node:fs';
import { origin } from '../tests/support/origin.js';
import { playwright, record, scratch, webwitness } from '../tests/support/webwitness.js';
import { SOURCE, adminRoutes } from './support/admin.js';
import { against, besideBusyLoops, measure, row } from './support/figures.js';

const IN_SERVER = ['picture swapped', 'cookie flag', 'cached prices'];
const named = fs.readFileSync(SOURCE, 'utf8').matchAll(/(?:is|when)\('([^']+)'|restyled\('\w+', '\w+', '([^']+)'/g);
const FAULTS = [...new Set([...named].map(([, first, second]) => first ?? second)), ...IN_SERVER];
const cwd = scratch();

async function edit({ page, url, sleep }) {
  await page.goto(url);
  await page.locator('tbody tr').nth(1).locator('td').nth(2).click();
  await page.fill('[name=name]', '');
  await page.keyboard.press('Tab');
  await page.fill('[name=name]', 'Teapot');
  await page.keyboard.press('Enter');
  await sleep(3000);
}

/** The diff of a run with that fault against the first run that was made. */
async function differences(id, fault = '') {
  const closers = [];
  const site = await origin({ after: (close) => closers.push(close) }, adminRoutes(fault));
  const run = await record(['--allow-mutations'], playwright(edit, { url: site.url }), { cwd, id });
  closers.forEach((close) => close());
  assert.equal(run.status, 0, run.stderr);
  return webwitness(['diff', 'first', id], { cwd });
}

await differences('first');
await measure(['measure', 'result', 'target'], {
  async faults() {
    let caught = 0;
    for (const fault of FAULTS) {
      const { status, stdout } = await differences(fault.replaceAll(' ', '-'), fault);
      caught += status === 1 && !stdout.startsWith('Inconclusive');
      console.error(`${fault}: ${stdout}`);
    }
    row('faults caught', `${caught} of ${FAULTS.length}`, against('all but 2', caught >= FAULTS.length - 2));
  },
  async unchanged() {
    let same = 0;
    for (let number = 0; number < 10; number++) {
      const again = () => differences(`again-${number}`);
      const { status, stdout } = await (number % 2 ? besideBusyLoops(again) : again());
      if (status === 0) same++;
      else console.error(stdout);
    }
    row('unchanged runs that are the same', `${same} of 10`, against('all', same === 10));
  },
});
