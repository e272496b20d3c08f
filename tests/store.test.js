// push and pull, against a folder and a real S3 server.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import { join } from 'node:path';
import { test } from 'node:test';
import { launch, ROOT, scratch, until, webwitness } from './support/webwitness.js';
import { writeRun } from './support/written-run.js';

/** Two shards share `store`; a third machine reads it. */
async function sharesRuns(store, env) {
  const [first, second, reader] = [1, 2, 3].map(() => {
    const cwd = scratch();
    fs.writeFileSync(join(cwd, 'webwitness.toml'), `store = ${JSON.stringify(store)}\n`);
    return { cwd, cli: (...args) => webwitness(args, { cwd, env }) };
  });
  writeRun(first.cwd, 'shard-1', { steps: [{ after: { text: 'one' } }] });
  writeRun(second.cwd, 'shard-2 é#%', { steps: [{ after: { text: 'two' } }] });
  for (const { status, stderr } of await Promise.all([first.cli('push'), second.cli('push', '--all')])) assert.equal(status, 0, stderr);
  assert.match((await first.cli('push')).stdout, /already in/);

  writeRun(second.cwd, 'shard-1');
  assert.match((await second.cli('push', 'shard-1')).stderr, /never overwritten/);
  assert.match((await reader.cli('pull', 'shard')).stderr, /matches 2 runs/);
  assert.match((await reader.cli('pull', 'other')).stderr, /no run matches "other"/);

  assert.equal((await reader.cli('diff', 'store:shard-1', join(first.cwd, 'runs/shard-1'))).status, 0);
  assert.equal((await reader.cli('diff', 'store:shard-1', 'store:shard-2')).status, 1);
  assert.equal((await reader.cli('pull', '--all')).status, 0);
  assert.deepEqual(fs.readdirSync(join(reader.cwd, 'runs')).sort(), ['shard-1', 'shard-2 é#%']);
  const digest = async ({ cli }) => JSON.parse((await cli('verify', 'shard-1', '--json')).stdout).digest;
  assert.equal(await digest(reader), await digest(first));
}

test('shards share a folder', () => sharesRuns(join(scratch(), 'new/store')));

test('shards share a bucket', async (t) => {
  const env = await seaweedfs(t);
  await sharesRuns('s3://runs/ci', env);
  const denied = await webwitness(['pull', '--store', 's3://runs/ci'], { env: { ...env, AWS_SECRET_ACCESS_KEY: 'wrong' } });
  assert.equal(denied.status, 2);
  assert.match(denied.stderr, /cannot list the store s3:\/\/runs\/ci.*403/s);
});

test('a store that is not named, or not one, says what to write', async () => {
  assert.match((await webwitness(['pull'])).stderr, /set `store` in webwitness\.toml/);
  assert.match((await webwitness(['pull', '--store', 'ftp://store.test/runs'])).stderr, /a folder or s3:/);
  assert.match((await webwitness(['pull', '--store', 'missing'])).stderr, /no such folder/);
});

/** Starts SeaweedFS on loopback with a bucket `runs`, and returns the variables that lead to it. */
async function seaweedfs(t) {
  const weed = execFileSync(join(ROOT, 'scripts/seaweedfs'), { encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] }).trim();
  const flags = ['master', 'volume', 'filer', 's3'].flatMap((part) => [`${part}.port`, `${part}.port.grpc`]);
  const holders = flags.map(() => net.createServer().listen(0, '127.0.0.1'));
  await Promise.all(holders.map((holder) => once(holder, 'listening')));
  const ports = Object.fromEntries(flags.map((flag, index) => [flag, holders[index].address().port]));
  await Promise.all(holders.map((holder) => once(holder.close(), 'close')));
  const env = {
    AWS_ACCESS_KEY_ID: 'made-up',
    AWS_SECRET_ACCESS_KEY: 'made-up-too',
    AWS_SESSION_TOKEN: undefined,
    AWS_ENDPOINT_URL: `http://127.0.0.1:${ports['s3.port']}`,
    NO_PROXY: '127.0.0.1',
  };
  const server = launch(
    weed,
    [
      'server',
      '-dir=.',
      '-ip=127.0.0.1',
      '-ip.bind=127.0.0.1',
      '-s3',
      '-master.telemetry=false',
      '-master.volumeSizeLimitMB=8',
      ...flags.map((flag) => `-${flag}=${ports[flag]}`),
    ],
    { env },
  );
  t.after(() => server.child.kill('SIGKILL') && server.ended);
  await until(() => fetch(env.AWS_ENDPOINT_URL).catch(() => assert.equal(server.status, undefined, server.stderr)));
  await until(async () => (await fetch(`http://127.0.0.1:${ports['filer.port']}/buckets/runs/`, { method: 'POST' })).ok);
  return env;
}
