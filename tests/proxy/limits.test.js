// Each limit of the proxy, with what happens beyond it.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import { describe, test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { certificate, origin, serve } from '../support/origin.js';
import { lineFor, listen, send, session, startProxy, stored, withSettings } from '../support/proxy.js';
import { sleep, until } from '../support/webwitness.js';

const tls = certificate();
const trusting = ['--upstream-ca', tls.caFile];

describe('limits', { concurrency: true }, () => {
  test('a burst opens six connections at a time, yet responses that never end hold up no others', async (t) => {
    const app = await origin(t, { '/': (_, response) => response.write('endless') }, { tls });
    const unanswered = [];
    const doorman = net.createServer({ pauseOnConnect: true }, (peer) => unanswered.push(peer));
    const url = `https://localhost:${await listen(t, doorman)}`;
    const client = await session(t, await startProxy(t, trusting), url);
    const answers = Array.from({ length: 20 }, () =>
      once(
        client.request().on('error', () => {}),
        'data',
      ),
    );
    await until(() => unanswered.length >= 6);
    await sleep(200);
    assert.equal(unanswered.length, 6);
    const admit = (peer) => app.server.emit('connection', peer);
    doorman.on('connection', admit);
    unanswered.forEach(admit);
    assert.deepEqual((await Promise.all(answers)).map(String), Array(20).fill('endless'));
  });

  test('a client over the limit on connections gets a 503, and the next gets in once one has left', async (t) => {
    const app = await origin(t);
    const proxy = await startProxy(t);
    const idle = [];
    t.after(() => idle.forEach((connection) => connection.destroy()));
    while (idle.length < 2048)
      idle.push(
        ...(await Promise.all(
          Array.from({ length: 64 }, async () => {
            const connection = net.connect(proxy.port, '127.0.0.1').on('error', () => {});
            await once(connection, 'connect');
            return connection;
          }),
        )),
      );
    const { status, text } = await send(proxy, app.url);
    assert.deepEqual([status, app.connections], [503, 0]);
    assert.match(text, /2048 connections at once/);
    idle.pop().destroy();
    await until(async () => (await send(proxy, app.url)).text === 'ok');
  });

  test('bodies over their caps arrive whole, and their records are cut and marked', async (t) => {
    const big = 'x'.repeat(300_000);
    const app = await origin(t, {
      '/chunked': big,
      '/sized': serve('text/plain', big, { 'content-length': big.length }),
      '/bomb': serve('text/plain', gzipSync(big.repeat(100)), { 'content-encoding': 'gzip' }),
      '/exact': big.slice(0, 100_000),
    });
    const proxy = await startProxy(t, ['--allow-mutations'], withSettings('max_response_body = 100000\nmax_request_body = 1000'));
    for (const path of ['/chunked', '/sized']) assert.equal((await send(proxy, app.url + path)).text, big);
    for (const path of ['/bomb', '/exact']) await send(proxy, app.url + path);
    await send(proxy, `${app.url}/upload`, { method: 'PUT', body: big.repeat(10) });
    assert.equal(app.received.at(-1).body.length, 3_000_000);
    await proxy.stop();
    const entries = await stored(proxy);
    for (const path of ['/chunked', '/sized', '/bomb', '/exact']) {
      assert.equal(entries[path].response.content.text.length, 100_000);
      assert.equal(lineFor(proxy, path).response_body.truncated, path === '/exact' ? undefined : true);
    }
    const { size, truncated } = lineFor(proxy, '/upload').request_body;
    assert.deepEqual([size, truncated, entries['/upload'].request.postData.text.length], [3_000_000, true, 1000]);
  });

  test('a head of 100 KiB passes both ways, and one over the limit is refused', async (t) => {
    const app = await origin(t, {
      '/large': serve('text/plain', 'ok', { 'x-large': 'y'.repeat(100_000) }),
      '/huge': serve('text/plain', 'ok', { 'x-large': 'y'.repeat(600_000) }),
    });
    app.server.maxHeaderSize = 1 << 20;
    const proxy = await startProxy(t);
    const large = await send(proxy, `${app.url}/large`, { headers: { 'x-large': 'x'.repeat(100_000) } });
    assert.deepEqual([app.received[0].headers['x-large'].length, large.headers['x-large'].length], [100_000, 100_000]);
    assert.match((await send(proxy, `${app.url}/huge`)).text, /over the limit of 256 KiB/);
    const crowded = Object.fromEntries(Array.from({ length: 1001 }, (_, index) => [`x-${index}`, '1']));
    assert.equal((await send(proxy, `${app.url}/crowded`, { headers: crowded })).status, 431);
    assert.ok(!app.saw('GET', '/crowded'));
    await until(() => /refused unread: its head is over 256 KiB/.test(proxy.manifest().warnings));
  });

  test('an HTTP/2 client has 256 streams open at once, and the rest follow', async (t) => {
    const waiting = [];
    const app = await origin(t, { '/wait': (_, response) => waiting.push(response) }, { tls });
    const client = await session(t, await startProxy(t, trusting), app.url);
    await client.request().toArray();
    const answers = Array.from({ length: 260 }, () => client.request({ ':path': '/wait' }).toArray());
    await until(() => waiting.length >= 256);
    await sleep(200);
    assert.equal(waiting.length, 256);
    app.routes['/wait'] = 'ok';
    for (const response of waiting) response.end('ok');
    assert.deepEqual((await Promise.all(answers)).map(String), Array(260).fill('ok'));
  });

  test('a request over the limit on holds is blocked at once, and says why', async (t) => {
    const app = await origin(t);
    const proxy = await startProxy(t, ['--wait-approval', '120']);
    const writes = Array.from({ length: 257 }, (_, index) => send(proxy, `${app.url}/${index}`, { method: 'DELETE' }).catch(() => {}));
    const { status, text } = await Promise.race(writes);
    assert.deepEqual([status, app.connections], [403, 0]);
    assert.match(text, /256 requests were already waiting/);
    await proxy.stop();
    assert.deepEqual(
      proxy.network().map(({ decision }) => decision),
      Array(257).fill('blocked'),
    );
  });

  test('an origin that never finishes connecting gets a 504', async (t) => {
    const port = await listen(t, net.createServer());
    const { status, text } = await send(await startProxy(t), `https://localhost:${port}/`);
    assert.equal(status, 504);
    assert.match(text, /timed out after 20 s/);
  });
});
