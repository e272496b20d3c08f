// The recipes of docs/recipes, run as CI would run them: main first, and then a pull request with a fault.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import test from 'node:test';
import { parse } from 'yaml';
import { MODULES, env as clients } from '../support/clients.js';
import { ACTION, runAction } from '../support/github.js';
import { STYLE, gitIn, shopRepository } from '../support/repository.js';
import { seaweedfs } from '../support/s3.js';
import { ROOT, WEBWITNESS, launch, scratch } from '../support/webwitness.js';

const recipe = (name) => parse(fs.readFileSync(join(ROOT, 'docs/recipes', name), 'utf8'));
const inputsOf = (name) => recipe(name).jobs.test.steps.at(-1).with;
const env = { ...clients, PATH: `${dirname(WEBWITNESS)}:${clients.PATH}` };

/** Gives `job` a fresh clone for each shard of main, and then of the pull request, whose results it returns. */
async function pipeline(t, shards, cloning, job) {
  const { cwd: upstream, git, commit, served } = await shopRepository(t, shards.length > 1 ? ['help', 'tea'] : ['tea']);
  const onBranch = (branch) =>
    Promise.all(
      shards.map((shard) => {
        const cwd = (served.cwd = scratch());
        gitIn(cwd)('clone', ...cloning, '--branch', branch, `file://${upstream}`, '.');
        gitIn(cwd)('switch', '--detach');
        fs.symlinkSync(MODULES, join(cwd, 'node_modules'));
        return job({ cwd, shard, isPullRequest: branch !== 'main' });
      }),
    );
  for (const { status, stderr } of await onBranch('main')) assert.equal(status, 0, stderr);
  git('switch', '-c', 'topic');
  commit({ 'shop.css': STYLE.replace('black', 'red') });
  const gates = await onBranch('topic');
  for (const { stderr } of gates) assert.match(stderr, new RegExp(`baseline: ${shards.length} runs? of commit`));
  assert.match(gates.at(-1).stderr, /--fail-on changed: .*shop\.spec\.js › tea/);
  return gates;
}

test('the Action gates a shallow checkout, writes the summary and uploads the reports, with its inputs as data', async (t) => {
  const inputs = { ...inputsOf('github.yml'), name: '$(touch pwned)', options: '--name\n`touch pwned`; x' };
  const [gate] = await pipeline(t, [1], ['--depth=1'], async (job) => {
    const result = await runAction(inputs, { ...job, env });
    assert.ok(!fs.existsSync(join(job.cwd, 'pwned')));
    return result;
  });
  assert.equal(gate.status, 3);
  assert.match(gate.summary, /Against the baseline[^]*color: black → /);
  assert.deepEqual(
    gate.uploaded.map((path) => basename(path).replace(/^[\w-]+/, 'RUN')),
    ['RUN.diff.html', 'RUN.html', 'RUN.tar.zst'],
  );
  for (const { run = '' } of ACTION.runs.steps) assert.doesNotMatch(run, /\$\{\{/);
});

test('the Action and GitLab keep the runs of main in a bucket', async (t) => {
  const s3 = await seaweedfs(t);
  const { command } = inputsOf('github-bucket.yml');
  const inputs = { command: command.replace(/\$\{\{.*\/2/, '1/1'), store: 's3://runs/github' };
  const [gate] = await pipeline(t, [1], ['--depth=1'], (job) => runAction(inputs, { ...job, env: { ...env, ...s3 } }));
  assert.equal(gate.status, 3);

  let jobs = 0;
  const gates = await pipeline(t, [1, 2], [], async ({ cwd, shard, isPullRequest }) => {
    const { script, after_script } = recipe('gitlab.yml')[isPullRequest ? 'gate' : 'baseline'];
    const place = { STORE: 's3://runs/gitlab', CI_JOB_ID: `job-${++jobs}`, CI_NODE_INDEX: shard, CI_NODE_TOTAL: 2 };
    const run = (commands) => launch('bash', ['-ec', commands.join('\n')], { cwd, env: { ...env, ...s3, ...place } }).ended;
    const [ended, after] = [await run(script), await run(after_script)];
    assert.equal(after.status, 0, after.stderr);
    return ended;
  });
  assert.deepEqual(
    gates.map(({ status }) => status),
    [0, 3],
  );
});
