// A real Vite development server on loopback.
import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createServer } from 'vite';
import { ROOT, scratch } from './webwitness.js';

/** Serves `files`, which may import this project's packages, until `close()` or the end of the test `t`. */
export async function vite(t, files, options) {
  const root = scratch();
  for (const [name, content] of Object.entries(files)) writeFileSync(join(root, name), content);
  symlinkSync(join(ROOT, 'node_modules'), join(root, 'node_modules'));
  return viteIn(t, root, options);
}

/** Serves a folder that is there already. `api` is a middleware for the requests under `/api`. */
export async function viteIn(t, root, { tls, include = [], api } = {}) {
  const server = await createServer({
    root,
    configFile: false,
    logLevel: 'silent',
    cacheDir: join(scratch(), '.cache'),
    plugins: api && [{ name: 'api', configureServer: ({ middlewares }) => void middlewares.use('/api', api) }],
    optimizeDeps: { noDiscovery: true, include },
    server: { host: '127.0.0.1', port: 0, https: tls && { key: tls.key, cert: tls.cert } },
  });
  await server.listen();
  t.after(() => server.close());
  const host = `localhost:${server.httpServer.address().port}`;
  return { root, host, url: `${tls ? 'https' : 'http'}://${host}`, close: () => server.close() };
}
