// An archive's size against Playwright's trace, the time to open a large report, and what `list` reads.
//
//   WEBWITNESS=target/release/webwitness node benches/review.js [archive] [report] [suite] [list]
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { launchBrowser } from '../tests/support/reviewer.js';
import { launch, record, scratch, webwitness } from '../tests/support/webwitness.js';
import { png, writeRun } from '../tests/support/written-run.js';
import { succeeded, times } from './support/common.js';
import { against, measure, median, ROUNDS, row, timed } from './support/figures.js';
import { flow, serveApp } from './support/flow.js';

const [STEPS, REQUESTS, RUNS] = [500, 20_000, 10_000];
const [TESTS, STEPS_OF_A_TEST] = [2000, 4];

const megabytes = (bytes) => `${(bytes / 1e6).toFixed(2)} MB`;

async function medianSeconds(work) {
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++) rounds.push((await timed(work)).seconds);
  return median(rounds);
}

const picture = png(1280, 720, (x, y) => (y < 60 ? Math.random() * 256 : (x + y) >> 3));
// A decoder stops at a PNG's end, so what follows only makes the files differ.
const state = (step, word = 'Page') => ({ text: `${word} ${step}`, shot: Buffer.concat([picture, Buffer.from(`${step}`)]) });

/** In the run `branch`, one test in a hundred fails, and one in ten shows another text. */
function writeSuite(cwd, id) {
  const isBranch = id === 'branch';
  const testOf = (step) => Math.floor(step / STEPS_OF_A_TEST);
  writeRun(cwd, id, {
    tests: times(TESTS, (test) => ({ title: `case ${test}`, ...(isBranch && test % 100 === 1 && { outcome: 'failed', error: 'No' }) })),
    steps: times(TESTS * STEPS_OF_A_TEST, (step) => ({
      test: testOf(step),
      before: null,
      after: state(step, isBranch && testOf(step) % 10 === 0 ? 'Sheet' : 'Page'),
    })),
    network: times(TESTS * STEPS_OF_A_TEST, (step) => ({ step: step + 1, test: testOf(step), response: 'ok' })),
  });
}

/** Every step has a screenshot of its own, as large as a real page's, and every request a body of its own. */
function writeLargeRun(cwd) {
  writeRun(cwd, 'large', {
    steps: times(STEPS, (step) => ({ before: state(step), after: state(step + 1) })),
    network: times(REQUESTS, (index) => ({
      step: 1 + Math.floor((index * STEPS) / REQUESTS),
      url: `http://shop.test/api/items/${index}`,
      type: 'application/json',
      response: `{"id":${index}}`,
    })),
  });
}

await measure(['measure', 'result', 'against', 'target'], {
  async archive() {
    const [app, cwd] = [await serveApp(), scratch()];
    const [program, ...args] = flow('swagger', app.url, { trace: join(cwd, 'trace.zip') });
    await succeeded(launch(program, args).ended);
    await succeeded(record([], flow('swagger', app.url), { cwd }));
    app.close();
    await succeeded(webwitness(['pack', 'run'], { cwd }));
    const [archive, trace] = ['run.tar.zst', 'trace.zip'].map((name) => fs.statSync(join(cwd, name)).size);
    row(
      'archive of 20 actions',
      megabytes(archive),
      `${(archive / trace).toFixed(2)} of trace.zip (${megabytes(trace)})`,
      against('under 0.35', archive < 0.35 * trace),
    );
  },

  async report() {
    const cwd = scratch();
    writeLargeRun(cwd);
    const writing = await timed(() => succeeded(webwitness(['report', '-o', 'report.html'], { cwd })));
    const [browser, file] = [await launchBrowser(), join(cwd, 'report.html')];
    const [usable, loaded] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      const page = await browser.newPage();
      const { seconds } = await timed(async () => {
        await page.goto(`file://${file}`, { waitUntil: 'commit' });
        await page.waitForFunction(
          () => document.querySelector('#requests .request') && document.querySelectorAll('.stage img').length === 2,
        );
      });
      usable.push(seconds);
      loaded.push(seconds + (await timed(() => page.waitForLoadState())).seconds);
      await page.close();
    }
    await browser.close();
    row(
      `opening a report of ${STEPS} steps and ${REQUESTS} requests`,
      `${median(usable).toFixed(2)} s`,
      `all ${megabytes(fs.statSync(file).size)} read in ${median(loaded).toFixed(2)} s, written in ${writing.seconds.toFixed(1)} s`,
      against('under 2 s', median(usable) < 2),
    );
  },

  async suite() {
    const cwd = scratch();
    for (const id of ['main', 'branch']) writeSuite(cwd, id);
    await succeeded(webwitness(['report', 'branch', '-o', 'report.html'], { cwd }));
    assert.equal((await webwitness(['diff', 'main', 'branch', '--html', 'diff.html'], { cwd })).status, 1);
    const browser = await launchBrowser();
    for (const [name, firstThing] of Object.entries({ report: '.stage img', diff: '.change-card' })) {
      const file = join(cwd, `${name}.html`);
      const seconds = await medianSeconds(async () => {
        const page = await browser.newPage();
        await page.goto(`file://${file}`, { waitUntil: 'commit' });
        await page.locator(firstThing).first().waitFor({ state: 'attached' });
        page.close();
      });
      const { size } = fs.statSync(file);
      row(`the ${name} of ${TESTS} tests`, `${seconds.toFixed(2)} s`, megabytes(size), against('2 s, 50 MB', seconds < 2 && size < 50e6));
    }
    await browser.close();
  },

  async list() {
    const cwd = scratch();
    const manifest = JSON.parse(fs.readFileSync(join(writeRun(scratch(), 'model'), 'run.json')));
    // The runs hold nothing else, so `list` would fail or warn if it needed more.
    const files = times(RUNS, (index) => {
      const id = `run-${index}`;
      fs.mkdirSync(join(cwd, 'runs', id), { recursive: true });
      fs.writeFileSync(join(cwd, 'runs', id, 'run.json'), JSON.stringify({ ...manifest, id }));
      return join(cwd, 'runs', id, 'run.json');
    });
    const listing = await medianSeconds(async () => {
      const { stdout, stderr } = await succeeded(webwitness(['list'], { cwd }));
      assert.deepEqual([stdout.match(/^run-\d+ +passed/gm).length, stderr], [RUNS, '']);
    });
    const reading = await medianSeconds(() => files.map((file) => JSON.parse(fs.readFileSync(file))));
    row(
      `list over ${RUNS} runs`,
      `${listing.toFixed(2)} s`,
      `${(listing / reading).toFixed(1)} times Node parsing each run.json (${reading.toFixed(2)} s)`,
      'needs only run.json: met',
    );
  },
});
