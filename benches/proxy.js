// The proxy against `mitmdump -w` and a direct connection, with curl as the client and nginx as the origin.
// The guard, redaction and recording are on. The routes take turns, and each figure is a median of five.
//
//   WEBWITNESS=target/release/webwitness node benches/proxy.js [rate] [latency] [transfer] [endurance]
import assert from 'node:assert/strict';
import { closeSync, createReadStream, openSync, readFileSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { launch, scratch } from '../tests/support/webwitness.js';
import { GIGABYTE, nginx, routes, versions } from './proxy/peers.js';
import { ROUNDS, against, measure, median, row, timed } from './support/figures.js';

const REPORT = join(scratch(), 'report');
const PARALLEL = ['--parallel', '--parallel-max', '32'];
/** What a signed-in browser sends, so that redaction has its work. */
const HEADERS = [
  'Accept: application/json',
  'Accept-Language: en-US,en;q=0.9',
  'Authorization: Bearer made-up-4f9a1c77e2b04d13',
  'Cookie: theme=dark; session=made-up-7c9e66797425',
].flatMap((header) => ['--header', header]);

const whole = (value) => Math.round(value).toLocaleString('en-US');

/** Runs curl, and gives the seconds that it took in all and for each request. Every one must succeed. */
async function curl(route, count, ...args) {
  // Reading a pipe would take a share of the processor from what is measured.
  const report = openSync(REPORT, 'w');
  const {
    seconds,
    result: { status, stderr },
  } = await timed(
    () =>
      launch(
        'curl',
        [
          '--disable',
          '--no-progress-meter',
          '--noproxy',
          '',
          '--output',
          '/dev/null',
          '--write-out',
          '%{response_code} %{time_total}\n',
          '--proxy',
          '',
          ...route.flags,
          ...HEADERS,
          ...args,
        ],
        { timeout: 0, stdio: ['ignore', report, 'pipe'] },
      ).ended,
  );
  closeSync(report);
  const each = readFileSync(REPORT, 'utf8')
    .split('\n')
    .filter((line) => /^20[01] /.test(line))
    .map((line) => Number(line.slice(4)));
  assert.deepEqual([status, each.length], [0, count], stderr);
  route.requests = (route.requests ?? 0) + count;
  return { seconds, each };
}

/** Ours must have logged every request, whole. */
async function close(route) {
  await route.stop();
  if (!route.log) return;
  let logged = 0;
  for await (const line of createInterface({ input: createReadStream(route.log) })) {
    const { error, request_body: sent, response_body: received } = JSON.parse(line);
    if (!error && (sent ?? received)?.sha256) logged++;
  }
  assert.equal(logged, route.requests);
  rmSync(dirname(route.log), { recursive: true });
}

/** Starts the three routes for `work`, which gets a function that gives each one's median of a figure. */
async function sideBySide(work) {
  const all = await Promise.all([routes.direct(), routes.webwitness(), routes.mitmdump()]);
  await work(async (figure) => {
    const figures = all.map(() => []);
    for (let round = 0; round < ROUNDS; round++) {
      for (const [index, route] of all.entries()) figures[index].push(await figure(route));
    }
    return figures.map(median);
  }, all);
  for (const route of all) await close(route);
}

const rateOf = async (route, count, url, version) =>
  count / (await curl(route, count, ...PARALLEL, version, `${url}?n=[1-${count}]`)).seconds;

console.log(versions());
const origin = await nginx();
const VERSIONS = [
  ['HTTP/1.1', origin.http1, '--http1.1'],
  ['HTTP/2', origin.http2, '--http2'],
];

await measure(['measure', 'direct', 'webwitness', 'mitmdump', 'ratio', 'target'], {
  rate: () =>
    sideBySide(async (compare, [, , mitmdump]) => {
      const cases = VERSIONS.map(([what, base, version]) => [what, `${base}/small.json`, version]);
      for (const [what, url, version] of [
        ...cases,
        ['HTTP/1.1, each body new and so a file to write', `${origin.http1}/unique.json`, '--http1.1'],
      ]) {
        const [direct, ours, peer] = await compare((route) => rateOf(route, route === mitmdump ? 1000 : 8000, url, version));
        row(
          `requests a second, ${what}`,
          ...[direct, ours, peer].map(whole),
          (ours / peer).toFixed(1),
          against('at least 12', ours >= 12 * peer),
        );
      }
    }),

  latency: () =>
    sideBySide(async (compare) => {
      for (const [what, base, version] of VERSIONS) {
        const [direct, ...others] = await compare(
          async (route) => median((await curl(route, 300, version, `${base}/small.json?n=[1-300]`)).each) * 1e6,
        );
        const [ours, peer] = others.map((micros) => micros - direct);
        row(
          `median latency in µs, ${what}`,
          whole(direct),
          `+${whole(ours)}`,
          `+${whole(peer)}`,
          (ours / peer).toFixed(3),
          against('at most 0.1', ours <= peer / 10),
        );
      }
    }),

  transfer: () =>
    sideBySide(async (compare, [, ...proxies]) => {
      const uploaded = join(origin.uploads, 'large.bin');
      for (const [what, ...args] of [
        ['download', `${origin.http1}/large.bin`],
        ['upload', '--upload-file', origin.large, `${origin.http1}/uploads/`],
      ]) {
        const [direct, ours, peer] = await compare(async (route) => {
          const { seconds } = await curl(route, 1, '--http1.1', ...args);
          if (what === 'upload') assert.equal(statSync(uploaded).size, GIGABYTE);
          rmSync(uploaded, { force: true });
          return GIGABYTE / 1e6 / seconds;
        });
        row(
          `MB a second, 1 GB ${what}`,
          ...[direct, ours, peer].map(whole),
          (ours / peer).toFixed(1),
          against('at least 2', ours >= 2 * peer),
        );
      }
      const [ours, peer] = proxies.map((route) => route.megabytes());
      row('most MB resident meanwhile', '', whole(ours), whole(peer), '', against('under 64', ours < 64));
    }),

  async endurance() {
    // Two proxies take turns, since a machine's own speed drifts over the minutes that this takes.
    const both = [await routes.webwitness(), await routes.webwitness()];
    const batch = (route, count) => rateOf(route, count, `${origin.http1}/small.json`, '--http1.1');
    for (let done = 0; done < 180_000; done += 20_000) await batch(both[1], 20_000);
    const rates = [[], []];
    for (let round = 0; round < 5; round++) {
      for (const [index, route] of both.entries()) rates[index].push(await batch(route, 4000));
    }
    const [first, last] = both.map((route, index) => ({ rate: median(rates[index]), megabytes: route.megabytes() }));
    for (const route of both) await close(route);
    row(
      'requests a second, at 20,000 and at 200,000',
      '',
      `${whole(first.rate)}, ${whole(last.rate)}`,
      '',
      (last.rate / first.rate).toFixed(2),
      against('at least 0.9', last.rate >= 0.9 * first.rate),
    );
    row(
      'MB resident, at 20,000 and at 200,000',
      '',
      `${first.megabytes.toFixed(1)}, ${last.megabytes.toFixed(1)}`,
      '',
      (last.megabytes / first.megabytes).toFixed(2),
      against('at most 1.1', last.megabytes <= 1.1 * first.megabytes),
    );
  },
});
await origin.stop();
