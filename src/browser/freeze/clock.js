/* global replaceFunction */
/* exported freezeClock */

/**
 * Makes all of a page's clocks read one time, which moves only when it is told to.
 * @param {boolean} isFrozen
 * @returns {FrozenClock}
 */
function freezeClock(isFrozen) {
  /** A loop that waits on the clock must end. */
  const READS_PER_MS = 1000;
  /** So must one that does real work between its reads. */
  const SPIN_LIMIT_MS = 1000;

  const RealDate = Date;
  const realDateNow = Date.now;
  const realNow = performance.now.bind(performance);
  const afterThisTask = setTimeout.bind(globalThis);
  const microtask = Promise.prototype.then.bind(Promise.resolve());
  let now = 0;
  let origin = 0;
  let reads = 0;
  let offered = 0;
  /** @type {number | undefined} */
  let spinningSince;

  const clock = {
    isFrozen,
    realNow,
    now: () => now,
    sinceOrigin: (/** @type {number} */ time) => time - origin,
    start(/** @type {number} */ time) {
      now = time;
      // A page may take 0 to mean "not yet".
      origin = time - 1;
    },
    moveTo(/** @type {number} */ time) {
      if (time > now) [now, reads] = [time, 0];
    },
    offer(/** @type {number} */ time) {
      if (!offered)
        afterThisTask(() => {
          offered = 0;
        });
      offered = Math.max(offered, time);
    },
  };
  if (!isFrozen) return clock;

  function read() {
    if (offered) clock.moveTo(offered);
    if (++reads >= READS_PER_MS) clock.moveTo(now + 1);
    if (spinningSince === undefined) {
      spinningSince = realNow();
      microtask(() => {
        spinningSince = undefined;
      });
    }
    const overrun = Math.floor(realNow() - spinningSince - SPIN_LIMIT_MS);
    if (overrun > 0) {
      spinningSince += overrun;
      clock.moveTo(now + overrun);
    }
    return now;
  }

  const FrozenDate = new Proxy(RealDate, {
    construct: (target, args, derived) => Reflect.construct(target, args.length ? args : [read()], derived),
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
    stamp.call(event);
    if (!stamps.has(event)) stamps.set(event, now - origin);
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
    replaceFunction(temporal.Now, 'zonedDateTimeISO', (_, __, [zone]) => zoned(zone));
    for (const part of ['DateTime', 'Date', 'Time']) {
      replaceFunction(temporal.Now, `plain${part}ISO`, (_, __, [zone]) => zoned(zone)[`toPlain${part}`]());
    }
  }

  // The browser expires cookies by the real clock, so a date made from the frozen one is moved by the difference.
  const asRealTime = (/** @type {number} */ time) => (globalThis.Date === FrozenDate ? time - now + realDateNow() : time);
  replaceFunction(/** @type {any} */ (globalThis).cookieStore, 'set', (set, self, args) =>
    args[0]?.expires ? set.call(self, { ...args[0], expires: asRealTime(Number(args[0].expires)) }) : set.apply(self, args),
  );
  const cookie = typeof Document === 'undefined' ? undefined : Object.getOwnPropertyDescriptor(Document.prototype, 'cookie');
  if (cookie?.set) {
    const shifted = (/** @type {unknown} */ text) =>
      String(text).replace(/(;\s*expires\s*=)([^;]+)/i, (whole, name, date) => {
        const time = RealDate.parse(date);
        return Number.isNaN(time) ? whole : name + new RealDate(asRealTime(time)).toUTCString();
      });
    const set = new Proxy(cookie.set, { apply: (original, self, [text]) => original.call(self, shifted(text)) });
    Object.defineProperty(Document.prototype, 'cookie', { ...cookie, set });
    // Vue skips a handler that was attached no earlier than the event, and a scripted click follows no step.
    addEventListener('click', (event) => event.isTrusted || clock.moveTo(now + 1), true);
  }
  return clock;
}
