// The command's output: passed on as it is, kept redacted, and shown first when the run fails.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { origin } from '../support/origin.js';
import { launch, playwright, readers, record, scratch, webwitness } from '../support/webwitness.js';

/** Runs `script` with Node, wrapped, in a shell line that ends with `redirection`. */
async function wrapped(script, redirection = '', before = '') {
  const cwd = scratch();
  fs.writeFileSync(join(cwd, 'script.cjs'), script);
  const line = `${before} "$WEBWITNESS" run --loopback-only --run-id run -- node script.cjs ${redirection}`;
  const run = readers(join(cwd, 'runs/run'));
  const read = (name) => fs.readFileSync(join(cwd, name), 'latin1');
  return {
    ...(await launch('sh', ['-c', line], { cwd }).ended),
    read,
    kept: () =>
      run
        .output()
        .map(({ text }) => text)
        .join('\n'),
  };
}

const IN_TURN = `const { writeSync } = require('fs');
  for (let line = 0; line < 3000; line++) writeSync(1 + (line % 2), Buffer.from(line + ' \\xff\\x1b[1m\\r\\n', 'latin1'));`;

test('bytes and their order pass unchanged, into a pipe and into a file', async () => {
  const expected = Array.from({ length: 3000 }, (_, line) => `${line} \xff\x1b[1m\r\n`).join('');
  for (const redirection of ['2>&1 | cat > log', '> log 2>&1']) {
    const { read, kept } = await wrapped(IN_TURN, redirection);
    assert.ok(read('log').includes(expected), redirection);
    assert.match(kept(), /^0 .*\n2999 \ufffd$/s);
  }
});

test('a command that prints much and exits at once loses none of it to a file, and only the end is kept', async () => {
  const { read, kept } = await wrapped("console.log('a line\\n'.repeat(1e6) + 'the end'); process.exit(1)", '> log');
  assert.equal(read('log').length, 7e6 + 8);
  assert.ok(kept().endsWith('the end') && kept().length < 600_000);
});

test("a terminal stays the command's own", async () => {
  const inTerminal = `python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])'`;
  const { stdout, kept } = await wrapped("console.log('terminal:', process.stdout.isTTY)", '< /dev/null', inTerminal);
  assert.match(stdout, /terminal: .*true/);
  assert.equal(kept(), '');
});

test('of an MCP server all is kept but its answers', async () => {
  const { stdout, kept } = await wrapped(`console.log('banner'); console.error('ready');
    console.log(JSON.stringify({ result: { text: 'a page' }, jsonrpc: '2.0', id: 1 })); console.log('later')`);
  assert.match(stdout, /^banner\n.*a page.*\nlater\n$/);
  assert.deepEqual(kept().split('\n').sort(), ['banner', 'later', 'ready']);
});

test('a child that outlives the command is not waited for, and is still heard', async () => {
  const child = 'while [ ! -e go ]; do sleep 0.05; done; echo late';
  const script = `require('child_process').spawn('sh', ['-c', '${child}'], { stdio: 'inherit', detached: true }).unref()`;
  const { stdout } = await wrapped(script, '; echo sealed; touch go');
  assert.equal(stdout, 'sealed\nlate\n');
});

test('a reader that leaves ends the command as it would alone', async () => {
  const { stdout, stderr } = await wrapped(
    "for (;;) try { require('fs').writeSync(1, 'y\\n') } catch ({ code }) { if (code === 'EPIPE') process.exit(7) }",
    '| head -1',
  );
  assert.equal(stdout, 'y\n');
  assert.match(stderr, /the command exited with 7/);
});

test('a failure comes first in show, the Markdown and JUnit, redacted and as text', async (t) => {
  const site = await origin(t, { '/': '<input type="password"><script>console.error("::error::x"); console.error("##[error]y")</script>' });
  const drive = async ({ page, url }) => {
    console.log('signing in with hunter2-4711');
    await page.goto(url);
    await page.fill('input', 'hunter2-4711');
    console.log('::warning::z ```');
    (await import('node:assert')).strictEqual(60, 54, 'the total is wrong');
  };
  const run = await record([], playwright(drive, { url: site.url }));
  assert.equal(run.status, 1);
  assert.match(run.stdout, /with hunter2-4711\n::warning::z/);
  assert.doesNotMatch(run.file('output.jsonl'), /hunter2/);
  assert.deepEqual([run.output()[0].step, run.output().at(-1).step], [null, 2]);

  const say = async (...words) => (await webwitness(words, { cwd: run.cwd })).stdout;
  const [shown, markdown] = [await say('show'), await say('export', 'markdown')];
  assert.match(shown, /^failed.*\n\nthe command's last lines \(after step 2\)\n[^]*AssertionError.*the total is wrong[^]*\nrun /);
  assert.match(markdown, /last lines\n\n```text\n[^`]*the total is wrong[^`]*```\n[^]*made 2 steps/);
  assert.match(await say('export', 'junit'), /<failure message="the command exited with 1: AssertionError[^"]*the total is wrong/);
  const json = await say('show', '--json');
  assert.deepEqual(
    JSON.parse(json).console_errors.map(({ text }) => text),
    ['::error::x', '##[error]y'],
  );
  for (const text of [run.stderr, shown, markdown, json]) assert.doesNotMatch(text, /^\s*::|##\[/m);
});
