// What an origin refuses unprocessed is sent again, and nothing else is; and requests in forms that few clients use.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http2 from 'node:http2';
import net from 'node:net';
import test from 'node:test';
import { certificate, origin } from '../support/origin.js';
import { listen, send, session, startProxy } from '../support/proxy.js';

const tls = certificate();
const WRITING = ['--allow-mutations', '--upstream-ca', tls.caFile];
const { NGHTTP2_REFUSED_STREAM, NGHTTP2_HTTP_1_1_REQUIRED, NGHTTP2_INTERNAL_ERROR } = http2.constants;

/** An HTTPS origin of either version. `refuse` may give a code with which to reset a stream, once its body has come. */
async function refusingOrigin(t, refuse) {
  const taken = [];
  const server = http2.createSecureServer({ ...tls, allowHTTP1: true }, async (request, response) => {
    request.stream?.on('error', () => {});
    const body = Buffer.concat(await request.toArray().catch(() => [])).toString();
    const code = request.stream && refuse(request, body);
    if (code) return request.stream.close(code);
    taken.push(body);
    response.end(request.httpVersion);
  });
  return { taken, url: `https://127.0.0.1:${await listen(t, server)}` };
}

test('a write is sent again after REFUSED_STREAM or HTTP_1_1_REQUIRED, and after no other reset', async (t) => {
  const seen = [];
  const codes = { '/busy': NGHTTP2_REFUSED_STREAM, '/broken': NGHTTP2_INTERNAL_ERROR, '/old': NGHTTP2_HTTP_1_1_REQUIRED };
  const app = await refusingOrigin(t, ({ url }) => !seen.includes(url) && seen.push(url) && codes[url]);
  const proxy = await startProxy(t, WRITING);
  const body = (path) => path.repeat(300_000);
  const answers = [];
  for (const path of Object.keys(codes)) answers.push(await send(proxy, app.url + path, { method: 'POST', body: body(path) }));
  assert.deepEqual(
    answers.map(({ status, text }) => (status === 200 ? text : status)),
    ['2.0', 502, '1.1'],
  );
  assert.ok(app.taken.length === 2 && app.taken[0] === body('/busy') && app.taken[1] === body('/old'));
});

test('writes that cross a GOAWAY all arrive once', async (t) => {
  const taken = [];
  const server = http2.createSecureServer(tls).on('session', (connection) => {
    let count = 0;
    connection
      .on('error', () => {})
      .on('stream', async (stream, { ':path': path }) => {
        stream.on('error', () => {});
        if (++count === 40) connection.goaway(0, stream.id);
        if (count > 40) return;
        taken.push(`${path} ${await stream.toArray()}`);
        stream.respond({}, { endStream: true });
      });
  });
  const [url, proxy] = [`https://127.0.0.1:${await listen(t, server)}`, await startProxy(t, WRITING)];
  const client = await session(t, proxy, url);
  const lane = async (_, first) => {
    for (let number = first; number < 400; number += 20) {
      const [headers] = await once(
        client
          .request({ ':method': 'POST', ':path': `/${number}` })
          .end(`${number}`)
          .resume(),
        'response',
      );
      assert.equal(headers[':status'], 200, headers['x-webwitness-error']);
    }
  };
  await Promise.all(Array.from({ length: 20 }, lane));
  assert.deepEqual(taken.sort(), Array.from({ length: 400 }, (_, number) => `/${number} ${number}`).sort());
});

test('an origin that refuses a large upload and hangs up on it is heard every time', async (t) => {
  const refuse = (peer) =>
    peer.pause().write('HTTP/1.1 413 Too Large\r\nContent-Length: 3\r\nConnection: close\r\n\r\nbig', () => peer.destroy());
  const port = await listen(
    t,
    net.createServer((peer) => peer.once('data', () => refuse(peer))),
  );
  const proxy = await startProxy(t, WRITING);
  for (let round = 0; round < 12; round++) {
    const { status, text } = await send(proxy, `http://127.0.0.1:${port}/`, {
      method: 'POST',
      body: Buffer.alloc(8 << 20),
      headers: { Connection: 'keep-alive' },
    });
    assert.deepEqual([status, text], [413, 'big']);
  }
});

test('a query with no path passes, and an address that is not valid is refused with a reason; both are logged whole', async (t) => {
  const [app, proxy] = [await origin(t), await startProxy(t)];
  const ask = async (target) => {
    const client = net.connect(proxy.port, '127.0.0.1');
    client.write(`GET ${target} HTTP/1.1\r\nHost: ${app.host}\r\nConnection: close\r\n\r\n`);
    return Buffer.concat(await client.toArray()).toString();
  };
  assert.match(await ask(`${app.url}?page=1`), /^HTTP\/1.1 200/);
  assert.match(await ask(`${app.url}/find?f={"a":1}`), /^HTTP\/1.1 400[^]*did not send this request.*percent-encode/);
  await proxy.stop();
  assert.deepEqual(
    app.received.map(({ url }) => url),
    ['/?page=1'],
  );
  assert.deepEqual(
    proxy.network().map(({ url, decision }) => [url, decision]),
    [
      [`${app.url}/?page=1`, 'allowed'],
      [`${app.url}/find?f={"a":1}`, 'blocked'],
    ],
  );
});

test('HTTP/2 without TLS reaches an origin that speaks only that', async (t) => {
  const url = `http://127.0.0.1:${await listen(
    t,
    http2.createServer((request, response) => response.end(request.scheme)),
  )}`;
  const client = await session(t, await startProxy(t), url);
  assert.equal(`${await client.request({ ':path': '/' }).toArray()}`, 'http');
});
