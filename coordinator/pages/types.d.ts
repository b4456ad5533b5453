// The JSON of src/web/pages/ and src/status.rs, for the type checker.

export type Role = "reader" | "admin";
export type State = "queued" | "running" | "verifying" | "paused" | "finished" | "stopped" | "failed";

export interface Estimate {
  elo: number;
  elo_error: number;
}

export interface Sprt {
  llr: number;
  llr_bounds: [number, number];
  verdict: "H0" | "H1" | "undecided";
  elo0: number;
  elo1: number;
  model: string;
}

export interface Rating extends Estimate, Partial<Sprt> {
  nelo: number;
  los: number;
  pentanomial: number[];
}

/** A match has the fields of a rating; a tune has them in its verification. */
export interface Progress extends Partial<Rating> {
  run: number;
  name: string;
  state: State;
  kind: "tune" | "match" | "data";
  optimiser: string | null;
  generation: number;
  games: number;
  games_total: number;
  games_per_second: number;
  eta: number | null;
  seconds: number;
  faults: [number, number];
  message: string | null;
  verification: Rating | null;
}

export interface Gain extends Estimate {
  after_games: number;
  games: number;
}

export interface RunList {
  runs: Progress[];
  gains: Record<number, Gain | undefined>;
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
  note: string | null;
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
  forecast: number | null;
  gains: Gain[];
  games: number[];
  parameters: Parameter[];
  spread: [number, number, number][];
  censuses: Census[];
  archive: { individual: number; games: number; efficiency: number; injections: number }[];
  exports: [string, string][];
}

export interface Standing extends Estimate {
  games: number;
  llr: number | null;
}

export interface Detail {
  version: string;
  players: string[];
  limits: string[];
  seed: number;
  tainted_by: string[];
  course: Standing[];
  tune: Tune | null;
}

export interface RunView {
  progress: Progress;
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

/** What a live page may ask of the application around it. */
export interface App {
  role: Role | null | undefined;
  draw(): void;
  refresh(): Promise<void>;
  askForToken(): void;
}

export interface Page {
  title(): string;
  load(): Promise<void>;
  /** Absent until there is something to show. */
  view(): Element | undefined;
}
