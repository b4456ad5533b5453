// The JSON of src/web/pages/ and model/src/status/json.rs, for the type checker.

export type Role = "reader" | "author" | "admin";
export type State = "queued" | "running" | "verifying" | "paused" | "finished" | "stopped" | "failed";

export type Verdict = "H0" | "H1" | "undecided";

/** An Elo, and the ends of its 95% interval. */
export interface Estimate {
  elo: number;
  low: number;
  high: number;
}

/** It allows for the stop of an SPRT. */
export interface Strength extends Estimate {
  nelo: number;
  los: number;
}

export interface Sprt {
  llr: number;
  llr_bounds: [number, number];
  verdict: Verdict;
  elo0: number;
  elo1: number;
  model: string;
}

export interface Rating extends Partial<Sprt> {
  strength: Strength;
  pentanomial: number[];
}

/** The result of one verification. */
export interface Claim extends Rating {
  limit: string;
  games: number;
  caveat: string | null;
}

/** A match has the fields of a rating; a tune has them in its verification. */
export interface Status extends Partial<Rating> {
  run: number;
  name: string;
  state: State;
  kind: "tune" | "match" | "data" | "parts";
  optimiser: string | null;
  priority: number;
  generation: number;
  games: number;
  games_total: number;
  games_per_second: number;
  eta: number | null;
  /** For an SPRT: until its LLR should reach a bound. */
  expected_eta: number | null;
  seconds: number;
  faults: [number, number];
  fails_by_faults: boolean;
  message: string | null;
  verification: Rating | null;
  verifications: Claim[];
  /** Of a tune that did not start from its engine's defaults. */
  against_defaults: Claim | null;
  limit: string;
  caveat: string | null;
  conclusion: string;
  outcome: "gain" | "loss" | "unclear" | "unknown";
  waiting: string | null;
  wdl: [wins: number, draws: number, losses: number] | null;
  owner: string | null;
  note: string | null;
  created_at: string | null;
  finished_at: string | null;
  engines: Engine[];
  book: string | null;
  stage: string | null;
  fork: { base_branch: string; ahead: number; behind: number } | null;
  is_round_robin?: boolean;
  next_stage: number | null;
  stages_left: number;
  test_verdict: Verdict | null;
  replayed_for: string[];
  /** Those that have given it games, the oldest first. */
  pools: PoolShare[];
  shared_games: number;
  /** Why it does. */
  plays_alone: string | null;
  /** Its `alone` is null during a trial, and while it may share. */
  standing: { alone: unknown } | null;
  parts?: Part[];
}

/** Commits that are measured together. It has no figures if it changes nothing. */
export interface Part {
  commits: string[];
  subjects: string[];
  strength: Strength | null;
  pentanomial: number[] | null;
  caveat: string | null;
  outcome: Status["outcome"];
}

export interface PoolShare {
  pool: number;
  games: number;
  branches: number;
  base: string;
  has_left: boolean;
}

export interface RunName {
  run: number;
  name: string;
}

export interface PoolMember extends RunName {
  owner: string | null;
  state: State;
  llr: number | null;
  games: number;
  has_left: boolean;
}

export interface Pool {
  pool: number;
  is_open: boolean;
  limit: string;
  base: string;
  games: number;
  games_saved: number;
  members: PoolMember[];
  left_out: (RunName & { owner: string | null; reason: string })[];
}

export interface Engine {
  name: string;
  commit: string | null;
  subject: string | null;
  bench: number | null;
  options: Record<string, string>;
  network?: { name: string; sha256: string | null };
}

export interface Project {
  name: string;
  base: string;
  stages: { name: string; limit: string; is_usual: boolean }[];
}

export interface Gain extends Estimate {
  after_games: number;
  games: number;
}

export type Situation = "playing" | "waiting" | "paused" | "passed" | "failed" | "undecided" | "stopped" | "finished";

export interface Queue {
  /** Each is a test's stages, or one run. `present` is the number of the one whose figures count. */
  entries: { situation: Situation; present: number; runs: Status[] }[];
  has_more: boolean;
  gains: Record<number, Gain | undefined>;
}

export interface Logs {
  messages: { worker: string; summary: string; log: string }[];
  faults: { pair: number; worker: string; player: string; cause: string; standard_error: string }[];
  unlisted_faults: number;
}

export interface NewRun {
  run: number;
  warnings: string[];
}

export interface Parameter {
  name: string;
  integer: boolean;
  start: number;
  min: number;
  max: number;
  value: number;
  uncertainty: number | null;
  importance: number | null;
  /** Half of its 95% interval. A tune of an earlier release has none. */
  importance_error: number | null;
  note: string | null;
  is_negligible: boolean;
  /** What the values of a choice stand for. */
  words: string[] | null;
  values: number[];
  band: number[];
}

export interface Census {
  games: number;
  won: number;
  level: number;
  lost: number;
  injected: number;
}

export interface Tune {
  verify_games: number;
  has_progress_matches: boolean;
  is_playable: boolean;
  forecast: number | null;
  rungs: { limit: string; games: number; cost_share: number }[];
  drifts: { name: string; per_doubling: number }[];
  gains: Gain[];
  games: number[];
  parameters: Parameter[];
  spread: [number, number, number][];
  censuses: Census[];
  archive: { individual: number; games: number; efficiency: number; injections: number }[];
  exports: [string, string][];
}

export interface TracePoint {
  games: number;
  strength: Strength;
  llr: number | null;
}

export interface Detail {
  version: string;
  players: string[];
  limits: string[];
  differences: string | null;
  /** The page that compares its two commits. */
  diff: string | null;
  seed: number;
  tainted_by: string[];
  course: TracePoint[];
  tune: Tune | null;
}

export interface RunView {
  progress: Status;
  /** The stages of its test, or the matches of its gauntlet. */
  family: Status[];
  /** That of its test, or else its own. */
  situation: Situation;
  /** The verdict of its test, in words. */
  test_conclusion: string | null;
  /** For a commit message. */
  block: string | null;
  sharing: { summary: string | null; companions: RunName[]; hindrances: string[] };
  detail: Detail;
}

export interface Worker {
  worker: string;
  state: string;
  reason: string | null;
  threads: number;
  nps: number;
  pairs: number;
  share: number;
  faults: number;
  audits: number;
  silent_seconds: number;
}

/** What the reader of a run's page has picked. */
export interface Choices {
  search: string;
  /** Absent until a column is picked. */
  sort?: { column: string; descending: boolean };
  rows: number;
  parameter?: string;
  format: string;
  copied?: string;
}

export type Choose = (change: Partial<Choices>) => void;

/** The reader of a run's page, live or in a report. */
export interface Reader {
  choices: Choices;
  choose: Choose;
  /** Fetches the run again, where that is possible. */
  latestView(): Promise<RunView | undefined>;
}

/** What a live page may ask of the application around it. */
export interface App {
  /** `null` without a valid token, and `undefined` until the coordinator has said. */
  role: Role | null | undefined;
  /** The person whose token it is. */
  user: string | null;
  /** Whether the tab had a token that the coordinator no longer takes. */
  wasSignedOut: boolean;
  /** How often the coordinator has come back after being away. */
  reconnections: number;
  /** The latest that this tab has submitted. */
  newRun: NewRun | undefined;
  openNewRun(submitted: NewRun): void;
  draw(): void;
  refresh(): Promise<void>;
  askForToken(): void;
}

export interface Page {
  title(): string;
  /** Absent if the page shows nothing of the coordinator's. */
  load?(): Promise<void>;
  /** Absent until there is something to show. */
  view(): Element | undefined;
}
