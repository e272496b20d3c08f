// How many of ten runs of an unchanged app have an empty diff against a first one.
//
//   WEBWITNESS=target/release/webwitness node benches/drift.js [react] [server]
import assert from 'node:assert/strict';
import { record, scratch, webwitness } from '../tests/support/webwitness.js';
import { djangoProject, serveDjango } from './support/django.js';
import { against, measure, row } from './support/figures.js';
import { flow, serveApp } from './support/flow.js';

const RUNS = 10;

/** Each run gets a server of its own from `serve`, on another port. Diffs that are not empty go to stderr. */
async function countEmptyDiffs(name, serve, command) {
  const cwd = scratch();
  let [empty, steps] = [0, 0];
  for (let number = 0; number <= RUNS; number++) {
    const app = await serve();
    const run = await record(['--allow', 'write(127.0.0.1)'], command(app.url), { cwd, id: `run-${number}` });
    app.close();
    assert.equal(run.status, 0, run.stderr);
    steps ||= run.steps().length;
    if (number === 0) continue;
    const { status, stdout } = await webwitness(['diff', 'run-0', `run-${number}`], { cwd });
    if (status === 0) empty++;
    else console.error(stdout);
  }
  row(name, steps, `${empty} of ${RUNS}`, against('all', empty === RUNS));
}

await measure(['app', 'steps', 'empty diffs', 'target'], {
  react: () => countEmptyDiffs('Swagger UI (React)', serveApp, (url) => flow('swagger', url)),

  server() {
    const project = djangoProject();
    return countEmptyDiffs(
      "Django's admin (server-rendered)",
      () => serveDjango(project),
      (url) => flow('django', url),
    );
  },
});
