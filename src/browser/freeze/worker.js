/* exported freezeOnFirstUse */

/**
 * A worker that has yet to run is half made, and reading its `performance` or `location` can crash
 * the tab. So the freeze waits behind the names that it replaces, until the worker reads one.
 * @param {() => void} install
 * @param {FreezeStart} start
 */
function freezeOnFirstUse(install, start) {
  const INHERITED = ['performance', 'crypto', 'setTimeout', 'setInterval', 'addEventListener', 'fetch'];
  const OWN = ['Date', 'Math', 'Intl', 'Temporal', 'requestAnimationFrame', 'XMLHttpRequest'];
  const key = Symbol.for('webwitness');
  const worker = /** @type {any} */ (globalThis);
  if (key in worker) return;
  /** @type {FreezeMove | undefined} */
  let lastMove;
  Object.defineProperty(worker, key, {
    configurable: true,
    value: { move: (/** @type {FreezeMove} */ move) => void (lastMove = move), pending() {} },
  });

  const removers = [...INHERITED, ...OWN.filter((name) => Object.hasOwn(worker, name))].map((name) => {
    const original = Object.getOwnPropertyDescriptor(worker, name);
    const get = () => freeze()[name];
    Object.defineProperty(worker, name, {
      configurable: true,
      get,
      set: (value) => {
        freeze()[name] = value;
      },
    });
    return () => {
      if (Object.getOwnPropertyDescriptor(worker, name)?.get !== get) return;
      if (original) Object.defineProperty(worker, name, original);
      else delete worker[name];
    };
  });

  function freeze() {
    for (const remove of removers) remove();
    delete worker[key];
    try {
      install();
      worker[key].start(start);
      if (lastMove) worker[key].move(lastMove);
    } catch {
      // The worker has declared one of these names itself, and must still work.
    }
    return worker;
  }
}
