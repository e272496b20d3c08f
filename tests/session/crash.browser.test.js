// However a run ends, it can be read, says what happened, and leaves no process or profile behind.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import net from 'node:net';
import { dirname, join } from 'node:path';
import test from 'node:test';
import { origin } from '../support/origin.js';
import { browserPath } from '../support/reviewer.js';
import { WEBWITNESS, launch, playwright, readers, record, scratch, sleep, startRun, until, webwitness } from '../support/webwitness.js';

/** The ids of the processes whose command lines name `folder`, oldest first. */
const processesUsing = (folder) =>
  execFileSync('ps', ['-axww', '-o', 'pid=,command='], { encoding: 'utf8' })
    .split('\n')
    .filter((line) => line.includes(folder))
    .map((line) => ({ pid: parseInt(line), line }));

/** Starts a run that takes three steps, the last with a POST that is never answered, and then waits. */
async function inMidFlight(t) {
  const shop = await origin(t, {
    '/': '<input aria-label="Note"><button onclick="fetch(\'/order\', { method: \'POST\' })">Order</button>',
    '/order': () => {},
  });
  const run = startRun(
    ['--allow', `POST(${shop.host})`],
    playwright(
      async ({ browser, page, url }) => {
        await page.goto(url);
        await page.fill('input', 'ring twice');
        await page.click('button');
        console.log(process.env.WEBWITNESS_BROWSER);
        await new Promise((resolve) => browser.on('disconnected', resolve));
      },
      { url: shop.url },
    ),
  );
  await until(() => run.stdout && shop.saw('POST', '/order'));
  const folder = dirname(run.stdout.trim());
  assert.ok(processesUsing(folder).length > 1);
  return { run, folder };
}

for (const [signal, status] of [
  ['SIGTERM', 'interrupted'],
  ['SIGKILL', 'incomplete'],
]) {
  test(`after ${signal} with a POST in flight the run is ${status}, and nothing is left`, async (t) => {
    const { run, folder } = await inMidFlight(t);
    run.child.kill(signal);
    await run.ended;
    assert.deepEqual(
      run.steps().map(({ action }) => action),
      ['navigate', 'type', 'click'],
    );
    assert.deepEqual(
      run
        .guard()
        .filter(({ url }) => url.endsWith('/order'))
        .map(({ decision, step }) => [decision, step]),
      [['allowed', 3]],
    );
    const shown = await webwitness(['show', run.dir]);
    assert.match(shown.stdout, new RegExp(`${status}[^]*type "ring twice" in Note`));
    await until(() => !processesUsing(folder).length && !existsSync(folder));
  });
}

test('a browser that is killed leaves a gap, and a sealed run', async (t) => {
  const { run, folder } = await inMidFlight(t);
  const browser = processesUsing(folder).find(({ line }) => line.includes('--remote-debugging-pipe') && !line.includes('--type='));
  process.kill(browser.pid, 'SIGKILL');
  await run.ended;
  assert.match(run.stderr, /gap the browser crashed or was killed/);
  assert.equal(run.steps().length, 3);
  assert.equal((await webwitness(['verify', run.dir])).status, 0);
  await until(() => !processesUsing(folder).length && !existsSync(folder));
});

test('a crashed tab leaves a gap, and the next tab is recorded', async (t) => {
  const app = await origin(t, { '/': '<h1>Fine</h1>' });
  const run = await record(
    [],
    playwright(
      async ({ context, page, url }) => {
        await page.goto(url);
        const session = await context.newCDPSession(page);
        await Promise.all([page.waitForEvent('crash'), void session.send('Page.crash').catch(() => {})]);
        await (await context.newPage()).goto(url);
      },
      { url: app.url },
    ),
  );
  assert.equal(run.status, 0, run.stderr);
  assert.match(run.console().find(({ kind }) => kind === 'gap').text, /crashed/);
  assert.match(run.file(run.steps().at(-1).after.dom), /Fine/);
});

test('when the disk takes no more, writes stop and the run says why', async (t) => {
  const shop = await origin(t, { '/': '<h1>Shop</h1>' });
  const command = playwright(
    async ({ page, url }) => {
      await page.goto(url);
      return page.evaluate(async () => {
        let sent = 0;
        while (sent < 500 && (await fetch(`/order?${'x'.repeat(10_000)}`, { method: 'POST' })).ok) sent++;
        return sent;
      });
    },
    { url: shop.url },
  );
  // A limit on file size fails writes as a full disk does, and needs no privilege.
  const browser = join(scratch(), 'browser');
  writeFileSync(browser, `#!/bin/sh\nulimit -S -f unlimited\nexec '${browserPath()}' "$@"\n`, { mode: 0o755 });
  const run = await launch('bash', [
    '-c',
    'trap "" XFSZ; ulimit -S -f 256; exec "$@"',
    'bash',
    WEBWITNESS,
    'run',
    '--loopback-only',
    '--run-id',
    'run',
    '--browser',
    browser,
    '--allow',
    `POST(${shop.host})`,
    '--',
    ...command,
  ]).ended;
  const { manifest, guard } = readers(join(run.cwd, 'runs/run'));
  assert.equal(run.status, 125, run.stderr);
  assert.match(manifest().failure, /could not write .*File too large/);
  const arrived = shop.received.filter(({ method }) => method === 'POST').length;
  assert.ok(arrived > 0 && arrived < 500);
  assert.equal(arrived, Number(run.stdout));
  assert.equal(manifest().counts.blocked, 1);
  assert.match(run.stderr, /1 blocked/);
  assert.equal(guard().filter(({ method, decision }) => method === 'POST' && decision === 'allowed').length, arrived);
});

test('the relay and the control socket take clients again after the open-files limit was hit', async (t) => {
  const shop = await origin(t);
  const words = ['run', '--loopback-only', '--run-id', 'run', '--', 'sh', '-c', 'echo "$WEBWITNESS_CDP_URL $WEBWITNESS_PROXY"; read -r _'];
  const run = launch('bash', ['-c', 'ulimit -n 96; exec "$@"', 'bash', WEBWITNESS, ...words]);
  t.after(() => (run.child.stdin.end('\n'), run.ended));
  const [relay, proxy] = (await until(() => run.stdout.match(/^(.*)\n/)))[1].split(' ').map((url) => new URL(url));
  const { control } = readers(join(run.cwd, 'runs/run')).manifest();
  const crowd = [...Array(120).fill([relay.port, relay.hostname]), [control]].map((to) => net.connect(...to).on('error', () => {}));
  await Promise.all(crowd.slice(0, -1).map((socket) => once(socket, 'connect')));
  crowd.push(net.connect(control).on('error', () => {}));
  await sleep(500);
  crowd.forEach((socket) => socket.destroy());

  assert.equal((await fetch(`http://${relay.host}/json`)).status, 403);
  assert.equal((await launch(WEBWITNESS, ['pending', '--json'], { cwd: run.cwd }).ended).stdout.trim(), '[]');
  await launch('curl', ['-s', '--proxy', proxy.origin, shop.url], { env: { no_proxy: '', NO_PROXY: '' } }).ended;
  assert.ok(shop.saw('GET', '/'));
});
