// The freeze's files are joined into one script, so each sees the others' functions.

interface FreezeSettings {
  hasClock: boolean;
  seed: string;
  seedCrypto: boolean;
  stepped: boolean;
}

interface FrozenClock {
  /** Milliseconds since the epoch, without counting as a read by the page. */
  now(): number;
  /** What `performance.now()` would give at `time`. */
  sinceOrigin(time: number): number;
  realNow(): number;
  /** False under `--clock now` and `--clock real`. */
  isFrozen: boolean;
  /** A date from the real present that the page has handled along with the frozen one. */
  comparedWith: number | undefined;
  /** What the page would read, frozen or not. */
  reading(): number;
  /** A real duration, as the clock counts it. */
  rounded(duration: number): number;
  /** `since` is the real time at which the clock stood at `time`. */
  start(time: number, since: number): void;
  /** Moves on to `time`, and counts its lag from there. */
  set(time: number): void;
  moveTo(time: number): void;
  /** Moves to `time` only if the page reads the clock before the present task ends. */
  offer(time: number): void;
}

declare function freezeClock(isFrozen: boolean): FrozenClock;
declare function timeRequests(clock: FrozenClock): ScriptRequests;
declare function freezeTimers(
  clock: FrozenClock,
  requests: ScriptRequests,
  stepped: boolean,
): { step(): void; dueIn(): number | undefined };
declare function seedRandom(seed: string, seedCrypto: boolean): { reseed(place: string): void };
declare function stillAnimations(clock: FrozenClock): { dueIn(look: Look, isLeisurely: boolean): number; pose(): void; resume(): void };
declare function replaceFunction(owner: any, name: string, replacement: (original: any, self: any, args: any[]) => any): void;

interface ScriptRequests {
  count(): number;
  wasLastMadeBy(callback: Function): boolean;
}

interface FreezeMove {
  to: number;
  unit: number;
  step: number;
}

interface FreezeStart {
  now: number;
  since: number;
  step: number;
  tab: number;
  document: string;
}

/** `Look` in record/capture/settle.rs. */
type Look = 'early' | 'confirming' | 'full';
