// The freeze's files are joined into one script, so each sees the others' functions.

interface FreezeSettings {
  /** Whether pages get the fake clock instead of the real one. */
  hasClock: boolean;
  /** Whether the fake clock starts at the real time. */
  isToday: boolean;
  /** The name of the CDP binding for reporting dates and random numbers. */
  binding: string;
  seedCrypto: boolean;
  /** Whether `--timers stepped` is on. */
  stepped: boolean;
}

interface FrozenClock {
  /** Returns the milliseconds since the epoch, without counting as a read by the page. */
  now(): number;
  /** Returns what `performance.now()` would return at `time`. */
  sinceOrigin(time: number): number;
  /** Calls the browser's own `performance.now()`. */
  realNow(): number;
  /** This is false under `--clock now` and `--clock real`. */
  isFrozen: boolean;
  /** Returns the time that the page would read, frozen or not. */
  reading(): number;
  /**
   * Rounds a real duration up to a multiple of 100 ms, so that small differences between runs do not show on the clock.
   */
  rounded(duration: number): number;
  /**
   * Starts the clock for a new document or worker. `since` is the real time at which the context's clock was set to
   * `time`.
   */
  start(time: number, since: number): void;
  /** Advances to `time`, and resets the measure of how far the clock lags real time. */
  set(time: number): void;
  /** Advances to `time`. The clock never goes back. */
  moveTo(time: number): void;
  /** If the clock started at the real time and has fallen behind it, advances to the real time. */
  catchUp(): void;
  /** Moves to `time` only if the page reads the clock before the present task ends. */
  offer(time: number): void;
}

declare function freezeClock(isFrozen: boolean, isToday: boolean): FrozenClock;
declare function timeRequests(clock: FrozenClock): ScriptRequests;
declare function freezeTimers(
  clock: FrozenClock,
  requests: ScriptRequests,
  stepped: boolean,
): { step(): void; hasAny(): boolean; dueIn(): number | undefined };
declare function noteDerived(clock: FrozenClock, binding: string): DerivedNotes;
declare function seedRandom(seedCrypto: boolean, drew: (draw: number) => void): { reseed(seed: string, place: string): void };
declare function stillAnimations(clock: FrozenClock): { dueIn(look: Look, isLeisurely: boolean): number; pose(): boolean; resume(): void };
declare function replaceFunction(owner: any, name: string, replacement: (original: any, self: any, args: any[]) => any): void;

interface DerivedNotes {
  /** Reports a result of `Math.random`, multiplied by 2^53. */
  drew(draw: number): void;
  /** Resets the limits on what is noted, because the client is about to act. */
  step(): void;
  /** How many minutes the page's time zone is ahead of UTC. */
  utcOffset(): number;
}

interface ScriptRequests {
  /** Returns how many `fetch` and XHR requests the page has made. */
  count(): number;
  /** Says whether a function of this name was on the stack when the last request was made. */
  wasLastMadeBy(callback: Function): boolean;
}

/** Mirrors `Move` in freeze.rs, which describes the fields. */
interface FreezeMove {
  to: number;
  /** If the clock has already reached `to`, it advances by a multiple of this. It is 0 in the middle of an action. */
  unit: number;
  step: number;
  seed: string;
}

/** Mirrors `Start` in freeze.rs, which describes the fields. */
interface FreezeStart {
  now: number;
  since: number;
  step: number;
  seed: string;
  tab: number;
  document: string;
}

/** The kind of check for whether the page has settled. It mirrors `Check` in capture/settle.rs. */
type Look = 'early' | 'confirming' | 'full';
