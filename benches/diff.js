// The time of `diff`: against the time of recording, as pages grow, and on pages with nothing in common.
// Every pair of steps differs in noise, in a word and in its pixels, so no equal file is passed over unread.
//
//   WEBWITNESS=target/release/webwitness node benches/diff.js [recorded] [growth] [unlike]
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { diff, edits } from '../tests/support/diff.js';
import { origin } from '../tests/support/origin.js';
import { playwright, record, scratch } from '../tests/support/webwitness.js';
import { writeRun } from '../tests/support/written-run.js';
import { times } from './support/common.js';
import { against, measure, median, ROUNDS, row, timed } from './support/figures.js';

const NODES_PER_ROW = 5;

/** The median time of diffing runs `a` and `b`, whose result must pass `check`. */
async function secondsToDiff(cwd, check) {
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++) {
    const { result, seconds } = await timed(() => diff(cwd, 'a', 'b'));
    check(result);
    rounds.push(seconds);
  }
  return median(rounds);
}

const isOneWord = (found) => assert.deepEqual(edits(found), [['red', 'blue']]);

/** A table of about `nodes` nodes, a node a line, with a fresh UUID in each row. */
const table = (nodes, word, cell = (index) => `Item ${index}`) =>
  [
    '<h1>',
    `  The ${word} stock`,
    '</h1>',
    '<button onclick="this.textContent++">',
    '  0',
    '</button>',
    '<table>',
    ...times(nodes / NODES_PER_ROW, (index) => [
      `  <tr data-key="${randomUUID()}">`,
      '    <td class="name">',
      `      ${cell(index)}`,
      '    </td>',
      '    <td>',
      `      $${index % 97}.00`,
      '    </td>',
      '  </tr>',
    ]).flat(),
    '</table>',
    '',
  ].join('\n');

function written(steps, page) {
  const cwd = scratch();
  for (const [id, word] of [
    ['a', 'red'],
    ['b', 'blue'],
  ])
    writeRun(cwd, id, { steps: times(steps, () => ({ after: { dom: page(word) } })) });
  return cwd;
}

async function clickThrough({ page, url }) {
  await page.goto(url);
  for (let step = 2; step <= 200; step++) await page.click('button');
}

await measure(['runs', 'diff', 'against', 'target'], {
  async recorded() {
    const [cwd, closers, recordings] = [scratch(), [], []];
    for (const [id, word] of [
      ['a', 'red'],
      ['b', 'blue'],
    ]) {
      const site = await origin({ after: (close) => closers.push(close) }, { '/': table(5000, word) });
      const { result: run, seconds } = await timed(() => record([], playwright(clickThrough, { url: site.url }), { cwd, id, timeout: 0 }));
      assert.deepEqual([run.status, run.steps().length], [0, 200], run.stderr);
      recordings.push(seconds);
    }
    for (const close of closers) close();
    const [recording, seconds] = [Math.min(...recordings), await secondsToDiff(cwd, isOneWord)];
    row(
      '200 steps of 5,000 nodes',
      `${seconds.toFixed(2)} s`,
      `${(seconds / recording).toFixed(3)} of recording one (${recording.toFixed(0)} s)`,
      against('under 0.1', seconds < recording / 10),
    );
  },

  async growth() {
    const secondsFor = (nodes) =>
      secondsToDiff(
        written(20, (word) => table(nodes, word)),
        isOneWord,
      );
    const [small, large] = [await secondsFor(5000), await secondsFor(50_000)];
    row(
      '20 steps of 50,000 nodes',
      `${large.toFixed(2)} s`,
      `${(large / small).toFixed(1)} times 5,000 nodes (${small.toFixed(2)} s)`,
      against('at most 15', large <= small * 15),
    );
  },

  async unlike() {
    // Few distinct rows in random order are the worst case for lining up.
    const page = (word) => table(250_000, word, () => `Item ${Math.floor(Math.random() * 3)}`);
    const seconds = await secondsToDiff(written(1, page), (found) => assert.equal(found.verdict, 'different'));
    row('unlike pages of 250,000 nodes', `${seconds.toFixed(2)} s`, 'lining up stops after 2 s', against('under 10 s', seconds < 10));
  },
});
