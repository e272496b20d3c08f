// How many one-line faults in a react-admin app `diff` catches, and whether runs of the unchanged app are the same.
// The faults were written by a model. Half of the unchanged runs are made while another process keeps a core busy.
//
//   WEBWITNESS=target/release/webwitness node benches/faults.js [faults] [unchanged]
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { origin, serve } from '../tests/support/origin.js';
import { playwright, record, ROOT, scratch, webwitness } from '../tests/support/webwitness.js';
import { against, measure, row } from './support/figures.js';

const SOURCE = join(ROOT, 'benches/support/admin-app.jsx');
const PACKAGES = join(ROOT, '.tools/react-admin');
const IN_SERVER = ['picture swapped', 'cookie flag', 'cached prices'];
const named = fs.readFileSync(SOURCE, 'utf8').matchAll(/(?:is|when)\('([^']+)'|restyled\('\w+', '\w+', '([^']+)'/g);
const FAULTS = [...new Set([...named].map(([, first, second]) => first ?? second)), ...IN_SERVER];
const cwd = scratch();

function bundle() {
  if (!fs.existsSync(join(PACKAGES, 'node_modules/.bin/esbuild'))) {
    console.error('Installing react-admin from npm into .tools');
    const wanted = ['react-admin@5', 'ra-data-simple-rest@5', 'react@19', 'react-dom@19', 'esbuild'];
    execFileSync('npm', ['install', '--prefix', PACKAGES, '--no-audit', '--no-fund', '--loglevel=error', ...wanted]);
  }
  const flags = ['--bundle', '--minify', '--loader=jsx', '--jsx=automatic', '--log-level=error'];
  return execFileSync('node_modules/.bin/esbuild', flags, { cwd: PACKAGES, input: fs.readFileSync(SOURCE), maxBuffer: 1 << 26 });
}
const app = bundle();

function routes(fault) {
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

async function edit({ page, url, sleep }) {
  await page.goto(url);
  await page.locator('tbody tr').nth(1).locator('td').nth(2).click();
  await page.fill('[name=name]', '');
  await page.keyboard.press('Tab');
  await page.fill('[name=name]', 'Teapot');
  await page.keyboard.press('Enter');
  await sleep(3000);
}

/** The diff of a run with that fault against the first run that was made. */
async function differences(id, fault = '') {
  const closers = [];
  const site = await origin({ after: (close) => closers.push(close) }, routes(fault));
  const run = await record(['--allow-mutations'], playwright(edit, { url: site.url }), { cwd, id });
  closers.forEach((close) => close());
  assert.equal(run.status, 0, run.stderr);
  return webwitness(['diff', 'first', id], { cwd });
}

await differences('first');
await measure(['measure', 'result', 'target'], {
  async faults() {
    let caught = 0;
    for (const fault of FAULTS) {
      const { status, stdout } = await differences(fault.replaceAll(' ', '-'), fault);
      caught += status === 1 && !stdout.startsWith('Inconclusive');
      console.error(`${fault}: ${stdout}`);
    }
    row('faults caught', `${caught} of ${FAULTS.length}`, against('all but 2', caught >= FAULTS.length - 2));
  },
  async unchanged() {
    let same = 0;
    for (let number = 0; number < 10; number++) {
      const busy = number % 2 ? spawn(process.execPath, ['-e', 'for (;;);']) : undefined;
      const { status, stdout } = await differences(`again-${number}`).finally(() => busy?.kill());
      if (status === 0) same++;
      else console.error(stdout);
    }
    row('unchanged runs that are the same', `${same} of 10`, against('all', same === 10));
  },
});
