// Runs a real S3-compatible server for the tests.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import net from 'node:net';
import { join } from 'node:path';
import { launch, ROOT, until } from './webwitness.js';

/** Starts SeaweedFS on loopback with a bucket `runs`, and returns the environment variables for connecting to it. */
export async function seaweedfs(t) {
  const weed = execFileSync(join(ROOT, 'scripts/seaweedfs'), { encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] }).trim();
  const flags = ['master', 'volume', 'filer', 's3'].flatMap((part) => [`${part}.port`, `${part}.port.grpc`]);
  // Finds a free port for each flag, by listening on all of them at once and then closing them.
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
    FILER_URL: `http://127.0.0.1:${ports['filer.port']}`,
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
  await until(async () => (await fetch(`${env.FILER_URL}/buckets/runs/`, { method: 'POST' })).ok);
  return env;
}
