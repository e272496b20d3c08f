/* global freezeClock, freezeTimers, seedRandom, stillAnimations, timeRequests */
/* exported installFreeze, replaceFunction */

/**
 * Puts the parts together, and leaves the recorder a handle that a page does not come across.
 * @param {FreezeSettings} settings
 */
function installFreeze(settings) {
  const key = Symbol.for('webwitness');
  if (key in globalThis) return;
  const clock = freezeClock(settings.hasClock);
  const timers = freezeTimers(clock, timeRequests(clock), settings.stepped);
  const random = seedRandom(settings.seed, settings.seedCrypto);
  const animations = typeof document === 'undefined' ? undefined : stillAnimations(clock);
  let place = '';

  const handle = {
    /** @param {FreezeStart} start */
    start(start) {
      clock.start(start.now, start.since);
      // Whether a subframe has heard of its tab's newest document is a race.
      const path = framePath();
      place = [start.tab, path ? `frame ${path}` : start.document].join();
      random.reseed(`${place},${start.step}`);
    },
    /**
     * A client is about to act, or to go on with an action.
     * @param {FreezeMove} move
     * @returns {number} where the clock now is
     */
    move({ to, unit, step }) {
      const ahead = unit && Math.max(0, Math.ceil((clock.now() + 1 - to) / unit));
      clock.set(to + ahead * unit);
      if (unit) {
        random.reseed(`${place},${step}`);
        timers.step();
      }
      return clock.now();
    },
    /**
     * What the page still waits for, and in how many milliseconds that may come.
     * @param {Look} look
     * @param {boolean} isLeisurely
     */
    pending(look, isLeisurely) {
      const [animation, timer] = [animations?.dueIn(look, isLeisurely) ?? Infinity, timers.dueIn() ?? Infinity];
      const dueIn = Math.min(animation, timer);
      return dueIn === Infinity ? undefined : { what: dueIn === timer ? 'timers' : 'animations', dueIn };
    },
    pose() {
      animations?.pose();
      return { clock: clock.reading(), comparedWith: clock.comparedWith };
    },
    resume: () => animations?.resume(),
  };
  Object.defineProperty(globalThis, key, { value: handle });

  function framePath() {
    const path = [];
    for (let frame = /** @type {Window} */ (globalThis.window); frame && frame !== frame.parent; frame = frame.parent) {
      let index = 0;
      while (index < frame.parent.length && frame.parent[index] !== frame) index++;
      path.push(index);
    }
    return path.join('.');
  }
}

/**
 * Replaces a method or a getter with one that keeps its name and length, and still prints as native.
 * @param {any} owner
 * @param {string} name
 * @param {(original: any, self: any, args: any[]) => any} replacement
 */
function replaceFunction(owner, name, replacement) {
  let holder = owner;
  while (holder && !Object.hasOwn(holder, name)) holder = Object.getPrototypeOf(holder);
  const property = holder && Object.getOwnPropertyDescriptor(holder, name);
  if (!property) return;
  const slot = property.get ? 'get' : 'value';
  Object.defineProperty(holder, name, { ...property, [slot]: new Proxy(property[slot], { apply: replacement }) });
}
