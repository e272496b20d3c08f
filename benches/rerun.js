// Flows from four clients on three apps: whether reruns are the same, how long they take, and whether the export holds.
//
//   WEBWITNESS=target/release/webwitness node benches/rerun.js [django] [swagger] [react-admin]
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { env, host, project } from '../tests/support/clients.js';
import { server } from '../tests/support/mcp.js';
import { exported, recordFlow, rerun } from '../tests/support/rerun.js';
import { ROOT, record } from '../tests/support/webwitness.js';
import { adminRoutes } from './support/admin.js';
import { succeeded } from './support/common.js';
import { djangoProject, serveDjango } from './support/django.js';
import { against, measure, median, row, timed } from './support/figures.js';
import { serveApp, serveRoutes } from './support/flow.js';
import { ADMIN } from './support/flows.js';

const RERUNS = Number(process.env.RERUNS ?? 10);
const FLAGS = ['--allow', 'write(127.0.0.1)'];
const SECRET = ['--secret', 'password=PASSWORD'];
const VARIABLES = { PASSWORD: ADMIN.password };

const endpoint = (things) => [
  ['click', `#operations-${things}-get_${things} .opblock-summary-description`],
  ['click', `#operations-${things}-get_${things} .try-out__btn`],
  ['fill', `#operations-${things}-get_${things} [placeholder=search]`, 'tea'],
  ['click', `#operations-${things}-get_${things} .execute`],
  ['wait', `${things} 3`],
];

let django;
/** `serve(true)` gives the app with the flow's result broken. */
const APPS = {
  django: {
    serve: (isBroken) => serveDjango((django ??= djangoProject()), isBroken && 'MESSAGE_LEVEL = 40'),
    flow: [
      ['fill', '#id_username', ADMIN.username],
      ['fill', '#id_password', ADMIN.password],
      ['click', '#login-form [type=submit]'],
      ['wait', 'Site administration'],
      ...['Editors', 'Readers'].flatMap((name) => [
        ['click', '.model-group td .addlink[href*=group]'],
        ['fill', '#id_name', name],
        ['select', '#id_permissions_from', '3'],
        ['click', '.selector-add'],
        ['click', '[name=_save]'],
        ['wait', 'Select group to change'],
      ]),
      ['click', '#result_list tbody tr:last-child .action-select'],
      ['click', '#result_list tbody tr:last-child a'],
      ['click', '.deletelink'],
      ['click', '#content [type=submit]'],
      ['wait', 'Select group to change'],
    ],
  },
  swagger: {
    serve: (isBroken) => serveApp(isBroken && { '/authors': (_, response) => response.writeHead(500).end() }),
    flow: ['books', 'authors'].flatMap(endpoint),
  },
  'react-admin': {
    serve: (isBroken) =>
      serveRoutes({ ...adminRoutes(''), ...(isBroken && { '/api/products/2': (_, response) => response.writeHead(500).end() }) }),
    flow: [
      ['wait', 'Product number 2'],
      ['click', 'tbody tr:nth-child(2) td:nth-child(3)'],
      ['fill', 'input[name=name]', 'Teapot'],
      ['click', 'button[type=submit]'],
      ['click', 'a[role=menuitem]'],
      ['wait', 'Product number 3'],
    ],
  },
};

/** Each records the flow as the run `run`, and returns something with its `cwd`. */
const CLIENTS = {
  Playwright(url, flow) {
    const calls = { click: 'click', fill: 'fill', select: 'selectOption' };
    const line = ([verb, ...rest]) =>
      verb === 'wait' ? `page.getByText(${JSON.stringify(rest[0])}).first().waitFor()` : `page.${calls[verb]}(...${JSON.stringify(rest)})`;
    return recordFlow(url, `async ({ page, url }) => { await page.goto(url); ${flow.map((step) => `await ${line(step)};`).join('')} }`, {
      flags: FLAGS,
    });
  },
  async 'Playwright MCP'(url, flow) {
    const cwd = project({ 'webwitness.toml': 'allow = ["write(127.0.0.1)"]' });
    const { run, call } = await host([process.execPath, join(ROOT, 'node_modules/@playwright/mcp/cli.js')], { cwd });
    await call('browser_navigate', { url });
    for (const [verb, target, text] of flow) {
      const tools = {
        click: ['click'],
        fill: ['type', { text }],
        select: ['select_option', { values: [text] }],
        wait: ['wait_for', { text: target }],
      };
      await call(`browser_${tools[verb][0]}`, { ...(verb !== 'wait' && { target }), ...tools[verb][1] });
    }
    run.child.stdin.end();
    return succeeded(run.ended);
  },
  'agent-browser'(url, flow) {
    const steps = flow.map(([verb, ...rest]) =>
      verb === 'wait'
        ? [['wait', '--text', ...rest]]
        : [
            ['wait', rest[0]],
            ['scrollintoview', rest[0]],
            [verb, ...rest],
          ],
    );
    const lines = [['open', url], ...steps.flat(), ['close']].map((words) => `agent-browser ${words.map((word) => `'${word}'`).join(' ')}`);
    return succeeded(record(FLAGS, ['sh', '-ec', lines.join('\n')], { cwd: project({}), env }));
  },
  async 'webwitness mcp'(url, flow) {
    const mcp = await server({ after() {} }, FLAGS, { cwd: project({}) });
    await mcp.open(url);
    for (const [verb, selector, text] of flow)
      await mcp.call(
        `browser_${verb}`,
        { click: { selector }, fill: { selector, text }, select: { selector, values: [text] }, wait: { text: selector } }[verb],
      );
    await mcp.call('start_new_run', {});
    await mcp.client.close();
    return mcp;
  },
};

async function compare(name) {
  const { serve, flow } = APPS[name];
  for (const [client, take] of Object.entries(CLIENTS).filter(([client]) => client.includes(process.env.CLIENT ?? ''))) {
    const first = await serve();
    const { result: run, seconds } = await timed(() => take(first.url, flow).finally(first.close));
    /** Every use has a new server, on another port. */
    async function withApp(isBroken, use) {
      const app = await serve(isBroken);
      return use([...SECRET, '--origin', `${new URL(first.url).host}=${new URL(app.url).host}`]).finally(app.close);
    }
    const reruns = [];
    while (reruns.length < RERUNS) reruns.push(await withApp(false, (flags) => timed(() => rerun(run, [...FLAGS, ...flags], VARIABLES))));
    const same = reruns.filter(({ result }) => result.status === 0 || console.error(run.cwd, result.said)).length;
    const ratio = median(reruns.map((it) => it.seconds)) / seconds;
    const tested = (isBroken) => withApp(isBroken, async (flags) => (await exported(run, flags)).test(VARIABLES));
    const [sound, broken] = [await tested(false), await tested(true)];
    if (sound.status) console.error(run.cwd, sound.stdout);
    assert.match(sound.stdout + broken.stdout, /passed|failed/);
    const holds = sound.status === 0 && broken.status === 1;
    const result = `${sound.status ? 'fails' : 'passes'}, and ${broken.status ? 'fails' : 'passes'} when broken`;
    row(
      name,
      client,
      `${same} of ${RERUNS}`,
      `${ratio.toFixed(2)} of ${seconds.toFixed(1)} s`,
      result,
      against('all', same === RERUNS && ratio <= 1 && holds),
    );
  }
}

await measure(
  ['app', 'client', 'same', 'time', 'export', 'target'],
  Object.fromEntries(Object.keys(APPS).map((name) => [name, () => compare(name)])),
);
