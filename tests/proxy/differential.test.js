// Seeded random exchanges, sent directly and through the proxy, must look the same at both ends.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import http2 from 'node:http2';
import https from 'node:https';
import test from 'node:test';
import { certificate } from '../support/origin.js';
import { listen, open, session, startProxy } from '../support/proxy.js';

const SEED = Number(process.env.SEED ?? 1);
const EXCHANGES = 80;
const HOP_BY_HOP = ['connection', 'keep-alive', 'transfer-encoding', 'te'];
const tls = certificate();

function exchangeOf(seed) {
  let count = 0;
  const below = (limit) => createHash('sha256').update(`${SEED} ${seed} ${count++}`).digest().readUInt32BE() % limit;
  const pick = (...choices) => choices[below(choices.length)];
  const several = (most, make) => Array.from({ length: below(most + 1) }, make);
  const chunks = () => several(3, () => Buffer.alloc(pick(1, 100, 16_384, 70_000), `${below(1e9)}\0\r\n\xff`, 'latin1'));
  const headers = (...usual) => [
    ...several(5, (_, index) => {
      const name = `${pick('X-Mixed-Case', 'x-lower', 'X-UPPER', 'x_odD.name')}-${index}`;
      return [[name, pick('a', 'a, b', '"quoted; x=1"', 'caf\xe9', 'v'.repeat(2000))], ...several(1, () => [name, 'again'])];
    }).flat(),
    ...usual.filter(() => below(2)),
  ];
  const sized = (list, body) => (below(2) ? [...list, ['Content-Length', `${Buffer.concat(body).length}`]] : list);
  const method = pick('GET', 'GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS', 'PROPFIND');
  const upload = ['POST', 'PUT', 'PATCH', 'PROPFIND'].includes(method) ? chunks() : [];
  const status = pick(200, 200, 201, 204, 206, 302, 304, 404, 418, 500, 503);
  const download = [204, 304].includes(status) ? [] : chunks();
  const requestHeaders = headers(['Range', 'bytes=5-'], ['Cookie', 'a=1; b=2'], ['Authorization', 'Bearer made-up-123456']);
  const responseHeaders = headers(['Set-Cookie', 'a=1; Expires=Wed, 01 Jan 2031 00:00:00 GMT'], ['Set-Cookie', 'b=2'], ['ETag', '"1"']);
  const hasTrailers = download.length > 0 && method !== 'HEAD' && below(4) === 0;
  return {
    method,
    status,
    upload,
    download,
    hasTrailers,
    path: `/${seed}/${pick('', 'a/../b', '%2e%2E/x', '/double', 'a%20b;c=d', '~:@!$')}${pick('', '?', '?a=1&a=2', '?q=%ff%2F+|[]')}`,
    reason: pick(undefined, 'As You Like'),
    requestHeaders: upload.length ? sized(requestHeaders, upload) : requestHeaders,
    responseHeaders: download.length && !hasTrailers ? sized(responseHeaders, download) : responseHeaders,
  };
}

const digest = async (body) =>
  createHash('sha256')
    .update(Buffer.concat(await body.toArray()))
    .digest('hex');
const grouped = (pairs) => pairs.reduce((all, [name, value]) => ({ ...all, [name]: name in all ? [all[name], value].flat() : value }), {});

/** Without what a hop may change. HTTP/2 has no case, and Node adds a length only to HTTP/1.1. */
function endToEnd(raw, keepsCase) {
  const pairs = raw.flatMap((name, index) => (index % 2 ? [] : [[keepsCase ? name : name.toLowerCase(), raw[index + 1]]]));
  const ignored = keepsCase ? HOP_BY_HOP : [...HOP_BY_HOP, 'host'];
  return pairs.filter(
    ([name, value]) => !ignored.includes(name.toLowerCase()) && name[0] !== ':' && (keepsCase || `${name} ${value}` !== 'content-length 0'),
  );
}

async function askInHttp1(route, base, { method, path, requestHeaders, upload }) {
  const request = await open(route, base + path, { method, headers: requestHeaders.flat() });
  for (const chunk of upload) request.write(chunk);
  const [response] = await once(request.end(), 'response');
  const body = await digest(response);
  return {
    status: response.statusCode,
    reason: response.statusMessage,
    raw: response.rawHeaders,
    body,
    trailer: response.trailers['x-sum'],
  };
}

async function askInHttp2(client, { method, path, requestHeaders, upload }) {
  const stream = client.request({ ':method': method, ':path': path, ...grouped(requestHeaders) }, { endStream: !upload.length });
  let trailer;
  stream.on('trailers', (trailers) => {
    trailer = trailers['x-sum'];
  });
  for (const chunk of upload) stream.write(chunk);
  const [headers, , raw] = await once(stream.end(), 'response');
  const body = await digest(stream);
  return { status: headers[':status'], raw, body, trailer };
}

for (const [clientVersion, originVersion, scheme] of [
  [1, 1, 'http'],
  [1, 1, 'https'],
  [2, 2, 'https'],
  [2, 1, 'https'],
  [1, 2, 'https'],
]) {
  test(`HTTP/${clientVersion} to an HTTP/${originVersion} origin over ${scheme}`, async (t) => {
    const keepsCase = clientVersion === 1 && originVersion === 1;
    let arrived;
    const answer = async (request, response) => {
      const { method, url, rawHeaders, headers } = request;
      arrived = {
        method,
        url,
        host: headers.host ?? request.authority,
        headers: endToEnd(rawHeaders, keepsCase),
        body: await digest(request),
      };
      const { status, reason, responseHeaders, download, hasTrailers } = exchangeOf(url.split('/')[1]);
      response.sendDate = false;
      if (originVersion === 1) response.writeHead(status, reason, responseHeaders.flat());
      else response.writeHead(status, grouped(responseHeaders));
      if (method !== 'HEAD') for (const chunk of download) response.write(chunk);
      if (hasTrailers) response.addTrailers({ 'x-sum': '42' });
      response.end();
    };
    const makeServer = originVersion === 2 ? http2.createSecureServer : { http, https }[scheme].createServer;
    const base = `${scheme}://localhost:${await listen(t, makeServer({ ...tls, maxHeaderSize: 1 << 20 }, answer))}`;
    const proxy = await startProxy(t, ['--upstream-ca', tls.caFile, '--allow-mutations']);
    const observer = async (route, version) => {
      const client = version === 2 && (await session(t, route, base));
      return async (exchange) => {
        const { raw, reason, ...seen } = await (client ? askInHttp2(client, exchange) : askInHttp1(route, base, exchange));
        return { arrived, ...seen, reason: keepsCase && reason, headers: endToEnd(raw, keepsCase) };
      };
    };
    const [direct, proxied] = [await observer({ ca: readFileSync(tls.caFile) }, originVersion), await observer(proxy, clientVersion)];
    for (let seed = 0; seed < EXCHANGES; seed++) {
      const exchange = exchangeOf(seed);
      const expected = await direct(exchange);
      arrived = undefined;
      assert.deepEqual(await proxied(exchange), expected);
    }
    await proxy.stop();
    assert.deepEqual(
      proxy.network().map(({ error }) => error),
      Array(EXCHANGES).fill(undefined),
    );
  });
}
