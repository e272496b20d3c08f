// What a client may do in the browser: contexts, navigation, scripts, uploads, downloads and input.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { certificate, origin, serve } from '../support/origin.js';
import { playwright, record, scratch } from '../support/webwitness.js';

/* global outcome */
/** Records `drive`, in which `outcome(promise)` is `ok` or the error's message. Adds what it returned as `result`. */
async function driven(flags, drive, values, options) {
  const withOutcome = `(all) => {
    globalThis.outcome = (promise) => promise.then(() => 'ok', (error) => error.message);
    return (${drive})(all);
  }`;
  const run = await record(flags, playwright(withOutcome, values), options);
  assert.ok(run.status === 0 || run.status === 3, run.stderr);
  return Object.assign(run, { result: JSON.parse(run.stdout) });
}

function assertOutcomes(result, expected) {
  assert.deepEqual(Object.keys(result).sort(), Object.keys(expected).sort());
  for (const [name, pattern] of Object.entries(expected)) assert.match(result[name], pattern, `${name}: ${result[name]}`);
}

const OK = /^ok$/;

describe('the relay', { concurrency: 2 }, () => {
  test('no client can give a context another proxy', async (t) => {
    const submitting = '<form method=post></form><script>document.forms[0].submit()</script>';
    const [app, other] = await Promise.all([origin(t, { '/submitting': submitting }), origin(t)]);
    const run = await driven(
      [],
      async ({ browser, url, proxy }) => {
        const cdp = await browser.newBrowserCDPSession();
        const create = (params) => cdp.send('Target.createBrowserContext', params);
        const post = async ({ browserContextId }) => {
          const { targetId } = await cdp.send('Target.createTarget', { url: `${url}/submitting`, browserContextId });
          while ((await cdp.send('Target.getTargetInfo', { targetId })).targetInfo.title !== 'Blocked by webwitness');
        };
        const message = JSON.stringify({ id: 1, method: 'Target.createBrowserContext', params: { proxyServer: proxy } });
        return {
          named: await outcome(browser.newContext({ proxy: { server: proxy } })),
          direct: await outcome(create({ proxyServer: 'direct://' })),
          wrapped: await outcome(cdp.send('Target.sendMessageToTarget', { message, targetId: 'any' })),
          bypassing: await outcome(create({ proxyBypassList: '*' }).then(post)),
          tooDeep: await outcome(create({ proxyServer: proxy, filler: JSON.parse('['.repeat(150) + ']'.repeat(150)) }).then(post)),
        };
      },
      { url: app.url, proxy: other.url },
    );
    assertOutcomes(run.result, {
      named: /--upstream-proxy/,
      direct: /round the guard/,
      wrapped: /round the guard/,
      bypassing: OK,
      tooDeep: OK,
    });
    assert.deepEqual([other.connections, app.saw('POST', '/submitting')], [0, false]);
    assert.equal(run.guard().filter(({ method }) => method === 'CDP').length, 3);
  });

  test('a navigate rule stops tabs, frames and links, and lets a fetch through', async (t) => {
    const app = await origin(t, { '/': '<iframe src=/admin/frame></iframe><a href=/admin/link>admin</a>' });
    const run = await driven(
      ['--deny', `navigate(${app.host}/admin/*)`],
      async ({ browser, page, url }) => {
        const cdp = await browser.newBrowserCDPSession();
        await page.goto(url);
        return {
          goto: await outcome(page.goto(`${url}/ADMIN/goto`)),
          tab: await outcome(cdp.send('Target.createTarget', { url: `${url}/admin/tab` })),
          fetch: await page.evaluate(async () => (await fetch('/admin/fetch')).text()),
          link: await page.click('a').then(() => page.innerText('p')),
        };
      },
      { url: app.url },
    );
    const denied = /deny rule navigate\(/;
    assertOutcomes(run.result, { goto: denied, tab: denied, fetch: OK, link: denied });
    assert.deepEqual(
      app.received.map(({ path }) => path).filter((path) => /admin/i.test(path)),
      ['/admin/fetch'],
    );
  });

  test('an evaluate rule stops scripts on its pages and frames, and leaves clicking and typing alone', async (t) => {
    const app = await origin(t, {
      '/': '<iframe src=/locked></iframe>',
      '/locked': '<form action=/sent><input name=word><select name=size><option>s<option>m</select><button>Send</button></form>',
    });
    const run = await driven(
      ['--deny', `evaluate(${app.host}/locked)`],
      async ({ context, page, url }) => {
        const expression = 'fetch("/ran")';
        await page.goto(url);
        const result = { elsewhere: await page.evaluate('"ok"'), frame: await outcome(page.frames()[1].evaluate(expression)) };
        await page.goto(`${url}/locked`);
        const cdp = await context.newCDPSession(page);
        const { frame } = (await cdp.send('Page.getFrameTree')).frameTree;
        const world = await cdp.send('Page.createIsolatedWorld', { frameId: frame.id });
        Object.assign(result, {
          page: await outcome(page.evaluate(expression)),
          raw: await outcome(cdp.send('Runtime.evaluate', { expression })),
          isolated: await outcome(cdp.send('Runtime.evaluate', { expression, contextId: world.executionContextId })),
          paused: await outcome(cdp.send('Debugger.evaluateOnCallFrame', { expression, callFrameId: '' })),
          address: await outcome(cdp.send('Page.navigate', { url: `javascript:${expression}` })),
          reload: await outcome(cdp.send('Page.reload', { scriptToEvaluateOnLoad: expression })),
          init: await outcome(cdp.send('Page.addScriptToEvaluateOnNewDocument', { source: expression, runImmediately: true })),
        });
        await page.fill('input', 'hello');
        await page.selectOption('select', 'm');
        await page.getByRole('button').click();
        await page.waitForURL(/sent/);
        return result;
      },
      { url: app.url },
    );
    const refused = ['frame', 'page', 'raw', 'isolated', 'paused', 'address', 'reload', 'init'];
    assertOutcomes(run.result, { elsewhere: OK, ...Object.fromEntries(refused.map((name) => [name, /deny rule evaluate\(/])) });
    assert.equal(app.saw('GET', '/ran'), false);
    assert.ok(app.received.some(({ url }) => url === '/sent?word=hello&size=m'));
  });

  test('uploads keep to their rules, folders and limits, by path and by content', async (t) => {
    const picker =
      '<input type=file multiple oninput="for (const { name } of files) { const r = new XMLHttpRequest(); r.open(`GET`, `/picked/${name}`, false); r.send(); }">';
    const app = await origin(t, { '/': picker, '/closed': picker });
    const [cwd, temporary, elsewhere] = [scratch(), scratch(), scratch()];
    const file = (folder, name, size = 5) => {
      mkdirSync(folder, { recursive: true });
      writeFileSync(join(folder, name), '');
      truncateSync(join(folder, name), size);
      return join(folder, name);
    };
    const secret = file(elsewhere, 'secret');
    // A namesake in the project must not vouch for it.
    file(cwd, 'secret', 6);
    symlinkSync(secret, join(cwd, 'link'));
    const small = {
      project: [file(join(cwd, 'fixtures/deep'), 'a "b".txt')],
      temporary: [file(temporary, 'c.txt')],
      outside: [secret],
      link: [join(cwd, 'link')],
      many: Array.from({ length: 21 }, (_, number) => file(cwd, `many${number}`)),
    };
    const large = { large: [file(cwd, 'large', (50 << 20) + 1)], heavy: [1, 2, 3].map((number) => file(cwd, `heavy${number}`, 34 << 20)) };
    const run = await driven(
      ['--deny', `upload(${app.host}/closed)`],
      async ({ browser, context, page, url, small, large }) => {
        const cdp = await context.newCDPSession(page);
        const byPath = async (files) => {
          const { objectId } = (await cdp.send('Runtime.evaluate', { expression: 'document.querySelector("input")' })).result;
          await cdp.send('DOM.setFileInputFiles', { files, objectId });
        };
        const result = {};
        await page.goto(url);
        for (const [name, files] of Object.entries({ ...small, ...large })) result[name] = await outcome(byPath(files));
        for (const [name, files] of Object.entries(small)) result[`${name}Content`] = await outcome(page.setInputFiles('input', files));
        result.madeUp = await outcome(page.setInputFiles('input', { name: 'made-up', mimeType: 'text/plain', buffer: Buffer.from('a') }));
        result.dropped = await outcome(page.locator('input').drop({ files: small.outside }));
        // A browser that Playwright launches is given paths.
        const launched = await browser.browserType().launch({ executablePath: process.env.WEBWITNESS_BROWSER });
        const tab = await launched.newPage();
        await tab.goto(url);
        result.launched = await outcome(tab.setInputFiles('input', small.outside));
        await tab.setInputFiles('input', small.temporary);
        await launched.close();
        await page.goto(`${url}/closed`);
        result.ruled = await outcome(byPath(small.project));
        result.ruledContent = await outcome(page.setInputFiles('input', small.project));
        return result;
      },
      { url: app.url, small, large },
      { cwd, env: { TMPDIR: temporary } },
    );
    const both = Object.entries({
      project: OK,
      temporary: OK,
      outside: /upload_dirs/,
      link: /upload_dirs/,
      many: /20 files/,
      ruled: /deny rule/,
    }).flatMap(([name, pattern]) => [
      [name, pattern],
      [`${name}Content`, pattern],
    ]);
    assertOutcomes(run.result, {
      ...Object.fromEntries(both),
      large: /50 MiB/,
      heavy: /100 MiB/,
      madeUp: OK,
      dropped: /upload_dirs/,
      launched: /upload_dirs/,
    });
    const picked = app.received.filter(({ path }) => path.startsWith('/picked/')).map(({ path }) => decodeURIComponent(path.slice(8)));
    assert.deepEqual([...new Set(picked)].sort(), ['a "b".txt', 'c.txt', 'made-up']);
    assert.equal(run.guard().filter(({ method, decision }) => method === 'UPLOAD' && decision === 'allowed').length, 6);
  });

  test('downloads are recorded, and programs are refused by name, type or content unless a rule names the host', async (t) => {
    const attachment = (type, body) => serve(type, body, { 'content-disposition': 'attachment' });
    const routes = {
      '/report.dat': attachment('text/csv; charset=utf-8', 'MZ,Mozambique\n'),
      '/setup.exe': attachment('application/octet-stream', 'a'),
      '/typed.dat': attachment('application/x-msdownload', 'a'),
      '/notes.txt': attachment('text/plain', '#!/bin/sh\n'),
      '/private/a.csv': attachment('text/csv', 'a'),
    };
    const [app, trusted] = await Promise.all([origin(t, routes), origin(t, routes)]);
    const links = [
      ...Object.keys(routes).map((path) => ({ href: app.url + path })),
      { href: `${trusted.url}/setup.exe` },
      { href: 'data:text/plain,a', download: 'made.sh' },
    ];
    const flags = ['--allow', 'download(*)', '--allow', `download(${trusted.host})`, '--deny', 'download(*/private/*)'];
    const folder = scratch();
    const run = await driven(
      flags,
      async ({ browser, url, links, folder }) => {
        const page = await browser.newPage();
        await page.goto(url);
        for (const [number, link] of links.entries()) {
          const began = page.waitForEvent('download');
          await page.evaluate((link) => Object.assign(document.createElement('a'), link).click(), link);
          const download = await began;
          await outcome(download.saveAs(`${folder}/${number}-${download.suggestedFilename()}`));
        }
      },
      { url: app.url, links, folder },
    );
    assert.deepEqual(readdirSync(folder).sort(), ['0-report.dat', '5-setup.exe']);
    const record = (name, mock, type, body) => ({
      name,
      origin: mock.url,
      type,
      size: body.length,
      sha256: createHash('sha256').update(body).digest('hex'),
    });
    assert.deepEqual(
      run.console().flatMap(({ download }) => download ?? []),
      [record('report.dat', app, 'text/csv', 'MZ,Mozambique\n'), record('setup.exe', trusted, 'application/octet-stream', 'a')],
    );
    assert.equal(run.guard().filter(({ method, decision }) => method === 'DOWNLOAD' && decision === 'blocked').length, 5);
    assert.ok(run.stderr.includes(`--allow 'download(${app.host})'`), run.stderr);
  });

  test('under strict, input on a sign-in host needs a rule that names that very host', async (t) => {
    const names = ['named.okta.com', 'other.okta.com'];
    const tls = certificate(names);
    const mock = await origin(t, { '/': '<form action=/sent><input name=user><button>Go</button></form>' }, { tls });
    const [named, other] = names.map((name) => `https://${name}:${mock.port}/`);
    mock.routes['/framing'] = `<iframe src="${other}"></iframe>`;
    const flags = [
      '--preset',
      'strict',
      '--upstream-ca',
      tls.caFile,
      ...names.flatMap((name) => ['--resolve', `${name}=127.0.0.1`]),
      ...['any(*)', 'any(*.okta.com)', 'any(named.okta.com)'].flatMap((rule) => ['--allow', rule]),
    ];
    const run = await driven(
      flags,
      async ({ page, named, other, framing }) => {
        await page.goto(other);
        const result = {
          fill: await outcome(page.fill('input', 'other')),
          press: await outcome(page.keyboard.press('Enter')),
          click: await outcome(page.click('button')),
        };
        await page.goto(framing);
        result.framed = await outcome(page.frameLocator('iframe').locator('input').fill('framed'));
        result.framedClick = await outcome(page.frameLocator('iframe').locator('button').click());
        const box = await page.frameLocator('iframe').locator('button').boundingBox();
        result.pointer = await outcome(page.mouse.click(box.x + 5, box.y + 5));
        result.beside = await outcome(page.mouse.click(500, 400));
        await page.goto(named);
        await page.fill('input', 'named');
        await page.click('button');
        await page.waitForURL(/sent/);
        return result;
      },
      { named, other, framing: `${mock.url}/framing` },
    );
    const refused = /sign-in or payment page[^]*--allow 'any\(other\.okta\.com/;
    assertOutcomes(run.result, {
      fill: refused,
      press: refused,
      click: refused,
      framed: refused,
      framedClick: refused,
      pointer: refused,
      beside: OK,
    });
    assert.deepEqual(
      mock.received.filter(({ path }) => path === '/sent').map(({ url }) => url),
      ['/sent?user=named'],
    );
  });

  test('a payment frame that cannot be located in time is taken to be under the pointer', async (t) => {
    const tls = certificate(['pay.okta.com']);
    const pay = await origin(t, { '/': '<form action=/sent><button style="width:280px;height:130px">Pay</button></form>' }, { tls });
    const shop = await origin(t, { '/': `<iframe src="https://pay.okta.com:${pay.port}/"></iframe>` });
    shop.routes['/busy'] = (_, response) => setTimeout(() => response.end(), 9000);
    const flags = ['--preset', 'strict', '--allow', 'any(*)', '--upstream-ca', tls.caFile, '--resolve', 'pay.okta.com=127.0.0.1'];
    const run = await driven(
      flags,
      async ({ page, context, sleep, url }) => {
        await page.goto(url);
        const cdp = await context.newCDPSession(page);
        await page.evaluate(
          () =>
            void setTimeout(() => {
              const wait = new XMLHttpRequest();
              wait.open('GET', '/busy', false);
              wait.send();
            }, 300),
        );
        await sleep(1000);
        const press = (type) => outcome(cdp.send('Input.dispatchMouseEvent', { type, x: 100, y: 80, button: 'left', clickCount: 1 }));
        const [pressed] = await Promise.all([press('mousePressed'), press('mouseReleased')]);
        await page.evaluate(() => 0);
        return { pressed };
      },
      { url: shop.url },
    );
    assertOutcomes(run.result, { pressed: /sign-in or payment page/ });
    assert.ok(!pay.saw('GET', '/sent'));
  });

  test("a script in a service worker is judged by the worker's host", async (t) => {
    const routes = { '/': '<script>navigator.serviceWorker.register("/worker.js")</script>', '/worker.js': serve('text/javascript', '') };
    const [denied, other] = await Promise.all([origin(t, routes), origin(t, routes)]);
    const run = await driven(
      ['--deny', `evaluate(${denied.host})`],
      async ({ page, context, urls }) => {
        const result = {};
        for (const [name, url] of Object.entries(urls)) {
          const [worker] = await Promise.all([context.waitForEvent('serviceworker'), page.goto(url)]);
          result[name] = await outcome(worker.evaluate(() => fetch('/evaluated').then(() => {})));
        }
        return result;
      },
      { urls: { denied: denied.url, other: other.url } },
    );
    assertOutcomes(run.result, { denied: /deny rule evaluate/, other: OK });
    assert.deepEqual([denied.saw('GET', '/evaluated'), other.saw('GET', '/evaluated')], [false, true]);
  });
});
