// `run --replay` in real Chromium, with the origins down.
import assert from 'node:assert/strict';
import test from 'node:test';
import { origin } from '../support/origin.js';
import { takeSockets, withSettings } from '../support/proxy.js';
import { vite } from '../support/vite.js';
import { playwright, record } from '../support/webwitness.js';

const CORS = { 'access-control-allow-origin': '*', 'access-control-allow-headers': 'content-type' };

const board = (api, total) => `
  import { createElement as h, useEffect, useState } from 'react';
  import { createRoot } from 'react-dom/client';
  const [socket, calls] = [new WebSocket('ws://${api}/'), new Map()];
  function Board() {
    const [lines, setLines] = useState([]);
    const show = (line) => setLines((lines) => [...lines, line]);
    useEffect(() => {
      new EventSource('http://${api}/events').onmessage = ({ data }) => show(data);
      socket.onmessage = ({ data }) => { const { id, text } = JSON.parse(data); if (!id || calls.has(id)) show(text); };
    }, []);
    const order = () => fetch('http://${api}/order?_=' + Date.now(), {
      method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify({ key: crypto.randomUUID() }),
    });
    const ask = () => { const id = crypto.randomUUID(); calls.set(id); socket.send(JSON.stringify({ id, ask: 'stock' })); };
    const sum = async () => { const [a, b] = await (await fetch('http://${api}/prices')).json(); show('total ' + (${total})); };
    const buttons = Object.entries({ order, ask, sum }).map(([key, onClick]) => h('button', { key, onClick }, key));
    return h('main', null, buttons, lines.toSorted().map((line) => h('p', { key: line }, line)));
  }
  createRoot(document.querySelector('div')).render(h(Board));`;

const visit = (url, thinking) =>
  playwright(
    async ({ page, mark, sleep, url, thinking }) => {
      await page.goto(url);
      for (const line of ['streaming', 'welcome']) await page.getByText(line).waitFor();
      await sleep(thinking);
      const wasEarly = await page.getByText('ordered').isVisible();
      for (const [name, line] of [
        ['order', 'ordered'],
        ['ask', '7 left'],
        ['sum', 'total'],
      ]) {
        await page.getByRole('button', { name }).click();
        await page.getByText(line).waitFor();
      }
      await mark('done');
      return [wasEarly, ...(await page.locator('p').allInnerTexts())];
    },
    { url, thinking },
  );

test('a React app replays whole with its servers down, and a fix is checked against the recorded answers', async (t) => {
  let stream;
  const api = takeSockets(
    await origin(t, {
      '/events': (_, response) =>
        (stream = response).writeHead(200, { 'content-type': 'text/event-stream', ...CORS }).write('data: streaming\n\n'),
      '/order': ({ method }, response) => response.writeHead(200, CORS).end(() => method === 'POST' && stream.write('data: ordered\n\n')),
      '/prices': (_, response) => response.writeHead(200, CORS).end('["2", "3"]'),
    }),
    (peer) => {
      peer.send('{"text":"welcome"}');
      peer.on('message', (data) => peer.send(JSON.stringify({ id: JSON.parse(data).id, text: '7 left' })));
    },
  );
  const files = { 'index.html': '<div></div><script type="module" src="/board.js"></script>', 'board.js': board(api.host, 'a + b') };
  const front = await vite(t, files, { include: ['react', 'react-dom/client'] });
  const { cwd } = withSettings(`allow = ["write(${api.host})"]`);
  const run = async (id, flags, url, thinking = 0) => {
    const ended = await record(flags, visit(url, thinking), { id, cwd });
    assert.equal(ended.status, 0, ended.stderr);
    return Object.assign(ended, { shown: JSON.parse(ended.stdout) });
  };
  const bug = await run('bug', [], front.url);
  assert.deepEqual(bug.shown, [false, '7 left', 'ordered', 'streaming', 'total 23', 'welcome']);
  await front.close();
  const { connections } = api;

  const again = await run('again', ['--replay', 'bug', '--baseline', 'bug', '--fail-on', 'diff,http-error'], front.url, 1500);
  assert.deepEqual(again.shown, bug.shown);

  const mended = await vite(t, { ...files, 'board.js': board(api.host, '+a + +b') }, { include: ['react', 'react-dom/client'] });
  const fixed = await run('fixed', ['--replay', 'bug', '--live', `any(${mended.host})`], mended.url);
  assert.deepEqual([fixed.shown, api.connections], [bug.shown.with(4, 'total 5'), connections]);
});
