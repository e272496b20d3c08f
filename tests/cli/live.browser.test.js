// The page behind `watch --open`, in real Chromium, over a real run.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { expect as expectSoon } from '@playwright/test';
import { origin } from '../support/origin.js';
import { accessibilityFaults, launchBrowser, openPage, tabTo } from '../support/reviewer.js';
import { playwright, start, startRun, until } from '../support/webwitness.js';

const expect = expectSoon.configure({ timeout: 60_000 });
let browser;
before(async () => {
  browser = await launchBrowser();
});
after(() => browser.close());

/** Runs `drive`, watches it and opens the live page. The mock's `/told` then answers with that page's address. */
async function watched(t, drive) {
  let tell;
  const told = new Promise((resolve) => {
    tell = resolve;
  });
  const site = await origin(t, { '/': '<h1>Shop</h1>', '/told': async (_, response) => response.end(await told) });
  const run = startRun([], playwright(drive, { url: site.url }));
  await until(() => fs.existsSync(join(run.dir, 'run.json')) && run.manifest().control);
  const notifier = `#!/bin/sh\nprintf '%s\\n' "$@" >> notified`;
  for (const name of ['notify-send', 'osascript']) fs.writeFileSync(join(run.cwd, name), notifier, { mode: 0o755 });
  const watch = start(['watch', '--open'], { cwd: run.cwd, env: { BROWSER: 'true', PATH: `${run.cwd}:${process.env.PATH}` } });
  t.after(() => Promise.all([run, watch].map(({ child, ended }) => (child.kill(), ended))));
  const [address] = await until(() => /http:\/\/127\S+/.exec(watch.stdout));
  const page = await openPage(browser, address);
  await expect(page.locator('h1')).toHaveText('Running');
  await page.evaluate(() => {
    window.notified = [];
    window.Notification = Object.assign(
      function (_, { body }) {
        window.notified.push(body);
      },
      { permission: 'granted' },
    );
  });
  tell(address);
  return { site, run, watch, page, address };
}

test('a person approves one write and denies another, and the page outlives the run', async (t) => {
  const { site, run, watch, page } = await watched(t, async ({ page, url }) => {
    await fetch(`${url}/told`);
    await page.goto(url);
    const post = (path) =>
      page.evaluate(async (path) => (await fetch(path, { method: 'POST', body: '<img src=x onerror=alert(1)>' })).status, path);
    return [await post('/orders'), await post('/refunds')];
  });
  await expect(page.locator('.question')).toContainText(/POST.*\/orders.*<img src=x onerror/);
  assert.ok(!site.saw('POST', '/orders'));
  await page.getByRole('button', { name: 'Approve once' }).click();
  await page.locator('.question', { hasText: '/refunds' }).getByRole('button', { name: 'Deny' }).click();
  assert.deepEqual(JSON.parse((await run.ended).stdout), [200, 403]);
  assert.ok(site.saw('POST', '/orders') && !site.saw('POST', '/refunds'));

  await watch.ended;
  await expect(page.locator('h1')).toHaveText('Failed');
  await expect(page.locator('.group').first()).toContainText(/orders.*approved once/);
  assert.ok(fs.existsSync(await page.locator('.banner code').textContent()));
  assert.deepEqual(await page.evaluate(() => window.notified), [`POST ${site.url}/orders`, `POST ${site.url}/refunds`]);
  assert.match(fs.readFileSync(join(run.cwd, 'notified'), 'utf8'), /POST \S+\/orders/);
  await page.locator('.what', { hasText: 'orders' }).click();
  await expect(page.locator('dialog pre').first()).toContainText('<img src=x');
  await expect(page.locator('.thumb img').first()).toBeVisible();
  assert.deepEqual(page.troubles, []);
});

test('only the person reaches the page, and Stop cuts the agent off', async (t) => {
  const { site, run, page, address } = await watched(t, async ({ browser, page, url, sleep }) => {
    const live = await (await fetch(`${url}/told`)).text();
    for (const host of ['127.0.0.1', 'localhost']) await page.goto(live.replace('127.0.0.1', host)).catch(() => {});
    // This agent shrugs off the loss of its browser, even while a page loads, and tries for another.
    await page.goto(url).catch(() => {});
    while (await page.evaluate(() => true).catch(() => false)) await sleep(50);
    return browser
      .browserType()
      .connectOverCDP(process.env.WEBWITNESS_CDP_URL)
      .then((again) => again.newPage())
      .then(
        () => 'back',
        ({ message }) => message,
      );
  });
  await until(() => site.saw('GET', '/'));
  const { port } = new URL(address);
  const attempts = run.guard().filter(({ url }) => url.includes(`:${port}/`));
  assert.ok(attempts.length >= 2 && attempts.every(({ decision }) => decision === 'blocked'));

  const statusOf = async (url, method, headers) =>
    (await once(http.request(url, { method, headers }).end(), 'response'))[0].resume().statusCode;
  assert.equal(await statusOf(`http://127.0.0.1:${port}/`), 403);
  assert.equal(await statusOf(`http://127.0.0.1:${port}/wrong/stop`, 'POST'), 403);
  assert.equal(await statusOf(`${address}stop`, 'POST', { origin: site.url }), 403);
  assert.equal(await statusOf(`${address}stop`, 'POST', { host: `other.test:${port}` }), 403);
  assert.equal(await statusOf(`${address}stop`, 'GET'), 404);
  assert.equal(run.child.exitCode, null);

  await page.getByRole('button', { name: 'Stop' }).click();
  assert.match(JSON.parse((await run.ended).stdout), /a person stopped the run/);
  await expect(page.locator('.verdict')).toContainText(/Interrupted.*person stopped it/);
  await expect(page.locator('#console')).toContainText('stopped the run');
});

test('a hold that lapses stays under the pointer, and the state is in view to the end', async (t) => {
  const drive = async ({ page, url, sleep }) => {
    await fetch(`${url}/told`);
    await page.goto(url);
    const post = (path) =>
      page.evaluate((path) => void fetch(path, { method: 'POST', signal: (window[path] = new AbortController()).signal }), path);
    for (const path of ['/first', '/second', '/third', '/fourth', '/fifth']) await post(path);
    while ((await (await fetch(`${url}/lapse`)).text()) !== 'now') await sleep(50);
    await page.evaluate(() => window['/first'].abort());
    await sleep(1e6);
  };
  const { site, run, watch, page } = await watched(t, drive);
  await expect(page.locator('.dock h2')).toHaveText('5 waiting for you');
  const [first, second] = ['/first', '/second'].map((hasText) => page.locator('.question', { hasText }));
  await first.getByRole('button', { name: 'Approve once' }).hover();
  const places = () => Promise.all([first, second].map((card) => card.boundingBox()));
  const before = await places();
  site.routes['/lapse'] = 'now';
  await expect(first).toContainText('lapsed');
  await page.mouse.down().then(() => page.mouse.up());
  assert.deepEqual(await places(), before);

  fs.mkdirSync(join(run.cwd, 'webwitness.toml'));
  await tabTo(page, second.getByRole('button', { name: 'Always' }));
  await page.keyboard.press('Enter');
  await expect(second.locator('.failure')).toBeInViewport();
  assert.deepEqual(await accessibilityFaults(page), []);
  await page.setViewportSize({ width: 390, height: 740 });
  await page.emulateMedia({ colorScheme: 'dark' });
  await page.addInitScript(() => {
    const look = () => {
      window.wasArmed ??= document.querySelector('.answers button')?.matches(':enabled');
      window.wasBlank ||= [...document.querySelectorAll('.switcher button')].some((it) => !it.textContent && it.checkVisibility());
    };
    new MutationObserver(look).observe(document, { childList: true, subtree: true });
  });
  await page.reload();
  await expect(second.locator('.failure')).toContainText('webwitness.toml');
  await expect(page.locator('.state')).toHaveText('Running');
  assert.deepEqual(await page.evaluate(() => [window.wasArmed, window.wasBlank]), [false, false]);
  assert.ok((await page.locator('.dock').boundingBox()).height < 370);
  assert.deepEqual(await accessibilityFaults(page), []);

  await page.getByRole('button', { name: 'Stop' }).click();
  await expect(page.locator('.state')).toHaveText('Stopped');
  await page.reload();
  await page.mouse.wheel(0, 2000);
  await expect(page.locator('.state')).toHaveText('Stopped');
  watch.child.kill();
  await expect(page.locator('.state')).toHaveText('Not watching');
  await expect(page.locator('.banner')).toBeInViewport();
  assert.deepEqual(
    site.received.filter(({ method }) => method === 'POST'),
    [],
  );
});

test('a person takes the tab over, answers a list and a dialog in it, and the agent goes on afterwards', async (t) => {
  const { site, run, page } = await watched(t, async ({ page, url }) => {
    await fetch(`${url}/told`);
    await page.goto(`${url}/form`);
    page.on('dialog', () => {});
    await fetch(`${url}/go-on`);
    await page.goto(`${url}/next`);
  });
  site.routes['/form'] = `<select style="position: fixed; inset: 0; width: 100%" onchange="fetch('/chose/' + value + '/' + prompt('Why?'))">
    <option>Small<option>Large</select>`;
  const waiting = await new Promise((resolve) => {
    site.routes['/go-on'] = (_, response) => resolve(response);
  });
  await page.getByRole('button', { name: 'Take over' }).click();
  await expect(page.locator('.tab-address')).toHaveText(`${site.url}/form`);
  waiting.end();
  await page.locator('.screen img[src]').click({ position: { x: 20, y: 5 } });
  await page.getByRole('button', { name: 'Large' }).click();
  await page.getByLabel('Your answer').fill('fits');
  await page.getByRole('button', { name: 'OK', exact: true }).click();
  await until(() => site.saw('GET', '/chose/Large/fits'));
  assert.ok(!site.saw('GET', '/next'));
  await page.getByRole('button', { name: 'Hand it back' }).click();
  assert.equal((await run.ended).status, 0, run.stderr);
  assert.match(
    run
      .steps()
      .map(({ label }) => label)
      .join('\n'),
    /took the browser over\nnavigate to .*next/,
  );
});
