// What `model.rs` hands to the page.

/** A step's number. In a diff, those of the first run are written `A3`. */
export type StepName = number | string | null;

export interface Repeated {
  count: number;
  step: StepName;
}
export interface Remark extends Repeated {
  text: string;
}

export interface JournalEntry {
  t: number;
  step: StepName;
  method: string;
  url: string;
  kind: string;
  decision: string;
  reason: string;
  rule?: string | null;
  operation?: string;
  permission?: string | null;
  remedy?: string;
  flagged?: boolean;
  message?: string;
  /** Its exchange's place in the network log. */
  line: number | null;
  sent: string | null;
  outcome: string | null;
  failed: boolean;
}

export interface Cause {
  test: string | null;
  step: StepName;
  headline: string;
  text: string;
}

export interface Printed {
  step: StepName;
  stream: string;
  text: string;
  follows_cut?: boolean;
}

/** Keys of assets. */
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
  blocked: (JournalEntry & Repeated)[];
  permitted: (JournalEntry & Repeated)[];
  failed_requests: (Repeated & { line: number; method: string; url: string; reason: string })[];
  console_errors: Remark[];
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
  gap?: string;
  unsettled?: string;
  answer?: string;
  box?: Box;
  viewport?: { width: number; height: number };
  /** Keys of assets. */
  before_shot: string | null;
  after_shot: string | null;
  changes: string | null;
  /** Before and after. */
  pages: (PageKeys | null)[];
  is_under_way: boolean;
}

/** A line of the request table: an exchange, or a journal entry that has none. */
export interface Row {
  t: number;
  step: StepName;
  method: string;
  url: string;
  kind: string;
  decision: string;
  status?: number | null;
  operation?: string | null;
  type?: string;
  size?: number;
  ms?: number;
  wait_ms?: number;
  /** Why it did. */
  failed: string | null;
  /** When the requests of its step began, and how long they took. */
  span?: number[];
  /** Its place in the network log. */
  line?: number;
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

export interface Run {
  manifest: Manifest;
  overview: Overview;
  tests: Test[];
  steps: Step[];
  requests: Row[];
  journal: JournalEntry[];
  messages: Message[];
  output: Printed[];
  /** Keys of the assets that hold the whole exchanges, `batch` in each. */
  exchanges: string[];
  batch: number;
  /** How many bytes of a body are shown. */
  body_limit: number;
}

export interface Whereabouts {
  /** In CSS pixels from the screenshot's corner. */
  box?: Box;
  off_screen?: string;
}
export interface LayoutChange extends Whereabouts {
  kind: string;
  path: string;
  words: string;
  what: string;
  source: string | null;
  others: number;
  moved: number;
}
export interface Change extends Whereabouts {
  kind: string;
  path: string;
  attribute?: string;
  before: string | null;
  after: string | null;
  /** Empty if a whole node came or went. */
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
  persisting: number;
  pixels: { changed: number; width: number; height: number; regions: Box[]; excused: boolean; elements: string[] } | null;
}

export interface RequestSide {
  remark?: string;
  step: number | null;
  status: number | null;
  decision: string;
}

export interface RequestChange {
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

export interface Difference {
  kind: string;
  to?: string;
  judgement: string;
  text: string;
  sightings: { test: number | null; step: number | null; place: string }[];
  ignore?: { setting: string; value: string };
}

export interface Diff {
  verdict: string;
  headline: string;
  baseline?: string;
  tests: (TestName & { state: string; is_hook?: boolean; a: { run: string } | null })[];
  differences: Difference[];
  new_writes: { decision: string; request: string; test: string | null }[];
  stale: string[];
  a: { id: string };
  b: { id: string };
  warnings: string[];
  notes: string[];
  gaps: string[];
  normalised: Record<string, number>;
  steps: StepPair[];
  requests: RequestChange[];
  console_errors: ConsoleChange[];
  shots: (string | null)[][];
  request_times: (number | null)[];
  runs: Run[];
}

/** A request that waits for a person, or a hand-over of the browser. */
export interface Held {
  id: string;
  step: number | null;
  method: string;
  url: string;
  operation: string | null;
  body: string | null;
  reason: string;
  production: boolean;
  rules: string[];
  expires: number;
}
