// Swagger UI and the Quill editor from npm, a page that polls, and the command that takes an app through its flow.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { origin, serve } from '../../tests/support/origin.js';
import { browserPath, unguarded } from '../../tests/support/reviewer.js';
import { ROOT } from '../../tests/support/webwitness.js';

const PREFIX = join(ROOT, '.tools/bench');

const THINGS = ['books', 'authors', 'loans', 'shelves', 'readers', 'fines'];

const operation = (things, summary, parameter) => ({
  tags: [things],
  summary,
  parameters: [{ schema: { type: 'string' }, ...parameter }],
  responses: { 200: { description: 'Found', content: { 'application/json': { schema: { $ref: '#/components/schemas/Item' } } } } },
});
const API = {
  openapi: '3.0.3',
  info: { title: 'Library', version: '1.0' },
  paths: Object.fromEntries(
    THINGS.flatMap((things) => [
      [`/${things}`, { get: operation(things, `List ${things}`, { name: 'search', in: 'query' }) }],
      [`/${things}/{id}`, { get: operation(things, `One of the ${things}`, { name: 'id', in: 'path', required: true }) }],
    ]),
  ),
  components: { schemas: { Item: { type: 'object', properties: { id: { type: 'integer' }, name: { type: 'string' } } } } },
};

const POLLING = `<!doctype html><title>Jobs</title><h1>Jobs</h1><p id="waiting"></p><p id="taken"></p>
  ${Array.from({ length: 10 }, (_, row) => `<p><button>Take job ${row + 1}</button></p>`).join('')}
  <script>
    let count = 0;
    for (const button of document.querySelectorAll('button')) button.onclick = () => (taken.textContent = ++count + ' taken');
    async function poll() {
      waiting.textContent = (await (await fetch('/waiting')).json()) + ' waiting';
      setTimeout(poll, 300);
    }
    poll();
  </script>`;

/** Serves on loopback until `close()`. */
export async function serveRoutes(routes) {
  let close;
  const { url } = await origin({ after: (closer) => (close = closer) }, routes);
  return { url, close };
}

export const servePolling = () => serveRoutes({ '/': POLLING, '/waiting': serve('application/json', '7') });

/** Installs an npm package if it is missing. Returns a function that makes the route for one of its files. */
function filesOf(name, version) {
  const folder = join(PREFIX, 'node_modules', name);
  if (!existsSync(folder)) {
    console.error(`Installing ${name} from npm into .tools`);
    execFileSync('npm', ['install', '--prefix', PREFIX, '--ignore-scripts', '--no-audit', '--no-fund', `${name}@${version}`], {
      stdio: ['ignore', 2, 2],
    });
  }
  return (path, type) => [`/${path}`, serve(type, readFileSync(join(folder, path)))];
}

/** Serves a rich text editor on loopback until `close()`. */
export function serveEditor() {
  const file = filesOf('quill', 2);
  const page = `<!doctype html><title>Notes</title><link rel="stylesheet" href="/dist/quill.snow.css"><div id="notes"></div>
    <script src="/dist/quill.js"></script><script>new Quill('#notes', { theme: 'snow' })</script>`;
  return serveRoutes(Object.fromEntries([['/', page], file('dist/quill.snow.css', 'text/css'), file('dist/quill.js', 'text/javascript')]));
}

/** Serves Swagger UI on loopback until `close()`. */
export async function serveApp(otherRoutes) {
  const file = filesOf('swagger-ui-dist', 5);
  const json = (value) => serve('application/json', JSON.stringify(value));
  return serveRoutes(
    Object.fromEntries([
      [
        '/',
        `<!doctype html><title>Library</title><link rel="stylesheet" href="/swagger-ui.css"><div id="app"></div>
      <script src="/swagger-ui-bundle.js"></script>
      <script>SwaggerUIBundle({ url: '/api.json', dom_id: '#app', filter: true, validatorUrl: null })</script>`,
      ],
      file('swagger-ui.css', 'text/css'),
      file('swagger-ui-bundle.js', 'text/javascript'),
      ['/api.json', json(API)],
      ...THINGS.map((things) => [`/${things}`, json([1, 2, 3].map((id) => ({ id, name: `${things} ${id}` })))]),
      ...Object.entries(otherRoutes || {}),
    ]),
  );
}

/**
 * A flow's command, to be run alone or wrapped. Alone, its browser gets `flags`. With `trace`, Playwright's tracing writes
 * that file, with these `snapshots`. It prints the `seconds` from its first action until its context has closed, and the
 * machine's `cpuAtStart`.
 */
export function flow(name, url, { trace, snapshots = true, flags = unguarded().args } = {}) {
  const task = { name, url, installed: browserPath(), flags, trace, snapshots };
  return [process.execPath, join(ROOT, 'benches/support/flow-client.js'), JSON.stringify(task)];
}
