// `--replay` answers from an earlier run, behind the same gate, and opens no connection.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { gzipSync } from 'node:zlib';
import { certificate, origin, serve } from '../support/origin.js';
import { lineFor, open, send, socket, startProxy, takeSockets } from '../support/proxy.js';
import { scratch, sleep, until, webwitness } from '../support/webwitness.js';

const tls = certificate();
const WRITING = ['--allow-mutations', '--upstream-ca', tls.caFile];
const counting =
  (count = 0) =>
  (_, response) =>
    response.end(`answer ${++count}`);

/** Records what `act` does, and starts a proxy that replays it. */
async function replayOf(t, act, flags = WRITING, cwd = scratch()) {
  const recorded = await startProxy(t, WRITING, { id: 'recorded', cwd });
  await act(recorded);
  await recorded.stop();
  return Object.assign(await startProxy(t, ['--replay', 'recorded', ...flags], { cwd }), { recorded });
}

async function firstPiece(route, url) {
  const [response] = await once((await open(route, url)).on('error', () => {}).end(), 'response');
  response.text = '';
  response
    .on('error', () => {})
    .on('data', (piece) => {
      response.text += piece;
    });
  await until(() => response.text);
  return response;
}

test('responses come back as recorded and repeats in order, with no connection to the origin', async (t) => {
  const app = await origin(
    t,
    {
      '/count': counting(),
      '/packed': serve('application/json', gzipSync('{"total":54}'), { 'content-encoding': 'gzip' }),
      '/moved': serve('text/plain', '', { location: '/count' }, 302),
      '/broken': serve('text/plain', 'oops', {}, 500),
    },
    { tls },
  );
  const replay = await replayOf(t, async (proxy) => {
    for (const path of ['/count', '/packed', '/count', '/moved', '/broken']) await send(proxy, app.url + path);
  });
  const connections = app.connections;
  const answers = [];
  for (const path of ['/broken', '/count', '/count', '/count', '/packed', '/moved']) {
    const { status, text, headers } = await send(replay, app.url + path);
    answers.push(`${status} ${headers.location ?? text}`);
  }
  assert.deepEqual(answers, ['500 oops', '200 answer 1', '200 answer 2', '200 answer 2', '200 {"total":54}', '302 /count']);
  await replay.stop();
  assert.deepEqual([app.connections, ...new Set(replay.network().map(({ source }) => source))], [connections, 'replay']);
});

test('made-up and secret values may differ, but a request that means something else is a reported miss', async (t) => {
  const app = await origin(t, { '/items': (request, response) => response.end(/id=(\d)/.exec(request.url)[1]), '/cart': counting() });
  const item = (proxy, id) => send(proxy, `${app.url}/items?id=${id}&_=${Math.random()}&token=${randomUUID()}`);
  const add = (proxy, sku) =>
    send(proxy, `${app.url}/cart`, {
      method: 'POST',
      body: JSON.stringify({ sku, key: randomUUID(), at: Date.now(), password: randomUUID() }),
    });
  const replay = await replayOf(t, async (proxy) => {
    for (const id of [1, 2]) await item(proxy, id);
    for (const sku of ['hat', 'cap']) await add(proxy, sku);
  });
  assert.deepEqual([(await item(replay, 2)).text, (await add(replay, 'cap')).text], ['2', 'answer 2']);
  for (const [miss, why] of [
    [await item(replay, 3), /another method, query or body/],
    [await add(replay, 'wig'), /another method, query or body/],
    [await send(replay, `${app.url}/new`), /no such request.*--live/],
  ]) {
    assert.equal(miss.status, 502);
    assert.match(miss.text, why);
  }
  await replay.stop();
  assert.deepEqual([replay.manifest().counts.replay_misses, app.received.length], [3, 4]);
  assert.match(replay.stderr, /replay miss GET .*\/new/);
});

test("an answer echoes this run's made-up id, but an id that an answer brought stands for no other", async (t) => {
  const [hat, cap] = [randomUUID(), randomUUID()];
  const app = await origin(t, {
    '/items': serve('application/json', JSON.stringify([hat, cap])),
    [`/items/${hat}`]: 'hat',
    '/notes': (_, response, id) => response.writeHead(201, { location: `/notes/${id}` }).end(`saved ${id}`),
  });
  const note = (proxy, id) => send(proxy, `${app.url}/notes`, { method: 'POST', body: id });
  const replay = await replayOf(t, async (proxy) => {
    for (const path of ['/items', `/items/${hat}?trace=${randomUUID()}`]) await send(proxy, app.url + path);
    await note(proxy, randomUUID());
  });
  await send(replay, `${app.url}/items`);
  const [item, id] = [(which) => send(replay, `${app.url}/items/${which}?trace=${randomUUID()}`), randomUUID()];
  assert.deepEqual([(await item(cap)).status, (await item(hat)).text], [502, 'hat']);
  const { text, headers } = await note(replay, id);
  assert.deepEqual([text, headers.location], [`saved ${id}`, `/notes/${id}`]);
});

test('a long poll waits for the write that ended it, and a slow answer stays behind the one that overtook it', async (t) => {
  const waiting = [];
  const wait = (_, response) => waiting.push(response);
  const app = await origin(t, { '/poll': wait, '/slow': wait });
  const race = async (proxy, first, second, method) => {
    let isAnswered = false;
    const answer = send(proxy, app.url + first).finally(() => {
      isAnswered = true;
    });
    await until(() => app.saw('GET', first));
    await sleep(150);
    assert.equal(isAnswered, false, first);
    await send(proxy, app.url + second, { method });
    waiting.pop()?.end('first');
    assert.equal((await answer).text, 'first');
  };
  const both = async (proxy) => {
    await race(proxy, '/poll', '/say', 'POST');
    await race(proxy, '/slow', '/quick', 'GET');
  };
  await both(await replayOf(t, both));
});

test('a client that is ahead of the record does not sit through the pauses before its write', async (t) => {
  let stream;
  const app = await origin(t, {
    '/events': (_, response) => (stream = response).writeHead(200, { 'content-type': 'text/event-stream' }).write(': hello\n\n'),
    '/say': (_, response) => response.end(() => stream.write('data: said\n\n')),
  });
  const chat = async (proxy, meanwhile) => {
    const events = await firstPiece(proxy, `${app.url}/events`);
    await meanwhile?.(events);
    await send(proxy, `${app.url}/say`, { method: 'POST' });
    await until(() => events.text.includes('said'));
    return events.text;
  };
  const replay = await replayOf(t, (proxy) =>
    chat(proxy, async (events) => {
      await sleep(3000);
      stream.write(': still here\n\n');
      await until(() => events.text.includes('still'));
    }),
  );
  assert.equal(await chat(replay), ': hello\n\n: still here\n\ndata: said\n\n');
  await replay.stop();
  const [then, now] = [replay.recorded, replay].map((run) => lineFor(run, '/events').timings.total_ms);
  assert.ok(now < then - 500, `${now} ms against ${then} ms`);
});

test('the gate still decides, --live reaches the network, and a server may have moved to another port', async (t) => {
  const [app, moved] = [await origin(t, { '/app.js': 'old', '/data': 'then' }), await origin(t, { '/app.js': 'fixed', '/data': 'now' })];
  const replay = await replayOf(
    t,
    async (proxy) => {
      for (const path of ['/app.js', '/data']) await send(proxy, app.url + path);
      await send(proxy, `${app.url}/order`, { method: 'POST' });
    },
    ['--live', 'any(localhost/*.js)'],
  );
  assert.equal((await send(replay, `${app.url}/order`, { method: 'POST' })).status, 403);
  assert.equal((await send(replay, `${moved.url}/app.js`, { method: 'POST' })).status, 403);
  assert.deepEqual([(await send(replay, `${moved.url}/app.js`)).text, (await send(replay, `${moved.url}/data`)).text], ['fixed', 'then']);
  assert.deepEqual(
    moved.received.map(({ method, path }) => `${method} ${path}`),
    ['GET /app.js'],
  );
});

test("a client's cache and ranges may differ from the recorded one's, and a cookie keeps its lifetime", async (t) => {
  const app = await origin(t, {
    '/style': (request, response) => response.writeHead(request.headers['if-none-match'] ? 304 : 200, { etag: '"1"' }).end('p {}'),
    '/film': serve('video/mp4', '0123456789', { 'content-range': 'bytes 0-9/10' }, 206),
    '/cookie': serve('text/plain', '', {
      'set-cookie': [`kept=1; Expires=${new Date(Date.now() + 3_600_000).toUTCString()}`, 'gone=; Expires=Thu, 01 Jan 1970 00:00:00 GMT'],
    }),
  });
  const replay = await replayOf(t, async (proxy) => {
    await send(proxy, `${app.url}/style`);
    await send(proxy, `${app.url}/style`, { headers: { 'if-none-match': '"1"' } });
    await send(proxy, `${app.url}/film`, { headers: { range: 'bytes=0-' } });
    await send(proxy, `${app.url}/cookie`);
  });
  for (const time of ['first', 'second']) assert.equal((await send(replay, `${app.url}/style`)).text, 'p {}', time);
  const { text, headers } = await send(replay, `${app.url}/film`, { headers: { range: 'bytes=4-6' } });
  assert.deepEqual([text, headers['content-range']], ['456', 'bytes 4-6/10']);
  const [kept, gone] = (await send(replay, `${app.url}/cookie`)).headers['set-cookie'];
  assert.match(kept, /; Max-Age=3[56]\d\d$/);
  assert.doesNotMatch(gone, /Max-Age/);
});

test('streams and a long poll that their page left open stay open', async (t) => {
  const endless = (type, start) => (_, response) => response.writeHead(200, { 'content-type': type }).write(start);
  let polls = 0;
  const app = await origin(t, {
    '/events': endless('text/event-stream', 'data: one\n\n'),
    '/lines': endless('application/x-ndjson', '{"n":1}\n'),
    '/poll': (_, response) => ++polls === 1 && response.end('news'),
  });
  const visit = async (proxy) => {
    const streams = [await firstPiece(proxy, `${app.url}/events`), await firstPiece(proxy, `${app.url}/lines`)];
    assert.deepEqual(
      [...streams.map(({ text }) => text), (await send(proxy, `${app.url}/poll`)).text],
      ['data: one\n\n', '{"n":1}\n', 'news'],
    );
    const poll = (await open(proxy, `${app.url}/poll`)).on('error', () => {}).end();
    await until(() => polls === 2);
    await sleep(300);
    assert.deepEqual([poll.res, ...streams.map(({ complete }) => complete)], [null, false, false]);
    for (const waiting of [poll, ...streams]) waiting.destroy();
    await until(() => proxy.network().length === 4);
  };
  await visit(await replayOf(t, visit));
});

test("a socket's pushes wait for the messages that caused them, and its close is the origin's", async (t) => {
  const app = takeSockets(await origin(t), (peer) => {
    peer.send('welcome');
    peer.on('message', () => {
      peer.send(Buffer.from([1, 2]));
      peer.close(4001, 'done');
    });
  });
  const chat = async (proxy, ...strays) => {
    const client = await socket(t, proxy, `ws://${app.host}/`, ['chat.v2']);
    for (const stray of strays) client.send(stray);
    client.ping();
    await Promise.all([once(client, 'pong'), until(() => client.heard.length)]);
    assert.deepEqual([client.protocol, client.heard], ['chat.v2', ['welcome']]);
    client.send(JSON.stringify({ join: 'room', id: randomUUID() }));
    assert.deepEqual([await client.closed, client.heard[1]], [[4001, 'done'], Buffer.from([1, 2])]);
  };
  const replay = await replayOf(t, chat);
  await chat(replay, 'never said before');
  await replay.stop();
  assert.deepEqual([app.connections, replay.manifest().counts.replay_misses], [1, 1]);
});

test("a binary push keeps its stated length though it held a secret, and echoes this run's id", async (t) => {
  const app = takeSockets(await origin(t), (peer) => peer.on('message', (data) => peer.send(data)));
  const call = async (proxy) => {
    const [id, token] = [randomUUID(), randomUUID()];
    const client = await socket(t, proxy, `ws://${app.host}/?token=${token}`);
    client.send(Buffer.from(`\x02${token},${id}\0`));
    await until(() => client.heard.length);
    return { id, echo: client.heard[0].toString() };
  };
  const { id, echo } = await call(await replayOf(t, call));
  assert.equal(echo, `\x02${'REDACTED_1'.padStart(36, '_')},${id}\0`);
});

test('a body that is cut or lost is a miss that says so, and a packed run replays', async (t) => {
  const app = await origin(t, { '/large': 'x'.repeat(2000), '/small': 'small' });
  const cwd = scratch();
  writeFileSync(join(cwd, 'webwitness.toml'), 'max_response_body = 1000');
  const replay = await replayOf(t, (proxy) => Promise.all(['/large', '/small'].map((path) => send(proxy, app.url + path))), [], cwd);
  assert.match((await send(replay, `${app.url}/large`)).text, /over max_response_body/);
  await webwitness(['pack', 'recorded', '-o', 'kept.tar.zst'], { cwd });
  const bodies = join(replay.recorded.dir, 'bodies');
  for (const name of readdirSync(bodies)) rmSync(join(bodies, name));
  assert.match((await send(replay, `${app.url}/small`)).text, /cannot replay .*bodies\//);
  const unpacked = await startProxy(t, ['--replay', join(cwd, 'kept.tar.zst')]);
  assert.equal((await send(unpacked, `${app.url}/small`)).text, 'small');
});

test('a header that is not ASCII, trailers, and every byte of an odd event stream come back', async (t) => {
  const streams = ['data: one\n\ndata: [DONE]\n', '{"n":1}\n{"n":2}\n{"n"', 'data: one\r\rdata: two\r\r'];
  const app = await origin(t, {
    '/moved': (_, response) => response.writeHead(302, { location: Buffer.from('/café').toString('latin1') }).end(),
    '/summed': (_, response) => {
      response.write('body');
      response.addTrailers({ 'x-sum': '42' });
      response.end();
    },
    ...Object.fromEntries(streams.map((text, index) => [`/${index}`, serve('text/event-stream', text)])),
  });
  const act = async (route) => {
    const [moved, summed, ...rest] = await Promise.all(Object.keys(app.routes).map((path) => send(route, app.url + path)));
    return [Buffer.from(moved.headers.location, 'latin1').toString(), summed.trailers['x-sum'], ...rest.map(({ text }) => text)];
  };
  assert.deepEqual(await act(await replayOf(t, act)), ['/café', '42', ...streams]);
});

test('a socket whose subprotocol held a token opens, and one that its origin dropped is dropped', async (t) => {
  const app = takeSockets(await origin(t), (peer) => peer.send('hello', () => setTimeout(() => peer.terminate(), 50)));
  const token = (signature) => `eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJ0ZWEifQ.${signature.repeat(8)}`;
  const act = async (route, signature = 'first') => {
    const client = await socket(t, route, `ws://${app.host}/`, [token(signature), 'chat']);
    return [client.protocol, (await client.closed)[0], client.heard];
  };
  assert.deepEqual(await act(await replayOf(t, act), 'second'), [token('second'), 1006, ['hello']]);
});

test('a redirect whose body the client did not wait for is replayed', async (t) => {
  const app = await origin(t, {
    '/moved': (_, response) => response.writeHead(302, { location: '/there', 'content-length': 100 }).write('Moved'),
  });
  const replay = await replayOf(t, async (proxy) => {
    (await firstPiece(proxy, `${app.url}/moved`)).destroy();
    await until(() => lineFor(proxy, '/moved')?.error);
  });
  const { status, headers } = await send(replay, `${app.url}/moved`);
  assert.deepEqual([status, headers.location], [302, '/there']);
});
