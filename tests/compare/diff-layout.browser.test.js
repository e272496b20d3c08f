// Recorded pages in two builds. A fault must be named in brief, and what is harmless must be the same.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { project } from '../support/clients.js';
import { diff, edits } from '../support/diff.js';
import { origin, serve } from '../support/origin.js';
import { playwright, record, scratch, webwitness } from '../support/webwitness.js';

const FAR = '<div style="height: 2500px"></div>';
const map = (source) => Buffer.from(JSON.stringify({ version: 3, sources: [source], names: [], mappings: 'AAWA' })).toString('base64');

/**
 * Each function gives `[html, css, expected, fragment]` for the good or the bad build. `expected` has a kind or a pattern for each
 * change, and without it the builds must be the same. `fragment` is added to the page's address.
 */
const PAGES = {
  'an inherited colour, once, with its line': (bad) => [
    `${FAR}<ul id="terms"><li>One <b>two</b><li>Three</ul>`,
    `\n\n#terms {\n  color: ${bad ? 'white' : 'black'};\n}`,
    ['unreadable', /^style ul#terms color: black → white site\.css:4 \d+ px below/],
  ],
  "a field's own words": (bad) => [
    '<input type="submit" id="save" value="Save"><input type="checkbox" value="on">',
    `input { color: white; background: ${bad ? 'white' : 'navy'} }`,
    [/^unreadable input#save is unreadable against its background$/, 'background-color: #000080 → white'],
  ],
  'a colour in another notation': (bad) => [
    '<p>A</p><h1>B</h1>',
    bad
      ? 'p { color: color-mix(in srgb, #374151 100%, white) } h1 { background: oklch(1 0 0) }'
      : 'p { color: #374151 } h1 { background: white }',
  ],
  'a variable': (bad) => [
    '<p>A</p><p>B</p>',
    `:root {\n --ink: ${bad ? 'red' : 'blue'} }\np { color: var(--ink) }`,
    [/color: #0000ff → #ff0000 site\.css:2 \+1$/],
  ],
  'a hover rule': (bad) => [
    '<p>Cart</p><button>Buy</button>',
    `button:hover {\n background: ${bad ? 'white' : 'navy'} }\n table:hover { color: ${bad ? 'red' : 'blue'} }`,
    [/^style button background on :hover: navy → white site\.css:2$/],
  ],
  'a variable of a focus rule': (bad) => [
    '<p>Cart</p><button>Buy</button>',
    `body { --ring: ${bad ? 'none' : '2px solid'} } button:focus-visible { outline: var(--ring) }`,
    ['outline on :focus-visible: 2px solid → none'],
  ],
  'a hover rule that is written otherwise': (bad) => [
    '<p>Cart</p><button>Buy</button>',
    bad ? 'button { --ink: #fff; &:hover { color: var(--ink) } }' : 'button:hover { color: white }',
  ],
  'a variable of a hover rule that is renamed': (bad) => [
    '<p>Cart</p><button>Buy</button>',
    'button:hover { --NAME: red } button:hover { color: var(--NAME) }'.replaceAll('NAME', bad ? 'ink' : 'text'),
  ],
  'a placeholder below the fold': (bad) => [
    `${FAR}<input placeholder="Name">`,
    `::placeholder { color: ${bad ? 'white' : 'grey'} }`,
    ['input color on ::placeholder: grey → white'],
  ],
  'a margin, and a later style': (bad) => [
    '<h1>Shop</h1><p>Terms</p>',
    bad ? 'h1 { margin-top: 60px }' : 'h1 { margin-top: 30px } p { font-style: italic }',
    ['font-style: italic → normal', 'margin-top: 30px → 60px'],
  ],
  'a property that is not recorded': (bad) => [
    '<main><pre>\tTea</pre></main>',
    bad ? 'main { tab-size: 2 }' : '',
    [/^style main tab-size: not set → 2 site\.css:1$/],
  ],
  'paint that is not recorded, on a text that changed too': (bad) => [
    `<main><p>${bad ? 'Tea' : 'Mug'}</p></main>`,
    bad ? 'main { -webkit-text-stroke: 4px white }' : '',
    [/^style main -webkit-text-stroke: not set → 4px white site\.css:1$/],
  ],
  'paint that is not recorded, on a box that was resized too': (bad) => [
    '<div></div>',
    `div { height: 9px; background: grey; width: ${bad ? '90px; border-image: linear-gradient(red, red) fill 0' : '50px'} }`,
    ['width: 50px → 90px', 'border-image: not set → linear-gradient'],
  ],
  'paint that is not recorded, on a text that is noise': (bad) => [
    `<p>Query took ${bad ? '14.7' : '13.2'} ms</p>`,
    bad ? 'p { -webkit-text-fill-color: transparent }' : '',
    [/^style p -webkit-text-fill-color: not set → transparent site\.css:1$/],
  ],
  "a server's timing that pushes a button along": (bad) => [
    `<table><tr><td>Query took ${bad ? '1214.75' : '3.2'} ms<td><button>Again</button><tr><td>Rows<td>12</table>`,
    '',
  ],
  "a router's announcer, and a head in another order with a prefetched script": (bad) => [
    `${bad ? '<meta name="a"><link rel="preload" as="style" href="site.css"><title>Tea</title>' : '<title>Tea</title><meta name="a">'}
    <p>Tea</p><div id="svelte-announcer" style="position: absolute; width: 1px; height: 1px; overflow: hidden">${bad ? 'Tea' : ''}</div>`,
    '',
  ],
  'a source map': (bad) => [
    '<p>A</p>',
    `p{color:${bad ? 'red' : 'blue'}}\n/*# sourceMappingURL=data:application/json;base64,${map('src/cart.scss')} */`,
    [/src\/cart\.scss:12$/],
  ],
  'a shift': (bad) => [
    `<h1>Shop</h1>${'<p>Row</p>'.repeat(50)}`,
    `h1 { margin-top: ${bad ? 60 : 30}px }`,
    [/h1 margin-top: 30px → 60px site\.css:1 moved 5\d$/],
  ],
  'a rule that a script inserted': (bad) => [
    `<div>A</div><p>B</p><script>document.styleSheets[0].insertRule('div { padding: ' + location.hash.length + 'px }')</script>`,
    '',
    [/^style div padding: 0px → 4px moved \d$/],
    bad ? '#bad' : '',
  ],
  'a control that is gone from a scroller': (bad) => [
    `<div id="list" style="height: 90px; overflow: auto">${FAR}<button>Last</button></div>`,
    bad ? 'button { display: none }' : '',
    [/^hidden .*button is hidden display: none, site\.css:1 out of view in div#list$/],
  ],
  'a list that no longer scrolls': (bad) => [
    `<div id="list">${FAR}<p>Last</p></div>`,
    `#list { height: 90px; overflow: ${bad ? 'hidden' : 'auto'} }`,
    [/^unscrollable/, /overflow: auto → hidden/],
  ],
  'a label that is cut off': (bad) => [
    '<p>A rather long name</p>',
    `p { width: ${bad ? 60 : 300}px; overflow: hidden; white-space: nowrap }`,
    ['clipped', /width: 300px → 60px/],
  ],
  'a control under another box': (bad) => [
    '<button>Buy</button><div id="veil"></div>',
    `#veil { position: fixed; inset: 0; z-index: ${bad ? 1 : -1} }`,
    [/^covered button is covered by div#veil/, /z-index/],
  ],
  'a font that has become available, once': (bad) => [
    '<p>One</p><p>Two</p>',
    `p { font-family: Brand, monospace } ${bad ? '@font-face { font-family: Brand; src: local("Liberation Serif"), local("Times New Roman") }' : ''}`,
    [/^font .* text is drawn in Brand, and was in \w/],
  ],
  'a pseudo-element': (bad) => [
    '<label>Name</label>',
    `label::after { content: "${bad ? '?' : '*'}" }`,
    [/label::after content: "\*" → "\?"/],
  ],
  'a shadow root and a frame': (bad) => [
    `<div><template shadowrootmode="closed"><link rel="stylesheet" href="site.css"><i>A</i></template></div><iframe srcdoc="<link rel=stylesheet href=site.css><b>B</b>"></iframe>`,
    `i { cursor: ${bad ? 'wait' : 'help'} } b { opacity: ${bad ? 0.5 : 1} }`,
    [/cursor: help → wait/, /iframe > b opacity/],
  ],
  'a canvas far below': (bad) => [
    `${FAR}<canvas></canvas><script>onload = () => document.querySelector('canvas').getContext('2d').fillRect(0, 0, getComputedStyle(document.body).getPropertyValue('--bar'), 9)</script>`,
    `body { --bar: ${bad ? 20 : 21} }`,
    [/canvas shows another picture/],
  ],
  "the colour of noise's own text": (bad) => [`<p>Order ${randomUUID()}</p>`, `p { color: ${bad ? 'red' : 'blue'} }`, [/color/]],
  'a move beside noise': (bad) => [
    `<p>Order ${randomUUID()}</p><div>Total</div>`,
    `div { position: relative; left: ${bad ? 9 : 0}px }`,
    [/left: 0px → 9px/],
  ],
  'a wider control in the same line as wider noise': (bad) => [
    `<p>Queries took ${bad ? '12345.6' : '1.1'}ms <button>Again</button> <b>new</b></p>`,
    `button { width: ${bad ? 90 : 80}px }\nb { padding: 0 ${bad ? 9 : 2}px }`,
    [/b padding: 0px 2px → 0px 9px site\.css:2/, /button width: 80px → 90px site\.css:1/],
  ],
  'wider noise in a float and in a flex row': (bad) => {
    const noise = `<span>Queries took ${bad ? '12345.6' : '1.1'}ms</span>`;
    return [
      `<nav>${noise}<input></nav><div>${noise}<p>Beside <b>it</b></div>`,
      'nav { display: flex } input { flex: 1 } div span { float: left }',
    ];
  },
  'wider noise in a line, a table and a centred box': (bad) => {
    const noise = `Queries took ${bad ? '12345.6' : '1.1'}ms`;
    return [
      `<p>${noise} <button>Again</button></p><table border><tr><td>${noise}<td>A<tr><td>B<td>C</table><div>${noise}</div>`,
      'div { width: fit-content; margin: auto; box-shadow: 0 2px 6px }',
    ];
  },
  'a refactor that computes to the same': (bad) => [
    `<style>${bad ? 'main { display: grid; gap: 0.5rem }' : 'main { display: flex; flex-direction: column; row-gap: 8px }'}</style><main><div>A</div><div>B</div></main>`,
    bad ? 'div{color:#f00}' : 'main > div { color: red }',
  ],
};

/** Each page is in a tab of its own, so that one run serves for all. */
async function recordPages(t, cwd, id) {
  const pages = Object.values(PAGES).map((page) => page(id === 'bad'));
  const routes = pages.flatMap(([html, css], number) => [
    [`/${number}/`, `<!doctype html><link rel="stylesheet" href="site.css">${html}`],
    [`/${number}/site.css`, serve('text/css', css)],
  ]);
  const site = await origin(t, Object.fromEntries(routes));
  const visit = async ({ context, urls }) => {
    for (const url of urls) await (await context.newPage()).goto(url);
  };
  const run = await record([], playwright(visit, { urls: pages.map((page, number) => `${site.url}/${number}/${page[3] ?? ''}`) }), {
    cwd,
    id,
  });
  assert.equal(run.status, 0, run.stderr);
}

const brief = ({ kind, path, what, source, off_screen, others, moved }) =>
  [kind, path, what, source?.replace(/^\d+\//, '').replace(/, \d+\//, ', '), off_screen, others && `+${others}`, moved && `moved ${moved}`]
    .filter(Boolean)
    .join(' ');

describe('layout', () => {
  test('pages in two builds', async (t) => {
    const cwd = scratch();
    for (const id of ['good', 'bad', 'again']) await recordPages(t, cwd, id);
    const { steps } = await diff(cwd, 'good', 'bad');
    for (const [number, [name, page]] of Object.entries(PAGES).entries()) {
      await t.test(name, () => {
        const pair = steps.find(({ b }) => b?.url.includes(`/${number}/`));
        const expected = page()[2];
        const told = pair.layout.changes.map(brief);
        assert.deepEqual(
          [pair.state, told.length],
          [expected ? 'changed' : 'same', expected?.length ?? 0],
          JSON.stringify([told, pair.pixels, pair.dom]),
        );
        expected?.forEach((pattern, at) => assert.match(told[at], RegExp(pattern)));
      });
    }
    const unchanged = await webwitness(['diff', 'good', 'again'], { cwd });
    assert.equal(unchanged.status, 0, unchanged.stdout);
  });

  test('a new wrapper is imperceptible, unless it draws something or its contents change', async (t) => {
    const cwd = scratch();
    const visit = ({ page, url }) => page.goto(url);
    const wrapped = '<div class="card"><h2>Terms</h2><p>No returns</p></div>';
    const impacts = {};
    for (const [id, body, css] of [
      ['bare', '<h2>Terms</h2><p>No returns</p>', ''],
      ['plain', wrapped, ''],
      ['faded', wrapped, '.card { opacity: 0.5 }'],
      ['recoloured', wrapped, 'p { color: teal }'],
    ]) {
      const site = await origin(t, { '/': `<!doctype html><style>h1 { height: 3000px } ${css}</style><h1>Shop</h1>${body}` });
      await record([], playwright(visit, { url: site.url }), { cwd, id });
      impacts[id] = (await diff(cwd, 'bare', id)).differences.map(({ kind, impact }) => `${kind} ${impact}`).sort();
    }
    assert.deepEqual(impacts, {
      bare: [],
      plain: ['added imperceptible'],
      faded: ['added perceptible'],
      recoloured: ['added imperceptible', 'style perceptible'],
    });
  });

  test('text that a layer has drawn part of a pixel aside is no change, and text that is drawn otherwise is one', async (t) => {
    const cwd = scratch();
    for (const [id, from, css] of [
      ['here', 20, ''],
      ['arrived', 20.4, ''],
      ['stroked', 20, '-webkit-text-stroke: 0.3px'],
      ['reversed', 20, 'direction: rtl; unicode-bidi: bidi-override'],
    ]) {
      const site = await origin(t, {
        '/': `<link rel="stylesheet" href="site.css"><button>Show</button><main hidden><p>Stocked</p></main><script>
          const main = document.querySelector('main');
          document.querySelector('button').onclick = () => {
            main.hidden = false;
            requestAnimationFrame(() => setTimeout(() => (main.style.marginLeft = '20px')));
          }</script>`,
        '/site.css': serve(
          'text/css',
          `main { margin-left: ${from}px } body { height: 3000px }
          p { position: sticky; top: 0; width: fit-content; text-rendering: geometricPrecision; ${css} }`,
        ),
      });
      const arrive = async ({ page, url }) => {
        await page.goto(url);
        await page.click('button');
        await page.waitForSelector('main[style]');
      };
      await record([], playwright(arrive, { url: site.url }), { cwd, id });
    }
    const told = async (id) => (await webwitness(['diff', 'here', id], { cwd })).stdout;
    assert.match(await told('arrived'), /^No changes/);
    assert.match(await told('stroked'), /pixels changed/);
    assert.match(await told('reversed'), /pixels changed/);
  });

  test('an accepted style covers neither other elements on a later page, nor as many others on its own', async (t) => {
    const cwd = scratch();
    for (const [id, red] of [
      ['good', 'nav'],
      ['meant', 'h1, li:nth-child(-n + 2)'],
      ['later', 'h1, li:nth-child(-n + 2), td'],
      ['others', 'h1, li:nth-child(odd)'],
    ]) {
      const head = '<!doctype html><link rel="stylesheet" href="site.css"><h1>Shop</h1>';
      const site = await origin(t, {
        '/': `${head}<ul><li>One<li>Two<li>Three</ul>`,
        '/stock': `${head}<table><tr><td>Tea<td>4</table>`,
        '/site.css': serve('text/css', `${red} { color: red }`),
      });
      const visit = async ({ page, url }) => {
        await page.goto(url);
        await page.goto(`${url}/stock`);
      };
      await record([], playwright(visit, { url: site.url }), { cwd, id });
    }
    assert.deepEqual(
      (await diff(cwd, 'good', 'meant')).steps.map(({ state }) => state),
      ['changed', 'same'],
    );
    await webwitness(['accept', 'good', 'meant'], { cwd });
    assert.equal((await diff(cwd, 'good', 'meant')).verdict, 'accepted');
    assert.equal((await diff(cwd, 'good', 'others')).verdict, 'different');
    const later = await diff(cwd, 'good', 'later');
    assert.equal(later.verdict, 'different');
    assert.match(later.steps[1].layout.changes.map(brief).join(), /^style tr > td.* color: black → #ff0000 .*\+1$/);

    // Release 0.1 wrote no keys, and named only the first page.
    const folder = join(cwd, 'webwitness.accepted');
    for (const name of readdirSync(folder))
      writeFileSync(join(folder, name), readFileSync(join(folder, name), 'utf8').replace(/^keys = [^]*/m, ''));
    assert.equal((await diff(cwd, 'good', 'later')).verdict, 'accepted');
  });

  test('a layout is redacted, and a secret of digits leaves its numbers alone', async (t) => {
    const css = 'p { background: url(/logo?token=tok-5f3a9c1e7b2d); width: 192902px; margin: 0 } p::after { content: "12345728" }';
    const site = await origin(t, { '/': `<!doctype html><style>${css}</style><p style="height: 9px">` });
    const options = { cwd: project({ 'webwitness.toml': 'redact_env = ["PIN"]' }), env: { PIN: '12345728' } };
    const run = await record(
      [],
      playwright(({ page, url }) => page.goto(url).then(() => 0), { url: site.url }),
      options,
    );
    const { styles, content, width } = JSON.parse(run.file(run.steps()[0].after.layout));
    assert.match(JSON.stringify(styles), /logo\?token=REDACTED/);
    assert.match(Object.values(content).join(), /^REDACTED_\d+$/);
    assert.ok(width.map((_, at) => width.slice(0, at + 1).reduce((sum, step) => sum + step)).includes(12345728));
  });

  test('a sandboxed frame is captured once it has been drawn', async (t) => {
    const frame = `<iframe sandbox srcdoc='<body bgcolor=red>Preview'></iframe>`;
    const site = await origin(t, {
      '/': `<button onclick="slot.innerHTML = this.value" value="${frame}">Show</button><div id="slot"></div>`,
    });
    const show = async ({ page, url }) => {
      await page.goto(url);
      for (let time = 0; time < 5; time++) await page.click('button').then(() => page.waitForTimeout(300));
    };
    const run = await record([], playwright(show, { url: site.url }));
    const captures = run.steps().flatMap(({ action, after }) => (action === 'click' ? after : []));
    assert.equal(captures.length, 5);
    for (const { dom } of captures) assert.match(run.file(dom), /^ +Preview$/m);
  });

  test('an error that comes late is a change only if the other run waited long enough to see it', async (t) => {
    const cwd = scratch();
    for (const [id, error, wait] of [
      ['good', '', 3500],
      ['bad', 'Payment failed', 3500],
      ['hasty', 'Payment failed', 0],
    ]) {
      const site = await origin(t, {
        '/': '<p></p><script src="pay.js"></script>',
        '/pay.js': serve('text/javascript', `setTimeout(() => document.querySelector('p').append('${error}'), 1800)`),
      });
      await record(
        [],
        playwright(({ page, url, sleep, wait }) => page.goto(url).then(() => sleep(wait)), { url: site.url, wait }),
        { cwd, id },
      );
    }
    assert.deepEqual(edits(await diff(cwd, 'good', 'bad')), [[null, 'Payment failed']]);
    assert.equal((await diff(cwd, 'hasty', 'bad')).verdict, 'same');
  });

  test('a message that comes and goes between two captures is compared, but not one that waits for a slow server', async (t) => {
    const cwd = scratch();
    for (const [id, outcome, delay] of [
      ['good', '', 0],
      ['slow', '', 1500],
      ['bad', 'Card declined', 0],
    ]) {
      const site = await origin(t, {
        '/': '<button>Pay</button><p id="note"></p><script src="pay.js"></script>',
        '/pay.js': serve(
          'text/javascript',
          `const show = (text) => { note.textContent = text; };
          document.querySelector('button').onclick = async () => {
            show('Paying'); await fetch('/pay'); show('');
            setTimeout(show, 1500, '${outcome}'); setTimeout(show, 2800, '');
          };`,
        ),
        '/pay': (_, response) => setTimeout(() => response.end(), delay),
      });
      const pay = async ({ page, url, sleep }) => {
        await page.goto(url);
        await page.click('button');
        await sleep(3600);
      };
      await record([], playwright(pay, { url: site.url }), { cwd, id });
    }
    const slow = await diff(cwd, 'good', 'slow');
    assert.equal(slow.verdict, 'same');
    assert.match(slow.notes.join(), /GET .*\/pay was answered in 1\.\d s/);
    const { steps } = await diff(cwd, 'good', 'bad');
    assert.deepEqual(
      steps.flatMap(({ details }) => details.map(({ after }) => after)),
      ['Card declined'],
    );
  });
});
