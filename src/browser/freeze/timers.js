/* global replaceFunction */
/* exported freezeTimers */

/**
 * Timers move the clock as they fire, and tell the recorder whether the page is about to change.
 *
 * Timers with the same code and delay form a chain, which may run for a second of page time after
 * each action. Past that it is taken to be endless: nobody waits for it, and when `stepped` it is held.
 * Nor does anybody wait for a poll, or for a chain that was running before the action.
 * @param {FrozenClock} clock
 * @param {ScriptRequests} requests
 * @param {boolean} stepped
 */
function freezeTimers(clock, requests, stepped) {
  const CHAIN_MS = 1000;
  /** For a chain of zero delays, which would never use up its time. */
  const CHAIN_FIRINGS = 250;
  /** Longer than a debounce, shorter than a toast's life. */
  const SHORT_MS = 600;
  const MIN_POLL_MS = 50;
  const FRAME_MS = 16;
  const MAX_CHAINS = 2000;

  /**
   * @typedef {object} Chain
   * @property {number} horizon
   * @property {number} firings of those with no delay to speak of
   * @property {number} [requestsBefore] how many the page had made when the chain last fired
   */
  /**
   * @typedef {object} Timer
   * @property {'timeout' | 'interval' | 'frame'} kind
   * @property {number} id
   * @property {Function} callback
   * @property {any[]} args
   * @property {number} delay
   * @property {number} due on the page's clock
   * @property {number} realDue
   * @property {string} key
   * @property {boolean} isPages whether the page set it, and not a client's own script
   * @property {boolean} isFromInput
   */

  const realSetTimeout = setTimeout.bind(globalThis);
  const realClearTimeout = clearTimeout.bind(globalThis);
  const sourceOf = Function.prototype.call.bind(Function.prototype.toString);
  /**
   * Frames are numbered apart from timers, so they are kept under the negative.
   * @type {Map<number, Timer>}
   */
  const timers = new Map();
  /** @type {Map<string, Chain>} */
  const chains = new Map();
  /** @type {Set<string>} */
  const polls = new Set();
  let frameTime = 0;
  let lastRealFrame = -1;
  let wakeUp = 0;
  let isHurried = false;
  const nextTask = stepped ? new MessageChannel() : undefined;
  if (nextTask) nextTask.port1.onmessage = runHeld;

  /** @param {Timer} timer */
  function chainOf(timer) {
    if (chains.size + polls.size > MAX_CHAINS) [chains, polls].forEach((known) => known.clear());
    const from = timer.kind === 'frame' ? timer.due - FRAME_MS : clock.now();
    const chain = chains.get(timer.key) ?? { horizon: from + CHAIN_MS, firings: 0 };
    chains.set(timer.key, chain);
    return chain;
  }

  /** @param {Timer} timer */
  function isWithinChain(timer) {
    const chain = chainOf(timer);
    return timer.due <= chain.horizon && chain.firings < CHAIN_FIRINGS;
  }

  const isHeld = (/** @type {Timer} */ timer) => stepped && timer.isPages;
  const slot = (/** @type {Timer} */ timer) => (timer.kind === 'frame' ? -timer.id : timer.id);

  /**
   * @param {Timer} timer
   * @param {number} [realFrame] the browser's own timestamp
   */
  function fire(timer, realFrame) {
    const chain = chainOf(timer);
    chain.firings += timer.delay < 4 ? 1 : 0;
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
    // How often a poll has run depends on the machine, so it moves the clock only if it looks at it.
    const looksAtClock = timer.kind === 'timeout' || (timer.kind === 'frame' && timer.callback.length > 0);
    if (looksAtClock || isHeld(timer)) clock.moveTo(due);
    else clock.offer(due);
    Reflect.apply(timer.callback, globalThis, args);
  }

  function nextHeld() {
    /** @type {Timer | undefined} */
    let first;
    for (const timer of timers.values()) {
      if (isHeld(timer) && (!first || timer.due < first.due) && isWithinChain(timer)) first = timer;
    }
    return first;
  }

  /** One to a task, so that promises settle in between as they would. */
  function runHeld() {
    const timer = nextHeld();
    try {
      if (timer && (isHurried || timer.realDue <= clock.realNow() + 1)) fire(timer);
    } finally {
      wakeForHeld();
    }
  }

  function wakeForHeld() {
    realClearTimeout(wakeUp);
    const timer = nextHeld();
    if (!timer) isHurried = false;
    else if (isHurried) nextTask?.port2.postMessage(0);
    else wakeUp = realSetTimeout(runHeld, timer.realDue - clock.realNow());
  }

  /**
   * @param {Timer['kind']} kind
   * @returns {(original: any, self: any, args: any[]) => number}
   */
  const scheduler = (kind) => (original, self, given) => {
    const [callback, wanted, ...args] = given;
    if (typeof callback !== 'function') return original.apply(self, given);
    const delay = kind === 'frame' ? FRAME_MS : Math.max(wanted | 0, 0);
    const from = kind === 'frame' ? Math.max(frameTime, clock.now()) : clock.now();
    const key = `${kind}${delay}${sourceOf(callback).slice(0, 200)}`;
    const isPages = /\b(https?|file):\/\/|blob:/.test(String(new Error().stack));
    const isFromInput = !!globalThis.UIEvent && globalThis.event instanceof UIEvent;
    /** @type {Timer} */
    const timer = { kind, id: 0, callback, args, delay, due: from + delay, realDue: clock.realNow() + delay, key, isPages, isFromInput };
    // A held timer still takes an id from the browser, so that ids stay unique.
    timer.id = original.call(self, isHeld(timer) ? () => {} : (/** @type {number} */ time) => fire(timer, time), delay);
    timers.set(slot(timer), timer);
    const hasRequested = (chainOf(timer).requestsBefore ?? Infinity) < requests.count();
    if (delay >= MIN_POLL_MS && !isFromInput && (hasRequested || requests.wasLastMadeBy(callback))) polls.add(key);
    if (isHeld(timer) && !isHurried) wakeForHeld();
    return timer.id;
  };

  /**
   * @param {number} sign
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
      if (stepped) wakeForHeld();
    },
    dueIn() {
      if (stepped) {
        const wasHurried = isHurried;
        isHurried = nextHeld() !== undefined;
        if (!wasHurried) wakeForHeld();
        return isHurried ? 0 : undefined;
      }
      const isShort = (/** @type {Timer} */ timer) => timer.isPages && timer.kind !== 'interval' && timer.delay <= SHORT_MS;
      const isCaused = (/** @type {Timer} */ timer) => timer.isFromInput || (isWithinChain(timer) && !polls.has(timer.key));
      const awaited = [...timers.values()].filter((timer) => isShort(timer) && isCaused(timer));
      const first = awaited.reduce((time, timer) => Math.min(time, timer.realDue), Infinity);
      return awaited.length ? first - clock.realNow() : undefined;
    },
  };
}
