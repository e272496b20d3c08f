// WebSockets: carried as they are, with each message from the client judged.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import test from 'node:test';
import { certificate, origin } from '../support/origin.js';
import { socket, startProxy, stored, takeSockets } from '../support/proxy.js';
import { until, webwitness } from '../support/webwitness.js';

const tls = certificate();
const echo = (peer) => peer.on('message', (data, binary) => peer.send(data, { binary }));
const address = (app, path = '/') => app.url.replace('http', 'ws') + path;

for (const [scheme, options] of [
  ['ws', {}],
  ['wss', { tls }],
]) {
  test(`${scheme}: messages, fragments, pings, the subprotocol and the close all pass, and are recorded`, async (t) => {
    let peer;
    const app = takeSockets(await origin(t, {}, options), (opened) => echo((peer = opened)));
    const proxy = await startProxy(t, ['--upstream-ca', tls.caFile, '--allow', 'write(localhost/chat)']);
    const client = await socket(t, proxy, address(app, '/chat'), ['chat.v2']);
    assert.deepEqual([client.protocol, client.extensions], ['chat.v2', '']);
    const [large, pinged] = [Buffer.alloc(300_000, 7), once(peer, 'ping')];
    client.send('{"password":"made-', { fin: false });
    client.ping('between');
    client.send('up-9921"}');
    client.send(large);
    assert.equal(`${await pinged}`, 'between');
    await until(() => client.heard.length === 2);
    assert.deepEqual(client.heard, ['{"password":"made-up-9921"}', large]);
    peer.close(4001, 'bye');
    assert.deepEqual(await client.closed, [4001, 'bye']);
    await proxy.stop();
    const messages = (await stored(proxy))['/chat']._webSocketMessages;
    assert.deepEqual(
      messages.filter(({ data }) => data.includes('password')).map(({ type, data }) => `${type} ${data}`),
      ['send {"password":"REDACTED_1"}', 'receive {"password":"REDACTED_1"}'],
    );
    assert.deepEqual([messages.length, messages.at(-1).data], [5, 'bye']);
  });

  test(`${scheme}: pushes arrive with no rule, and a message closes the socket with 1008 unsent`, async (t) => {
    let closed;
    const app = takeSockets(await origin(t, {}, options), (peer) => {
      closed = once(peer, 'close');
      peer.send('welcome');
    });
    const proxy = await startProxy(t, ['--upstream-ca', tls.caFile]);
    const client = await socket(t, proxy, address(app));
    await until(() => client.heard.length);
    client.send('delete ', { fin: false });
    client.send('everything');
    const [code, reason] = await client.closed;
    assert.deepEqual([code, (await closed)[0], client.heard, app.heard], [1008, 1008, ['welcome'], []]);
    assert.match(reason, /no rule allows it/);
    assert.deepEqual(
      proxy.guard().map(({ method, decision }) => `${method} ${decision}`),
      ['MESSAGE blocked'],
    );
  });
}

test('a dropped message is not sent, and its socket stays open', async (t) => {
  const app = takeSockets(await origin(t));
  const client = await socket(t, await startProxy(t, ['--drop', 'write(localhost/metrics)']), address(app, '/metrics'));
  client.send('beacon');
  client.ping();
  await once(client, 'pong');
  assert.deepEqual(app.heard, []);
});

test("an origin's refusal reaches the client, and a production socket is never dialled", async (t) => {
  const [app, live] = [await origin(t), takeSockets(await origin(t))];
  app.server.on('upgrade', (_, peer) => peer.end('HTTP/1.1 401 Unauthorized\r\nContent-Length: 0\r\n\r\n'));
  const proxy = await startProxy(t, ['--production', live.host]);
  await assert.rejects(socket(t, proxy, address(app)), /401/);
  await assert.rejects(socket(t, proxy, address(live)), /403/);
  assert.equal(live.connections, 0);
});

test('a message over the limit closes the socket with 1009 before its bytes have come', async (t) => {
  const app = takeSockets(await origin(t));
  const client = await socket(t, await startProxy(t, ['--allow-mutations']), address(app));
  client._socket.write(Buffer.from([0x82, 0xff, 0, 0, 0, 0, 0x10, 0, 0, 0, 1, 2, 3, 4]));
  const [code, reason] = await client.closed;
  assert.deepEqual([code, app.heard], [1009, []]);
  assert.match(reason, /limit of 64 MiB/);
});

test('a held message keeps its place while pings pass, and its hold lapses when the client leaves', async (t) => {
  const app = takeSockets(await origin(t));
  const proxy = await startProxy(t, ['--wait-approval', '120']);
  const pending = async () => JSON.parse((await webwitness(['pending', '--json'], { cwd: proxy.cwd })).stdout);
  const client = await socket(t, proxy, address(app));
  client.send('first');
  client.send('second');
  client.ping();
  await once(client, 'pong');
  const [{ id }] = await pending();
  assert.deepEqual(app.heard, []);
  await webwitness(['approve', id], { cwd: proxy.cwd });
  await until(async () => app.heard.length && (await pending()).length);
  client.terminate();
  await until(async () => !(await pending()).length);
  assert.deepEqual(app.heard, ['first']);
});
