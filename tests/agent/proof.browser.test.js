// The proof of a fix: edits and checks as steps, the lines that never ran, and reruns on recorded data.
import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { html, refOf, server } from '../support/mcp.js';
import { origin } from '../support/origin.js';
import { repository } from '../support/repository.js';
import { exported, rerun } from '../support/rerun.js';
import { viteIn } from '../support/vite.js';
import { readers, until, webwitness } from '../support/webwitness.js';

const CART = `export function total(prices) {
  return prices.reduce((sum, price) => sum + price, 1);
}
`;
const MAIN = `import { total } from './cart.js';
import './shop.css';
const show = (prices) => {
  document.querySelector('#total').textContent = '$' + total(prices);
};
show(await (await fetch('/api/cart')).json());
document.querySelector('#add').onclick = async () => {
  const response = await fetch('/api/cart', { method: 'POST', body: '7' });
  if (response.ok) show(await response.json());
};
`;
const FILES = {
  'index.html': html('<h1>Cart</h1><button id="add">Add</button><p id="total"></p><script type="module" src="/main.js"></script>'),
  'main.js': MAIN,
  'cart.js': CART,
  'shop.css': 'h1 {\n  color: green;\n}\n',
  'server.py': 'TAX = 1\n',
  '.env': 'API_KEY=first-key-0123456789\n',
};
const TOTAL = { claim: 'the total is the sum', selector: '#total', text: '$12' };

/** Starts a shop under Vite, with its data on the same port, and an MCP server in its repository. */
async function shop(t, flags = ['--allow', 'write(localhost)']) {
  const { cwd } = repository(FILES);
  const prices = [5];
  const api = (request, response) => {
    if (request.method === 'POST') prices.push(7);
    response.setHeader('content-type', 'application/json').end(JSON.stringify(prices));
  };
  const app = await viteIn(t, cwd, { api });
  const agent = await server(t, flags, { cwd });
  await agent.open(app.url);
  async function edit(files) {
    const edits = () => agent.steps().filter((step) => step.files?.length).length;
    const before = edits();
    for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
    await until(async () => (await agent.call('mark_step', { label: 'edited' })) && edits() > before);
  }
  return { agent, cwd, prices, edit, proof: (...words) => webwitness(['proof', ...words], { cwd }) };
}

test('a wrong total behind a write is proved fixed under hot reload, with no write sent again', async (t) => {
  const { agent, cwd, prices, edit, proof } = await shop(t);
  await agent.call('browser_click', { selector: '#add' });
  const ref = refOf(await agent.call('browser_snapshot'), 'paragraph');
  assert.match(await agent.call('expect', { claim: TOTAL.claim, ref, text: '$12' }), /found: "\$13".*FAILED/s);
  await edit({ 'cart.js': CART.replace('price, 1', 'price, 0'), '.env': 'API_KEY=second-key-0123456789\n' });
  const reply = await agent.call('rerun', { replay_data: true });
  assert.match(reply, /Fixed: 1 claim failed before, and holds now/);
  assert.match(reply, /\[-\$13-\]\{\+\$12\+\}/);
  assert.deepEqual(prices, [5, 7]);

  const click = agent.steps().find(({ action }) => action === 'click');
  assert.match(agent.file(click.after.dom), /\$13/);
  const files = agent.steps().flatMap((step) => step.files ?? []);
  assert.match(files.find(({ path }) => path === 'cart.js').patch, /^\+.*price, 0\);$/m);
  assert.equal(files.find(({ path }) => path === '.env').omitted, 'secret');
  assert.doesNotMatch(agent.file('steps.jsonl'), /key-0123456789/);
  assert.deepEqual([agent.manifest().status, agent.manifest().failure], ['failed', '1 failed check']);

  const { status, stdout } = await proof();
  assert.equal(status, 0, stdout);
  for (const part of [/^## ✅ Fixed/, /failed before, holds now/, /```diff/, /first run, sent: `POST/, /second run, simulated/]) {
    assert.match(stdout, part);
  }
  assert.doesNotMatch(stdout, /key-0123456789/);
  await webwitness(['report', 'latest', '-o', 'runs/report.html'], { cwd });
  assert.match(readFileSync(join(cwd, 'runs/report.html'), 'utf8'), /"proof":\{"tone":"good"/);

  // An edit that fixes nothing must not be credited with data that has changed, nor with an earlier proof.
  writeFileSync(join(cwd, 'cart.js'), CART.replace('sum + price', 'price + sum'));
  assert.match((await proof()).stderr, /cart\.js has changed since the latest rerun/);
  prices.splice(0, 2, 4);
  assert.match(await agent.call('rerun'), /Not fully verified: .* the server's data was not the same/);
});

test('a fix that does not work, and code that never ran, each give a proof that says so', async (t) => {
  const { agent, edit, proof } = await shop(t, []);
  await agent.run(`route /api/cart --body [5,7]`);
  await agent.call('browser_click', { selector: '#add' });
  await agent.call('expect', TOTAL);
  await agent.fail('browser_wait', { text: 'A guess', timeout: 100 });
  await edit({ 'cart.js': CART.replace('price, 1', 'price, 2') });
  assert.match(await agent.call('rerun'), /Not fixed: 1 claim fails now/);
  assert.equal((await proof()).status, 1);

  const unclicked = `document.querySelector('h1').onclick = () => {\n  undefinedFunction();\n};\n`;
  const changes = {
    'cart.js': CART.replace('price, 1', 'price, 0'),
    'main.js': MAIN + unclicked,
    'shop.css': `${FILES['shop.css']}.banner {\n  color: red;\n}\n`,
    'server.py': 'TAX = 2\n',
  };
  for (const [name, text] of Object.entries(changes)) writeFileSync(join(agent.cwd, name), text);
  assert.match(await agent.call('rerun'), /Not fully verified: 1 claim failed before, and holds now, but \d changed lines never ran/);
  const { status, stdout } = await proof();
  assert.equal(status, 1);
  assert.match(stdout, /never ran: `main\.js:(11-)?12`/);
  assert.match(stdout, /applied to no element: `shop\.css:4-5`/);
  assert.match(stdout, /could not be measured: it runs on the server.*`server\.py`/);
  assert.doesNotMatch(stdout.split('### Not verified')[1], /cart\.js/);
});

test('a browser profile within the project is neither an edit nor uncommitted work', async (t) => {
  const { agent, cwd, edit } = await shop(t, ['--profile', 'signed-in']);
  await edit({ 'cart.js': CART.replace('1)', '0)') });
  await agent.call('start_new_run');
  await agent.open('about:blank');
  assert.ok(existsSync(join(cwd, 'signed-in/Default')));
  const uncommitted = readers(join(cwd, 'runs/run-2')).file('code.jsonl');
  assert.match(uncommitted, /cart\.js/);
  assert.doesNotMatch(agent.file('steps.jsonl') + uncommitted, /signed-in/);
});

test('a wait and a diagnosis are checks, and `reset` runs before a rerun', async (t) => {
  const { cwd } = repository({ 'webwitness.toml': 'reset = "echo done > runs/was-reset"\n', 'page.html': '' });
  const page = (width) => html(`<div style="width:${width}px">Wide</div><p><span>$16.75</span><span>0 in stock</span>`);
  writeFileSync(join(cwd, 'page.html'), page(600));
  const app = await origin(t, {
    '/': (_, response) => response.setHeader('content-type', 'text/html').end(readFileSync(join(cwd, 'page.html'))),
  });
  const agent = await server(t, [], { cwd });
  await agent.open(app.url);
  assert.match(await agent.call('browser_snapshot'), /\$16\.75 0 in stock/);
  await agent.run('viewport 375 667');
  await agent.call('diagnose_layout');
  await agent.fail('browser_wait', { text: 'Saved', timeout: 200 });
  await agent.call('start_new_run');
  const shown = await webwitness(['show', 'run'], { cwd });
  assert.match(shown.stdout, /^failed \(2 failed checks\)/);

  writeFileSync(join(cwd, 'page.html'), `${page(300)}<p>Saved`);
  const again = await rerun({ cwd });
  assert.match(again.said, /Fixed: 2 claims failed before, and hold now/);
  assert.match(again.said, /code: page\.html \(\+1 −1\)/);
  assert.ok(existsSync(join(cwd, 'runs/was-reset')));

  const { test: runExported } = await exported({ cwd }, [], again.manifest().id);
  assert.equal((await runExported()).status, 0);
  writeFileSync(join(cwd, 'page.html'), `${page(600)}<p>Saved`);
  assert.equal((await runExported()).status, 1);
});

test('the server remembers a password that it typed, and says when the settings have changed', async (t) => {
  const form = html('<form method="post" action="/in"><input type="password" name="password"><button>In</button></form>');
  const app = await origin(t, { '/': form });
  const agent = await server(t, ['--allow', 'write(127.0.0.1)']);
  for (const text of ['wrong-horse-1', 'right-horse-2']) {
    await agent.open(app.url);
    await agent.call('browser_fill', { selector: 'input', text, submit: true });
  }
  await agent.call('rerun');
  const sent = app.received.filter(({ method }) => method === 'POST').map(({ body }) => String(body));
  assert.deepEqual(
    sent,
    ['wrong-horse-1', 'right-horse-2', 'wrong-horse-1', 'right-horse-2'].map((text) => `password=${text}`),
  );

  writeFileSync(join(agent.cwd, 'webwitness.toml'), 'production = ["shop.test"]\n');
  assert.match(await agent.open(app.url), /settings have changed.*restarts/);
});
