// Runs the steps of action.yml as GitHub Actions would, with local stand-ins for the cache and for artifact uploads.
import fs from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { launch, ROOT, scratch } from './webwitness.js';

export const ACTION = parse(fs.readFileSync(join(ROOT, 'action.yml'), 'utf8'));
/** The `{ key, path }` of each saved cache, oldest first. Later jobs in the same test file can restore them. */
const caches = [];
let jobs = 0;

/** Returns the first failing step's status, what the steps printed, the job's summary and the uploaded paths. */
export async function runAction(given, { cwd, env, isPullRequest }) {
  const [temp, steps] = [scratch(), { plan: { outputs: {} } }];
  const github = { base_ref: isPullRequest ? 'main' : '', event: { repository: { default_branch: 'main' } } };
  const [runner, inputs] = [{ temp, os: 'Linux', arch: 'X64' }, {}];
  // Evaluates an Actions expression as JavaScript. `a.b-c` becomes `a['b-c']`, and a missing value compares as ''.
  const evaluate = (expression) =>
    new Function(
      'github',
      'runner',
      'inputs',
      'steps',
      'cancelled',
      `return ${expression.replace(/\.([\w-]+)/g, "['$1']").replace(/(\S+) ([!=]=)/g, "($1 ?? '') $2")}`,
    )(github, runner, inputs, steps, () => false);
  const interpolate = (text) => String(text).replace(/\$\{\{(.*?)\}\}/g, (_, expression) => evaluate(expression) ?? '');
  for (const [name, input] of Object.entries(ACTION.inputs)) inputs[name] = given[name] ?? interpolate(input.default);
  const files = Object.fromEntries(['GITHUB_OUTPUT', 'GITHUB_PATH', 'GITHUB_STEP_SUMMARY'].map((name) => [name, join(temp, name)]));
  for (const file of Object.values(files)) fs.writeFileSync(file, '');
  const read = (name) => fs.readFileSync(files[name], 'utf8');
  const variables = {
    ...env,
    ...files,
    RUNNER_TEMP: temp,
    GITHUB_ACTION_PATH: ROOT,
    GITHUB_JOB: 'test',
    GITHUB_RUN_ID: ++jobs,
    GITHUB_RUN_ATTEMPT: 1,
    GITHUB_EVENT_NAME: isPullRequest ? 'pull_request' : 'push',
    GITHUB_REF: isPullRequest ? 'refs/pull/1/merge' : 'refs/heads/main',
  };

  const result = { status: 0, stderr: '', uploaded: [] };
  for (const { if: condition = 'true', run, uses, env: own = {}, with: options = {} } of ACTION.runs.steps) {
    // Skips a step whose `if` is false. After a failure, only steps that test `cancelled()` still run.
    if (!evaluate(condition.replace(/^\$\{\{|\}\}$/g, '')) || (result.status && !condition.includes('cancelled'))) continue;
    const [stepEnv, { path, key, 'restore-keys': prefix }] = [own, options].map((fields) =>
      Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, interpolate(value)])),
    );
    if (run) {
      const PATH = `${read('GITHUB_PATH').replaceAll('\n', ':')}${env.PATH}`;
      const { status, stderr } = await launch('bash', ['-eo', 'pipefail', '-c', run], { cwd, env: { ...variables, ...stepEnv, PATH } })
        .ended;
      Object.assign(result, { status, stderr: result.stderr + stderr });
      steps.plan.outputs = Object.fromEntries(
        read('GITHUB_OUTPUT')
          .split('\n')
          .map((line) => line.split('=')),
      );
    } else if (uses.includes('cache/save') && fs.existsSync(path)) caches.push({ key, path });
    else if (uses.includes('cache/restore')) {
      const found = caches.findLast((cache) => cache.key.startsWith(prefix));
      if (found) fs.cpSync(found.path, path, { recursive: true });
    } else if (uses.includes('upload-artifact')) {
      result.uploaded = (await launch('bash', ['-c', `ls -d ${path.replaceAll('\n', ' ')}`]).ended).stdout.trim().split('\n');
    }
  }
  return { ...result, summary: read('GITHUB_STEP_SUMMARY') };
}
