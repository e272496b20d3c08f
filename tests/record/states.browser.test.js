// A step holds the states that its page went through, and two runs are compared by those and not by their timing.
import assert from 'node:assert/strict';
import test from 'node:test';
import { diff, edits } from '../support/diff.js';
import { origin, serve } from '../support/origin.js';
import { playwright, record, scratch, sleep } from '../support/webwitness.js';

/** Records `drive` against `app` once for each of `variants`, which is in `app.variant` meanwhile. */
async function recordEach(app, variants, drive, flags = []) {
  const cwd = scratch();
  const runs = {};
  for (const [id, variant] of Object.entries(variants)) {
    app.variant = variant;
    runs[id] = await record(flags, playwright(drive, { url: app.url, ...variant }), { cwd, id });
    assert.equal(runs[id].status, 0, runs[id].stderr);
  }
  return { runs, compare: (a, b) => diff(cwd, a, b) };
}

/** An origin whose page is `html(variant)`, and whose `/slow` answers after the variant's `delay`. */
async function appOf(t, html, routes = {}) {
  const app = await origin(t, {
    '/': (request, response) => serve('text/html', `<!doctype html>${html(app.variant)}`)(request, response),
    '/slow': (_, response) => sleep(app.variant.delay ?? 0).then(() => response.end()),
    ...routes,
  });
  return app;
}

function assertSame(found) {
  assert.equal(found.verdict, 'same', JSON.stringify([found.steps.filter(({ state }) => state !== 'same'), found.gaps]));
}

const actions = (run) => run.steps().map(({ action }) => action);

test('a script that changes the page is a step, whatever its text, and one that reads is not', async (t) => {
  const app = await appOf(t, ({ word }) => `<h1>Empty</h1><script>app = { go: (n) => document.body.append('${word} ' + n) }</script>`);
  const { runs, compare } = await recordEach(
    app,
    { quick: { pause: 0, word: 'row' }, slow: { pause: 2000, word: 'row' }, wrong: { pause: 0, word: 'col' } },
    async ({ page, url, sleep, pause }) => {
      await page.goto(url);
      await sleep(pause);
      await page.evaluate(() => document.title);
      for (const number of [1, 1]) await page.evaluate((number) => window.app.go(number), number);
    },
  );
  for (const run of [runs.quick, runs.slow]) {
    assert.deepEqual(actions(run), ['navigate', 'evaluate', 'evaluate']);
    const rows = ({ dom }) => run.file(dom).match(/row 1/g)?.length ?? 0;
    assert.deepEqual(
      run.steps().map(({ after }) => rows(after)),
      [0, 1, 2],
    );
  }
  assertSame(await compare('quick', 'slow'));
  assert.equal((await compare('quick', 'wrong')).verdict, 'different');
});

test('a script or a timer that has lost its effect is a change, however soon the run moves on', async (t) => {
  const app = await appOf(
    t,
    () => `<h1>Orders</h1><p>Page 1</p><button>Save</button><script>
    const show = (part, text) => window.lost === part || (document.querySelector('h1').textContent = text);
    sync = () => fetch('/slow').then(() => show('awaited', 'Synced'));
    pick = () => show('passing', 'Picked');
    turn = () => (document.querySelector('h1').textContent = 'Page 2');
    onclick = () => window.lost === 'timer' || setTimeout(() => (document.querySelector('p').textContent = 'Saved'), 800);
  </script>`,
  );
  const variants = Object.fromEntries(['none', 'awaited', 'passing', 'timer'].map((lost) => [lost, { lost, delay: 200 }]));
  const { runs, compare } = await recordEach(app, variants, async ({ page, url, sleep, lost }) => {
    await page.addInitScript((lost) => (window.lost = lost), lost);
    await page.goto(url);
    await page.evaluate(() => window.pick());
    await page.evaluate(() => window.turn());
    await page.keyboard.press('Escape');
    await page.evaluate(() => window.sync());
    await page.click('button');
    await sleep(1400);
  });
  assert.deepEqual(actions(runs.none), ['navigate', 'evaluate', 'evaluate', 'press', 'evaluate', 'click']);
  for (const lost of ['awaited', 'passing', 'timer']) assert.equal((await compare('none', lost)).verdict, 'different', lost);
});

test('two runs that wait with different messages differ, and one that waits after a prompt does not', async (t) => {
  const app = await appOf(
    t,
    () => `<button>Rename</button><input><p id="out">Old name</p><script>
    onclick = () => { prompt('Name?'); out.textContent = window.waiting; fetch('/slow').then(() => { out.textContent = 'Renamed at last'; document.querySelector('input').focus(); }); };
  </script>`,
  );
  const variants = { quick: { waiting: 'Saving' }, slow: { waiting: 'Saving', delay: 1200 }, wrong: { waiting: 'Failed', delay: 1200 } };
  const { compare } = await recordEach(app, variants, async ({ page, url, waiting }) => {
    page.on('dialog', (dialog) => dialog.accept('Tea'));
    await page.addInitScript((waiting) => (window.waiting = waiting), waiting);
    await page.goto(url);
    await page.click('button');
    await page.mouse.move(600, 400);
    await page.getByText('Renamed at last', { exact: true }).waitFor();
  });
  assertSame(await compare('quick', 'slow'));
  assert.equal((await compare('slow', 'wrong')).verdict, 'different');
});

test('a run that acts on a page that is still loading is the same, unless it shows what the other never did', async (t) => {
  const app = await appOf(
    t,
    ({ waiting = 'Loading' }) => `<button id="go">Go</button><input><p id="out">Nothing</p><script>
      go.onclick = () => { out.textContent = '${waiting}'; fetch('/slow').then(() => (out.textContent = 'Three orders')); };
    </script>`,
  );
  const { runs, compare } = await recordEach(
    app,
    { slow: { delay: 1700 }, quick: {}, broken: { delay: 1700, waiting: 'Bad request' } },
    async ({ page, url }) => {
      await page.goto(url);
      await page.click('#go');
      await page.fill('input', 'tea');
      await page.keyboard.press('Enter');
      await page.getByText('Three orders').waitFor();
    },
  );
  assert.deepEqual([runs.slow.steps()[1].unsettled, runs.quick.steps()[1].unsettled], [`GET ${app.url}/slow`, undefined]);
  assertSame(await compare('slow', 'quick'));
  assertSame(await compare('quick', 'slow'));
  assert.deepEqual(edits(await compare('quick', 'broken')).at(-1), ['Three orders', 'Bad request']);
});

test('a message that one run showed for 0.8 s and the other for an instant is no change', async (t) => {
  const app = await appOf(
    t,
    () => `<button id="go">Go</button><p id="out"></p><script>
      go.onclick = () => { out.textContent = 'Loading'; setTimeout(() => (out.textContent = 'Three orders'), window.ms); };
    </script>`,
  );
  const { runs, compare } = await recordEach(app, { slow: { ms: 900 }, quick: { ms: 1 } }, async ({ page, url, ms }) => {
    await page.goto(url);
    await page.evaluate((ms) => (window.ms = ms), ms);
    await page.click('#go');
    await page.getByText('Three orders').waitFor();
  });
  assert.deepEqual(actions(runs.slow), ['navigate', 'click']);
  assert.match(runs.slow.file(runs.slow.steps()[1].after.dom), /^ +Three orders/m);
  assertSame(await compare('slow', 'quick'));
  assertSame(await compare('quick', 'slow'));
});

test('dialogs on loading and leaving, and a popup that closes itself, leave no gap and no difference', async (t) => {
  const app = await appOf(
    t,
    () => `<button onclick="window.open('/sign-in')">Sign in</button><p id="who"></p><script>
      onload = () => alert('Welcome');
      onbeforeunload = (event) => event.preventDefault();
      onmessage = ({ data }) => (who.textContent = data);
    </script>`,
    { '/sign-in': `<button onclick="fetch('/slow').then(() => { opener.postMessage('Signed in'); window.close(); })">Allow</button>` },
  );
  const { runs, compare } = await recordEach(app, { a: {}, b: { delay: 300 } }, async ({ page, url }) => {
    page.on('dialog', (dialog) => dialog.accept());
    await page.goto(url);
    const [popup] = await Promise.all([page.waitForEvent('popup'), page.click('button')]);
    await Promise.all([popup.waitForEvent('close'), popup.click('button').catch(() => {})]);
    await page.getByText('Signed in', { exact: true }).waitFor();
    await page.reload();
    await Promise.all([page.waitForEvent('close'), page.close({ runBeforeUnload: true })]);
  });
  assert.deepEqual(
    [...runs.a.steps(), ...runs.b.steps()].filter(({ gap }) => gap),
    [],
  );
  assertSame(await compare('a', 'b'));
});

test('a focus that no longer moves and a selection that differs are named', async (t) => {
  const app = await appOf(
    t,
    () => '<button onclick="window.act()">Edit</button><input id="title" value="Green tea" style="outline: none">',
  );
  const { compare } = await recordEach(
    app,
    { all: { code: 'title.select()' }, part: { code: 'title.select(); title.selectionEnd = 5' }, none: { code: '' } },
    async ({ page, url, code }) => {
      await page.addInitScript(`act = () => { const title = document.querySelector('input'); ${code} }`);
      await page.goto(url);
      await page.click('button');
    },
  );
  const named = async (id) => (await compare('all', id)).steps[1].dom.changes.map(({ path, before, after }) => [path, before, after]);
  assert.deepEqual(await named('part'), [['the selection', 'input#title', 'input#title 0–5']]);
  assert.deepEqual((await named('none'))[0], ['the focus', 'input#title', 'button']);
});

test('what a page sends to its service worker is stored and compared', async (t) => {
  const app = await appOf(
    t,
    () => `<button onclick="fetch('/order', { method: 'POST', body: window.order }).then(() => this.after('sent'))">Order</button>`,
    {
      '/worker.js': serve(
        'text/javascript',
        `onactivate = (event) => event.waitUntil(clients.claim());
      onfetch = (event) => event.request.method === 'POST' && event.respondWith(new Response('ok'));`,
      ),
    },
  );
  const { compare } = await recordEach(app, { a: { order: '{"count":2}' }, b: { order: '{"amount":2}' } }, async ({ page, url, order }) => {
    await page.goto(url);
    await page.evaluate(async (order) => {
      window.order = order;
      const isControlled = new Promise((resolve) => (navigator.serviceWorker.oncontrollerchange = resolve));
      await Promise.all([navigator.serviceWorker.register('/worker.js'), isControlled]);
    }, order);
    await page.click('button');
    await page.getByText('sent').waitFor();
  });
  const found = await compare('a', 'b');
  assert.ok(!app.saw('POST', '/order'));
  assert.equal(found.verdict, 'different');
  assert.match(JSON.stringify(found.requests), /amount/);
});

test('a client that idles and then leaves neither ends the typing of another nor moves its clock', async (t) => {
  const app = await origin(t, { '/': '<input oninput="(window.times ??= []).push(Date.now())">' });
  const run = await record(
    [],
    playwright(
      async ({ browser, page, url, sleep }) => {
        const other = await browser.browserType().connectOverCDP(process.env.WEBWITNESS_CDP_URL);
        const elsewhere = await other.newPage();
        await page.goto(url);
        await page.focus('input');
        await page.keyboard.type('gr');
        await sleep(300);
        // Another client's command in the middle of the pause must not hide that pause from the clock.
        await elsewhere.title();
        await other.close();
        await page.keyboard.type('een');
        return page.evaluate(() => window.times[2] - window.times[1]);
      },
      { url: app.url },
    ),
  );
  assert.deepEqual(
    run
      .steps()
      .map(({ label }) => label.split(' in ')[0])
      .slice(1),
    ['type "green"'],
    run.stderr,
  );
  assert.ok(Number(run.stdout) >= 300, run.stdout);
});
