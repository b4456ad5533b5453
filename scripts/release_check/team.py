"""An author's day: a project, its tests, and the commands that keep the queue."""

import shlex
import subprocess
from pathlib import Path

from .programs import Json, Place, Worker, wait_for_every_run

PROJECT = """name = "toy"
[engine]
options = { EvalFile = "none", Hash = 1 }
[stage.short]
nodes = 50
sprt = [0, 200]
games = 60
[stage.long]
nodes = 100
sprt = [0, 200]
games = 20
"""
# Each plays, reads or changes what the earlier ones have left. `{test}` is the first run of the test.
COMMANDS = [
    "test --resume {test}",
    "status {test}",
    "logs {test}",
    "export {test} --format block",
    "export {test} --format spec",
    "edit {test} --name renamed --note noted --priority 1",
    "status --search noted --since 2020-01-01",
    "rerun {test} --games 4",
    "match builtin builtin,nodes=20 builtin,nodes=30 --nodes 10 --games 4",
    "tune --params ../uci.txt --for N=600 --games 16 --verify 4 --seed 1",
    "project add",
    "project list",
]


def commit_engine(author: Place, branch: str, engine: Path, queen: int) -> None:
    """The engine is `engine` with this value of a queen, and a bench that costs nothing."""
    start = f"(echo setoption name queen value {queen}; cat) | {shlex.quote(str(engine))}"
    author.write("engine.sh", f'#!/bin/sh\nif [ "$1" = bench ]; then echo {queen} nodes 1000 nps; else {start}; fi\n')
    author.write("Makefile", "all:\n\tcp engine.sh $(EXE)\n\tchmod +x $(EXE)\n")
    author.write("opposition.toml", PROJECT)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for step in ("init -q", f"checkout -q -B {branch}", "add .", f"commit -q -m Bench:{queen}"):
        subprocess.run([*git, *step.split()], cwd=author.folder, check=True)


def play(client: Place, worker: Worker, engine: Path) -> dict[str, Json]:
    author = Place(client.build, client.folder / "engine", client.coordinator)
    commit_engine(author, "main", engine, queen=100)
    commit_engine(author, "idea", engine, queen=950)
    answers = {"test --detach": author.json("test --detach --seed 1")}
    test = answers["test --detach"]["run"]
    wait_for_every_run(client, [worker])
    for line in COMMANDS:
        answers[line] = author.json(line.format(test=test))

    tune = answers[COMMANDS[-3]]["run"]
    author.write("values.c", "int knight = 500;\nint bishop = 330;\n")
    answers["apply"] = author.json(f"apply {tune} values.c --dry-run")
    answers["export --at"] = author.json(f"export {tune} --at 100000")
    endless = client.json("submit --games 100000 --verify 2 --nodes 10")["run"]
    answers["finish"] = client.json(f"finish {endless}")
    wait_for_every_run(client, [worker])
    answers["delete"] = client.json(f"delete {endless} --yes")
    return answers
