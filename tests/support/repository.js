// Creates real git repositories for tests, optionally with a small shop and a Playwright suite for it.
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { project } from './clients.js';
import { origin } from './origin.js';

const IDENTITY = ['-c', 'user.name=test', '-c', 'user.email=test@shop.test', '-c', 'commit.gpgsign=false'];

/** Returns a function that runs git in `cwd` and returns its output. */
export const gitIn =
  (cwd) =>
  (...words) =>
    execFileSync('git', [...IDENTITY, ...words], { cwd, encoding: 'utf8', stdio: 'pipe' }).trim();

/**
 * Creates a repository with `files` committed on `main`. `commit` writes and commits more files, and returns the hash.
 */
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

/**
 * Returns the source of a Playwright suite. Each test opens `/TITLE`, clicks "Draw", and then runs the code in `more`.
 */
export const suite = (titles, more = '') => `import { test } from '@playwright/test';
  for (const title of ${JSON.stringify(titles)})
    test(title, async ({ page }) => {
      await page.goto('/' + title);
      await page.getByText('Draw').click();
      ${more}
    });`;

/**
 * Starts the shop, and creates a repository with its suite. Only `/tea` and `/mug` have a Buy button. The style sheet
 * is read from `served.cwd`, so a test can switch the shop to another checkout.
 */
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
