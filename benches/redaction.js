// Whether redaction's time grows no faster than its input, and whether a decision waits for it.
//
//   WEBWITNESS=target/release/webwitness node benches/redaction.js
import { randomBytes } from 'node:crypto';
import { serve } from '../tests/support/origin.js';
import { send, startProxy } from '../tests/support/proxy.js';
import { times } from './support/common.js';
import { against, measure, row, timed } from './support/figures.js';
import { serveRoutes } from './support/flow.js';

const random = (length) => randomBytes(length / 2).toString('hex');
const json = (text) => serve('application/json', text);

/** The seconds from the first of `count` requests until the run is sealed, and the longest that a later write waited. */
async function cost(route, count) {
  const [app, proxy] = [await serveRoutes({ '/': route }), await startProxy({ after() {} })];
  let waited = 0;
  const { seconds } = await timed(async () => {
    for (let sent = 0; sent < count; sent++) await send(proxy, `${app.url}/`);
    for (let sent = 0; sent < 5; sent++)
      waited = Math.max(waited, (await timed(() => send(proxy, `${app.url}/a`, { method: 'POST' }))).seconds);
    await proxy.stop();
  });
  app.close();
  return { seconds, waited };
}

/** `make` gives a route and how often to ask it, for a size in tenths. */
const growth = (name, make) => async () => {
  const [small, large] = [await cost(...make(1)), await cost(...make(10))];
  const ratio = large.seconds / small.seconds;
  row(
    name,
    `${large.seconds.toFixed(2)} s`,
    `${ratio.toFixed(1)} times`,
    `${(large.waited * 1000).toFixed(0)} ms`,
    against('at most 12 times', ratio <= 12),
  );
};

await measure(['input', 'time', 'against a tenth of it', 'a decision waited', 'target'], {
  urls: growth('100,000 signed URLs in a body', (size) => [
    json(JSON.stringify(times(size * 10_000, (at) => `https://cdn.test/${at}?sig=${random(64)}`))),
    1,
  ]),
  cookies: growth('a new 2,000-character cookie in each of 10,000 responses', (size) => [
    (_, response) => response.setHeader('set-cookie', `session=${random(2000)}`).end(),
    size * 1000,
  ]),
  brackets: growth('3.6 MB of `"token":[`', (size) => [json('"token":['.repeat(size * 40_000)), 1]),
  nested: growth('3.6 MB of `{"token":`', (size) => [json('{"token":'.repeat(size * 40_000)), 1]),
});
