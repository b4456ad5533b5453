// The JSON of the board's routes, and what the page keeps, for the type checker.

export interface Move {
  uci: string;
  san: string;
  from: string;
  to: string;
  rook: string | null;
  promotion: string | null;
}

export interface Position {
  fen: string;
  check: string | null;
  /** The move that led to it. */
  move: Move | null;
}

/** A FEN, or `null` for the usual start, and the moves from there. */
export interface Line {
  start: string | null;
  moves: string[];
}

/** All that there is to know of a game. The server works out the rest. */
export interface GameRecord {
  /** It tells games with the same moves apart. A stored game may lack it. */
  id?: string;
  line: Line;
  white?: string | null;
  black?: string | null;
  result?: string;
  reason?: string;
  tags?: [name: string, value: string][];
}

export interface Game {
  positions: Position[];
  legal: Move[];
  ending: string | null;
  result: string;
  /** Whether `ending` is what brought `result` about. */
  is_decided_by_rules: boolean;
  pgn: string;
}

export interface Candidate {
  move: Move;
  output: number;
  probability: number;
}

export interface Prediction {
  choice: Move | null;
  candidates: Candidate[];
}

export interface Search {
  choice: Move | null;
  centipawns: number | null;
  mate: number | null;
  depth: number;
  wdl: number[] | null;
  experts: { name: string; weight: number }[];
}

export interface Setup {
  coordinator: boolean;
  network: string;
  runs: { run: number; name: string }[];
}

export interface Settings {
  opponent: string;
  /** The opponent that answers once the person moves in a loaded game. Until then `opponent` is nobody. */
  waiting?: string;
  colour: string;
  varied: boolean;
  nodes: number;
  run: number | null;
}

export interface SavedGame {
  record: GameRecord;
  settings: Settings;
  /** When it was last on the board, in milliseconds since 1970. A stored game may lack it. */
  at?: number;
}
