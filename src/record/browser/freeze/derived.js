/* global replaceFunction */
/* exported noteDerived */

/**
 * Reports the dates that the page uses, the strings that it formats them as, and the random numbers that it draws. A
 * diff can then recognise text that is derived from the clock or the seed, in any language and format.
 * @param {FrozenClock} clock
 * @param {string} binding The name of the CDP binding that sends to the recorder. It is hidden from the page.
 * @returns {DerivedNotes}
 */
function noteDerived(clock, binding) {
  /** After this many dates, or this many numbers, nothing more is noted until the client's next action. */
  const MAX_PER_ACTION = 256;
  const DAY_MS = 86_400_000;
  /** A date further than this from the clock is treated as content, such as a birthday, and is not recorded. */
  const MAX_DISTANCE_MS = 400 * DAY_MS;
  /** @type {Record<string, number>} */
  const UNITS = { second: 1000, minute: 60_000, hour: 3_600_000, day: DAY_MS, week: 7 * DAY_MS, month: 30.4 * DAY_MS, year: 365 * DAY_MS };

  const world = /** @type {any} */ (globalThis);
  const report = world[binding];
  delete world[binding];
  // These are saved before the page can replace them, and before the methods of `Date` are wrapped below.
  const FrozenDate = Date;
  const stringify = JSON.stringify;
  const afterThisScript = queueMicrotask.bind(globalThis);
  const getTime = Function.prototype.call.bind(Date.prototype.getTime);
  const getOffset = Function.prototype.call.bind(Date.prototype.getTimezoneOffset);
  const offsetAt = (/** @type {number} */ time) => Math.round(-getOffset(new FrozenDate(time))) || 0;
  const utcOffset = () => offsetAt(clock.reading());
  // Workers do not have the binding.
  if (!report) return { drew() {}, step() {}, utcOffset };

  /** @type {Set<string | number>} */
  const noted = new Set();
  let drawCount = 0;
  /**
   * Each date is already JSON and the lists are joined by hand, since a page may have given arrays a `toJSON`.
   * @type {{ dates: string[], draws: number[] } | undefined}
   */
  let unsent;

  /** Returns the batch being filled. It is sent in a microtask, before the page can navigate away. */
  function batch() {
    if (!unsent) {
      const next = { dates: [], draws: [] };
      unsent = next;
      afterThisScript(() => {
        unsent = undefined;
        report(`{"dates":[${next.dates.join()}],"draws":[${next.draws.join()}],"utc_offset":${utcOffset()}}`);
      });
    }
    return unsent;
  }

  /**
   * Adds a date to the batch, unless it is noted already or far from the clock.
   * @param {number} time
   * @param {string} [text] What it was formatted as.
   * @param {() => unknown} [options] Returns the options that it was formatted with.
   * @param {number} [unit] For a relative time, such as "3 days ago", the length of its unit in milliseconds.
   */
  function note(time, text, options, unit) {
    const key = text === undefined ? time : `${time} ${text}`;
    if (noted.size >= MAX_PER_ACTION || noted.has(key)) return;
    // This is false for an invalid date too, whose time is NaN.
    const isNear = Math.abs(time - clock.reading()) < MAX_DISTANCE_MS;
    if (!isNear) return;
    noted.add(key);
    const at = Math.round(time);
    const format = options && hashOf(options);
    batch().dates.push(stringify({ __proto__: null, at, utc_offset: offsetAt(at), text, format, unit: unit && Math.round(unit) }));
  }

  /**
   * Hashes formatting options to a number that identifies the format.
   * @param {() => unknown} options
   */
  function hashOf(options) {
    try {
      return [...stringify(options())].reduce((sum, character) => (sum * 31 + character.charCodeAt(0)) >>> 0, 0);
    } catch {
      // The page's options may not be serialisable.
      return 0;
    }
  }

  /**
   * Converts a formatter's argument to milliseconds since the epoch.
   * @param {any} date This may be undefined, a number, a `Date` or a Temporal object.
   */
  function timeOf(date) {
    if (date === undefined) return clock.reading();
    if (typeof date === 'number') return date;
    try {
      return getTime(date);
    } catch {
      return Number(date?.epochMilliseconds);
    }
  }

  /**
   * Wraps methods so that `observe` runs after each call that does not throw.
   * @param {any} owner
   * @param {string[]} names
   * @param {(self: any, args: any[], result: any, name: string) => void} observe
   */
  function afterEachCall(owner, names, observe) {
    for (const name of names) {
      replaceFunction(owner, name, (original, self, args) => {
        const result = Reflect.apply(original, self, args);
        observe(self, args, result, name);
        return result;
      });
    }
  }

  const parts = ['FullYear', 'Month', 'Date', 'Day', 'Hours'].flatMap((part) => [`get${part}`, `getUTC${part}`]);
  afterEachCall(Date.prototype, [...parts, 'getTime', 'valueOf', 'toISOString'], (date) => note(getTime(date)));
  const formats = ['', 'Date', 'Time', 'UTC', 'Locale', 'LocaleDate', 'LocaleTime'].map((kind) => `to${kind}String`);
  afterEachCall(Date.prototype, formats, (date, args, text, name) => note(getTime(date), text, () => [name, args]));
  afterEachCall(Date, ['parse'], (_self, _args, time) => note(time));

  const joined = (/** @type {{ value: string }[]} */ pieces) => pieces.map(({ value }) => value).join('');
  const dateTimeFormat = Intl.DateTimeFormat.prototype;
  afterEachCall(dateTimeFormat, ['formatRange'], (self, [start], text) =>
    note(timeOf(start), text, () => ['range', self.resolvedOptions()]),
  );
  afterEachCall(dateTimeFormat, ['formatToParts'], (self, [date], pieces) =>
    note(timeOf(date), joined(pieces), () => self.resolvedOptions()),
  );
  replaceFunction(dateTimeFormat, 'format', (getFormat, self) => {
    const format = getFormat.call(self);
    return (/** @type {unknown} */ date) => {
      const text = format(date);
      note(timeOf(date), text, () => self.resolvedOptions());
      return text;
    };
  });
  afterEachCall(Intl.RelativeTimeFormat.prototype, ['format'], (self, [count, name], text) => {
    const unit = UNITS[String(name).replace(/s$/, '')];
    if (typeof count === 'number') note(clock.reading() + count * unit, text, () => self.resolvedOptions(), unit);
  });

  return {
    drew(draw) {
      if (drawCount < MAX_PER_ACTION) batch().draws.push(draw);
      drawCount++;
    },
    step() {
      noted.clear();
      drawCount = 0;
    },
    utcOffset,
  };
}
