// Origins that bend HTTP in ways that Chromium puts up with.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import test from 'node:test';
import { TLSSocket } from 'node:tls';
import { certificate, origin } from '../support/origin.js';
import { listen, open, send, session, startProxy } from '../support/proxy.js';

const tls = certificate();
const FLAGS = ['--upstream-ca', tls.caFile, '--allow-mutations'];
const OK = 'HTTP/1.1 200 OK\r\n';

const QUIRKS = {
  'a body that ends with the connection': ['HTTP/1.0 200 OK\r\n\r\nhello', 200, 'hello'],
  'bare line feeds': ['HTTP/1.1 200 OK\nContent-Length: 5\n\nhello', 200, 'hello'],
  'no reason phrase': ['HTTP/1.1 200\r\nContent-Length: 5\r\n\r\nhello', 200, 'hello'],
  'a status of its own': ['HTTP/1.1 999 Request denied\r\nContent-Length: 5\r\n\r\nhello', 999, 'hello'],
  'a length stated twice': [`${OK}Content-Length: 5\r\nContent-Length: 5\r\n\r\nhello`, 200, 'hello'],
  'a length listed twice': [`${OK}Content-Length: 5, 5\r\n\r\nhello`, 200, 'hello'],
  'a length and chunks': [`${OK}Content-Length: 2\r\nTransfer-Encoding: chunked\r\n\r\n5;x=y\r\nhello\r\n0\r\n\r\n`, 200, 'hello'],
  'chunked stated twice': [`${OK}Transfer-Encoding: chunked\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n0\r\n\r\n`, 200, 'hello'],
  'the identity transfer coding': [`${OK}Transfer-Encoding: identity\r\n\r\nhello`, 200, 'hello'],
  'more than its length': [`${OK}Content-Length: 5\r\n\r\nhello, and more`, 200, 'hello'],
  'a folded and an invalid header': [`${OK}X-Long: a\r\n b\r\nNot A Name: 1\r\nContent-Length : 5\r\n\r\nhello`, 200, 'hello'],
  'a 204 with a length': ['HTTP/1.1 204 No Content\r\nContent-Length: 5\r\n\r\n', 204, ''],
  'a 204 in chunks': ['HTTP/1.1 204 No Content\r\nTransfer-Encoding: chunked\r\n\r\n', 204, ''],
  'a 304 with a length': ['HTTP/1.1 304 Not Modified\r\nContent-Length: 5\r\n\r\n', 304, ''],
  'a 100 that no one asked for': [`HTTP/1.1 100 Continue\r\n\r\n${OK}Content-Length: 5\r\n\r\nhello`, 200, 'hello'],
  'an offer to upgrade': [`${OK}Upgrade: h2\r\nConnection: Upgrade, close\r\nContent-Length: 5\r\n\r\nhello`, 200, 'hello'],
};

/** Answers `/N` with `answers[N]`, and hangs up with no TLS goodbye, as Python's servers do. */
async function abrupt(t, answers) {
  const server = net.createServer((tcp) => {
    const peer = new TLSSocket(tcp, { isServer: true, ...tls }).on('error', () => {});
    peer.once('data', (request) => peer.write(answers[/\/(\d+)/.exec(request)[1]], () => tcp.destroy()));
  });
  return `https://localhost:${await listen(t, server)}`;
}

async function askInHttp2(client, path) {
  const stream = client.request({ ':path': path });
  const [headers] = await once(stream, 'response');
  return { status: headers[':status'], text: (await stream.toArray()).join('') };
}

test('sloppy responses reach clients of either version whole', async (t) => {
  const base = await abrupt(
    t,
    Object.values(QUIRKS).map(([wire]) => wire),
  );
  const proxy = await startProxy(t, FLAGS);
  const client = await session(t, proxy, base);
  for (const [index, [quirk, [, ...expected]]] of Object.entries(QUIRKS).entries()) {
    await t.test(quirk, async () => {
      for (const { status, text } of [await send(proxy, `${base}/${index}`), await askInHttp2(client, `/${index}`)]) {
        assert.deepEqual([status, text], expected);
      }
    });
  }
  await proxy.stop();
  assert.deepEqual(
    proxy.network().filter(({ error }) => error),
    [],
  );
});

test('hanging up without a TLS goodbye still shows where a length or a last chunk was promised', async (t) => {
  const base = await abrupt(t, [`${OK}Content-Length: 9\r\n\r\nhello`, `${OK}Transfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n`]);
  const proxy = await startProxy(t, FLAGS);
  for (const index of [0, 1]) await assert.rejects(send(proxy, `${base}/${index}`), /aborted/);
});

test('an origin may refuse an upload before it has come', async (t) => {
  const app = await origin(t, {}, { tls });
  app.server.removeAllListeners('request').on('request', (_, response) => response.writeHead(413).end('too large'));
  const proxy = await startProxy(t, FLAGS);
  const request = await open(proxy, `${app.url}/`, { method: 'PUT', headers: { 'content-length': 1e9 } });
  const stream = (await session(t, proxy, app.url)).request({ ':method': 'PUT', 'content-length': 1e9 });
  for (const upload of [request, stream]) upload.on('error', () => {}).write(Buffer.alloc(2 << 20));
  const [[response], [headers]] = await Promise.all([once(request, 'response'), once(stream, 'response')]);
  assert.deepEqual([response.statusCode, headers[':status']], [413, 413]);
});

test('what a browser leaves unescaped in an address arrives so, and an address over the limit gets a 414', async (t) => {
  const app = await origin(t);
  const proxy = await startProxy(t);
  const target = "/a[0]|^'*%zz?q={a}|`b`\\^[]%&long=";
  assert.equal((await send(proxy, app.url + target + 'x'.repeat(8000))).status, 200);
  assert.equal((await send(proxy, app.url + target + 'x'.repeat(70_000))).status, 414);
  assert.deepEqual(
    app.received.map(({ url }) => url),
    [target + 'x'.repeat(8000)],
  );
});
