// A real git repository, and a shop in it with a Playwright suite.
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { project } from './clients.js';
import { origin } from './origin.js';

const IDENTITY = ['-c', 'user.name=test', '-c', 'user.email=test@shop.test', '-c', 'commit.gpgsign=false'];

export const gitIn =
  (cwd) =>
  (...words) =>
    execFileSync('git', [...IDENTITY, ...words], { cwd, encoding: 'utf8', stdio: 'pipe' }).trim();

/** With these files committed on `main`. `commit` writes more, and returns the new commit. */
export function repository(files = {}) {
  const cwd = project({ '.gitignore': 'runs\nnode_modules\ntest-results\n', ...files });
  const git = gitIn(cwd);
  function commit(changed = {}) {
    for (const [name, text] of Object.entries(changed)) writeFileSync(join(cwd, name), text);
    git('add', '-A');
    git('commit', '--allow-empty', '-m', 'A change');
    return git('rev-parse', 'HEAD');
  }
  git('init', '-b', 'main');
  return { cwd, git, commit, first: commit() };
}

export const STYLE = '.buy { color: black; width: 80px }\n';

/** Each test opens the page of its own name, and clicks there. Only `tea` and `mug` have something to buy. */
export const suite = (titles, more = '') => `import { test } from '@playwright/test';
  for (const title of ${JSON.stringify(titles)})
    test(title, async ({ page }) => {
      await page.goto('/' + title);
      await page.getByText('Draw').click();
      ${more}
    });`;

/** The shop serves the style sheet of the checkout that `served.cwd` names. */
export async function shopRepository(t, titles) {
  const served = {};
  const page = (name) => `<link rel="stylesheet" href="/shop.css"><h1>${name}</h1>
    ${['tea', 'mug'].includes(name) ? '<button class="buy">Buy</button>' : ''}
    <p><button onclick="drawn.value = Math.random()">Draw</button> <output id="drawn"></output>`;
  const app = await origin(t, {
    ...Object.fromEntries(['tea', 'mug', 'help', 'about'].map((name) => [`/${name}`, page(name)])),
    '/shop.css': (_, response) => response.setHeader('content-type', 'text/css').end(readFileSync(join(served.cwd, 'shop.css'))),
  });
  const made = repository({
    'package.json': '{ "type": "module" }',
    'webwitness.toml': 'loopback_only = true\n',
    'playwright.config.js': `export default { fullyParallel: true, workers: 1, retries: 1, timeout: 90_000, use: { baseURL: '${app.url}' } };`,
    'shop.spec.js': suite(titles),
    'shop.css': STYLE,
  });
  served.cwd = made.cwd;
  return { ...made, served };
}
