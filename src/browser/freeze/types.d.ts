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
  /** False under `--clock real`. */
  isFrozen: boolean;
  start(time: number): void;
  moveTo(time: number): void;
  /** Moves to `time` only if the page reads the clock before the present task ends. */
  offer(time: number): void;
}

declare function freezeClock(isFrozen: boolean): FrozenClock;
declare function freezeTimers(clock: FrozenClock, stepped: boolean): { step(): void; pending(): boolean };
declare function seedRandom(seed: string, seedCrypto: boolean): { reseed(place: string): void };
declare function stillAnimations(clock: FrozenClock): { finishShort(): boolean; pose(): void; resume(): void };
declare function replaceFunction(owner: any, name: string, replacement: (original: any, self: any, args: any[]) => any): void;

interface FreezeStart {
  now: number;
  tab: number;
  document: string;
}
