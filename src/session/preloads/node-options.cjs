// Keeps our preload in the NODE_OPTIONS of this process's children.
const { ChildProcess } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');

const PRELOAD = path.join(__dirname, 'preload.cjs');
const CONNECTIONS = path.join(__dirname, 'connections.cjs');
/** Matches an option that preloads a module, and captures the module, which may be in double quotes. */
const REQUIRE_OPTION = /(?<=^|\s)(?:--require[= ]|-r )\s*((?:"(?:\\.|[^"\\])*"|[^\s"])+)/g;
const VARIABLE = 'NODE_OPTIONS=';

// npm replaces the variable if `.npmrc` has `node-options`, and so does `cross-env`.
const children = /** @type {any} */ (ChildProcess.prototype);
children.spawn = new Proxy(children.spawn, {
  apply(spawn, self, values) {
    const [options] = values;
    if (Array.isArray(options?.envPairs)) options.envPairs = options.envPairs.map(withPreload);
    return Reflect.apply(spawn, self, values);
  },
});

// Next.js parses the variable and writes it again for its workers, with the modules of every `--require` in one path.
if (path.basename(process.argv[1] ?? '') === 'next' || fs.existsSync('node_modules/next')) joinPreloads();

/** @param {string} pair a variable as `NAME=value` */
function withPreload(pair) {
  if (!pair.startsWith(VARIABLE)) return pair;
  const options = pair.slice(VARIABLE.length);
  /** @param {string} file */
  const withFirst = (file) => `${VARIABLE}--require ${JSON.stringify(file)} ${options}`.trim();
  if (!options.includes(__dirname)) return withFirst(PRELOAD);
  // A module ahead of ours may connect while it loads. Only the check of connections goes before it, since our other
  // hooks must wrap a loader such as Yarn's. The first module may also be that of a run inside this one.
  const [first = ''] = options.match(REQUIRE_OPTION) ?? [];
  return first.includes('/webwitness-') ? pair : withFirst(CONNECTIONS);
}

/** Replaces several `--require` options with one, whose file loads the same modules in the same way. */
function joinPreloads() {
  const options = process.env.NODE_OPTIONS ?? '';
  const modules = [...options.matchAll(REQUIRE_OPTION)].map(([, module]) => module.replace(/\\(.)|"/g, '$1'));
  if (modules.length < 2) return;
  const file = path.join(__dirname, `preloads-${process.pid}.cjs`);
  // Yarn's loader starts itself only if it is loaded as a preload, which a plain `require` would not do.
  fs.writeFileSync(file, `require('node:module')._preloadModules(${JSON.stringify(modules)});\n`);
  process.env.NODE_OPTIONS = `--require ${JSON.stringify(file)} ${options.replace(REQUIRE_OPTION, '').trim()}`.trim();
}
