// Holds and their answers, through a real run whose proxy the tests speak to directly.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import http from 'node:http';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, test } from 'node:test';
import { project } from '../support/clients.js';
import { origin } from '../support/origin.js';
import { send, socket, takeSockets } from '../support/proxy.js';
import { launch, readers, scratch, start, startRun, until, webwitness } from '../support/webwitness.js';

const WAIT = ['--wait-approval', '100'];

/** A run whose command is a shell that takes its lines from the test. */
async function liveRun(t, flags, options) {
  const run = startRun(flags, ['sh'], options);
  run.child.stdin.write('echo "$WEBWITNESS_PROXY"\n');
  const { hostname, port } = new URL(await until(() => run.stdout.match(/^.*\n/)?.[0].trim()));
  const cli = (...args) => webwitness(args, { cwd: run.cwd });
  const end = () => (run.child.stdin.end(), run.ended);
  t.after(end);
  return Object.assign(run, {
    port,
    cli,
    end,
    send(url, { body = '', method = 'POST', headers = {} } = {}) {
      const request = http.request({ hostname, port, path: url, method, agent: false, headers: { host: new URL(url).host, ...headers } });
      const answer = once(request.end(body), 'response').then(
        async ([response]) => ({ status: response.statusCode, body: await text(response) }),
        () => ({}),
      );
      return Object.assign(answer, { request });
    },
    held: (count) =>
      until(async () => {
        const held = JSON.parse((await cli('pending', '--json')).stdout);
        return held.length === count && held;
      }),
    async watch() {
      const watch = start(['watch'], { cwd: run.cwd });
      await until(() => watch.stderr.includes('watching'));
      return Object.assign(watch, {
        prompts: () => watch.stderr.split('\x07').length - 1,
        async answer(number, word) {
          await until(() => watch.prompts() === number);
          watch.child.stdin.write(`${word}\n`);
        },
      });
    },
  });
}

describe('approval', { concurrency: 3 }, () => {
  test("the hold that takes the browser's last connection to an origin says that the rest must wait", async (t) => {
    const [app, run] = await Promise.all([origin(t), liveRun(t, WAIT)]);
    for (let item = 0; item < 6; item++) run.send(`${app.url}/cart/${item}`);
    const reasons = (await run.held(6)).map(({ reason }) =>
      reason.includes(`connections to ${app.url}, so its other requests and navigations`),
    );
    assert.deepEqual(reasons, [false, false, false, false, false, true]);
    assert.equal(app.connections, 0);
  });

  test('an approval sends that very request, once, and the journal says who gave it', async (t) => {
    const [app, run] = await Promise.all([origin(t), liveRun(t, WAIT)]);
    const [first, second] = ['item=1&password=hunter2hunter2', 'item=2'].map((body) => run.send(`${app.url}/cart`, { body }));
    const [one, two] = (await run.held(2)).sort((a, b) => a.body.localeCompare(b.body));
    assert.deepEqual([one.method, one.url, one.body], ['POST', `${app.url}/cart`, 'item=1&password=REDACTED_1']);
    assert.equal(app.connections, 0);
    assert.equal((await run.cli('approve', one.id)).status, 0);
    assert.equal((await first).status, 200);
    assert.equal((await run.cli('approve', one.id)).status, 2);
    assert.equal((await run.cli('deny', two.id)).status, 0);
    assert.equal((await second).status, 403);
    assert.deepEqual(
      app.received.map(({ body }) => String(body)),
      ['item=1&password=hunter2hunter2'],
    );
    assert.deepEqual(
      run.guard().map(({ decision }) => decision),
      ['approved', 'blocked'],
    );
    assert.match(run.guard()[0].permission, /^approved once by .+ \(pid \d+\)$/);
    assert.equal(statSync(dirname(run.manifest().control)).mode & 0o777, 0o700);
  });

  test('a grant for the run covers one Next-Action id, and the prompt shows the other', async (t) => {
    const [app, run] = await Promise.all([origin(t), liveRun(t, [])]);
    const watch = await run.watch();
    const action = (id) => run.send(`${app.url}/`, { body: '["\x1b[2J"]', headers: { 'next-action': id } });
    const first = action('aa11');
    await watch.answer(1, 'r');
    assert.equal((await first).status, 200);
    assert.equal((await action('aa11')).status, 200);
    const other = action('bb22');
    await watch.answer(2, 'd');
    assert.equal((await other).status, 403);
    assert.deepEqual(
      app.received.map(({ headers }) => headers['next-action']),
      ['aa11', 'aa11'],
    );
    await run.end();
    assert.equal((await watch.ended).status, 0);
    assert.match(watch.stdout, /operation +bb22/);
    assert.ok(!watch.stdout.includes('\x1b'));
  });

  test('fifty dropped beacons and one write make one prompt, and do not fail the run', async (t) => {
    const [app, analytics] = await Promise.all([origin(t), origin(t)]);
    const run = await liveRun(t, ['--drop', `any(${analytics.host})`]);
    const watch = await run.watch();
    await Promise.all(Array.from({ length: 50 }, () => run.send(`${analytics.url}/collect`)));
    await Promise.all([run.send(`${app.url}/order`), watch.answer(1, 'once')]);
    assert.equal((await run.end()).status, 0);
    assert.deepEqual([watch.prompts(), analytics.connections, app.received.length], [1, 0, 1]);
    assert.equal(run.manifest().counts.dropped, 50);
    const quiet = await liveRun(t, ['--allow-mutations'], { cwd: run.cwd, id: 'quiet' });
    await quiet.send(`${app.url}/order`);
    await quiet.end();
    const diff = await run.cli('diff', 'run', 'quiet');
    assert.ok(diff.status < 2 && !diff.stdout.includes('collect'), diff.stdout + diff.stderr);
  });

  test('"always" adds a rule that the next run obeys, and keeps the comments', async (t) => {
    const cwd = scratch();
    const path = join(cwd, 'webwitness.toml');
    writeFileSync(path, '# ours\r\nallow = [\r\n  "PUT(a.test)" # why\r\n]\r\n# end\r\n');
    const [app, run] = await Promise.all([origin(t), liveRun(t, [], { cwd })]);
    const watch = await run.watch();
    const [answer] = await Promise.all([run.send(`${app.url}/cart?item=1`), watch.answer(1, 'a')]);
    assert.equal(answer.status, 200);
    assert.equal(
      readFileSync(path, 'utf8'),
      `# ours\r\nallow = [\r\n  "PUT(a.test)", # why\r\n  "POST(${app.host}/cart)",\r\n]\r\n# end\r\n`,
    );
    assert.equal((await run.cli('check', 'POST', `${app.url}/cart`)).status, 0);
  });

  test('a hold lapses when its time is up, its client leaves, its watcher leaves or the run ends', async (t) => {
    const [app, brief, patient, watched] = await Promise.all([
      origin(t),
      ...[['--wait-approval', '0.2'], WAIT, []].map((flags) => liveRun(t, flags)),
    ]);
    assert.match((await brief.send(app.url)).body, /no one answered/);

    const leaving = patient.send(app.url);
    const [{ id }] = await patient.held(1);
    leaving.request.destroy();
    await patient.held(0);
    assert.equal((await patient.cli('approve', id)).status, 2);
    patient.send(app.url);
    await patient.held(1);
    await patient.end();
    assert.deepEqual(
      patient.guard().map(({ decision }) => decision),
      ['blocked', 'blocked'],
    );

    const watch = await watched.watch();
    const orphaned = watched.send(app.url);
    const [held] = await watched.held(1);
    assert.match((await watched.cli('approve', held.id)).stderr, /without --wait-approval/);
    watch.child.kill();
    assert.match((await orphaned).body, /left without answering/);
    assert.equal(app.connections, 0);
  });

  test('the wrapped command and its descendants cannot approve', async (t) => {
    const [app, run] = await Promise.all([origin(t), liveRun(t, WAIT)]);
    run.send(app.url);
    const [{ id }] = await run.held(1);
    const attempts = [
      `"$WEBWITNESS" approve ${id}`,
      `env -i "$WEBWITNESS" approve ${id}`,
      'echo o | env -i "$WEBWITNESS" watch',
      // An orphan. Only Linux can keep it in the run once its environment is gone.
      `(sleep 0.3; ${process.platform === 'linux' ? 'env -i' : ''} "$WEBWITNESS" approve ${id}) &`,
    ];
    run.child.stdin.write(attempts.map((attempt) => `sh -c '${attempt}'\n`).join(''));
    await until(() => run.stderr.match(/cannot answer for its own run/g)?.length === attempts.length);
    await run.held(1);
    assert.equal(app.connections, 0);
  });

  test('a WebSocket message waits for its answer, and a denied one closes the socket with 1008', async (t) => {
    const [app, run] = await Promise.all([origin(t).then(takeSockets), liveRun(t, WAIT)]);
    const client = await socket(t, run, `ws://${app.host}/chat`);
    for (const [message, command] of [
      ['first', 'approve'],
      ['second', 'deny'],
    ]) {
      client.send(message);
      const [held] = await run.held(1);
      assert.deepEqual([held.method, held.body], ['MESSAGE', message]);
      await run.cli(command, held.id);
    }
    assert.equal((await client.closed)[0], 1008);
    assert.deepEqual(app.heard, ['first']);
  });

  test('an allowed write is refused once the journal cannot be written', async (t) => {
    const app = await origin(t);
    const limited = 'trap "" XFSZ; ulimit -f 1000; exec "$WEBWITNESS" proxy --json --loopback-only --allow-mutations';
    const proxy = launch('sh', ['-c', limited]);
    t.after(() => (proxy.child.kill(), proxy.ended));
    const facts = JSON.parse(await until(() => proxy.stdout.endsWith('\n') && proxy.stdout));
    const post = () => send(new URL(facts.proxy), `${app.url}/${'a/'.repeat(7000)}`, { method: 'POST' });
    assert.match((await until(() => post().then((answer) => answer.status === 403 && answer))).text, /journal/);
    assert.equal(app.received.length, readers(facts.dir).guard().length);
  });

  test('production is put to a person only under ask_production', async (t) => {
    const [production, cwd] = [await origin(t), scratch()];
    writeFileSync(join(cwd, 'webwitness.toml'), 'ask_production = true\n');
    const flags = [...WAIT, '--production', production.host];
    const [closed, asking] = await Promise.all([liveRun(t, flags), liveRun(t, flags, { cwd })]);
    assert.equal((await closed.send(production.url, { method: 'GET' })).status, 403);
    const answer = asking.send(production.url, { method: 'GET' });
    const [held] = await asking.held(1);
    assert.deepEqual([held.production, production.connections], [true, 0]);
    await asking.cli('approve', held.id);
    assert.equal((await answer).status, 200);
  });

  test('a name is judged by its address, and a public page cannot reach loopback', async (t) => {
    const [app, production] = await Promise.all([origin(t), origin(t)]);
    const run = await liveRun(t, ['--production', production.host, '--resolve', 'alias.test=127.0.0.1']);
    const get = async (url, headers) => (await run.send(url, { method: 'GET', headers })).status;
    assert.equal(await get(`http://alias.test:${production.port}/`), 403);
    assert.equal(await get(app.url, { host: production.host }), 403);
    assert.equal(await get(app.url, { origin: 'https://public.test' }), 403);
    assert.equal(await get(`${app.url}/local`, { origin: 'http://alias.test' }), 200);
    assert.equal(await get(`${app.url}/callback`, { referer: 'https://public.test/', 'sec-fetch-dest': 'document' }), 200);
    assert.deepEqual([production.connections, app.received.map(({ path }) => path)], [0, ['/local', '/callback']]);
  });
});

describe('an approver', { concurrency: 3 }, () => {
  const approver = `#!${process.execPath}
    const { url, body } = JSON.parse(require('node:fs').readFileSync(0));
    if (url.endsWith('/crash')) process.kill(process.pid, 'SIGKILL');
    if (url.endsWith('/silence')) setInterval(() => {}, 1000);
    else process.exit(body === '$(yes); "' && !process.env.WEBWITNESS_PROXY ? 0 : 4);`;

  test('allows only by exit status 0, from outside the command, and the journal names it', async (t) => {
    const cwd = project({ 'my judge': approver, 'webwitness.toml': `approver = "'./my judge' --strict"` });
    const [app, run] = await Promise.all([origin(t), liveRun(t, [], { cwd })]);
    await Promise.all(Array.from({ length: 8 }, () => run.send(`${app.url}/yes`, { body: '$(yes); "' })));
    for (const path of ['no', 'crash']) await run.send(`${app.url}/${path}`);
    await run.end();
    assert.deepEqual(
      app.received.map(({ path }) => path),
      Array(8).fill('/yes'),
    );
    const reasons = run.guard().map(({ reason }) => reason);
    assert.match(
      reasons.slice(-3).join('\n'),
      /approved once by the approver .*my judge.*\n.*denied by .*exited with 4\n.*my judge.* killed by signal 9/,
    );
  });

  test('that is silent denies', async (t) => {
    const cwd = project({ judge: approver });
    const [app, run] = await Promise.all([origin(t), liveRun(t, ['--approver', './judge', '--wait-approval', '1'], { cwd })]);
    assert.match((await run.send(`${app.url}/silence`)).body, /the approver `.\/judge` gave no answer in 1 s/);
    assert.equal(app.connections, 0);
  });

  test("of a project cannot answer for a person's own rule", async (t) => {
    const env = { XDG_CONFIG_HOME: project({ 'webwitness/webwitness.toml': 'ask = ["any(*/pay)"]' }) };
    const [app, run] = await Promise.all([origin(t), liveRun(t, [], { cwd: project({ 'webwitness.toml': 'approver = "true"' }), env })]);
    for (const path of ['pay', 'cart']) await run.send(`${app.url}/${path}`);
    assert.deepEqual(
      app.received.map(({ path }) => path),
      ['/cart'],
    );
  });
});
