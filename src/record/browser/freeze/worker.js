/* exported freezeOnFirstUse */

/**
 * Installs the freeze in a worker lazily. A worker that has not started is only partly initialised, and reading its
 * `performance` or `location` can crash the tab. So the globals that the freeze replaces become accessors, and the
 * first use of one installs it.
 * @param {() => void} install
 * @param {FreezeStart} start
 */
function freezeOnFirstUse(install, start) {
  // A worker's global object inherits the first group from its prototype. The second are own properties, if they exist.
  const INHERITED = ['performance', 'crypto', 'setTimeout', 'setInterval', 'addEventListener', 'fetch'];
  const OWN = ['Date', 'Math', 'Intl', 'Temporal', 'requestAnimationFrame', 'XMLHttpRequest'];
  const key = Symbol.for('webwitness');
  const worker = /** @type {any} */ (globalThis);
  if (key in worker) return;
  /** @type {FreezeMove | undefined} */
  let lastMove;
  // Until the freeze is installed, this stands in for its handle and remembers where the clock should be.
  const standIn = {
    /** @param {FreezeMove} move */
    move(move) {
      lastMove = move;
    },
    pending() {},
  };
  Object.defineProperty(worker, key, { configurable: true, value: standIn });

  const names = [...INHERITED, ...OWN.filter((name) => Object.hasOwn(worker, name))];
  const removers = names.map(setTrap);

  /**
   * Makes any use of a global install the freeze.
   * @param {string} name
   * @returns {() => void} A function that removes the trap, unless the worker has redefined the name.
   */
  function setTrap(name) {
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
  }

  /** Removes the traps, installs the freeze, and returns the worker's global object. */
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
