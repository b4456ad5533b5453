"""The commands that need no coordinator."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from .compare import differences
from .programs import Json, Place

# Each may use the files that earlier ones have written.
COMMANDS = [
    "params",
    "params --preset search",
    "init",
    "init --project",
    "stats 60,480,1000,580,80 --sprt 0,5",
    "perft 3",
    "eval",
    "policy predict",
    "policy book --positions 250 --plies 24 --max-score 2000 --out games.pgn",
    "book games.pgn",
    "policy test games.pgn --threads 1",
    "policy teach --move c4 --out taught.net",
    "policy teach --repertoire repertoire.pgn --out repertoire.net",
    "policy compare games.pgn --lessons 1",
    "train policy games.pgn --threads 2 --out policy.net",
    "data label games.pgn --teacher {teacher} --depth 1 --every 1 --threads 2 --out labels.data",
    "data export labels.data --out labels.txt",
    "train eval labels.data --epochs 1 --batch 512 --threads 2 --out evaluator.net",
    "train wdl --games 10 --verify 2 --nodes 50 --out wdl.net",
    "bench eval --games 1",
    "bench games --games 50 --nodes 50 --threads 1",
    "bench optimisers --problems flat --optimisers spsa --games 100 --seeds 2",
    "backup runs.gz",
    "restore runs.gz --data-dir restored",
]


def answers(place: Place, teacher: Path) -> dict[str, Json]:
    place.write("repertoire.pgn", "1. c4 *\n")
    return {line: place.json(line.format(teacher=shlex.quote(str(teacher)))) for line in COMMANDS}


def check(old: Place, new: Place) -> Iterator[str]:
    teacher = old.build.programs / "opposition-engine"
    yield from differences(answers(old, teacher), answers(new, teacher), "opposition", "keys")
