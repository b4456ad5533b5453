"""Drives an engine through python-chess as a GUI would: timed games with pondering, then analysis.

Usage: gui.py ENGINE BOOK.epd [GAMES [SECONDS [INCREMENT]]]. Use a quiet machine with two cores.
It fails after a protocol error, an illegal move or a loss on time.
"""

import itertools
import logging
import sys
import time
from collections import Counter

import chess
import chess.engine
from chess.engine import Limit, SimpleEngine

ANALYSED_LINES = 3


class Complaints(logging.Handler):
    """python-chess only logs output that it cannot understand."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage())


def play(engines: dict[chess.Color, SimpleEngine], board: chess.Board, seconds: float, increment: float) -> str:
    """Plays on `board`, and says how the game ended. python-chess raises an error for an illegal move."""
    clocks, game = {chess.WHITE: seconds, chess.BLACK: seconds}, object()
    while not (board.is_game_over() or board.is_repetition() or board.is_fifty_moves()):
        white, black = clocks[chess.WHITE], clocks[chess.BLACK]
        limit = Limit(white_clock=white, black_clock=black, white_inc=increment, black_inc=increment)
        started = time.perf_counter()
        # python-chess keeps the board, and would take a later change to it for a ponder hit.
        move = engines[board.turn].play(board.copy(), limit, game=game, ponder=True, info=chess.engine.INFO_ALL).move
        clocks[board.turn] -= time.perf_counter() - started
        if clocks[board.turn] < 0:
            return "lost on time"
        if not move:
            return "no move"
        clocks[board.turn] += increment
        board.push(move)
    return "by the rules"


def analyse(engine: SimpleEngine, board: chess.Board) -> bool:
    """Whether an endless analysis gives its lines, and stops when told."""
    lines = min(ANALYSED_LINES, board.legal_moves.count())
    with engine.analysis(board, multipv=lines) as analysis:
        next(info for info in analysis if info.get("depth", 0) >= 4 and info.get("multipv", 1) == lines)
        analysis.stop()
        best = analysis.wait().move
        return best is not None and len({info["pv"][0] for info in analysis.multipv}) == lines


def main(program: str, book: str, games: str = "200", seconds: str = "1", increment: str = "0.01") -> bool:
    complaints = Complaints()
    chess.engine.LOGGER.addHandler(complaints)
    endings: Counter[str] = Counter()
    with open(book) as lines, SimpleEngine.popen_uci(program) as white, SimpleEngine.popen_uci(program) as black:
        for line in itertools.islice(lines, int(games)):
            board = chess.Board(" ".join(line.split()[:4]))
            start = board.copy()
            endings[play({chess.WHITE: white, chess.BLACK: black}, board, float(seconds), float(increment))] += 1
            for engine in (white, black):
                if not analyse(engine, start):
                    complaints.messages.append(f"the analysis of {start.fen()} lacks a line")
    print(dict(endings), f"and {len(complaints.messages)} complaints", *complaints.messages[:10], sep="\n")
    return endings["by the rules"] == int(games) and not complaints.messages


if __name__ == "__main__":
    sys.exit(0 if main(*sys.argv[1:]) else 1)
