/* global replaceFunction */
/* exported freezeClock */

/**
 * Makes all of a page's time APIs read from one fake clock. The clock advances only when it is told to, or when it
 * would otherwise lag real time by more than a second.
 * @param {boolean} isFrozen
 * @param {boolean} isToday Whether the clock started at the real time. It must then keep up, so that a server's "now"
 *   is never in the page's future.
 * @returns {FrozenClock}
 */
function freezeClock(isFrozen, isToday) {
  /** The clock gains a millisecond after this many reads, so that a loop that waits on it ends. */
  const READS_PER_MS = 1000;
  /** How far the clock may fall behind the real time that has passed since it was last set. */
  const MAX_LAG_MS = 1000;
  /** How long a busy machine may take to start a document or a worker. */
  const MAX_START_MS = 5000;
  /** Each input event moves the clock this far, so that a swipe has a speed and two keys have an order. */
  const INPUT_MS = 10;

  const RealDate = Date;
  const realDateNow = Date.now;
  const realNow = performance.now.bind(performance);
  const afterThisTask = setTimeout.bind(globalThis);
  let now = 0;
  /** The fake `performance.timeOrigin`. */
  let origin = 0;
  let reads = 0;
  /** The time that the clock moves to if the page reads it during the present task, or 0. */
  let offered = 0;
  /** How far the clock was ahead of `realNow()` when it was last set. */
  let leadWhenSet = 0;
  /** How far the clock was ahead of `realNow()` when it was last read. */
  let leadWhenRead = 0;
  let isUnread = true;

  /**
   * Resets the clock's lag to zero at `real`, a value of `realNow()`.
   * @param {number} real
   */
  function resetLag(real) {
    leadWhenSet = now - real;
    leadWhenRead = leadWhenSet;
  }

  // `FrozenClock` in types.d.ts describes each method.
  const clock = {
    isFrozen,
    realNow,
    now: () => now,
    reading: () => (isFrozen ? now : realDateNow()),
    sinceOrigin: (/** @type {number} */ time) => time - origin,
    rounded: (/** @type {number} */ duration) => Math.ceil(duration / 100) * 100,
    start(/** @type {number} */ time, /** @type {number} */ since) {
      const late = realDateNow() - since;
      now = time + (late < MAX_START_MS ? 0 : Math.floor(late / 1000) * 1000);
      clock.catchUp();
      // `performance.now()` starts at 1, since a page may treat 0 as "not set".
      origin = now - 1;
      resetLag(realNow());
    },
    set(/** @type {number} */ time) {
      // A large lag means that the client was busy with something else, which the recorder does not count as a wait.
      const lag = realNow() + leadWhenSet - time;
      clock.moveTo(lag < 2 * MAX_LAG_MS ? time : time + clock.rounded(lag));
      resetLag(realNow());
    },
    moveTo(/** @type {number} */ time) {
      if (time > now) {
        now = time;
        reads = 0;
      }
    },
    catchUp() {
      if (isToday) clock.moveTo(realDateNow());
    },
    offer(/** @type {number} */ time) {
      if (!offered) {
        afterThisTask(() => {
          offered = 0;
        });
      }
      offered = Math.max(offered, time);
    },
  };
  if (!isFrozen) return clock;

  /** Returns the time for a read by the page, after advancing the clock if that is due. */
  function read() {
    if (offered) clock.moveTo(offered);
    reads++;
    if (reads >= READS_PER_MS) clock.moveTo(now + 1);
    const real = realNow();
    // The time before a loading page first reads the clock is not lag, since the page cannot have measured it.
    if (isUnread && globalThis.document?.readyState !== 'complete') resetLag(real);
    // The clock jumps only after a long gap between two reads, so that a short measured duration never looks long.
    const lagSinceLastRead = real + leadWhenRead - now;
    if (lagSinceLastRead > MAX_LAG_MS) clock.moveTo(now + clock.rounded(lagSinceLastRead));
    else clock.moveTo(Math.floor(real + leadWhenSet - MAX_LAG_MS));
    leadWhenRead = now - real;
    isUnread = false;
    return now;
  }

  const FrozenDate = new Proxy(RealDate, {
    construct: (target, args, newTarget) => Reflect.construct(target, args.length ? args : [read()], newTarget),
    apply: () => new RealDate(read()).toString(),
  });
  replaceFunction(RealDate, 'now', read);
  RealDate.prototype.constructor = FrozenDate;
  globalThis.Date = FrozenDate;
  replaceFunction(performance, 'now', () => read() - origin);
  replaceFunction(performance, 'timeOrigin', () => origin);
  replaceFunction(performance, 'mark', (mark, self, [name, options]) =>
    mark.call(self, name, { ...options, startTime: options?.startTime ?? now - origin }),
  );

  /** @type {WeakMap<object, number>} */
  const stamps = new WeakMap();
  replaceFunction(Event.prototype, 'timeStamp', (stamp, event) => {
    // The real getter throws if this is not an event.
    stamp.call(event);
    if (!stamps.has(event)) stamps.set(event, read() - origin);
    return stamps.get(event);
  });

  const formats = Intl.DateTimeFormat.prototype;
  replaceFunction(formats, 'formatToParts', (format, self, [date = read()]) => format.call(self, date));
  replaceFunction(formats, 'format', (getFormat, self) => {
    const format = getFormat.call(self);
    return (/** @type {unknown} */ date = read()) => format(date);
  });

  const temporal = /** @type {any} */ (globalThis).Temporal;
  if (temporal) {
    const instant = () => temporal.Instant.fromEpochMilliseconds(read());
    const zoned = (zone = temporal.Now.timeZoneId()) => instant().toZonedDateTimeISO(zone);
    replaceFunction(temporal.Now, 'instant', instant);
    replaceFunction(temporal.Now, 'zonedDateTimeISO', (_original, _self, [zone]) => zoned(zone));
    for (const part of ['DateTime', 'Date', 'Time']) {
      replaceFunction(temporal.Now, `plain${part}ISO`, (_original, _self, [zone]) => zoned(zone)[`toPlain${part}`]());
    }
  }

  // The browser expires cookies by the real clock, so an expiry date computed from the fake clock is shifted by the
  // difference.
  const asRealTime = (/** @type {number} */ time) => (globalThis.Date === FrozenDate ? time - now + realDateNow() : time);
  replaceFunction(/** @type {any} */ (globalThis).cookieStore, 'set', (set, self, args) => {
    if (!args[0]?.expires) return set.apply(self, args);
    return set.call(self, { ...args[0], expires: asRealTime(Number(args[0].expires)) });
  });
  const cookie = typeof Document === 'undefined' ? undefined : Object.getOwnPropertyDescriptor(Document.prototype, 'cookie');
  if (cookie?.set) {
    const shifted = (/** @type {unknown} */ text) =>
      String(text).replace(/(;\s*expires\s*=)([^;]+)/i, (whole, name, date) => {
        const time = RealDate.parse(date);
        return Number.isNaN(time) ? whole : name + new RealDate(asRealTime(time)).toUTCString();
      });
    const set = new Proxy(cookie.set, { apply: (original, self, [text]) => original.call(self, shifted(text)) });
    Object.defineProperty(Document.prototype, 'cookie', { ...cookie, set });
    // Vue skips a handler that was attached no earlier than the event, and nothing else moves the clock before a
    // scripted click.
    addEventListener(
      'click',
      (event) => {
        if (!event.isTrusted) clock.moveTo(now + 1);
      },
      true,
    );
    for (const type of ['keydown', 'pointermove', 'pointerup']) addEventListener(type, () => clock.moveTo(now + INPUT_MS), true);
  }
  return clock;
}
