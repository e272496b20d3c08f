// A back office made of react-admin's components.
import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { serve } from '../../tests/support/origin.js';
import { ROOT } from '../../tests/support/webwitness.js';

export const SOURCE = join(ROOT, 'benches/support/admin-app.jsx');
const PACKAGES = join(ROOT, '.tools/react-admin');

function bundle() {
  if (!fs.existsSync(join(PACKAGES, 'node_modules/.bin/esbuild'))) {
    console.error('Installing react-admin from npm into .tools');
    const wanted = ['react-admin@5', 'ra-data-simple-rest@5', 'react@19', 'react-dom@19', 'esbuild'];
    execFileSync('npm', ['install', '--prefix', PACKAGES, '--no-audit', '--no-fund', '--loglevel=error', ...wanted]);
  }
  const flags = ['--bundle', '--minify', '--loader=jsx', '--jsx=automatic', '--log-level=error'];
  return execFileSync('node_modules/.bin/esbuild', flags, { cwd: PACKAGES, input: fs.readFileSync(SOURCE), maxBuffer: 1 << 26 });
}
let app;

/** The app and its server, with one fault or none. */
export function adminRoutes(fault) {
  app ??= bundle();
  const product = (id) => ({
    id,
    name: `Product number ${id}`,
    price: id * 3,
    stocked: id % 2 > 0,
    featured: id % 3 > 0,
    picture: id > 35 ? '/far.svg' : '/near.svg',
    notes: '',
  });
  const products = Array.from({ length: 60 }, (_, at) => product(at + 1));
  const picture = (colour) =>
    serve(
      'image/svg+xml',
      `<svg xmlns="http://www.w3.org/2000/svg" width="20" height="20"><circle cx="10" cy="10" r="9" fill="${colour}"/></svg>`,
    );
  const cookie = `session=${randomUUID()}; Path=/${fault === 'cookie flag' ? '' : '; HttpOnly'}`;
  return {
    '/': serve(
      'text/html',
      `<!doctype html><body style="margin:0"><div id="app"></div><footer>Request ${randomUUID()}</footer><script src="/fault.js"></script><script src="/app.js"></script>`,
      { 'set-cookie': cookie },
    ),
    '/fault.js': serve('text/javascript', `FAULT = ${JSON.stringify(fault)}`),
    '/app.js': serve('text/javascript; charset=utf-8', app),
    '/near.svg': picture('teal'),
    '/far.svg': picture(fault === 'picture swapped' ? 'red' : 'navy'),
    '/api/products': (request, response) => {
      const query = new URL(request.url, 'http://app.test').searchParams;
      const [[from, to], [, order]] = ['range', 'sort'].map((name) => JSON.parse(query.get(name)));
      const headers = {
        'content-range': `products ${from}-${to}/60`,
        'cache-control': fault === 'cached prices' ? 'max-age=3600' : 'no-store',
      };
      serve(
        'application/json',
        JSON.stringify((order === 'ASC' ? products : products.toReversed()).slice(from, to + 1)),
        headers,
      )(request, response);
    },
    ...Object.fromEntries(
      products.map((it) => [
        `/api/products/${it.id}`,
        (request, response, body) =>
          serve('application/json', JSON.stringify(Object.assign(it, body.length && JSON.parse(body))))(request, response),
      ]),
    ),
  };
}
