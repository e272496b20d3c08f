// Drives `webwitness mcp` through the official MCP client.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { readers, scratch, WEBWITNESS } from './webwitness.js';

/**
 * Starts a server that can reach only loopback, and stops it when the test `t` ends. `call` returns a tool's text, and
 * `fail` returns its error's text. Each fails the test on the other outcome. The result also has the accessors of
 * `readers` for the server's first run.
 */
export async function server(t, flags = [], { cwd = scratch(), env } = {}) {
  const args = ['mcp', '--loopback-only', '--run-id', 'run', ...flags];
  const transport = new StdioClientTransport({ command: WEBWITNESS, args, cwd, env: { ...process.env, ...env }, stderr: 'ignore' });
  const client = new Client({ name: 'tests', version: '1' });
  await client.connect(transport);
  t.after(() => client.close());

  async function result(name, values, isError) {
    const { content, ...rest } = await client.callTool({ name, arguments: values }, undefined, { timeout: 150_000 });
    const texts = content.filter(({ type }) => type === 'text').map(({ text }) => text);
    assert.equal(rest.isError, isError, `${name} ${JSON.stringify(values)}: ${texts}`);
    return { texts, png: Buffer.from(content.find(({ type }) => type === 'image')?.data ?? '', 'base64') };
  }
  const call = async (name, values) => (await result(name, values, false)).texts.join('\n');
  return {
    ...readers(join(cwd, 'runs/run')),
    cwd,
    client,
    pid: transport.pid,
    call,
    fail: async (name, values) => (await result(name, values, true)).texts.join('\n'),
    open: (url) => call('browser_open', { url }),
    run: (command) => call('browser_run', { command }),
    evaluate: async (expression) => (await call('browser_eval', { expression })).split('\n')[1],
    async picture(name, values) {
      const { texts, png } = await result(name, values, false);
      // A PNG stores its width at byte 16 and its height at byte 20.
      return { text: texts.join('\n'), png, size: [png.readUInt32BE(16), png.readUInt32BE(20)] };
    },
  };
}

/** Returns the element ref, such as `@e12`, at the end of the first line of the snapshot that contains `words`. */
export function refOf(snapshot, words) {
  const ref = snapshot
    .split('\n')
    .find((line) => line.includes(words))
    ?.match(/ (@e\d+)$/)?.[1];
  assert.ok(ref, `no ref for ${words} in\n${snapshot}`);
  return ref;
}

/** Makes a page of `body`. The empty icon stops the browser from requesting /favicon.ico. */
export const html = (body) => `<!DOCTYPE html><meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">${body}`;
