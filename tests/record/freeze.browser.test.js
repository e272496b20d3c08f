// The freeze makes two runs alike, and keeps pages working.
import assert from 'node:assert/strict';
import test from 'node:test';
import { diff } from '../support/diff.js';
import { origin, serve } from '../support/origin.js';
import { playwright, record, scratch, sleep } from '../support/webwitness.js';

const START = Date.parse('2026-07-04T00:00:00Z');
const READ =
  '({ now: Date.now(), random: Math.random(), zone: Intl.DateTimeFormat().resolvedOptions().timeZone, id: crypto.randomUUID() })';
const script = (source) => serve('text/javascript', source);

/** Records `command` twice at once, and requires an empty diff. */
async function twice(flags, command) {
  const cwd = scratch();
  const runs = await Promise.all(['a', 'b'].map((id) => record(flags, command, { cwd, id })));
  assert.deepEqual(
    runs.map(({ status }) => status),
    [0, 0],
    runs[0].stderr,
  );
  const found = await diff(cwd, 'a', 'b', '--raw');
  assert.deepEqual(
    found.steps.filter(({ dom, pixels }) => dom.changes.length || pixels),
    [],
  );
  return runs;
}

test('pages, frames and all kinds of worker are frozen before their own code, and again in the next run', async (t) => {
  const app = await origin(t, {
    '/': `<script>
      const hear = (port) => new Promise((resolve) => { port.onmessage = ({ data }) => resolve(data); });
      const service = navigator.serviceWorker;
      service.register('/service.js').then(() => service.ready).then(({ active }) => active.postMessage(0));
      window.readings = Promise.all([${READ}, hear(window), hear(new Worker('/worker.js')), hear(new SharedWorker('/shared.js').port), hear(service)]);
      document.write('<iframe src="' + location.origin.replace('127.0.0.1', 'localhost') + '/frame"></iframe>');
    </script>`,
    '/frame': `<script>parent.postMessage(${READ}, '*')</script>`,
    '/worker.js': script(`postMessage(${READ})`),
    '/shared.js': script(`const first = ${READ}; onconnect = ({ ports }) => ports[0].postMessage(first)`),
    '/service.js': script(`const first = ${READ}; onmessage = ({ source }) => source.postMessage(first)`),
  });
  const read = async (...flags) => {
    const run = await record(
      flags,
      playwright(
        async ({ page, url }) => {
          await page.goto(url);
          return page.evaluate(() => window.readings);
        },
        { url: app.url },
      ),
      { env: { TZ: 'Asia/Tokyo' } },
    );
    return JSON.parse(run.stdout || assert.fail(run.stderr));
  };
  const [[first, again], [seeded, loose]] = [
    await Promise.all([read('--seed-crypto', '--clock', '2026-07-04'), read('--seed-crypto', '--clock', '2026-07-04')]),
    await Promise.all([read('--seed', '7', '--clock', '2030-01-01'), read('--no-freeze')]),
  ];
  assert.deepEqual(again, first);
  assert.deepEqual(
    first.map(({ now, zone }) => [now, zone]),
    Array(5).fill([START + 1000, 'UTC']),
  );
  assert.equal(new Set([...first, ...seeded].flatMap(({ random, id }) => [random, id])).size, 20);
  assert.deepEqual(
    seeded.map(({ now }) => now),
    Array(5).fill(Date.parse('2030-01-01') + 1000),
  );
  assert.ok(loose.every(({ now, zone }) => Math.abs(now - Date.now()) < 600_000 && zone === 'Asia/Tokyo'));
});

test('a debounce fires, a toast is seen and then leaves, and a cookie made from the frozen clock survives', async (t) => {
  const app = await origin(t, {
    '/': `<input><output></output><button>Save</button><script>
      document.cookie = 'seen=1; expires=' + new Date(Date.now() + 3600e3).toUTCString();
      let last;
      document.querySelector('input').oninput = ({ target }) => {
        last = Date.now();
        setTimeout(() => { if (Date.now() - last >= 300) document.querySelector('output').value = 'found ' + target.value; }, 300);
      };
      document.querySelector('button').onclick = () => {
        const toast = document.body.appendChild(document.createElement('aside'));
        toast.append('Saved');
        setTimeout(() => toast.remove(), 3000);
      };
    </script>`,
  });
  const run = await record(
    [],
    playwright(
      async ({ page, url }) => {
        await page.goto(url);
        await page.fill('input', 'tea');
        await page.getByText('found tea').waitFor();
        await Promise.all([page.getByText('Saved').waitFor(), page.click('button')]);
        await page.getByText('Saved').waitFor({ state: 'detached' });
        await page.goto(`${url}/next`);
      },
      { url: app.url },
    ),
  );
  assert.equal(run.status, 0, run.stderr);
  assert.match(run.file(run.steps().find(({ action }) => action === 'type').after.dom), /found tea/);
  assert.equal(app.received.find(({ path }) => path === '/next').headers.cookie, 'seen=1');
});

test("the freeze yields to a client's own clock, zone and locale", async (t) => {
  const app = await origin(t);
  const run = await record(
    [],
    playwright(
      async ({ browser, url }) => {
        const page = await browser.newPage({ timezoneId: 'Europe/Berlin', locale: 'de-DE' });
        await page.clock.setFixedTime('2031-02-03T10:00:00Z');
        await page.goto(url);
        await page.mouse.click(5, 5);
        return page.evaluate(() => new Date().toLocaleString());
      },
      { url: app.url },
    ),
  );
  assert.equal(run.stdout, '"3.2.2031, 11:00:00"\n', run.stderr);
});

test('animations, SMIL and the caret are still, end events fire, and the DOM holds no trace', async (t) => {
  const html = `<style>
      @keyframes spin { to { rotate: 1turn } } @keyframes fade { from { opacity: 0 } }
      p { width: 9em; background: teal } #spinner { animation: spin 0.7s infinite } #hello { animation: fade 1s } #slow { animation: fade 60s }
    </style>
    <p id="spinner">Loading</p><p id="hello" onanimationend="this.append(' ended')">Hello</p><p id="slow">Slow</p><p id="moved">Moved</p><input autofocus>
    <svg><circle r="9" cy="9"><animate attributeName="cx" to="200" dur="0.9s" repeatCount="indefinite"/></circle></svg>
    <script>moved.animate({ translate: '200px' }, { duration: 900, iterations: Infinity })</script>`;
  const app = await origin(t, { '/': html });
  const [run] = await twice(
    [],
    playwright(
      async ({ page, url, mark, sleep }) => {
        await page.goto(url);
        await sleep(Math.random() * 600);
        await mark('still');
      },
      { url: app.url },
    ),
  );
  const dom = run.file(run.steps().at(-1).after.dom);
  assert.match(dom, /Hello ended/);
  assert.deepEqual(dom.match(/<(style|script)|style=|webwitness/g), ['<style', '<script']);
});

test('stepped timers hold a ticker, and hand racing responses over in the order of their requests', async (t) => {
  const app = await origin(t, {
    '/': `<p id="ticks">0</p><p id="order"></p><script>
      setInterval(() => ticks.textContent++, 50);
      for (const name of ['slow', 'quick']) fetch('/' + name).then(() => order.append(name, ' '));
    </script>`,
    '/slow': (_, response) => sleep(300).then(() => response.end()),
  });
  const [run] = await twice(
    ['--timers', 'stepped'],
    playwright(
      async ({ page, url, mark, sleep }) => {
        await page.goto(url);
        await sleep(Math.random() * 600);
        await mark('held');
      },
      { url: app.url },
    ),
  );
  assert.match(run.file(run.steps().at(-1).after.dom), /^ +[1-9]\d*\n[^]*slow quick/m);
});

test('settling waits for a slow answer, is not fooled by a long poll, and says when it gave up', async (t) => {
  const app = await origin(t, {
    '/': '<button onclick="fetch(\'/slow\').then(() => this.after(\'arrived\'))">Load</button><script>fetch("/poll")</script>',
    '/slow': (_, response) => sleep(700).then(() => response.end()),
    '/poll': () => {},
  });
  const run = await record(
    [],
    playwright(
      async ({ page, url, mark }) => {
        await page.goto(url);
        await mark('polling');
        await page.click('button');
        await mark('loaded');
      },
      { url: app.url },
    ),
  );
  const [navigate, , click] = run.steps();
  assert.equal(navigate.unsettled, `GET ${app.url}/poll`);
  assert.match(run.file(click.after.dom), /^ +arrived/m);
  assert.equal(click.unsettled, undefined);
});
