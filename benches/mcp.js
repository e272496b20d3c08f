// Open, snapshot, fill and click through `webwitness mcp`, recording included, against Playwright MCP on the same page.
//
//   WEBWITNESS=target/release/webwitness node benches/mcp.js [shop] [swagger]
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { browserPath } from '../tests/support/reviewer.js';
import { ROOT, scratch, start, until, WEBWITNESS } from '../tests/support/webwitness.js';
import { against, measure, median, ROUNDS, row, timed } from './support/figures.js';
import { serveApp } from './support/flow.js';

const SERVERS = [
  {
    launch: () => ({ command: WEBWITNESS, args: ['mcp', '--loopback-only', '--browser', browserPath()] }),
    open: (url) => ['browser_open', { url }],
    fill: (ref, text) => ['browser_fill', { ref, text }],
    click: (ref) => ['browser_click', { ref }],
  },
  {
    launch: () => ({
      command: process.execPath,
      args: [
        join(ROOT, 'node_modules/@playwright/mcp/cli.js'),
        '--headless',
        '--isolated',
        '--no-sandbox',
        '--executable-path',
        browserPath(),
        '--config',
        join(ROOT, 'benches/support/playwright-mcp.json'),
      ],
    }),
    open: (url) => ['browser_navigate', { url }],
    fill: (target, text) => ['browser_type', { target, text }],
    click: (target) => ['browser_click', { target }],
  },
];

const refOf = (snapshot, words) =>
  snapshot
    .split('\n')
    .find((line) => line.includes(words))
    ?.match(/(?:@|ref=)(\w*e\d+)/)[1];

/** The four calls twice: with a browser to start, and with that browser running. */
async function round(server, { url, field, text, button, outcome }) {
  const client = new Client({ name: 'benchmark', version: '1' });
  await client.connect(new StdioClientTransport({ ...server.launch(), cwd: scratch(), env: process.env, stderr: 'ignore' }));
  async function call([name, values]) {
    const { content, isError } = await client.callTool({ name, arguments: values });
    const answer = content.map((block) => block.text).join('\n');
    assert.ok(!isError, answer);
    return answer;
  }
  const figures = [];
  for (const visit of ['first', 'second']) {
    const { result, seconds } = await timed(async () => {
      let told = await call(server.open(`${url}?${visit}`));
      // An app may draw itself after the navigation has returned. Only the snapshot that shows it counts as text.
      const snapshot = await until(() => call(['browser_snapshot', {}]).then((lines) => refOf(lines, field) && lines));
      told += snapshot + (await call(server.fill(refOf(snapshot, field), text)));
      return told + (await call(server.click(refOf(snapshot, button))));
    });
    assert.match(await call(['browser_snapshot', {}]), outcome);
    figures.push({ seconds, characters: result.length });
  }
  await client.close();
  return figures;
}

async function compare(name, task) {
  const rounds = SERVERS.map(() => []);
  for (let count = 0; count < ROUNDS; count++) {
    for (const index of count % 2 ? [1, 0] : [0, 1]) rounds[index].push(await round(SERVERS[index], task));
  }
  for (const [what, visit, key, digits] of [
    ['seconds, browser start included', 0, 'seconds', 2],
    ['seconds, browser running', 1, 'seconds', 2],
    ['characters returned', 0, 'characters', 0],
  ]) {
    const [ours, theirs] = rounds.map((figures) => median(figures.map((visits) => visits[visit][key])));
    row(`${name}: ${what}`, ours.toFixed(digits), theirs.toFixed(digits), (ours / theirs).toFixed(2), against('at most 1', ours <= theirs));
  }
}

await measure(['measure', 'webwitness', 'Playwright MCP', 'ratio', 'target'], {
  async shop() {
    const shop = start(['demo-shop']);
    const url = await until(() => shop.stdout.match(/^(.*)\n/)?.[1]);
    await compare('demo shop', {
      url,
      field: 'textbox "Promo code"',
      text: 'LAUNCH15',
      button: 'button "Add Teapot',
      outcome: /Teapot, \$42/,
    }).finally(() => shop.child.kill());
  },
  async swagger() {
    const { url, close } = await serveApp();
    await compare('Swagger UI', {
      url,
      field: 'textbox "Filter by tag',
      text: 'books',
      button: 'List books',
      outcome: /Try it out/,
    }).finally(close);
  },
});
