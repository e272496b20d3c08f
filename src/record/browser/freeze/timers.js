/* global replaceFunction */
/* exported freezeTimers */

/**
 * Wraps the timer functions, so that a timer advances the fake clock when it fires, and so that the recorder can ask
 * whether one is about to fire.
 *
 * Timers with the same callback source and delay form a "chain". After each action a chain may run for one second of
 * page time. Past that it is considered endless, and captures do not wait for it. Nor do they wait for a chain that
 * polls a server, or that was already running before the action.
 *
 * When `stepped`, the browser does not fire the page's timers. They are queued here and fired in the order of the
 * page's clock, and an endless chain pauses until the next action.
 * @param {FrozenClock} clock
 * @param {ScriptRequests} requests
 * @param {boolean} stepped
 */
function freezeTimers(clock, requests, stepped) {
  /** How long a chain may run after an action, on the page's clock. */
  const CHAIN_MS = 1000;
  /** A chain of zero delays would never use up its time, so it counts as endless after this many firings. */
  const CHAIN_FIRINGS = 250;
  /**
   * A capture waits for timers with delays up to this. It covers a typical debounce, but not the lifetime of a toast.
   */
  const SHORT_MS = 600;
  /** A timer with a shorter delay is never treated as polling. */
  const MIN_POLL_MS = 50;
  const FRAME_MS = 16;
  /** Past this many entries, `chains` and `polls` are cleared to bound their memory. */
  const MAX_CHAINS = 2000;
  /** A shorter delay counts as zero. Browsers clamp the delay of nested timers to this. */
  const MIN_NONZERO_DELAY_MS = 4;
  /** How much of a callback's source is used to identify its chain. */
  const KEY_SOURCE_CHARS = 200;

  /**
   * @typedef {object} Chain
   * @property {number} horizon The time on the page's clock after which the chain counts as endless.
   * @property {number} firings How many of its timers have fired with a delay of almost zero.
   * @property {number} [requestsBefore] How many requests the page had made when the chain last fired.
   */
  /**
   * @typedef {object} Timer
   * @property {'timeout' | 'interval' | 'frame'} kind
   * @property {number} id
   * @property {Function} callback
   * @property {any[]} args
   * @property {number} delay
   * @property {number} due When it is due on the page's clock.
   * @property {number} realDue When it is due by `realNow()`.
   * @property {string} key This is the same for all the timers of a chain.
   * @property {boolean} isFromPage Whether the page set it, and not a client's own script.
   * @property {boolean} isFromInput Whether it was set while an input event was being handled.
   */

  const realSetTimeout = setTimeout.bind(globalThis);
  const realClearTimeout = clearTimeout.bind(globalThis);
  const sourceOf = Function.prototype.call.bind(Function.prototype.toString);
  /**
   * The timers that have yet to fire, by id. Animation frames have their own ids, so those are negated.
   * @type {Map<number, Timer>}
   */
  const timers = new Map();
  /** @type {Map<string, Chain>} */
  const chains = new Map();
  /**
   * The keys of the chains that send requests.
   * @type {Set<string>}
   */
  const polls = new Set();
  /** The timestamp, on the page's clock, that every callback of the current animation frame receives. */
  let frameTime = 0;
  let lastRealFrame = -1;
  /** The id of the real timer that will fire the next queued one. */
  let wakeUp = 0;
  /** Whether the recorder is waiting, so that queued timers fire without their real delays. */
  let isHurried = false;
  const nextTask = stepped ? new MessageChannel() : undefined;
  if (nextTask) nextTask.port1.onmessage = runQueued;

  /**
   * Returns the timer's chain, and starts one if there is none.
   * @param {Timer} timer
   */
  function chainOf(timer) {
    if (chains.size + polls.size > MAX_CHAINS) {
      chains.clear();
      polls.clear();
    }
    const from = timer.kind === 'frame' ? timer.due - FRAME_MS : clock.now();
    const chain = chains.get(timer.key) ?? { horizon: from + CHAIN_MS, firings: 0 };
    chains.set(timer.key, chain);
    return chain;
  }

  /**
   * Says whether the timer's chain is still within its limits, and so is not considered endless.
   * @param {Timer} timer
   */
  function isWithinChain(timer) {
    const chain = chainOf(timer);
    return timer.due <= chain.horizon && chain.firings < CHAIN_FIRINGS;
  }

  const isQueued = (/** @type {Timer} */ timer) => stepped && timer.isFromPage;
  const slot = (/** @type {Timer} */ timer) => (timer.kind === 'frame' ? -timer.id : timer.id);

  /**
   * Advances the clock to the timer's due time, and runs its callback.
   * @param {Timer} timer
   * @param {number} [realFrame] The browser's own timestamp, for an animation frame.
   */
  function fire(timer, realFrame) {
    const chain = chainOf(timer);
    if (timer.delay < MIN_NONZERO_DELAY_MS) chain.firings++;
    chain.requestsBefore = requests.count();
    let { args, due } = timer;
    if (timer.kind === 'interval') {
      timer.due = due + Math.max(timer.delay, 1);
      timer.realDue = clock.realNow() + timer.delay;
    } else {
      timers.delete(slot(timer));
    }
    if (timer.kind === 'frame') {
      if (realFrame !== lastRealFrame) frameTime = Math.max(frameTime, due, clock.now());
      lastRealFrame = realFrame ?? -1;
      due = frameTime;
      args = [clock.isFrozen ? clock.sinceOrigin(due) : (realFrame ?? clock.realNow())];
    }
    // How often an interval or a frame loop has run depends on the machine, so it moves the clock only if it reads the
    // time.
    const looksAtClock = timer.kind === 'timeout' || (timer.kind === 'frame' && timer.callback.length > 0);
    if (looksAtClock || isQueued(timer)) clock.moveTo(due);
    else clock.offer(due);
    Reflect.apply(timer.callback, globalThis, args);
  }

  /** Returns the queued timer that is due first, ignoring endless chains. */
  function nextQueued() {
    /** @type {Timer | undefined} */
    let first;
    for (const timer of timers.values()) {
      if (isQueued(timer) && (!first || timer.due < first.due) && isWithinChain(timer)) first = timer;
    }
    return first;
  }

  /** Fires one queued timer in each task, so that promises settle in between as they would. */
  function runQueued() {
    const timer = nextQueued();
    try {
      if (timer && (isHurried || timer.realDue <= clock.realNow() + 1)) fire(timer);
    } finally {
      scheduleQueued();
    }
  }

  /** Arranges for `runQueued` to run when the next queued timer is due, or at once if the recorder is waiting. */
  function scheduleQueued() {
    realClearTimeout(wakeUp);
    const timer = nextQueued();
    if (!timer) isHurried = false;
    else if (isHurried) nextTask?.port2.postMessage(0);
    else wakeUp = realSetTimeout(runQueued, timer.realDue - clock.realNow());
  }

  /**
   * Makes the replacement for a function that sets a timer.
   * @param {Timer['kind']} kind
   * @returns {(original: any, self: any, args: any[]) => number}
   */
  const scheduler = (kind) => (original, self, given) => {
    const [callback, wanted, ...args] = given;
    if (typeof callback !== 'function') return original.apply(self, given);
    const delay = kind === 'frame' ? FRAME_MS : Math.max(wanted | 0, 0);
    const from = kind === 'frame' ? Math.max(frameTime, clock.now()) : clock.now();
    const key = `${kind}${delay}${sourceOf(callback).slice(0, KEY_SOURCE_CHARS)}`;
    // The page's scripts have URLs, which show in the stack. A script that a client evaluates has none.
    const isFromPage = /\b(https?|file):\/\/|blob:/.test(String(new Error().stack));
    const isFromInput = !!globalThis.UIEvent && globalThis.event instanceof UIEvent;
    /** @type {Timer} */
    const timer = { kind, id: 0, callback, args, delay, due: from + delay, realDue: clock.realNow() + delay, key, isFromPage, isFromInput };
    // A queued timer still gets an id from the browser, so that ids stay unique.
    timer.id = original.call(self, isQueued(timer) ? () => {} : (/** @type {number} */ time) => fire(timer, time), delay);
    timers.set(slot(timer), timer);
    // A timer is a poll if a request has been sent since its chain last fired, or if its callback sent the last one.
    const hasRequested = (chainOf(timer).requestsBefore ?? Infinity) < requests.count();
    if (delay >= MIN_POLL_MS && !isFromInput && (hasRequested || requests.wasLastMadeBy(callback))) polls.add(key);
    if (isQueued(timer) && !isHurried) scheduleQueued();
    return timer.id;
  };

  /**
   * Makes the replacement for a function that cancels a timer.
   * @param {number} sign This is -1 for animation frames, whose ids are negated in `timers`, and otherwise 1.
   * @returns {(original: any, self: any, args: any[]) => void}
   */
  const canceller = (sign) => (original, self, args) => {
    if (args[0] > 0) timers.delete(sign * args[0]);
    original.apply(self, args);
  };

  replaceFunction(globalThis, 'setTimeout', scheduler('timeout'));
  replaceFunction(globalThis, 'setInterval', scheduler('interval'));
  replaceFunction(globalThis, 'requestAnimationFrame', scheduler('frame'));
  replaceFunction(globalThis, 'clearTimeout', canceller(1));
  replaceFunction(globalThis, 'clearInterval', canceller(1));
  replaceFunction(globalThis, 'cancelAnimationFrame', canceller(-1));

  return {
    /**
     * Resets the chains before a client's next action. Unless `stepped`, an endless or already running chain stays
     * ignored.
     */
    step() {
      const isEndless = (/** @type {Timer} */ timer) => timer.due > chainOf(timer).horizon || chainOf(timer).requestsBefore !== undefined;
      const endless = stepped ? [] : [...timers.values()].filter(isEndless);
      chains.clear();
      for (const timer of endless) chains.set(timer.key, { horizon: 0, firings: 0 });
      for (const timer of timers.values()) {
        const wait = timer.kind === 'frame' ? FRAME_MS : Math.min(timer.delay, CHAIN_MS);
        if (timer.kind !== 'timeout') timer.due = Math.max(timer.due, clock.now() + wait);
        chainOf(timer);
      }
      if (stepped) scheduleQueued();
    },
    /** Says whether the page has set any timer that has yet to fire. */
    hasAny: () => [...timers.values()].some((timer) => timer.isFromPage),
    /**
     * Returns the milliseconds until the next timer that is worth waiting for, if any. When `stepped`, it also makes
     * the queued timers fire without their real delays.
     */
    dueIn() {
      if (stepped) {
        const wasHurried = isHurried;
        isHurried = nextQueued() !== undefined;
        if (!wasHurried) scheduleQueued();
        return isHurried ? 0 : undefined;
      }
      const isShort = (/** @type {Timer} */ timer) => timer.isFromPage && timer.kind !== 'interval' && timer.delay <= SHORT_MS;
      const isCaused = (/** @type {Timer} */ timer) => timer.isFromInput || (isWithinChain(timer) && !polls.has(timer.key));
      const awaited = [...timers.values()].filter((timer) => isShort(timer) && isCaused(timer));
      const first = awaited.reduce((time, timer) => Math.min(time, timer.realDue), Infinity);
      return awaited.length ? first - clock.realNow() : undefined;
    },
  };
}
