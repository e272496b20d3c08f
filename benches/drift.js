// How many of ten runs of an unchanged app have an empty diff against a first one. Every other run is made beside
// four busy loops a core, and is compared in both directions.
//
//   WEBWITNESS=target/release/webwitness node benches/drift.js [react] [server] [editor]
import assert from 'node:assert/strict';
import { record, scratch, webwitness } from '../tests/support/webwitness.js';
import { djangoProject, serveDjango } from './support/django.js';
import { against, besideBusyLoops, measure, row } from './support/figures.js';
import { flow, serveApp, serveEditor } from './support/flow.js';

const RUNS = 10;

/** Each run gets a server of its own from `serve`, on another port. Diffs that are not empty go to stderr. */
async function countEmptyDiffs(name, serve, command) {
  const cwd = scratch();
  let [empty, steps] = [0, 0];
  for (let number = 0; number <= RUNS; number++) {
    const app = await serve();
    const id = `run-${number}`;
    const recordOnce = () => record(['--allow', 'write(127.0.0.1)'], command(app.url), { cwd, id });
    const run = await (number % 2 ? besideBusyLoops(recordOnce) : recordOnce());
    app.close();
    assert.equal(run.status, 0, run.stderr);
    steps ||= run.steps().length;
    if (number === 0) continue;
    const diffs = [await webwitness(['diff', 'run-0', id], { cwd }), await webwitness(['diff', id, 'run-0'], { cwd })];
    const failed = diffs.find(({ status }) => status !== 0);
    if (failed) console.error(failed.stdout);
    else empty++;
  }
  row(name, steps, `${empty} of ${RUNS}`, against('all', empty === RUNS));
}

await measure(['app', 'steps', 'empty diffs', 'target'], {
  react: () => countEmptyDiffs('Swagger UI (React)', serveApp, (url) => flow('swagger', url)),

  editor: () => countEmptyDiffs('Quill', serveEditor, (url) => flow('editor', url)),

  server() {
    const project = djangoProject();
    return countEmptyDiffs(
      "Django's admin (server-rendered)",
      () => serveDjango(project),
      (url) => flow('django', url),
    );
  },
});
