// The types of the JSON that `model.rs` and `diff_json.rs` embed in the report. A run is the record of one browser
// session, and a step is one action in it. Every field named `t` is a time in ms since the epoch.

/** A step's number. In a diff, those of the first run are written `A3`. */
export type StepName = number | string | null;

/** Something that happened `count` times, first at `step`. */
export interface Repeated {
  count: number;
  step: StepName;
}
export interface Remark extends Repeated {
  text: string;
}

/** A decision of the guard, which allows or blocks each request. */
export interface JournalEntry {
  t: number;
  step: StepName;
  method: string;
  url: string;
  kind: string;
  decision: string;
  /** Who sent the request, unless a page did. */
  sender?: string;
  reason: string;
  rule?: string | null;
  operation?: string;
  /** What permitted it: a flag, the settings file, the preset or a person. */
  permission?: string | null;
  /** The flags that would allow a blocked request, or else advice. */
  remedy?: string;
  /** Whether it is a write that only `--preset observe` let through. */
  flagged?: boolean;
  /** The start of a WebSocket message. */
  message?: string;
  /** The index of its exchange's line in the network log. */
  line: number | null;
  /** The start of the request's body, on one line. */
  sent: string | null;
  outcome: string | null;
  failed: boolean;
}

/** Why a run failed: a test's error or, if `test` is null, the end of the command's output. */
export interface Cause {
  test: string | null;
  step: StepName;
  headline: string;
  text: string;
  /** The file and the line at which a test failed. */
  place?: string;
}

/** A chunk of the wrapped command's stdout or stderr. */
export interface Printed {
  step: StepName;
  stream: string;
  text: string;
  /** Whether the output before this chunk was dropped to keep the log small. */
  follows_cut?: boolean;
}

/** The asset keys of a captured page's DOM snapshot and layout file. */
export interface PageKeys {
  dom: string;
  layout: string | null;
}

export interface Overview {
  tone: string;
  headline: string;
  detail: string;
  steps: number;
  requests: number;
  digest: string | null;
  causes: Cause[];
  /** The first error of each test that passed when it was tried again. */
  flaky: Cause[];
  writes: number;
  blocks: number;
  /** The checks that failed and were the last word on their claims. */
  failed_checks: Remark[];
  blocked: (JournalEntry & Repeated)[];
  permitted: (JournalEntry & Repeated)[];
  simulated: (Repeated & { line: number; method: string; url: string; outcome: string })[];
  /** Each `host:port` that the command's own processes connected to. */
  reached: string[];
  failed_requests: (Repeated & { line: number; method: string; url: string; reason: string })[];
  console_errors: Remark[];
  /** The parts of the session that could not be recorded. */
  gaps: Remark[];
}

export interface Manifest {
  id: string;
  command: string[];
  started: string;
  ended: string | null;
  status: string;
  exit_code: number | null;
  git_commit: string | null;
  versions: { webwitness: string; browser: string | null };
  settings: Record<string, unknown> | null;
  warnings: string[];
  freeze: { clock: number | null; seed: number; stepped_timers: boolean } | null;
}

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface TestName {
  title: string;
  file: string | null;
  project: string | null;
}

export interface Test extends TestName {
  test: number;
  t: number;
  ended: number | null;
  attempt: number;
  outcome: string;
  error?: string;
}

export interface Step {
  /** An index into the tests. */
  test: number | null;
  hook?: string;
  t: number;
  step: number;
  action: string;
  label: string;
  tab: number;
  url: string;
  /** Why part of the step could not be recorded. */
  gap?: string;
  /** What the page was still waiting for when it was captured. */
  unsettled?: string;
  /** The output of a diagnostic tool, if the step is a call of one. */
  answer?: string;
  check?: { held: boolean };
  /** The files of an edit. */
  files?: FileChange[];
  box?: Box;
  viewport?: { width: number; height: number };
  /** These three are the keys of assets. */
  before_shot: string | null;
  after_shot: string | null;
  changes: string | null;
  /** The screenshots of the states in which the page settled on its way. */
  state_shots: string[];
  /** The page before the step, and the page after it. */
  pages: (PageKeys | null)[];
  is_under_way: boolean;
}

/** A row of the request table: an exchange (a request with its response), or a journal entry that has none. */
export interface Row {
  t: number;
  step: StepName;
  method: string;
  url: string;
  kind: string;
  decision: string;
  sender?: string;
  source?: string;
  status?: number | null;
  operation?: string | null;
  type?: string;
  size?: number;
  ms?: number;
  wait_ms?: number;
  /** The reason why the request failed, if it did. */
  failed: string | null;
  /** The time range of its step's waterfall, as `[start, length]` in ms. */
  span?: number[];
  /** The index of its line in the network log. */
  line?: number;
  /** Its index among the exchanges that the report has. */
  slot?: number;
  entry?: JournalEntry;
}

export interface Body {
  sha256: string | null;
  size: number;
  truncated?: boolean;
  omitted?: string;
}

export interface Exchange {
  method: string;
  url: string;
  status: number | null;
  reason: string;
  rule: string | null;
  source: string;
  protocol?: string;
  error?: string;
  request_headers: [string, string][];
  response_headers: [string, string][];
  request_body: Body | null;
  response_body: Body | null;
  messages?: Body;
}

export interface Message {
  t: number;
  step: StepName;
  kind: string;
  level: string;
  text: string;
  location?: string;
  stack?: string;
  download?: Record<string, string | number | null>;
}

export interface FileChange {
  path: string;
  /** The change in brief, as in `+3 −1`. */
  summary?: string;
  patch?: string | null;
}

/** One test of a claim. */
export interface Attempt {
  held: boolean;
  found: string;
  shot: string | null;
}

export interface Claim {
  claim: string;
  /** How it fared, as in `failed before, holds now`. */
  course: string;
  test: string;
  attempts: (Attempt | null)[];
}

export interface Proof {
  tone: string;
  headline: string;
  runs: string[];
  claims: Claim[];
  files: FileChange[];
  /** Each has our own words, and then text from the run. */
  unverified: { ours: string; quoted: string[] }[];
}

export interface Run {
  proof: Proof | null;
  manifest: Manifest;
  overview: Overview;
  tests: Test[];
  /** The numbers of the tests whose steps and logs the report has no room for. */
  left_out: number[];
  steps: Step[];
  requests: Row[];
  journal: JournalEntry[];
  messages: Message[];
  output: Printed[];
  /** The keys of the assets that contain the full exchanges. Each contains `batch` of them. */
  exchanges: string[];
  batch: number;
  /** How many bytes of a body are shown. */
  body_limit: number;
}

export interface ScreenPosition {
  /** Where the element is drawn, in CSS pixels from the screenshot's corner. */
  box?: Box;
  off_screen?: string;
}
export interface LayoutChange extends ScreenPosition {
  kind: string;
  path: string;
  /** The start of the element's text. */
  words: string;
  /** The change as a phrase, such as `is hidden`. */
  what: string;
  /** The CSS declaration or source line that caused the change. */
  source: string | null;
  /** How many more elements changed in the same way. */
  others: number;
  /** How many other elements moved as a result. */
  moved: number;
}
export interface Change extends ScreenPosition {
  kind: string;
  path: string;
  attribute?: string;
  before: string | null;
  after: string | null;
  /** A word-level diff, with some context. It is empty if a whole node was added or removed. */
  words: { state: string; text: string }[];
}
export interface Changes {
  changes: Change[];
  omitted: number;
}

export interface StepSide {
  step: number;
  tab: number;
  label: string;
  url: string;
  unsettled?: string;
  viewport?: { width: number; height: number };
}

export interface StepPair {
  test?: number;
  state: string;
  a: StepSide | null;
  b: StepSide | null;
  details: Change[];
  dom: Changes;
  layout: { changes: LayoutChange[]; omitted: number };
  /** How many changes from earlier steps are still present. */
  persisting: number;
  /** `excused` means that noise or ignored content explains the changed pixels, so they do not count. */
  pixels: { changed: number; width: number; height: number; regions: Box[]; excused: boolean; elements: string[] } | null;
}

export interface RequestSide {
  remark?: string;
  step: number | null;
  status: number | null;
  decision: string;
}

export interface RequestChange {
  test?: number;
  state: string;
  method: string;
  url: string;
  operation?: string;
  count: number;
  a: RequestSide | null;
  b: RequestSide | null;
  headers: Changes;
  request_body: Changes;
  response_body: Changes;
}

export interface ConsoleChange {
  state: string;
  step: number | null;
  text: string;
}

/** A part of a line of text. `spans.rs` defines the roles. */
export interface Span {
  /** `old` marks deleted words, and `new` marks inserted ones. */
  role: string;
  text: string;
}

/** A step at which a change shows. */
export interface Place {
  /** An index into the tests. */
  test: number | null;
  /** An index into the pairs of steps, if the report has room for that one. */
  pair: number | null;
  boxes: Box[];
  is_of_earlier: boolean;
  off_screen: string | null;
}

/** One change, or the changed fields of one request. */
export interface Card {
  ids: string[];
  sentence: string;
  judgement: string;
  impact: string;
  is_acceptable: boolean;
  spans: Span[];
  cause: { source: string; code: string | null } | null;
  tests: number[];
  places: Place[];
  /** The method and the address, if a request changed. */
  request: [string, string] | null;
  rows: { id: string; field: string; values: (string | null)[] }[];
}

export interface Diff {
  proof: Proof | null;
  /** Says on one line what code differs. */
  code_summary: string | null;
  code_files: FileChange[];
  verdict: string;
  /** The headline without the verdict. */
  headline: string;
  cards: Card[];
  /** The command that accepts every change. */
  accept: string | null;
  baseline?: string;
  tests: (TestName & { state: string; is_hook?: boolean; a: { run: string } | null })[];
  differences: { ignore?: { setting: string; value: string } }[];
  new_writes: { decision: string; request: string; test: string | null }[];
  /** The files in `webwitness.accepted/` that match no change any more. */
  stale: string[];
  a: { id: string };
  b: { id: string };
  warnings: string[];
  notes: string[];
  gaps: string[];
  /** How many differences of each kind were ignored as noise. */
  normalised: Record<string, number>;
  steps: StepPair[];
  requests: RequestChange[];
  console_errors: ConsoleChange[];
  /** For each pair of steps, the keys of its two screenshots. */
  shots: (string | null)[][];
  /** The two pages of each pair from which a card draws a change that is off screen. */
  pages: Record<number, (PageKeys | null)[]>;
  /** The start time of each changed request: in run B, or in A if only that has it. */
  request_times: (number | null)[];
  runs: Run[];
}

/** A request that waits for a person's approval, or a hand-over: the agent asking a person to use its browser. */
export interface Held {
  id: string;
  step: number | null;
  method: string;
  url: string;
  operation: string | null;
  body: string | null;
  reason: string;
  production: boolean;
  /** Whether this is a hand-over that the person began. */
  is_taken_over?: boolean;
  /** The rules that answering "Always" would add to the settings. */
  rules: string[];
  /** When the wait times out, in ms since the epoch. */
  expires: number;
}
