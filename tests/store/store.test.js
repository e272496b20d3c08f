// push and pull, against a folder and a real S3 server.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { origin } from '../support/origin.js';
import { seaweedfs } from '../support/s3.js';
import { scratch, webwitness } from '../support/webwitness.js';
import { writeRun } from '../support/written-run.js';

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
  assert.deepEqual(fs.readdirSync(join(reader.cwd, 'runs')).sort(), ['.gitignore', 'shard-1', 'shard-2 é#%']);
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

/** Pushes a run to a mock of S3 that answers each upload of it as `answer` says. */
async function pushTo(t, answer, variables = () => ({})) {
  const [cwd, uploads, stored] = [scratch(), [], new Set()];
  writeRun(cwd, 'one');
  const server = await origin(t, {
    '/credentials': (request, response) => {
      const Expiration = new Date(Date.now() + 36e5).toJSON();
      if (request.headers.authorization !== 'made-up-token') response.writeHead(401).end();
      else response.end(JSON.stringify({ AccessKeyId: 'of-the-container', SecretAccessKey: 'made-up', Token: 'made-up', Expiration }));
    },
    '/runs/one.tar.zst': (request, response) => {
      if (request.method !== 'PUT') return response.writeHead(stored.size ? 200 : 404).end();
      uploads.push(request.headers);
      const status = answer(request.headers, uploads.length);
      if (status === 200) stored.add(request.url);
      response.writeHead(status, { etag: '"1"' }).end(status === 409 ? '<Error><Code>OperationAborted</Code></Error>' : '');
    },
  });
  const keys = { AWS_ACCESS_KEY_ID: 'made-up', AWS_SECRET_ACCESS_KEY: 'made-up-too', AWS_SESSION_TOKEN: undefined };
  const env = { ...keys, AWS_ENDPOINT_URL: server.url, AWS_METADATA_ENDPOINT: server.url, NO_PROXY: '127.0.0.1', ...variables(server.url) };
  return { ...(await webwitness(['push', '--store', 's3://runs'], { cwd, env })), uploads };
}

test('a variable that cannot be used is named, and stray white space is no fault', async (t) => {
  const faults = [
    ['AWS_ENDPOINT_URL', ''],
    ['AWS_ENDPOINT_URL', '127.0.0.1:9'],
    ['AWS_ENDPOINT_URL', 'http://two words.test'],
    ['AWS_ACCESS_KEY_ID', 'two\nlines'],
    ['AWS_SESSION_TOKEN', 'two\nlines'],
    ['AWS_REGION', 'eu west'],
  ];
  for (const [name, value] of faults) {
    const { status, stderr, uploads } = await pushTo(
      t,
      () => 200,
      () => ({ [name]: value }),
    );
    assert.deepEqual([status, uploads.length], [2, 0], stderr);
    assert.match(stderr, new RegExp(`error: .*${name} `));
  }
  const padded = await pushTo(
    t,
    () => 200,
    (url) => ({ AWS_ACCESS_KEY_ID: 'made-up\n', AWS_ENDPOINT_URL: `${url}\n`, AWS_SESSION_TOKEN: '' }),
  );
  assert.equal(padded.status, 0, padded.stderr);
  assert.match(padded.uploads[0].authorization, /Credential=made-up\//);
});

test("a container's role is used with its token, and refused by name without one", async (t) => {
  const role = (url) => ({
    AWS_ACCESS_KEY_ID: undefined,
    AWS_SECRET_ACCESS_KEY: undefined,
    AWS_CONTAINER_CREDENTIALS_FULL_URI: `${url}/credentials`,
  });
  const pushed = await pushTo(
    t,
    () => 200,
    (url) => ({ ...role(url), AWS_CONTAINER_AUTHORIZATION_TOKEN: 'made-up-token' }),
  );
  assert.equal(pushed.status, 0, pushed.stderr);
  assert.match(pushed.uploads[0].authorization, /Credential=of-the-container\//);
  assert.match((await pushTo(t, () => 200, role)).stderr, /FULL_URI needs AWS_CONTAINER_AUTHORIZATION_TOKEN/);
});

test('a server with no conditional uploads takes a plain one, and a conflict is tried again or told', async (t) => {
  const plain = await pushTo(t, (headers) => (headers['if-none-match'] ? 501 : 200));
  assert.deepEqual([plain.status, plain.uploads.length], [0, 2], plain.stderr);
  const passing = await pushTo(t, (_, count) => (count === 1 ? 409 : 200));
  assert.deepEqual([passing.status, passing.uploads.length], [0, 2], passing.stderr);
  const lasting = await pushTo(t, () => 409);
  assert.equal(lasting.status, 2);
  assert.match(lasting.stderr, /cannot push one.*409 Conflict.*OperationAborted/s);
});
