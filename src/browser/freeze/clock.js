/* global replaceFunction */
/* exported freezeClock */

/**
 * Makes all of a page's clocks read one time. It moves when it is told to, and when it would fall a second behind.
 * @param {boolean} isFrozen
 * @returns {FrozenClock}
 */
function freezeClock(isFrozen) {
  /** A loop that waits on the clock must end. */
  const READS_PER_MS = 1000;
  const MAX_LAG_MS = 1000;
  /** How long a busy machine may take to start a document or a worker. */
  const MAX_START_MS = 5000;
  /** So that a swipe has a speed, and two keys have an order. */
  const INPUT_MS = 10;
  const DAY_MS = 86_400_000;

  const RealDate = Date;
  const realDateNow = Date.now;
  const realNow = performance.now.bind(performance);
  const afterThisTask = setTimeout.bind(globalThis);
  let now = 0;
  let origin = 0;
  let reads = 0;
  let offered = 0;
  /** How far the clock was ahead of real time when it was last set, and when it was last read. */
  let [leadWhenSet, leadWhenRead] = [0, 0];
  let isUnread = true;

  const clock = {
    isFrozen,
    realNow,
    /** @type {number | undefined} */
    comparedWith: undefined,
    now: () => now,
    reading: () => (isFrozen ? now : realDateNow()),
    sinceOrigin: (/** @type {number} */ time) => time - origin,
    rounded: (/** @type {number} */ duration) => Math.ceil(duration / 100) * 100,
    start(/** @type {number} */ time, /** @type {number} */ since) {
      const late = realDateNow() - since;
      now = time + (late < MAX_START_MS ? 0 : Math.floor(late / 1000) * 1000);
      // A page may take 0 to mean "not yet".
      origin = now - 1;
      leadWhenSet = leadWhenRead = now - realNow();
    },
    set(/** @type {number} */ time) {
      // The client was busy with something else, which the recorder does not count as a wait.
      const real = realNow() + leadWhenSet;
      clock.moveTo(real - time < 2 * MAX_LAG_MS ? time : time + clock.rounded(real - time));
      leadWhenSet = leadWhenRead = now - realNow();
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
    const real = realNow();
    // How long the page took to load its scripts is no duration that it measures.
    if (isUnread && globalThis.document?.readyState !== 'complete') leadWhenSet = leadWhenRead = now - real;
    // It leaps only over a time in which the page has not looked, so that no short duration seems long.
    const unseen = real + leadWhenRead - now;
    clock.moveTo(unseen > MAX_LAG_MS ? now + clock.rounded(unseen) : Math.floor(real + leadWhenSet - MAX_LAG_MS));
    [leadWhenRead, isUnread] = [now - real, false];
    return now;
  }

  /** When, in real time, the page last asked for the date, and last handled one from the real present. */
  let [askedAt, handledAt, handled] = [-Infinity, Infinity, 0];
  function noteComparison() {
    if (Math.abs(askedAt - handledAt) < 5) clock.comparedWith = handled;
  }
  function readDate() {
    askedAt = realNow();
    noteComparison();
    return read();
  }
  function handle(/** @type {number} */ time) {
    if (Math.abs(time - now) > DAY_MS && Math.abs(time - realDateNow()) < DAY_MS / 24) {
      [handled, handledAt] = [time, realNow()];
      noteComparison();
    }
    return time;
  }

  const getTime = Function.prototype.call.bind(RealDate.prototype.getTime);
  const FrozenDate = new Proxy(RealDate, {
    construct(target, args, derived) {
      const date = Reflect.construct(target, args.length ? args : [readDate()], derived);
      if (args.length === 1) handle(getTime(date));
      return date;
    },
    apply: () => new RealDate(readDate()).toString(),
  });
  replaceFunction(RealDate, 'now', readDate);
  replaceFunction(RealDate, 'parse', (parse, self, args) => handle(parse.apply(self, args)));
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
    for (const type of ['keydown', 'pointermove', 'pointerup']) addEventListener(type, () => clock.moveTo(now + INPUT_MS), true);
  }
  return clock;
}
