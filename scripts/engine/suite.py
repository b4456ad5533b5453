"""Counts the positions of a test suite in which an engine plays a best move (`bm`).

Usage: suite.py ENGINE SUITE.epd [SECONDS [EVAL_FILE]]
"""

import sys

import chess
from chess.engine import Limit, SimpleEngine


def main(program: str, suite: str, seconds: str = "1", eval_file: str | None = None) -> None:
    with open(suite) as lines:
        positions = [chess.Board.from_epd(line) for line in lines if line.strip()]
    missed = []
    with SimpleEngine.popen_uci(program) as engine:
        if eval_file:
            engine.configure({"EvalFile": eval_file})
        for board, operations in positions:
            best = operations["bm"]
            move = engine.play(board, Limit(time=float(seconds)), game=object()).move
            if not (isinstance(best, list) and move in best):
                missed.append(operations.get("id", board.epd()))
    print(f"solved {len(positions) - len(missed)} of {len(positions)}; missed:", *missed)


if __name__ == "__main__":
    main(*sys.argv[1:])
