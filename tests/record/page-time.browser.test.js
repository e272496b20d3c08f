// Under the freeze a page's time still passes, and its animations keep their meaning.
import assert from 'node:assert/strict';
import test from 'node:test';
import { diff } from '../support/diff.js';
import { origin, serve } from '../support/origin.js';
import { playwright, record, scratch, sleep } from '../support/webwitness.js';

async function drive(t, routes, act, flags = [], options = {}) {
  const app = await origin(t, routes);
  const run = await record(flags, playwright(act, { url: app.url }), options);
  return Object.assign(run, { result: JSON.parse(run.stdout || assert.fail(run.stderr)) });
}

/** The page's time is never less than the wait. How much more depends on the machine, as it does bare. */
const assertAtLeast = (measured, least) => assert.ok(measured >= least, `${measured} is under ${least}`);
const json = (make) => (request, response) => serve('application/json', JSON.stringify(make(request)))(request, response);

test('a page measures a wait, a long press, a request and a time without any action', async (t) => {
  const { result } = await drive(
    t,
    {
      '/': `<button style="padding: 50px">Go</button><script>
        window.times = [];
        onpointerdown = onpointerup = ({ timeStamp }) => times.push([Date.now(), timeStamp]);
        const timed = async (work) => { const began = performance.now(); await work(); return performance.now() - began; };
        const xhr = (url) => new Promise((onload) => { const it = Object.assign(new XMLHttpRequest(), { onload }); it.open('GET', url); it.send(); });
        window.request = async () => [await timed(() => fetch('/quick')), await timed(() => fetch('/slow')), await timed(() => xhr('/slow'))];
      </script>`,
      '/slow': (_, response) => sleep(400).then(() => response.end()),
    },
    async ({ page, url, sleep }) => {
      await page.goto(url);
      await page.click('button');
      await sleep(1500);
      await page.click('button', { delay: 800 });
      const [[, first, second, released], requests] = await page.evaluate(async () => [window.times, await window.request()]);
      const before = await page.evaluate(() => Date.now());
      await sleep(2000);
      const gap = (from, to) => Math.min(to[0] - from[0], to[1] - from[1]);
      return [gap(first, second), gap(second, released), ...requests, (await page.evaluate(() => Date.now())) - before];
    },
  );
  [1500, 800, 1, 400, 400, 2000].forEach((least, index) => assertAtLeast(result[index], least));
});

test('a second click on the same thing is not held for the timer that awaits it', async (t) => {
  const run = await drive(
    t,
    {
      '/': `<button style="padding: 50px">Go</button><script>
        let first;
        onclick = () => { if (first) window.gap = Date.now() - first; else { first = Date.now(); setTimeout(() => document.body.append('single'), 390); } };
      </script>`,
    },
    async ({ page, url, mark }) => {
      await page.goto(url);
      await mark('ready');
      await page.mouse.click(40, 40);
      await page.mouse.click(40, 40);
      return page.evaluate(() => window.gap);
    },
  );
  assert.ok(run.steps().find(({ action }) => action === 'click').unsettled);
  assertAtLeast(run.result, 1);
});

test('runs whose clients wait differently are the same, unless a time changed for another reason', async (t) => {
  const page = (hoursLeft, retry) => `<button>Save</button><p id="out"></p><p>Retry in ${retry} s</p><script>
    const began = Date.now();
    onclick = () => {
      const [now, end] = [new Date(), new Date(Date.now() + ${hoursLeft} * 3600e3)];
      out.textContent = 'Saved at ' + now.toLocaleTimeString() + ' after ' + (now - began) + ' ms, as item-' + +now + ', until ' + end.toISOString();
    };
  </script>`;
  const cwd = scratch();
  const recordWith = async (id, html, wait) => {
    const act = async ({ page, url, sleep, wait }) => {
      await page.goto(url);
      await sleep(wait);
      await page.click('button');
    };
    return record([], playwright(act, { url: (await origin(t, { '/': html })).url, wait }), { cwd, id });
  };
  await Promise.all([recordWith('quick', page(1, 5), 0), recordWith('slow', page(1, 5), 3000), recordWith('changed', page(2, 7), 3000)]);
  const same = await diff(cwd, 'quick', 'slow');
  assert.equal(same.verdict, 'same', JSON.stringify(same));
  assert.ok(same.normalised.timestamp > 0);
  const changes = JSON.stringify((await diff(cwd, 'quick', 'changed')).steps.map(({ dom }) => dom.changes));
  assert.match(changes, /Retry in 7 s/);
  assert.match(changes, /"added","text":"[^"]*T\d\d:/);
});

test('under --clock now a token expires, and the page refreshes it', async (t) => {
  const seconds = () => Date.now() / 1000;
  const { result } = await drive(
    t,
    {
      '/': `<button>Load</button><script>
        let token = { exp: 0 };
        window.answers = [];
        onclick = async () => {
          if (token.exp < Date.now() / 1000 + 1.5) token = await (await fetch('/token')).json();
          answers.push(token.nbf <= Date.now() / 1000 && (await (await fetch('/data?' + token.exp)).json()));
        };
      </script>`,
      '/token': json(() => ({ nbf: Math.floor(seconds()), exp: seconds() + 3 })),
      '/data': json(({ url }) => Number(url.split('?')[1]) > seconds()),
    },
    async ({ page, url, sleep }) => {
      await page.goto(url);
      await page.click('button');
      await sleep(3200);
      await page.click('button');
      await page.waitForFunction(() => window.answers.length === 2);
      return page.evaluate(() => window.answers);
    },
    ['--clock', 'now'],
  );
  assert.deepEqual(result, [true, true]);
});

test('a toast that an animation times takes its time, and shows in its step', async (t) => {
  const run = await drive(
    t,
    {
      '/': `<style>@keyframes toast { 0%, 100% { opacity: 0 } 10%, 90% { opacity: 1 } } aside { animation: toast 1.5s }</style>
        <button>Save</button><script>
        onclick = () => {
          const [toast, began] = [document.body.appendChild(document.createElement('aside')), Date.now()];
          toast.append('Saved');
          toast.onanimationend = () => { toast.remove(); window.lived = Date.now() - began; };
        };
      </script>`,
    },
    async ({ page, url }) => {
      await page.goto(url);
      const began = Date.now();
      await page.click('button');
      await page.waitForFunction(() => window.lived);
      return [Date.now() - began, await page.evaluate(() => window.lived)];
    },
  );
  run.result.forEach((lived) => assertAtLeast(lived, 1500));
  const [shown] = run.steps().find(({ action }) => action === 'click').states;
  assert.match(run.file(shown.dom), /^ +Saved$/m);
  assert.doesNotMatch(run.file(shown.layout), /"0(\.\d+)?"/, 'the toast is posed where it is transparent');
});

test('a capture leaves every animation as it was, and fires none of its events', async (t) => {
  const { result } = await drive(
    t,
    {
      '/': `<style>@keyframes spin { to { rotate: 1turn } } #late { animation: spin 60s 60s } #turning { animation: spin 60s -90s infinite }</style>
        <p id="still">a</p><p id="slow">b</p><p id="late">c</p><p id="turning">d</p><script>
        window.events = [];
        onanimationstart = onanimationiteration = onanimationend = ({ type, target }) => events.push(type + ' ' + target.id);
        still.animate({ translate: '99px' }, { duration: 900, iterations: Infinity }).playbackRate = 0;
        slow.animate({ translate: '99px' }, { duration: 600_000, easing: 'ease-in' });
      </script>`,
    },
    async ({ page, url, mark }) => {
      await page.goto(url);
      const state = () =>
        document.getAnimations().map((it) => [it.playbackRate, it.playState, it.effect.getTiming().easing, it.currentTime < 60_000]);
      await mark('one');
      await mark('two');
      return [await page.evaluate(state), await page.evaluate(() => window.events)];
    },
  );
  const running = (rate, easing) => [rate, 'running', easing, true];
  assert.deepEqual(result, [
    [running(1, 'linear'), running(1, 'linear'), running(0, 'linear'), running(1, 'ease-in')],
    ['animationstart turning'],
  ]);
});

test('a client is not held for a poll, however that is written, but is for what its action began', async (t) => {
  const run = await drive(
    t,
    {
      '/': `<button>One</button><button>Two</button><button onclick="setTimeout(() => this.after('done'), 150)">Three</button><script>
        (function poll() { fetch('/a').then(() => setTimeout(poll, 300)); })();
        (async () => { for (;;) { await fetch('/b'); await new Promise((resolve) => setTimeout(resolve, 250)); } })();
        setInterval(() => fetch('/b?again'), 400);
      </script>`,
      '/b': (_, response) => sleep(150).then(() => response.end()),
    },
    async ({ page, url, sleep, mark }) => {
      await page.goto(url);
      await sleep(2000);
      console.error('clicking');
      for (const name of ['One', 'Two', 'One', 'Two']) await page.getByText(name).click();
      await mark('clicked');
      console.error('clicked');
      await page.getByText('Three').click();
      await mark('end');
    },
    [],
    { env: { WEBWITNESS_LOG: 'debug' } },
  );
  assert.doesNotMatch(run.stderr.split(/^click(?:ing|ed)$/m)[1], /waits for timers/);
  assert.match(run.file(run.steps().findLast(({ action }) => action === 'click').after.dom), /^ +done$/m);
});
