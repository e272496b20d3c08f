/* global freezeClock, freezeTimers, noteDerived, seedRandom, stillAnimations, timeRequests */
/* exported installFreeze, replaceFunction */

/**
 * Installs the freeze, which makes the page's clock, timers, random numbers and animations deterministic. The recorder
 * controls it through a non-enumerable global with a symbol key, which a page is unlikely to notice.
 * @param {FreezeSettings} settings
 */
function installFreeze(settings) {
  const key = Symbol.for('webwitness');
  if (key in globalThis) return;
  const clock = freezeClock(settings.hasClock, settings.isToday);
  const timers = freezeTimers(clock, timeRequests(clock), settings.stepped);
  const derived = noteDerived(clock, settings.binding);
  const random = seedRandom(settings.seedCrypto, derived.drew);
  const animations = typeof document === 'undefined' ? undefined : stillAnimations(clock);
  /** Names this document among all of the run's, so that each gets its own random numbers. */
  let place = '';

  const handle = {
    /** @param {FreezeStart} start */
    start(start) {
      clock.start(start.now, start.since);
      // A subframe is identified by its path, since whether its `start.document` is up to date depends on timing.
      const path = framePath();
      place = [start.tab, path ? `frame ${path}` : start.document].join();
      random.reseed(start.seed, `${place},${start.step}`);
    },
    /**
     * Moves the clock because a client is about to act, or to go on with an action.
     * @param {FreezeMove} move
     * @returns {number} The time that the clock has reached.
     */
    move({ to, unit, step, seed }) {
      // Each new action must advance the clock. If it has already reached `to`, add whole units until it moves.
      const extraUnits = unit ? Math.max(0, Math.ceil((clock.now() + 1 - to) / unit)) : 0;
      clock.set(to + extraUnits * unit);
      if (unit) {
        random.reseed(seed, `${place},${step}`);
        derived.step();
        timers.step();
      }
      return clock.now();
    },
    /**
     * Returns the kind of work that is still pending and the milliseconds until it is due, or undefined if there is
     * none.
     * @param {Look} look
     * @param {boolean} isLeisurely
     */
    pending(look, isLeisurely) {
      const animationDueIn = animations?.dueIn(look, isLeisurely) ?? Infinity;
      const timerDueIn = timers.dueIn() ?? Infinity;
      const dueIn = Math.min(animationDueIn, timerDueIn);
      if (dueIn === Infinity) return undefined;
      return { what: dueIn === timerDueIn ? 'timers' : 'animations', dueIn };
    },
    /** Pins the animations for a screenshot until `resume`, and returns what `Reading` in freeze.rs describes. */
    pose() {
      const isAnimated = animations?.pose();
      return { clock: clock.reading(), utcOffset: derived.utcOffset(), isIdle: !isAnimated && !timers.hasAny() };
    },
    resume: () => animations?.resume(),
  };
  Object.defineProperty(globalThis, key, { value: handle });

  /**
   * Returns the index of this frame in its parent, and so on upwards, such as `0.2`. It is empty for a top frame or a
   * worker.
   */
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
 * Replaces a method or a getter with one that keeps its name and length, and whose `toString()` still shows native
 * code.
 * @param {any} owner
 * @param {string} name
 * @param {(original: any, self: any, args: any[]) => any} replacement
 */
function replaceFunction(owner, name, replacement) {
  let definer = owner;
  while (definer && !Object.hasOwn(definer, name)) definer = Object.getPrototypeOf(definer);
  const property = definer && Object.getOwnPropertyDescriptor(definer, name);
  if (!property) return;
  const slot = property.get ? 'get' : 'value';
  Object.defineProperty(definer, name, { ...property, [slot]: new Proxy(property[slot], { apply: replacement }) });
}
