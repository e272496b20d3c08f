// What recording costs: four flows, start-up and sealing, and memory over many steps.
// The ways of running take turns, and each time is a median of five.
//
//   WEBWITNESS=target/release/webwitness node benches/recorder.js [django] [swagger] [polling] [editor] [start] [memory]
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { browserPath } from '../tests/support/reviewer.js';
import { ROOT, launch, playwright, record, scratch, startRun } from '../tests/support/webwitness.js';
import { succeeded } from './support/common.js';
import { djangoProject, serveDjango } from './support/django.js';
import { ROUNDS, against, cpuSeconds, measure, median, row, timed } from './support/figures.js';
import { flow, serveApp, serveEditor, servePolling, serveRoutes } from './support/flow.js';
import { FLOWS } from './support/flows.js';

const STEPS = Number(process.env.STEPS ?? 10_000);

const alone = ([program, ...args]) => launch(program, args).ended;
const wrapped = (command) => record(['--allow', 'write(127.0.0.1)'], command);
const opening = (flags) => [process.execPath, join(ROOT, 'benches/support/launch-client.js'), browserPath(), ...flags];

/** The figures that each way gives, with the ways taking turns. */
async function inTurns(ways, rounds = ROUNDS) {
  const figures = ways.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, way] of ways.entries()) figures[index].push(await way());
  }
  return figures;
}

/** The flags of a wrapped browser, less those that lead to the proxy, so that the bare one can have the same. */
async function wrappedFlags() {
  const [spy, seen] = ['browser', 'flags'].map((name) => join(scratch(), name));
  writeFileSync(spy, `#!/bin/sh\nprintf '%s\\n' "$@" > '${seen}'\nexec '${browserPath()}' "$@"\n`, { mode: 0o755 });
  await succeeded(record(['--browser', spy], opening([])));
  return readFileSync(seen, 'utf8').match(/^--(?!proxy-|remote-debugging|user-data-dir|ignore-certificate).+/gm);
}

/**
 * Every run gets a server of its own from `serve`. CPU time is counted until the command has ended, so it includes the
 * writing of a trace or a run.
 */
async function compareFlow(name, title, serve) {
  const flags = await wrappedFlags();
  const costs = (way, options) => async () => {
    const app = await serve();
    const ended = await succeeded(way(flow(name, app.url, { flags, ...options }))).finally(app.close);
    const { seconds, cpuAtStart } = JSON.parse(ended.stdout);
    const cpu = cpuSeconds() - cpuAtStart;
    if (way === wrapped) assert.equal(ended.steps().filter(({ gap }) => !gap).length, FLOWS[name].actions);
    return { time: seconds, CPU: cpu };
  };
  const trace = join(scratch(), 'trace.zip');
  const withPictures = { trace, snapshots: { dom: true, screen: true } };
  const figures = await inTurns([costs(alone), costs(alone, { trace }), costs(alone, withPictures), costs(wrapped)]);
  for (const cost of ['time', 'CPU']) {
    const [bare, traced, pictured, ours] = figures.map((rounds) => median(rounds.map((round) => round[cost])));
    const ratio = (seconds) => (seconds / bare).toFixed(2);
    row(
      `${title}, ${FLOWS[name].actions} actions: ${cost}`,
      `${ratio(ours)} times bare Playwright (${bare.toFixed(2)} s)`,
      `its tracing ${ratio(traced)} times, and ${ratio(pictured)} with a picture of each action`,
      against('at most tracing', ours <= traced),
    );
  }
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
  django() {
    const project = djangoProject();
    return compareFlow('django', "Django's admin", () => serveDjango(project));
  },
  swagger: () => compareFlow('swagger', 'Swagger UI', serveApp),
  polling: () => compareFlow('polling', 'a page that polls', servePolling),
  editor: () => compareFlow('editor', '2,000 keys in Quill', serveEditor),

  async start() {
    const command = opening(await wrappedFlags());
    const milliseconds = (way) => async () => (await timed(() => succeeded(way(command)))).seconds * 1000;
    const [bare, ours] = (await inTurns([milliseconds(alone), milliseconds(wrapped)], ROUNDS * 3)).map(median);
    row(
      'start-up and sealing',
      `${(ours - bare).toFixed(0)} ms more`,
      `a script that opens a tab and closes (${bare.toFixed(0)} ms alone)`,
      against('under 150 ms', ours - bare < 150),
    );
  },

  async memory() {
    const site = await serveRoutes({ '/': '<button style="width: 9em" onclick="fetch(`/count?${++this.textContent}`)">0</button>' });
    const run = startRun([], playwright(clickAway, { url: site.url, steps: STEPS }), { timeout: 0 });
    const megabytes = [];
    run.child.stderr.on('data', (text) => {
      if (text.includes('at step')) megabytes.push(execFileSync('ps', ['-o', 'rss=', '-p', run.child.pid]) / 1024);
    });
    await succeeded(run.ended);
    site.close();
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
