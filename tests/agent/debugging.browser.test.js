// What an agent needs to find a bug: the reason with the failure, a check of the whole page, and honest actions.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { chromium } from 'playwright-core';
import { html, server } from '../support/mcp.js';
import { origin, serve } from '../support/origin.js';
import { unguarded } from '../support/reviewer.js';
import { vite } from '../support/vite.js';
import { scratch, webwitness } from '../support/webwitness.js';

const FAULTY = html(`<style>
  .card { position: relative; overflow: hidden; height: 40px }
  .menu { position: absolute; top: 60px }
  #veil { position: absolute; inset: 0 }
  #bar { position: fixed; inset: auto 0 0; height: 90px; background: #eee }
  #lost { position: relative; left: -900px }
  .name { width: 40px; overflow: hidden; white-space: nowrap }
  .pale { color: #fdfdfd }
  #wide { width: 2000px; height: 9px }
</style>
<div style="position: relative"><button id="buy">Buy</button><input id="note"><div id="veil"></div></div>
<div class="card"><div class="menu"><button id="rename" onclick="fetch('/renamed')">Rename</button></div></div>
<button id="lost">Lost</button><p class="name">A long product name</p><p class="name">Another long name</p><p class="pale">Total</p>
<input type="submit" id="blank" value="Save" style="color: navy; background: navy">
<img id="logo" src="/missing.png" width="30" height="30"><div id="wide"></div>
<div style="height: 1500px"></div><button id="last">Last</button><div id="bar"></div>`);

const MEANT = html(`<a href="#main" style="position: absolute; left: -999px; color: #fff">Skip to content</a>
<header style="position: fixed; inset: 0 0 auto; height: 50px; background: #eee"></header><div style="height: 60px"></div>
<span style="position: absolute; width: 1px; height: 1px; overflow: hidden; clip: rect(0 0 0 0)">For screen readers</span>
<nav style="position: fixed; top: 0; left: 0; width: 200px; transform: translateX(-100%)"><a href="/a">Closed drawer</a></nav>
<input type="checkbox" style="color: #fff"><input aria-label="Code" value="12" style="color: transparent"><input style="color: #fff">
<div style="max-height: 0; overflow: hidden"><button>Collapsed</button></div>
<div style="width: 300px; overflow: hidden"><div style="display: flex; width: 900px">
  ${'<div style="width: 300px">A slide <a href="/b">with a link</a></div>'.repeat(3)}</div></div>
<p style="width: 60px; overflow: hidden; white-space: nowrap; text-overflow: ellipsis">Shortened on purpose</p>
<div style="position: relative; height: 40px"><div style="position: absolute; inset: 0; background: navy"></div>
  <p style="position: relative; color: #fff">On a painted layer</p></div>
<div style="height: 60px; overflow: auto"><div style="height: 300px"></div><button>In a scroller</button></div>
<button id="open" onclick="shade.hidden = false">Open</button><div style="height: 2000px"></div><button>Far below</button>
<div id="shade" hidden style="position: fixed; inset: 0; background: #0008"><div style="margin: 99px; background: #fff"><button>Close</button></div></div>`);

const WIDGETS =
  html(`<div><select id="size" hidden><option value="s">Small<option value="l">Large</select><div id="opener" role="combobox" aria-expanded="false">Size</div></div>
<input id="city" role="combobox" aria-expanded="false"><ul id="list" role="listbox" style="position: absolute; background: #fff"></ul>
<div id="born" role="group">${['Day', 'Month', 'Year'].map((name) => `<span role="spinbutton" aria-label="${name}" tabindex="0">${name}</span>`).join('/')}</div>
<table>${['Ada', 'Grace'].map((name) => `<tr><th><input type="checkbox" aria-label="Select this row"><td>${name}`).join('')}</table><p>1–2 of 60</p>
<button id="pop" onclick="window.open('/popup')">Pop</button>
<button id="grab" onclick="Promise.allSettled([document.body.requestFullscreen(), document.body.requestPointerLock()]).then((all) => (this.textContent = all.map(({ status }) => status)))">Grab</button>
<script>
  window.picked = [];
  function show(box, names) {
    box.ariaExpanded = String(names.length > 0);
    list.replaceChildren(...names.map((textContent) => Object.assign(document.createElement('li'), { role: 'option', textContent, onclick: () => (picked.push(textContent), show(box, [])) })));
  }
  const opener_ = document.getElementById('opener');
  opener_.onclick = () => show(opener_, ['Small', 'Large']);
  city.oninput = () => setTimeout(show, 100, city, ['Oslo', 'Osaka'].filter((name) => name.startsWith(city.value)));
  for (const part of born.children) part.onkeydown = ({ key }) => (part.textContent = part.textContent.replace(/\\D+/, '') + key);
</script>`);

test('a rejected save gives its reason, its toast and its exchange, and errors give their source', async (t) => {
  const reason = { errors: { price: 'must be positive' }, padding: 'x'.repeat(15_000), token: 'made-up-4711-secret' };
  const api = await origin(t, { '/save': serve('application/json', JSON.stringify(reason), { 'access-control-allow-origin': '*' }, 422) });
  const app = await vite(t, {
    'index.html': html(`<form><input id="name" required><button id="send">Send</button></form><button id="save">Save</button>
      <button id="sum">Sum</button><button id="quiet">Quiet</button><script type="module" src="/main.ts"></script>`),
    'site.css': '\n\n#save { pointer-events: auto; color: white; background: white }',
    'main.ts': `import './site.css';
      interface Cart {
        lines?: number[];
      }
      const total = (cart: Cart) => cart.lines!.length;
      document.getElementById('sum')!.onclick = () => total({});
      document.getElementById('quiet')!.onclick = () => { try { total({}); } catch {} };
      document.getElementById('save')!.onclick = async () => {
        await fetch('${api.url}/save', { method: 'POST', body: 'price=-1' });
        document.body.insertAdjacentHTML('beforeend', '<div class="toast ${'utility '.repeat(30)}"><b>Could not save</b></div>');
      };`,
  });
  const mcp = await server(t, ['--allow', `POST(${api.host})`]);
  await mcp.open(app.url);
  const click = (selector) => mcp.call('browser_click', { selector });
  const saved = await click('#save');
  assert.match(saved, /the page says: Could not save[^]*failed POST \S+: 422 .*\n.*must be positive/);
  const first = await mcp.call('get_request', { url: '/save' });
  assert.match(first, /^<untrusted-page-text>[^]*request body:\nprice=-1[^]*content-type: application\/json[^]*must be positive/);
  const [, id, offset] = /id: (\d+), offset: (\d+)/.exec(first);
  assert.match(await mcp.call('get_request', { id, offset }), /x","token":"REDACTED\w*"\}\n/);
  assert.match(await mcp.fail('get_request', { url: '/nowhere' }), /list_requests/);
  assert.match(await click('#send'), /the page says: Please fill .* \(input#name\)/);

  assert.match(await click('#sum'), /console error: .*TypeError.*\n +at total \(main.ts:5:\d+\)/);
  assert.match(await mcp.call('list_console_errors'), /at total \(main.ts:5:\d+\)\n.*main.ts:6:/);
  assert.doesNotMatch(await click('#quiet'), /TypeError/);
  await mcp.run('exceptions on');
  assert.match(await click('#quiet'), /caught by the page: TypeError.*\n +at total \(main.ts:5:/);
  assert.match(await mcp.call('diagnose_layout'), /unreadable\): #save.*\n.*\/site.css:3\)/);
});

test('a source map in a file of its own is fetched through the guard, and is no failure if it is missing', async (t) => {
  const script = (name) => serve('text/javascript', `console.error('${name}')\n//# sourceMappingURL=${name}.js.map`);
  const map = { version: 3, sources: ['webpack://shop/./src/cart.ts'], names: [], mappings: 'AASA' };
  const app = await origin(t, {
    '/': html('<script src="/a.js"></script><script src="/b.js"></script>'),
    '/a.js': script('a'),
    '/b.js': script('b'),
    '/a.js.map': serve('application/json', JSON.stringify(map)),
    '/b.js.map': serve('text/plain', '', {}, 404),
  });
  const mcp = await server(t);
  await mcp.open(app.url);
  const listed = await mcp.call('list_console_errors');
  assert.match(listed, /a\n +at src\/cart.ts:10:1\n.*b\n +at http\S+b.js:1:9/);
  await mcp.call('start_new_run');
  assert.deepEqual([mcp.network().some(({ url }) => url.endsWith('a.js.map')), mcp.manifest().counts.http_errors], [true, 0]);
});

test('the whole page is checked, what is meant is passed over, and no action does what a person could not', async (t) => {
  const app = await origin(t, { '/faulty': FAULTY, '/meant': MEANT, '/missing.png': serve('text/plain', '', {}, 404) });
  const mcp = await server(t);
  await mcp.open(`${app.url}/faulty`);
  const refusals = [
    ['browser_click', { selector: '#rename' }, /cut off by div.card \(overflow: hidden\)/],
    ['browser_fill', { selector: '#note', text: 'x' }, /covered by div#veil/],
  ];
  for (const [tool, values, why] of refusals) assert.match(await mcp.fail(tool, values), why);
  assert.ok(!app.saw('GET', '/renamed'));
  const found = await mcp.call('diagnose_layout');
  assert.deepEqual(found.match(/^(error|warning) \(.*?\): \S+/gm), [
    'error (covered): #buy',
    'error (covered): #last',
    'error (clipped): #rename',
    'error (off-screen): #lost',
    'error (unreadable): p.pale',
    'error (unreadable): #blank',
    'error (broken image): #logo',
    'warning (cut-off): p.name:nth-child(4)',
    'warning (sideways scrolling): #wide',
  ]);
  assert.match(found, /#rename.*\n +cause: overflow: hidden on div.card, from .card \(<style> in \/faulty:2\)/);

  await mcp.open(`${app.url}/meant`);
  assert.match(await mcp.call('diagnose_layout'), /no problems found/);
  await mcp.call('browser_click', { selector: 'text=Far below' });
  assert.match(await mcp.call('diagnose_layout'), /no problems found/);
  await mcp.call('browser_click', { selector: '#open' });
  assert.match(await mcp.call('diagnose_layout'), /no problems found/);
});

test("a library's lists and dates are filled, rows are told apart, and a page keeps to its tab", async (t) => {
  const app = await origin(t, { '/': WIDGETS });
  const mcp = await server(t);
  await mcp.open(app.url);
  await mcp.call('browser_select', { selector: '#size', values: ['l'] });
  await mcp.call('browser_select', { selector: '#city', values: ['Osaka'] });
  await mcp.call('browser_fill', { selector: '#born', text: '2026-07-04' });
  assert.equal(await mcp.evaluate('[...picked, born.textContent].join()'), 'Large,Osaka,04/07/2026');
  assert.match(await mcp.call('browser_snapshot', { interactive: true }), /row" in "Ada" @e\d+\n.*row" in "Grace" @e\d+\n.*"1–2 of 60"/);
  assert.match(await mcp.call('browser_click', { selector: '#grab' }), /rejected,rejected/);
  const told = [
    await mcp.call('browser_click', { selector: '#pop' }),
    await mcp.run('tab 2'),
    await mcp.call('browser_press', { key: 'a' }),
  ];
  assert.doesNotMatch(told.join(), /not recorded/);
  assert.match(told.join(), /popup opens[^]*step \d+: (press|type)/);
});

test("inspect checks a whole page, and with --attach only reads a tab of a person's own browser", async (t) => {
  const [app, profile] = [await origin(t, { '/faulty': FAULTY, '/meant': MEANT }), scratch()];
  const { args, ...options } = unguarded();
  const browser = await chromium.launchPersistentContext(profile, { ...options, args: [...args, '--remote-debugging-port=0'] });
  t.after(() => browser.close());
  const [other, page] = [browser.pages()[0], await browser.newPage()];
  await Promise.all([other.goto(`${app.url}/meant`), page.goto(`${app.url}/faulty`)]);
  await page.evaluate(() => {
    document.getElementById('veil').id = 'dusk';
    document.getElementById('dusk').style.cssText = 'position: absolute; inset: 0';
    window.touches = [];
    for (const type of ['scroll', 'resize', 'focus', 'blur']) addEventListener(type, () => window.touches.push(type), true);
    new MutationObserver(() => window.touches.push('change')).observe(document, { subtree: true, childList: true, attributes: true });
  });
  const [port, cwd] = [fs.readFileSync(join(profile, 'DevToolsActivePort'), 'utf8').split('\n')[0], scratch()];
  const attach = (...words) => webwitness(['inspect', ...words, '--attach', port], { cwd });
  const [whole, one, neither] = [await attach('faulty'), await attach('faulty', '#last'), await attach('nowhere')];
  assert.deepEqual([whole.status, neither.status], [1, 2]);
  assert.match(whole.stdout, /#buy.*under #dusk/);
  assert.match(whole.stderr, /neither guarded nor recorded/);
  assert.match(one.stdout, /get_computed_layout\n +button#last/);
  assert.match(neither.stderr, /no tab fits[^]*\/faulty/);
  assert.deepEqual([await page.evaluate(() => window.touches), fs.readdirSync(cwd)], [[], []]);

  const own = await webwitness(['inspect', '--loopback-only', '--json', `${app.url}/faulty`]);
  assert.deepEqual([own.status, JSON.parse(own.stdout)[0].findings[0].selector], [1, '#buy']);
});
