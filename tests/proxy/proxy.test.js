// What passes through the proxy arrives as it was sent, and is logged.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import http2 from 'node:http2';
import { join } from 'node:path';
import test from 'node:test';
import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import { certificate, origin, serve } from '../support/origin.js';
import { connect, lineFor, listen, open, send, session, startProxy, stored, withSettings } from '../support/proxy.js';
import { scratch, sleep, until, webwitness } from '../support/webwitness.js';

const LONG_NAME = `${'a'.repeat(60)}.${'b'.repeat(60)}.test`;
const NAMES = [LONG_NAME, 'xn--bcher-kva.test', 'under_score.test'];
const tls = certificate(NAMES);
const trusting = ['--upstream-ca', tls.caFile];

test('a blocked request opens no connection, and an allowed one arrives, over HTTP and HTTPS', async (t) => {
  const proxy = await startProxy(t, [...trusting, '--allow', 'POST(localhost/cart)']);
  for (const app of [await origin(t), await origin(t, {}, { tls })]) {
    const blocked = await send(proxy, `${app.url}/order`, { method: 'POST', body: 'x' });
    assert.equal(blocked.status, 403);
    assert.ok(blocked.headers['x-webwitness-blocked']);
    assert.match(blocked.text, /app is not at fault/);
    assert.equal(app.connections, 0);
    assert.equal((await send(proxy, `${app.url}/cart`, { method: 'POST', body: 'item' })).text, 'ok');
    assert.deepEqual(
      app.received.map(({ path, body }) => `${path} ${body}`),
      ['/cart item'],
    );
  }
  assert.equal((await proxy.stop()).status, 0);
  assert.deepEqual(
    proxy
      .network()
      .map(({ decision, status }) => `${decision} ${status}`)
      .sort(),
    ['allowed 200', 'allowed 200', 'blocked 403', 'blocked 403'],
  );
  assert.equal((await webwitness(['verify', proxy.dir])).status, 0);
});

test('the command fails on a block only when asked, and refuses bad input before it makes a run', async (t) => {
  const app = await origin(t);
  const proxy = await startProxy(t, ['--fail-on', 'blocked']);
  await send(proxy, app.url, { method: 'DELETE' });
  assert.equal((await proxy.stop()).status, 1);
  const notPem = join(scratch(), 'notes.txt');
  writeFileSync(notPem, 'hello');
  for (const [flags, message] of [
    [['--listen', app.host], /cannot listen on .*another port/],
    [['--listen', 'nonsense'], /such as 127\.0\.0\.1:8080/],
    [['--upstream-ca', notPem], /notes\.txt: it holds no certificate/],
    [['--replay', 'latest'], /--replay: there is no latest run/],
  ]) {
    const { status, stderr, cwd } = await webwitness(['proxy', ...flags]);
    assert.equal(status, 2);
    assert.match(stderr, message);
    assert.deepEqual(readdirSync(cwd), []);
  }
});

test('clients verify the certificate for every kind of host', async (t) => {
  const [v4, v6] = [await origin(t, {}, { tls }), await origin(t, {}, { tls, address: '::1' })];
  const proxy = await startProxy(t, [...trusting, ...NAMES.flatMap((name) => ['--resolve', `${name}=127.0.0.1`])]);
  for (const url of [v4.url, v6.url, ...['localhost', ...NAMES].map((name) => `https://${name}:${v4.port}`)]) {
    assert.equal((await send(proxy, `${url}/`)).text, 'ok', url);
  }
});

test('connections to an origin are reused', async (t) => {
  const app = await origin(t, { '/sized': serve('text/plain', 'ok', { 'content-length': 2 }) });
  const proxy = await startProxy(t);
  for (let count = 0; count < 20; count++) await send(proxy, `${app.url}/${count % 2 ? 'sized' : 'chunked'}`);
  assert.ok(app.connections <= 3, `${app.connections} connections`);
});

test('an HTTP/2 origin gets one connection, and its trailers reach clients of either version', async (t) => {
  const server = http2.createSecureServer(tls, async (request, response) => {
    const body = Buffer.concat(await request.toArray());
    response.addTrailers({ 'grpc-status': '0' });
    response.end(`${request.httpVersion} ${request.authority} ${body}`);
  });
  let sessions = 0;
  const host = `localhost:${await listen(
    t,
    server.on('session', () => sessions++),
  )}`;
  const proxy = await startProxy(t, [...trusting, '--allow-mutations']);
  const old = await send(proxy, `https://${host}/`, { method: 'POST', body: 'one' });
  assert.deepEqual([old.text, old.trailers], [`2.0 ${host} one`, { 'grpc-status': '0' }]);
  const stream = (await session(t, proxy, `https://${host}`)).request({ ':method': 'POST' }).end('two');
  const [[trailers], body] = await Promise.all([once(stream, 'trailers'), stream.toArray()]);
  assert.deepEqual([`${body}`, trailers['grpc-status'], sessions], [`2.0 ${host} two`, '0', 1]);
  await proxy.stop();
  assert.equal(proxy.network()[0].protocol, 'HTTP/2');
});

test('Expect: 100-continue gets 100 when allowed, and a prompt 403 when denied', async (t) => {
  const app = await origin(t);
  const proxy = await startProxy(t, ['--allow', 'PUT(localhost/yes)', '--deny', 'PUT(localhost/no)']);
  for (const [path, expected] of [
    ['/yes', [100, 200]],
    ['/no', [403]],
    ['/unruled', [403]],
  ]) {
    const request = await open(proxy, app.url + path, { method: 'PUT', headers: { Expect: '100-continue', 'Content-Length': 4 } });
    const statuses = [];
    request.on('information', ({ statusCode }) => statuses.push(statusCode)).on('continue', () => request.end('body'));
    statuses.push((await once(request, 'response'))[0].statusCode);
    request.destroy();
    assert.deepEqual(statuses, expected);
  }
  assert.deepEqual(
    app.received.map(({ path, body }) => `${path} ${body}`),
    ['/yes body'],
  );
});

test('early hints arrive before the response is ready', async (t) => {
  let finish;
  const app = await origin(t, {
    '/': (_, response) => {
      response.writeEarlyHints({ link: '</app.css>; rel=preload; as=style' });
      finish = () => response.end('late');
    },
  });
  const request = (await open(await startProxy(t), `${app.url}/`)).end();
  const [hint] = await once(request, 'information');
  assert.deepEqual([hint.statusCode, hint.headers.link], [103, '</app.css>; rel=preload; as=style']);
  finish();
  assert.equal(`${await (await once(request, 'response'))[0].toArray()}`, 'late');
});

test('a client that leaves cancels the request at the origin, and the log says so', async (t) => {
  let closed = 0;
  const app = await origin(t, { '/wait': (_, response) => response.on('close', () => closed++) }, { tls });
  const proxy = await startProxy(t, trusting);
  const request = (await open(proxy, `${app.url}/wait`)).on('error', () => {}).end();
  const stream = (await session(t, proxy, app.url)).request({ ':path': '/wait' });
  await until(() => app.received.length === 2);
  request.destroy();
  stream.close(http2.constants.NGHTTP2_CANCEL);
  await until(() => closed === 2 && proxy.network().length === 2);
  for (const { status, error } of proxy.network()) assert.deepEqual([status, error], [null, 'the client cancelled it']);
});

test('a slow reader slows the origin', async (t) => {
  const chunk = Buffer.alloc(1 << 20);
  let sent = 0;
  const app = await origin(t, {
    '/': async (_, response) => {
      for (; sent < 500; sent++) if (!response.write(chunk)) await once(response, 'drain');
    },
  });
  const [response] = await once((await open(await startProxy(t), `${app.url}/`)).end(), 'response');
  await until(async () => {
    const before = sent;
    await sleep(300);
    return sent === before;
  });
  assert.ok(sent < 100, `${sent} MiB left the origin unread`);
  response.destroy();
});

test('encoded bodies pass unchanged, and are stored decoded and redacted', async (t) => {
  const json = Buffer.from('{"user":"ada","access_token":"made-up-7f3a9c2e5b"}');
  // A zstd frame of one uncompressed block.
  const zstd = Buffer.concat([
    Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0x20, json.length, ((json.length << 3) | 1) & 255, json.length >> 5, 0]),
    json,
  ]);
  const wires = {
    '/gzip': ['gzip', gzipSync(json)],
    '/deflate': ['deflate', deflateSync(json)],
    '/raw': ['deflate', deflateRawSync(json)],
    '/br': ['br', brotliCompressSync(json)],
    '/zstd': ['zstd', zstd],
    '/twice': ['gzip, br', brotliCompressSync(gzipSync(json))],
    '/cut': ['zstd', zstd.subarray(0, -9)],
    '/unknown': ['rot13', json],
  };
  const app = await origin(t);
  const proxy = await startProxy(t);
  for (const [path, [encoding, wire]] of Object.entries(wires)) {
    app.routes[path] = serve('application/json', wire, { 'content-encoding': encoding });
    assert.deepEqual((await send(proxy, app.url + path)).bytes, wire);
  }
  await proxy.stop();
  const entries = await stored(proxy);
  for (const path of Object.keys(wires)) {
    if (['/cut', '/unknown'].includes(path)) assert.match(lineFor(proxy, path).response_body.omitted, /^undecodable/);
    else assert.equal(entries[path].response.content.text, '{"user":"ada","access_token":"REDACTED_1"}', path);
  }
  assert.equal(readdirSync(join(proxy.dir, 'bodies')).length, 1);
});

test('a tunnel that holds neither HTTP nor TLS is refused, and nothing is dialled', async (t) => {
  const app = await origin(t);
  const proxy = await startProxy(t, [...trusting, '--allow-mutations']);
  for (const scheme of ['http', 'https']) {
    const tunnel = await connect(proxy, `${scheme}://${app.host}`);
    tunnel.write('SSH-2.0-client\r\n');
    await once(tunnel.resume(), 'close');
  }
  await until(() => proxy.guard().length === 2);
  for (const { method, decision } of proxy.guard()) assert.deepEqual([method, decision], ['CONNECT', 'blocked']);
  assert.equal(app.connections, 0);
});

test('a passthrough host sees the client itself and leaves no line, unless it is production', async (t) => {
  const [model, plain, live] = [await origin(t, {}, { tls }), await origin(t), await origin(t, {}, { tls })];
  const settings = withSettings(`passthrough = ${JSON.stringify([model.host, plain.host, live.host])}`);
  const proxy = await startProxy(t, ['--production', live.host], settings);
  const trustingOnlyTheOrigin = { port: proxy.port, ca: readFileSync(tls.caFile) };
  for (const app of [model, plain]) {
    assert.equal((await send(trustingOnlyTheOrigin, `${app.url}/chat`, { method: 'POST', body: 'prompt' })).text, 'ok');
  }
  await assert.rejects(send(trustingOnlyTheOrigin, live.url));
  await proxy.stop();
  assert.equal(live.connections, 0);
  assert.deepEqual(
    proxy.network().map(({ decision }) => decision),
    ['blocked'],
  );
});

test('every one of many parallel requests gets its line', async (t) => {
  const app = await origin(t, {}, { tls });
  const proxy = await startProxy(t, trusting);
  const client = await session(t, proxy, app.url);
  await Promise.all(
    Array.from({ length: 20 }, async (_, lane) => {
      for (let count = 0; count < 50; count++) await client.request({ ':path': `/${lane}/${count}` }).toArray();
    }),
  );
  await proxy.stop();
  assert.equal(
    new Set(
      proxy
        .network()
        .filter(({ status, error }) => status === 200 && !error)
        .map(({ url }) => url),
    ).size,
    1000,
  );
});
