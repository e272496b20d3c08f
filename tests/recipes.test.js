// The commands of docs/recipes, run as CI would run them: main first, and then a pull request with a fault.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import test from 'node:test';
import { parse } from 'yaml';
import { MODULES, env as clients } from './support/clients.js';
import { STYLE, gitIn, shopRepository } from './support/repository.js';
import { seaweedfs } from './support/s3.js';
import { ROOT, WEBWITNESS, launch, scratch } from './support/webwitness.js';

const recipe = (name) => parse(fs.readFileSync(join(ROOT, 'docs/recipes', name), 'utf8'));
const onGitHub = (name, event) =>
  recipe(name).jobs.test.steps.flatMap(({ run, if: condition = '' }) =>
    run?.startsWith('webwitness') && (!condition.includes('event_name') || condition.includes(event)) ? run : [],
  );
const onGitLab = (job) => [recipe('gitlab.yml')[job].script, recipe('gitlab.yml')[job].after_script].flat();

/** Returns the statuses of the pull request's shards. `cache` is whether main's runs folder reaches its jobs. */
async function pipeline(t, { main, pullRequest, shards, cache, variables = {} }) {
  const { cwd: upstream, git, commit, served } = await shopRepository(t, ['help', 'tea']);
  let [jobs, cached] = [0];
  async function job(branch, commands, shard) {
    const [cwd, id] = [scratch(), `job-${++jobs}`];
    gitIn(cwd)('clone', '--branch', branch, upstream, '.');
    gitIn(cwd)('switch', '--detach');
    fs.symlinkSync(MODULES, join(cwd, 'node_modules'));
    if (cached) fs.cpSync(cached, join(cwd, 'runs'), { recursive: true });
    served.cwd = cwd;
    const place = { RUN: id, CI_JOB_ID: id, SHARD: `${shard}/${shards.length}`, CI_NODE_INDEX: shard, CI_NODE_TOTAL: shards.length };
    const env = { ...clients, ...variables, ...place, PATH: `${dirname(WEBWITNESS)}:${clients.PATH}` };
    let gate;
    for (const command of commands) {
      const ended = await launch('bash', ['-ec', command], { cwd, env }).ended;
      if (command.includes('--baseline')) gate = ended;
      else assert.equal(ended.status, 0, `${command}\n${ended.stderr}`);
    }
    if (cache) cached = join(cwd, 'runs');
    if (gate) assert.match(gate.stderr, new RegExp(`baseline: ${shards.length} runs? of commit`));
    if (gate?.status) assert.match(gate.stderr, /--fail-on changed: .*shop\.spec\.js › tea/);
    return gate?.status;
  }
  await Promise.all(shards.map((shard) => job('main', main, shard)));
  git('switch', '-c', 'topic');
  commit({ 'shop.css': STYLE.replace('black', 'red') });
  return Promise.all(shards.map((shard) => job('topic', pullRequest, shard)));
}

test('GitHub Actions with no bucket', async (t) => {
  const [main, pullRequest] = ['push', 'pull_request'].map((event) => onGitHub('github.yml', event));
  assert.deepEqual(await pipeline(t, { main, pullRequest, shards: [1], cache: true }), [3]);
});

test('GitHub Actions and GitLab, in shards, with a bucket', async (t) => {
  const s3 = await seaweedfs(t);
  const recipes = {
    github: ['push', 'pull_request'].map((event) => onGitHub('github-bucket.yml', event)),
    gitlab: ['baseline', 'gate'].map(onGitLab),
  };
  for (const [name, [main, pullRequest]] of Object.entries(recipes))
    assert.deepEqual(
      await pipeline(t, { main, pullRequest, shards: [1, 2], variables: { ...s3, STORE: `s3://runs/${name}` } }),
      [0, 3],
      name,
    );
});
