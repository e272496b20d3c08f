// Mock HTTP servers on loopback that log the requests that reach them.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import { join } from 'node:path';
import { scratch } from './webwitness.js';

/**
 * Starts an origin that closes with the test `t`. `routes` maps a path to HTML, or to a handler
 * `(request, response, body)`; any other path answers `ok`. `received` lists the requests that arrived.
 */
export async function origin(t, routes = {}, { tls, address = '127.0.0.1', port = 0 } = {}) {
  const server = tls ? https.createServer(tls) : http.createServer();
  const mock = { server, routes, received: [], connections: 0 };
  const sockets = new Set();
  server.on('connection', (socket) => {
    mock.connections++;
    sockets.add(socket);
  });
  server.on('request', (request, response) => {
    const { method, url, headers } = request;
    const entry = { method, url, path: url.split('?')[0], headers };
    mock.received.push(entry);
    const chunks = [];
    request
      .on('data', (chunk) => chunks.push(chunk))
      .on('end', () => {
        entry.body = Buffer.concat(chunks);
        const route = routes[entry.path] ?? 'ok';
        if (typeof route === 'function') return route(request, response, entry.body);
        response.writeHead(200, { 'content-type': 'text/html; charset=utf-8', 'access-control-allow-origin': '*' }).end(route);
      });
  });
  await once(server.listen(port, address), 'listening');
  t.after(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  mock.port = server.address().port;
  mock.host = `${address.includes(':') ? `[${address}]` : address}:${mock.port}`;
  mock.url = `${tls ? 'https' : 'http'}://${mock.host}`;
  mock.saw = (method, path) => mock.received.some((entry) => entry.method === method && entry.path === path);
  return mock;
}

/**
 * An address that refuses connections until the test `t` ends. It is the near end of an open connection, so no server
 * can be given its port meanwhile.
 */
export async function closedPort(t) {
  const server = net.createServer((peer) => peer.on('error', () => {}));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const holder = net.connect({ host: '127.0.0.1', port: server.address().port, localAddress: '127.0.0.1' });
  await once(holder, 'connect');
  holder.on('error', () => {});
  t.after(() => {
    holder.destroy();
    server.close();
  });
  const host = `127.0.0.1:${holder.localPort}`;
  return { host, url: `http://${host}` };
}

/** A route that answers with `body` as `type`. */
export const serve =
  (type, body, headers = {}, status = 200) =>
  (_, response) =>
    response.writeHead(status, { 'content-type': type, ...headers }).end(body);

/** Creates a throwaway CA (`caFile`), and a `key` and `cert` signed by it for loopback and the host `names`. */
export function certificate(names = []) {
  const cwd = scratch();
  const issue = (name, ...more) =>
    execFileSync(
      'openssl',
      [
        'req',
        '-x509',
        '-newkey',
        'ec',
        '-pkeyopt',
        'ec_paramgen_curve:prime256v1',
        '-nodes',
        '-days',
        '2',
        '-subj',
        `/CN=mock ${name}`,
        '-keyout',
        `${name}.key`,
        '-out',
        `${name}.pem`,
        ...more,
      ],
      { cwd, stdio: 'ignore' },
    );
  const alternatives = ['IP:127.0.0.1', 'IP:::1', ...['localhost', ...names].map((name) => `DNS:${name}`)];
  issue('authority');
  issue(
    'origin',
    '-CA',
    'authority.pem',
    '-CAkey',
    'authority.key',
    '-addext',
    'basicConstraints=CA:FALSE',
    '-addext',
    'extendedKeyUsage=serverAuth',
    '-addext',
    `subjectAltName=${alternatives}`,
  );
  const read = (name) => readFileSync(join(cwd, name));
  return { caFile: join(cwd, 'authority.pem'), key: read('origin.key'), cert: read('origin.pem') };
}
