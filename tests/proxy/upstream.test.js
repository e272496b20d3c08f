// Origins that fail, certificates that do not verify, and a proxy behind the proxy.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import http from 'node:http';
import http2 from 'node:http2';
import net from 'node:net';
import { join } from 'node:path';
import test from 'node:test';
import { certificate, closedPort, origin } from '../support/origin.js';
import { listen, open, send, socket, startProxy, takeSockets } from '../support/proxy.js';
import { scratch } from '../support/webwitness.js';

const tls = certificate(['partner.test']);

function selfSigned(...more) {
  const cwd = scratch();
  execFileSync(
    'openssl',
    ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-subj', '/CN=localhost', '-keyout', 'key.pem', '-out', 'cert.pem', ...more],
    { cwd, stdio: 'ignore' },
  );
  return { key: readFileSync(join(cwd, 'key.pem')), cert: readFileSync(join(cwd, 'cert.pem')) };
}

test('each failure of an origin gets a 502 or 504 that names the cause, and a line', async (t) => {
  const raw = async (onData) =>
    `127.0.0.1:${await listen(
      t,
      net.createServer((peer) => peer.once('data', () => onData(peer))),
    )}`;
  const [gone, plain] = [await closedPort(t), await origin(t)];
  const cases = [
    [gone.url, 502, /connection refused/],
    [`https://${plain.host}`, 502, /does not speak TLS/],
    [`http://${await raw((peer) => peer.resetAndDestroy())}`, 502, /closed the connection without answering/],
    [`http://${await raw((peer) => peer.end('220 mail ready\r\n\r\n'))}`, 502, /not valid HTTP/],
    [`http://${await raw(() => {})}`, 504, /silent for 2s; --upstream-timeout/],
    [`https://${await raw(() => {})}`, 504, /silent for 2s/],
  ];
  const proxy = await startProxy(t, ['--upstream-timeout', '2']);

  const answers = await Promise.all(cases.map(([url]) => send(proxy, `${url}/`)));
  await proxy.stop();
  for (const [index, [url, status, cause]] of cases.entries()) {
    const line = proxy.network().find((candidate) => candidate.url === `${url}/`);
    assert.deepEqual([answers[index].status, line.status], [status, status], url);
    assert.match(answers[index].text, cause);
    assert.match(line.error, cause);
  }
});

test('a response that breaks off reaches the client as broken, never as whole', async (t) => {
  let cut;
  const app = await origin(t, {
    '/': (request, response) => {
      response.write('the start');
      cut = () => request.socket.destroy();
    },
  });
  const proxy = await startProxy(t);
  const [response] = await once((await open(proxy, `${app.url}/`)).end(), 'response');
  assert.equal(`${await once(response, 'data')}`, 'the start');
  cut();
  await assert.rejects(response.toArray(), /aborted/);
  await proxy.stop();
  const [{ error, response_body: body }] = proxy.network();
  assert.match(error, /the origin broke off its response/);
  assert.deepEqual([body.size, body.truncated], [9, true]);
});

test('when a pooled connection dies under a request, a read is sent again and a write is not', async (t) => {
  const dieOnce = (request, response) =>
    app.received.filter(({ url }) => url === request.url).length === 1 ? request.socket.destroy() : response.end('again');
  const app = await origin(t, { '/read': dieOnce, '/write': dieOnce, '/disguised': dieOnce });
  const proxy = await startProxy(t, ['--allow-mutations']);
  for (const [path, options, status, arrivals] of [
    ['/read', {}, 200, 2],
    ['/write', { method: 'DELETE' }, 502, 1],
    ['/disguised', { headers: { 'X-HTTP-Method-Override': 'DELETE' } }, 502, 1],
  ]) {
    for (const warming of [1, 2]) await send(proxy, `${app.url}/${warming}`);
    assert.equal((await send(proxy, app.url + path, options)).status, status, path);
    assert.equal(app.received.filter(({ url }) => url === path).length, arrivals, path);
  }
});

test('an HTTP/2 origin that keeps sending its connections away loses no read', async (t) => {
  const server = http2.createSecureServer(tls).on('stream', (stream) => {
    stream.on('error', () => {}).respond();
    stream.end('ok');
    if (stream.id > 10) stream.session.close();
  });
  const url = `https://localhost:${await listen(t, server)}/`;
  const proxy = await startProxy(t, ['--upstream-ca', tls.caFile]);
  await Promise.all(
    Array.from({ length: 6 }, async () => {
      for (let count = 0; count < 12; count++) assert.equal((await send(proxy, url)).text, 'ok');
    }),
  );
});

test('a self-signed certificate gets a 502 with the remedy, which opens that host alone', async (t) => {
  const own = selfSigned();
  const [named, other] = [await origin(t, {}, { tls: own }), await origin(t, {}, { tls: own })];
  const proxy = await startProxy(t, ['--insecure-upstream', named.host]);
  const refused = await send(proxy, other.url);
  assert.equal(refused.status, 502);
  assert.match(refused.text, new RegExp(`self-signed.*--insecure-upstream ${other.host}`));
  assert.equal((await send(proxy, named.url)).text, 'ok');
  await proxy.stop();
  assert.equal(other.received.length, 0);
  assert.match(proxy.stderr, new RegExp(`${named.host} was not verified`));
  assert.match(proxy.manifest().warnings.join(), /was not verified/);
});

test('--upstream-ca takes a self-signed certificate as Windows saves it, and still checks the name', async (t) => {
  const own = selfSigned('-addext', 'subjectAltName=DNS:localhost');
  const file = join(scratch(), 'dev.pem');
  writeFileSync(file, `\ufeff${own.cert.toString().replaceAll('\n', '\r\n')}`);
  const [app, stranger] = [await origin(t, {}, { tls: own }), await origin(t, {}, { tls })];
  const proxy = await startProxy(t, ['--upstream-ca', file]);
  assert.equal((await send(proxy, `https://localhost:${app.port}/`)).text, 'ok');
  assert.match((await send(proxy, app.url)).text, /not valid for name/);
  assert.equal((await send(proxy, stranger.url)).status, 502);
});

test('a corporate proxy carries what is allowed, and neither what is local nor what is denied', async (t) => {
  const password = 'made-up p@ss 4417';
  const [partner, secure, local] = [takeSockets(await origin(t)), await origin(t, {}, { tls }), await origin(t)];
  const carried = [];
  const admits = ({ method, url, headers }) =>
    headers['proxy-authorization'] === `Basic ${btoa(`ada:${password}`)}` && carried.push(`${method} ${url}`);
  const corporate = http.createServer((request, response) => (admits(request) ? response.end('carried') : response.writeHead(407).end()));
  corporate.on('connect', (request, client) => {
    if (!admits(request)) return client.end('HTTP/1.1 407 Who\r\n\r\n');
    const onward = net.connect(request.url.split(':')[1], '127.0.0.1', () => client.write('HTTP/1.1 200 OK\r\n\r\n'));
    onward
      .on('error', () => {})
      .pipe(client)
      .pipe(onward);
  });
  const address = `127.0.0.1:${await listen(t, corporate)}`;
  const chained = (credentials) =>
    startProxy(
      t,
      [
        '--upstream-proxy',
        `http://${credentials}@${address}`,
        '--upstream-ca',
        tls.caFile,
        '--resolve',
        'partner.test=127.0.0.1',
        '--deny',
        'any(partner.test/admin)',
      ],
      { env: { NO_PROXY: `other.test, ${local.host}`, no_proxy: '' } },
    );

  const proxy = await chained(`ada:${encodeURIComponent(password)}`);
  const [overHttp, overTls] = [`http://partner.test:${partner.port}`, `https://partner.test:${secure.port}`];
  for (const url of [overHttp, overTls]) assert.equal((await send(proxy, `${url}/admin`)).status, 403);
  assert.equal((await send(proxy, `${overHttp}/a?b`)).text, 'carried');
  assert.equal((await send(proxy, `${overTls}/`)).text, 'ok');
  await socket(t, proxy, `ws://partner.test:${partner.port}/`);
  assert.equal((await send(proxy, local.url)).text, 'ok');
  assert.deepEqual(carried, [`GET ${overHttp}/a?b`, `CONNECT partner.test:${secure.port}`, `CONNECT partner.test:${partner.port}`]);
  for (const { headers } of [...secure.received, ...local.received]) assert.equal(headers['proxy-authorization'], undefined);
  await proxy.stop();
  const everything =
    proxy.stderr +
    readdirSync(proxy.dir)
      .filter((name) => name.includes('.json'))
      .map(proxy.file);
  for (const spelling of ['p%40ss', 'p@ss', btoa(`ada:${password}`)]) assert.ok(!everything.includes(spelling));

  const stranger = await chained('ada:wrong');
  for (const url of [overHttp, overTls]) assert.match((await send(stranger, `${url}/`)).text, /wants a valid user and password/);
});
