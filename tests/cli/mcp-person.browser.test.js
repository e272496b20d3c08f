// Where `mcp` waits for a person: `ask` rules, and a hand-over with no display.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { expect } from '@playwright/test';
import { html, server } from '../support/mcp.js';
import { origin, serve } from '../support/origin.js';
import { launchBrowser, openPage } from '../support/reviewer.js';
import { INK_STYLE, assertAbsent, everything, ink, picturesWithSecrets } from '../support/secrets.js';
import { scratch, start, until, webwitness } from '../support/webwitness.js';
import { filesIn } from '../support/written-run.js';

test('a script, an upload and a download wait for an answer', async (t) => {
  const app = await origin(t, {
    '/': html(`<input type="file" onchange="fetch('/got/' + files[0].name)"><a href="/list.csv" download>List</a>`),
    '/list.csv': serve('text/csv', 'a,b'),
  });
  const cwd = scratch();
  for (const name of ['yes.txt', 'no.txt']) fs.writeFileSync(join(cwd, name), name);
  const rules = ['evaluate', 'upload', 'download'].flatMap((verb) => ['--ask', `${verb}(${app.host})`]);
  const mcp = await server(t, [...rules, '--wait-approval', '60'], { cwd });
  await mcp.open(app.url);
  async function answered(work, answer, shown) {
    const held = await until(async () => JSON.parse((await webwitness(['pending', '--json'], { cwd })).stdout)[0]);
    assert.match(`${held.method} ${held.body}`, shown);
    await webwitness([answer, held.id], { cwd });
    return work;
  }
  const script = (name) => ({ expression: `fetch('/ran/${name}').then(() => 'done')` });
  assert.match(await answered(mcp.fail('browser_eval', script('no')), 'deny', /EVALUATE fetch\('\/ran\/no/), /denied by/);
  assert.match(await answered(mcp.call('browser_eval', script('yes')), 'approve', /ran\/yes/), /done/);
  await answered(mcp.fail('browser_upload', { selector: 'input', files: ['no.txt'] }), 'deny', /UPLOAD .*no.txt/);
  await answered(mcp.call('browser_upload', { selector: 'input', files: ['yes.txt'] }), 'approve', /yes.txt/);
  for (const answer of ['deny', 'approve']) await answered(await mcp.call('browser_click', { selector: 'a' }), answer, /DOWNLOAD list.csv/);
  const downloads = () => mcp.console().filter(({ kind }) => kind === 'download');
  await until(() => downloads().length);
  assert.deepEqual(
    app.received.map(({ path }) => path).filter((path) => /ran|got/.test(path)),
    ['/ran/yes', '/got/yes.txt'],
  );
  assert.deepEqual(
    mcp
      .guard()
      .map(({ decision }) => decision)
      .filter((decision) => decision !== 'dropped'),
    Array(3).fill(['blocked', 'approved']).flat(),
  );
  assert.deepEqual(
    downloads().map(({ download }) => [download.size, download.sha256.length]),
    [[3, 64]],
  );
});

test('a person signs in to a headless browser from the live page, unrecorded and still guarded', async (t) => {
  const app = await origin(t, {
    '/': html('<form method="post" action="/enter"><input name="who" style="position: fixed; inset: 0; width: 100%; height: 100%"></form>'),
    '/enter': html('<title>Home</title>'),
  });
  const [mcp, browser] = await Promise.all([server(t), launchBrowser()]);
  t.after(() => browser.close());
  await mcp.open(app.url);
  const watch = start(['watch', '--open'], { cwd: mcp.cwd, env: { BROWSER: 'true' } });
  t.after(() => watch.child.kill());
  const [address] = await until(() => /http:\/\/127\S+/.exec(watch.stdout));
  const page = await openPage(browser, address);
  const handedOver = mcp.call('request_browser_input', { message: 'sign in' });
  await page.locator('.screen img[src]').click();
  await page.keyboard.type('Typed-by-a-persoxx');
  for (const key of ['Backspace', 'Backspace']) await page.keyboard.press(key);
  await page.keyboard.insertText('né');
  await page.keyboard.press('Enter');
  const write = page.locator('.question', { hasText: '/enter' });
  await write.waitFor();
  assert.ok(!app.saw('POST', '/enter'));
  await write.getByRole('button', { name: 'Approve once' }).click();
  await until(() => app.saw('POST', '/enter'));
  const id = (await page.locator('.question', { hasText: 'sign in' }).getAttribute('id')).replace('held-', '');
  await page.getByRole('button', { name: 'Done' }).click();
  assert.match(await handedOver, /"Home"[^]*The person is done/);
  await expect(page.locator('.screen')).toHaveCount(0);
  assert.equal((await fetch(`${address}screen/${id}`)).status, 409);
  assert.equal(String(app.received.find(({ method }) => method === 'POST').body), 'who=Typed-by-a-person%C3%A9');

  await mcp.call('start_new_run');
  const { stdout: requests } = await webwitness(['export', 'har'], { cwd: mcp.cwd });
  assert.doesNotMatch([requests, ...filesIn(mcp.dir).map(mcp.file)].join(), /Typed-by/);
});

const CODE_PAGE = html(`${INK_STYLE}<input name="n" style="position: fixed; inset: 0; width: 100%; height: 90%"
  onkeydown="event.key === 'Enter' && fetch('/check', { method: 'POST', body: JSON.stringify([[...value], value]) })">`);

for (const ending of ['Done', 'Decline', 'cancelled', 'cancelled and called again']) {
  test(`what a person types in a hand-over is in no file or result when it is ${ending}`, async (t) => {
    const app = await origin(t, { '/': CODE_PAGE, '/check': (_, response, body) => response.end(`no: ${JSON.parse(body)[1]}`) });
    const [mcp, browser] = await Promise.all([server(t, ['--allow', `write(${app.host})`]), launchBrowser()]);
    t.after(() => browser.close());
    await mcp.open(app.url);
    const watch = start(['watch', '--open'], { cwd: mcp.cwd, env: { BROWSER: 'true' } });
    t.after(() => watch.child.kill());
    const page = await openPage(browser, (await until(() => /http:\/\/127\S+/.exec(watch.stdout)))[0]);
    const host = new AbortController();
    const request = { name: 'request_browser_input', arguments: { message: 'enter the code' } };
    const first = mcp.client.callTool(request, undefined, { signal: host.signal }).catch(() => 'given up');
    await page.locator('.screen img[src]').click();
    await page.keyboard.type('x90');
    const said = [];
    if (ending === 'cancelled and called again') {
      host.abort();
      said.push(await mcp.call('browser_snapshot'));
      assert.match(said[0], /A person still has the browser/);
    }
    await page.keyboard.type('41y');
    await page.keyboard.press('Enter');
    await until(() => app.saw('POST', '/check'));
    if (ending === 'cancelled') {
      host.abort();
    } else {
      const again = host.signal.aborted && mcp.call('request_browser_input');
      await page.getByRole('button', { name: ending === 'Decline' ? 'Decline' : 'Done' }).click();
      if (again) assert.match(await again, /The person is done/);
    }
    said.push(JSON.stringify(await first), await mcp.call('mark_step', { label: 'after' }), await mcp.call('browser_snapshot'));
    said.push(await mcp.evaluate('document.querySelector("input").value'), await mcp.call('list_requests'));
    assert.equal(ink((await mcp.picture('browser_screenshot')).png).red, 0);
    await mcp.call('start_new_run');
    assertAbsent(everything(mcp) + said.join(), ['x90', '"9","0"']);
    assert.deepEqual(picturesWithSecrets(mcp), []);
    assert.match(mcp.file(mcp.steps().at(-1).after.dom), /value="REDACTED"/);
  });
}

test("an agent's download of markup that can run code needs a rule", async (t) => {
  const app = await origin(t, { '/': html('<a href="/logo.svg" download>Logo</a>'), '/logo.svg': '<svg onload="go()"/>' });
  for (const [flags, expected] of [
    [[], 'blocked'],
    [['--allow', `download(${app.host})`], 'allowed'],
  ]) {
    const mcp = await server(t, flags);
    await mcp.open(app.url);
    await mcp.call('browser_click', { selector: 'a' });
    const { decision } = await until(() => mcp.guard().find(({ method }) => method === 'DOWNLOAD'));
    assert.equal(decision, expected);
  }
});
