// What recording costs: a flow on a real app, start-up and sealing, and memory over many steps.
// The ways of running take turns, and each time is a median of five.
//
//   WEBWITNESS=target/release/webwitness node benches/recorder.js [flow] [start] [memory]
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { origin } from '../tests/support/origin.js';
import { browserPath } from '../tests/support/reviewer.js';
import { ROOT, launch, playwright, record, scratch, startRun } from '../tests/support/webwitness.js';
import { succeeded } from './support/common.js';
import { ROUNDS, against, measure, median, row, timed } from './support/figures.js';
import { flow, serveApp } from './support/flow.js';

const STEPS = Number(process.env.STEPS ?? 10_000);

const alone = ([program, ...args]) => launch(program, args).ended;
const wrapped = (command) => record([], command);

/** The median of what each way gives. */
async function inTurns(ways, rounds = ROUNDS) {
  const figures = ways.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, way] of ways.entries()) figures[index].push(await way());
  }
  return figures.map(median);
}

/** Clicks a counter, and says so on stderr after each tenth of the clicks. */
async function clickAway({ page, url, steps }) {
  await page.goto(url);
  for (let step = 2; step <= steps; step++) {
    await page.mouse.click(40, 20);
    if (step % (steps / 10) === 0) console.error(`at step ${step}`);
  }
}

await measure(['measure', 'webwitness', 'against', 'target'], {
  async flow() {
    const app = await serveApp();
    const seconds = async (ending) => Number((await succeeded(ending)).stdout);
    const [bare, traced, ours] = await inTurns([
      () => seconds(alone(flow(app.url))),
      () => seconds(alone(flow(app.url, join(scratch(), 'trace.zip')))),
      async () => {
        const run = await wrapped(flow(app.url));
        assert.deepEqual(run.steps().filter(({ action, gap }) => action !== 'change' && !gap).length, 20, run.stderr);
        return seconds(run);
      },
    ]);
    app.close();
    row(
      'a 20-action flow',
      `${ours.toFixed(2)} s`,
      `${(ours / bare).toFixed(2)} times bare Playwright (${bare.toFixed(2)} s); its tracing ${(traced / bare).toFixed(2)} times`,
      against('at most 1.3', ours <= bare * 1.3),
    );
  },

  async start() {
    const command = [process.execPath, join(ROOT, 'benches/support/launch-client.js'), browserPath()];
    const milliseconds = (way) => async () => (await timed(() => succeeded(way(command)))).seconds * 1000;
    const [bare, ours] = await inTurns([milliseconds(alone), milliseconds(wrapped)], ROUNDS * 3);
    row(
      'start-up and sealing',
      `${(ours - bare).toFixed(0)} ms more`,
      `a script that opens a tab and closes (${bare.toFixed(0)} ms alone)`,
      against('under 150 ms', ours - bare < 150),
    );
  },

  async memory() {
    let close;
    const site = await origin(
      {
        after: (closer) => {
          close = closer;
        },
      },
      { '/': '<button style="width: 9em" onclick="fetch(`/count?${++this.textContent}`)">0</button>' },
    );
    const run = startRun([], playwright(clickAway, { url: site.url, steps: STEPS }), { timeout: 0 });
    const megabytes = [];
    run.child.stderr.on('data', (text) => {
      if (text.includes('at step')) megabytes.push(execFileSync('ps', ['-o', 'rss=', '-p', run.child.pid]) / 1024);
    });
    await succeeded(run.ended);
    close();
    assert.ok(run.steps().length >= STEPS);
    const [first, last] = [megabytes[0], megabytes.at(-1)];
    row(`resident after ${STEPS / 10} steps`, `${first.toFixed(0)} MB`, '', against('under 100 MB', first < 100));
    row(
      `resident after ${STEPS} steps`,
      `${last.toFixed(0)} MB`,
      `${(last / first).toFixed(2)} times that`,
      against('flat, within a tenth', last < first * 1.1),
    );
  },
});
