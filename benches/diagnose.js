// `diagnose_layout` with no element: on the healthy pages of four apps, and on faults planted in one of them.
//
//   WEBWITNESS=target/release/webwitness node benches/diagnose.js [django] [swagger] [admin] [templates] [faults]
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { extname, join } from 'node:path';
import { server } from '../tests/support/mcp.js';
import { serve } from '../tests/support/origin.js';
import { ROOT } from '../tests/support/webwitness.js';
import { adminRoutes } from './support/admin.js';
import { djangoProject, serveDjango } from './support/django.js';
import { against, measure, median, row, timed } from './support/figures.js';
import { serveApp, serveRoutes } from './support/flow.js';
import { ADMIN } from './support/flows.js';

const TEMPLATES = join(ROOT, '.tools/bench/node_modules/admin-lte');
// Its package leaves out the plugins that every page needs, and depends on them.
const FOLDERS = {
  '': '.',
  '/plugins/jquery': '../jquery/dist',
  '/plugins/bootstrap': '../bootstrap/dist',
  '/plugins/fontawesome-free': '../@fortawesome/fontawesome-free',
  '/plugins/overlayScrollbars': '../overlayscrollbars',
};
const TYPES = { '.html': 'text/html', '.css': 'text/css', '.js': 'text/javascript', '.svg': 'image/svg+xml' };
const FAULTS = { 'card cut off': /clipped/, 'count unreadable': /unreadable/, 'name clipped': /cut-off/, 'pages dead': /pointer events/ };

/** Calls `visit` with a server and a `look`, and gives what each look found. */
async function looks(app, visit) {
  const [closers, found] = [[app.close], []];
  const mcp = await server({ after: (close) => closers.push(close) }, ['--clock', 'now', '--allow', `write(${new URL(app.url).host})`]);
  await visit(mcp, async (name) => found.push({ name, ...(await timed(() => mcp.call('diagnose_layout'))) }));
  for (const close of closers) await close();
  return found;
}

/** What is reported is printed, since an app's page may have a real fault. */
async function healthy(title, app, visit) {
  const found = await looks(app, visit);
  const lines = (severity) =>
    found.flatMap(({ name, result }) =>
      result
        .split('\n')
        .filter((line) => line.startsWith(severity))
        .map((line) => `${name}: ${line}`),
    );
  const [errors, warnings] = [lines('error'), lines('warning')];
  for (const line of [...errors, ...warnings]) console.error(line);
  const seconds = median(found.map(({ seconds }) => seconds)).toFixed(2);
  row(title, found.length, `${errors.length} errors, ${warnings.length} warnings`, `${seconds} s`, against('no error', !errors.length));
}

await measure(['app', 'pages', 'found', 'median time', 'target'], {
  async django() {
    const app = await serveDjango(djangoProject());
    await healthy("Django's admin", app, async (mcp, look) => {
      await mcp.open(app.url);
      await look('sign-in');
      await mcp.call('browser_fill', { selector: '#id_username', text: ADMIN.username });
      await mcp.call('browser_fill', { selector: '#id_password', text: ADMIN.password, submit: true });
      for (const size of ['1280 720', '390 800']) {
        await mcp.run(`viewport ${size}`);
        for (const path of ['', 'auth/user/', 'auth/user/1/change/', 'auth/group/add/', 'auth/user/1/delete/', 'password_change/']) {
          await mcp.open(app.url + path);
          await look(`${path} at ${size}`);
        }
      }
    });
  },

  async swagger() {
    const app = await serveApp();
    await healthy('Swagger UI', app, async (mcp, look) => {
      await mcp.open(app.url);
      for (const text of ['List books', 'Try it out', 'Execute']) {
        await mcp.call('browser_click', { selector: `text=${text}` });
        await look(text);
      }
    });
  },

  async admin() {
    const app = await serveRoutes(adminRoutes());
    await healthy('react-admin', app, async (mcp, look) => {
      await mcp.open(app.url);
      const clicks = [
        'tbody [type=checkbox]',
        '[aria-label="Close menu"]',
        '.MuiTablePagination-select [role=combobox]',
        '[role=option]',
        'text=Product number 2',
      ];
      for (const selector of clicks) {
        await mcp.call('browser_click', { selector });
        await look(selector);
      }
    });
  },

  async templates() {
    if (!fs.existsSync(TEMPLATES)) {
      console.error('Installing admin-lte from npm into .tools');
      execFileSync('npm', [
        'install',
        '--prefix',
        join(TEMPLATES, '../..'),
        '--ignore-scripts',
        '--no-audit',
        '--no-fund',
        '--loglevel=error',
        'admin-lte@3.1',
      ]);
    }
    const route = (file) => (request, response) =>
      serve(TYPES[extname(file)] ?? 'application/octet-stream', fs.readFileSync(file))(request, response);
    const routesOf = ([place, folder]) =>
      fs
        .readdirSync(join(TEMPLATES, folder), { recursive: true })
        .filter((path) => extname(path) && !path.startsWith('node_modules'))
        .map((path) => [`${place}/${path}`, route(join(TEMPLATES, folder, path))]);
    const app = await serveRoutes(Object.fromEntries(Object.entries(FOLDERS).flatMap(routesOf)));
    await healthy('AdminLTE', app, async (mcp, look) => {
      // Some of its pictures are on other hosts, which a benchmark does not reach.
      await mcp.open(`${app.url}/starter.html`);
      const picture = '<svg xmlns="http://www.w3.org/2000/svg" width="300" height="150"/>';
      await mcp.call('browser_run', { command: 'route https://*placehold*', args: ['--content-type', 'image/svg+xml', '--body', picture] });
      for (const path of fs.readdirSync(TEMPLATES, { recursive: true }).filter((path) => /^(index|pages\/).*\.html$/.test(path))) {
        await mcp.open(`${app.url}/${path}`);
        await look(path);
      }
    });
  },

  async faults() {
    for (const [fault, kind] of Object.entries(FAULTS)) {
      const app = await serveRoutes(adminRoutes(fault));
      const [{ result, seconds }] = await looks(app, async (mcp, look) => {
        await mcp.open(app.url);
        await mcp.call('browser_wait', { text: 'Product number 2' });
        await look();
      });
      console.error(result);
      row(
        `react-admin, ${fault}`,
        1,
        result.match(/^(error|warning) \(.*?\)/m)?.[0] ?? 'nothing',
        `${seconds.toFixed(2)} s`,
        against('named', kind.test(result)),
      );
    }
  },
});
