// Mock origins on loopback that keep their own log of what reached them.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { join } from 'node:path';
import { scratch } from './webwitness.js';

/**
 * Starts an origin that closes with the test `t`. `routes` maps a path to HTML, or to a handler
 * `(request, response, body)`; any other path answers `ok`. `received` lists the requests that arrived.
 */
export async function origin(t, routes = {}, { tls, address = '127.0.0.1' } = {}) {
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
  await once(server.listen(0, address), 'listening');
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

/** A route that answers with `body` as `type`. */
export const serve =
  (type, body, headers = {}, status = 200) =>
  (_, response) =>
    response.writeHead(status, { 'content-type': type, ...headers }).end(body);

/** A throwaway CA (`caFile`) and a certificate from it for loopback and `names`. */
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
