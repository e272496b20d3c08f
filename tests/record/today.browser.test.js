// The freeze tells no server a falsehood, and runs on different days and under different seeds are still the same.
import assert from 'node:assert/strict';
import test from 'node:test';
import { diff, edits } from '../support/diff.js';
import { origin, serve } from '../support/origin.js';
import { recordFlow, rerun } from '../support/rerun.js';
import { playwright, record, scratch, startRun, until, start } from '../support/webwitness.js';

const allowing = (app) => ['--allow', `write(${app.host})`];
const saved = (app) => app.received.filter(({ method }) => method === 'POST').map(({ body }) => String(body));
const save = async ({ page, url }) => {
  await page.goto(url);
  await Promise.all([page.waitForEvent('response', (it) => it.request().method() === 'POST'), page.click('button')]);
};
const saving = (value) => `<button onclick="fetch('/save', { method: 'POST', body: ${value} })">Save</button>`;
const assertNow = (time) => assert.ok(Math.abs(time - Date.now()) < 120_000, new Date(time).toJSON());

test("a saved form holds today's date, though the baseline and the run that is taken again had another", async (t) => {
  const app = await origin(t, { '/': saving('Date.now()') });
  const pinned = await recordFlow(app.url, save, { flags: [...allowing(app), '--clock', '2020-02-03'] });
  const command = playwright(save, { url: app.url });
  await record(allowing(app), command);
  const gated = await record([...allowing(app), '--baseline', 'run', '--fail-on', 'changed'], command, { cwd: pinned.cwd, id: 'gated' });
  const again = await rerun(pinned, allowing(app));
  const [then, ...times] = saved(app).map(Number);
  assert.equal(new Date(then).toJSON().slice(0, 10), '2020-02-03');
  assert.equal(times.length, 3, gated.stderr + again.said);
  times.forEach(assertNow);
  assert.equal(again.status, 0, again.said);
});

test('a "due today" filter, a fresh token and a cookie that expired yesterday behave as they do alone', async (t) => {
  const app = await origin(t, {
    '/token': (request, response) => serve('application/json', JSON.stringify({ issued: Date.now() }))(request, response),
  });
  const run = await record(
    [],
    playwright(
      async ({ page, url, sleep }) => {
        await page.goto(url);
        const leads = [];
        for (let round = 0; round < 8; round++) {
          // A client's own short pauses do not move the clock, so it falls behind.
          for (let pause = 0; pause < 5; pause++) await page.evaluate(() => 0).then(() => sleep(60));
          leads.push(await page.evaluate(async () => -(await (await fetch('/token')).json()).issued + Date.now()));
        }
        for (let reload = 0; reload < 12; reload++) await page.reload();
        const cookie = await page.evaluate(
          (expired) => {
            document.cookie = `old=1; expires=${expired}`;
            return document.cookie;
          },
          new Date(Date.now() - 86_400_000).toUTCString(),
        );
        return { leads, cookie, lead: (await page.evaluate(() => Date.now())) - Date.now() };
      },
      { url: app.url },
    ),
  );
  const { leads, cookie, lead } = JSON.parse(run.stdout || assert.fail(run.stderr));
  assert.deepEqual([leads.filter((it) => it < 0), cookie], [[], '']);
  assert.ok(Math.abs(lead) < 3000, `the page's clock is ${lead} ms ahead`);
});

test('a replay takes the recorded clock and seed', async (t) => {
  const [app, cwd] = [await origin(t, { '/': '<script>window.read = [Date.now(), Math.random()]</script>' }), scratch()];
  const command = playwright(({ page, url }) => page.goto(url).then(() => page.evaluate(() => window.read)), { url: app.url });
  const live = await record(allowing(app), command, { cwd });
  const replayed = await record([...allowing(app), '--replay', 'run'], command, { cwd, id: 'replayed' });
  const [[was, drawn], [now, again]] = [live, replayed].map(({ stdout }) => JSON.parse(stdout));
  assert.equal(again, drawn);
  assert.equal(now, live.manifest().freeze.clock + 1000);
  assert.ok(was >= now);
});

test('ids from Math.random repeat only while no write can arrive, or under --seed, and are noise', async (t) => {
  const html = `<button>Save</button><p id="out"></p><script>
    const letters = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789';
    onclick = async () => {
      const ids = [
        Math.random().toString(36), Math.random().toString(36).slice(2, 8), Math.random().toString(16).slice(-10),
        Date.now().toString(36) + Math.random().toString(36).slice(2), 'n' + Date.now(), Math.floor(100000 + Math.random() * 900000),
        Array.from({ length: 8 }, () => letters[Math.floor(Math.random() * letters.length)]).join(''), Math.random(),
      ];
      out.textContent = 'Saved ' + ids.join(' as ') + ' with code ' + CODE;
      out.dataset.note = ids[1];
      await fetch('/notes/' + ids[1], { method: 'POST', body: JSON.stringify({ ids }) });
    };
  </script>`;
  const [app, cwd] = [await origin(t, { '/': html.replace('CODE', '"x7k2pq"') }), scratch()];
  const firstId = async (id, flags) => {
    const run = await record(flags, playwright(save, { url: app.url }), { cwd, id });
    return [run.file(run.steps().at(-1).after.dom).match(/Saved (\S+)/)[1], run.manifest().freeze.seed];
  };
  const [[a, seed], [b]] = [await firstId('a', allowing(app)), await firstId('b', allowing(app))];
  assert.deepEqual(
    saved(app).map((body) => JSON.parse(body).ids[0]),
    [a, b],
  );
  assert.notEqual(a, b);
  const same = await diff(cwd, 'a', 'b');
  assert.deepEqual([same.verdict, same.warnings], ['same', []], JSON.stringify([edits(same), same.requests]));
  assert.deepEqual(await firstId('pinned', [...allowing(app), '--seed', String(seed)]), [a, seed]);
  assert.deepEqual(await firstId('c', []), await firstId('d', []));

  app.routes['/'] = html.replace('CODE', '"m3b9zt"');
  await firstId('changed', allowing(app));
  assert.deepEqual(edits(await diff(cwd, 'a', 'changed')).at(-1), ['x7k2pq', 'm3b9zt']);
});

test('the seed becomes fresh when a person who could approve a write begins to watch', async (t) => {
  const [app, cwd] = [await origin(t), scratch()];
  const drawUntilOther = async ({ page, url, sleep }) => {
    const { readFileSync } = await import('node:fs');
    await page.goto(url);
    console.error('open');
    while (!readFileSync(`${process.env.WEBWITNESS_RUN_DIR}/run.json`, 'utf8').includes('seed_is_fresh')) {
      await page.mouse.click(5, 5).then(() => sleep(100));
    }
  };
  const run = startRun([], playwright(drawUntilOther, { url: app.url }), { cwd });
  await until(() => run.stderr.includes('open'));
  assert.equal(run.manifest().freeze.seed, 0);
  const watcher = start(['watch', '--open', '--port', '0'], { cwd, env: { BROWSER: 'true' } });
  t.after(() => watcher.child.kill());
  assert.equal((await run.ended).status, 0, run.stderr + watcher.stderr);
  assert.notEqual(run.manifest().freeze.seed, 0);
});

/** Each is an expression in which `now` is the page's date, and `later` three days on. */
const FORMATS = [
  'now.toLocaleDateString()',
  'now.toString()',
  'later.toISOString()',
  'later.toISOString().slice(0, 10)',
  'new Date(new Date(now).setHours(0, 0, 0, 0)).getTime()',
  ...['de', 'ar-EG', 'th', 'ja', 'fi', 'he-u-ca-hebrew'].map(
    (it) => `later.toLocaleString('${it}', { dateStyle: 'full', timeStyle: 'short' })`,
  ),
  `new Intl.DateTimeFormat('pl', { weekday: 'long' }).format(now)`,
  `'le ' + later.getDate() + ' ' + 'janvier février mars avril mai juin juillet août septembre octobre novembre décembre'.split(' ')[later.getMonth()]`,
  `later.getFullYear() + '年' + (later.getMonth() + 1) + '月' + later.getDate() + '日'`,
  'new Date(now - now.getDay() * 864e5).toISOString().slice(0, 10)',
  `later.getDate() + '.' + (later.getMonth() + 1) + '.'`,
  `'<b>' + later.toLocaleString('en', { month: 'short' }) + '</b><i>' + later.getDate() + '</i>'`,
  `new Intl.RelativeTimeFormat('es').format(Math.round((Date.parse('2026-06-01') - now) / 864e5), 'day')`,
  `Math.floor((now - new Date('2026-06-01')) / 864e5) + ' days ago'`,
];
const CALENDAR = `{
  const [first, last] = [new Date(now.getFullYear(), now.getMonth(), 1), new Date(now.getFullYear(), now.getMonth() + 1, 0)];
  const days = Array.from({ length: last.getDate() }, (_, day) => '<a' + (day + 1 === now.getDate() ? ' class="today"' : '') + '>' + (day + 1) + '</a>');
  document.write('<div style="display: grid; grid: auto-flow / repeat(7, 2em)">' + '<a></a>'.repeat(first.getDay()) + days.join('') + '</div>');
}`;

test('a date that moved as the clocks did is noise in any language, and one that is a day off is a change', async (t) => {
  const html = (daysOff) => `<style>.today { color: red }</style><p>Founded on July 4, 2026. Price 7.04. Items: <span>4</span></p><script>
    const now = new Date(Date.now() + ${daysOff} * 864e5), later = new Date(+now + 3 * 864e5);
    ${FORMATS.map((format) => `document.write('<p>' + ${format} + '</p>');`).join('\n')}
    fetch('/agenda?from=' + encodeURIComponent(later.toISOString()) + '&day=' + now.toISOString().slice(0, 10));
    ${CALENDAR}
  </script>`;
  const [app, cwd] = [await origin(t), scratch()];
  const command = playwright(({ page, url, mark }) => page.goto(url).then(() => mark('shown')), { url: app.url });
  const recordAt = async (id, clock, page) => {
    app.routes['/'] = page;
    const run = await record(clock ? ['--clock', clock] : [], command, { cwd, id });
    assert.equal(run.status, 0, run.stderr);
  };
  await recordAt('july', '2026-07-04T09:10:00Z', html(0));
  await recordAt('next', '2026-07-05T16:45:20Z', html(0));
  await recordAt('february', '2027-02-26T23:05:00Z', html(0));
  for (const other of ['next', 'february']) {
    const found = await diff(cwd, 'july', other);
    assert.deepEqual([edits(found), found.requests, found.verdict, found.warnings], [[], [], 'same', []], JSON.stringify(found.steps));
  }

  await recordAt('off', '2026-07-09T16:45:20Z', html(1));
  const off = await diff(cwd, 'july', 'off');
  const paths = off.steps.flatMap(({ dom }) => dom.changes).map(({ path }) => path);
  const unnoticed = FORMATS.filter((_, place) => !paths.some((path) => path.startsWith(`p:nth-of-type(${place + 2})`)));
  // An age is rounded, so it may be off by one, and the next day may be in the same week.
  assert.deepEqual(
    unnoticed.filter((format) => !/2026-06-01|getDay/.test(format)),
    [],
  );
  assert.ok(paths.some((path) => path.startsWith('div')) && off.requests.length);

  await recordAt(
    'reworded',
    '2026-07-04T09:14:00Z',
    html(0).replace("weekday: 'long'", "weekday: 'short'").replace("month: 'short'", "month: 'long'"),
  );
  assert.deepEqual(edits(await diff(cwd, 'july', 'reworded')).slice(-2), [
    ['sobota', 'sob.'],
    ['Jul', 'July'],
  ]);
  await recordAt('midnight', '2026-07-04', html(0));
  for (const [clock, daysOff] of [
    ['2026-07-04', 1],
    ['2026-07-04', -1],
    ['2026-07-07', 1],
  ]) {
    await recordAt(clock + daysOff, clock, html(daysOff));
    const changed = edits(await diff(cwd, 'midnight', clock + daysOff));
    assert.ok(
      changed.some(([was]) => was === '2026-07-07'),
      JSON.stringify(changed),
    );
  }
  await recordAt('disabled', '2026-07-05T16:45:20Z', html(0).replace("'<a' + (day", "'<a aria-disabled=true' + (day"));
  assert.equal((await diff(cwd, 'july', 'disabled')).verdict, 'different');
  await recordAt('content', '2026-07-05T16:45:20Z', html(0).replace('>4<', '>5<'));
  assert.deepEqual(edits(await diff(cwd, 'july', 'content')), [['4', '5']]);
});
