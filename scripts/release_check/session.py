"""A day's work on a fleet: runs of every kind, and every command that reads or steers them."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from . import team
from .programs import Build, Json, Place, wait_for_every_run

SAMPLES = Path(__file__).resolve().parents[2] / "cli/tests/formats"
UCI_PARAMETERS = "knight, 500, 100, 900\nbishop, int, 330, 250, 450, 10, 0.002\n"
MATCH_SPEC = """games = 60
sprt = [0, 50]
[play]
nodes = 50
[engine]
eval = "classical"
[opponent]
eval = "classical"
options = { queen = 300 }
"""
UCI_TUNE = "--name uci --engine {engine} --params uci.txt --option EvalFile=none --option Hash=1 --nodes 100"
# The options of `submit`, for runs 1, 2 and so on.
RUNS = [
    "--games 200 --verify 20 --nodes 50",
    "--games 200 --verify 20 --nodes 50 --optimiser classic --seed 2",
    "--games 200 --verify 20 --depth 1 --optimizer spsa --preset search --window 8 --no-adjudication",
    "spec-1.toml",
    "match.toml",
    UCI_TUNE + " --games 50 --verify 10",
]
EXPORT_FORMATS = ["values", "json", "csv", "openbench", "fishtest", "uci"]


@dataclass(frozen=True)
class Session:
    # Where the coordinator ran. It was killed at the end.
    host: Place
    answers: dict[str, Json]


def read_runs(client: Place) -> dict[str, Json]:
    found = {}
    for run in client.json("status")["runs"]:
        found[f"status {run['run']}"] = client.json(f"status {run['run']}")
    for export_format in EXPORT_FORMATS:
        found[f"export as {export_format}"] = client.json(f"export 4 --format {export_format}")
    pgn = client.text("export 5 --format pgn")
    untimed = re.sub(r"\s[\d.]+s}", "}", pgn)
    found["moves of the match"] = [line for line in untimed.splitlines() if not line.startswith("[")]
    return found


def play(build: Build, engine: Path, folder: Path, has_projects: bool) -> Session:
    host = Place(build, folder / "coordinator")
    with host.serving() as server, Place(build, folder / "worker").working_for(server) as worker:
        client = Place(build, folder / "commands").client_of(server)
        for name in ("spec-1.toml", "openings.epd"):
            client.write(name, (SAMPLES / name).read_text(encoding="utf-8"))
        client.write("match.toml", MATCH_SPEC)
        client.write("uci.txt", UCI_PARAMETERS)

        answers = {}
        for options in RUNS:
            answers["submit"] = client.json(f"submit {options.format(engine=shlex.quote(str(engine)))}")
        wait_for_every_run(client, [worker])
        answers["resume"] = client.json("resume 1 --games 300")
        wait_for_every_run(client, [worker])
        answers |= {
            "tune": client.json("tune --from 1 --games 50 --verify 10 --nodes 50 --out tuned.txt"),
            "match": client.json("match builtin,values=tuned.txt policy --games 10 --nodes 50 --pgn games.pgn"),
            "data generate": client.json("data generate --games 20 --nodes 50 --shard-games 8 --out shards"),
            **read_runs(client),
        }
        if has_projects:
            answers |= team.play(client, worker, engine)

        # With the worker gone, a new run stays as it was submitted.
        worker.process.kill()
        run = client.json("submit --games 100 --nodes 50 --priority -1")["run"]
        for line in (f"pause {run}", f"resume {run}", f"stop {run}", "status", "report 1 --out report.html"):
            answers[line] = client.json(line)
        answers["sql"] = client.json("sql 'select run, name from run_progress'")
        answers["a refusal"] = client.json("status 999", exit_status=2)
        answers["token create"] = client.json("token create --role reader --name sample")
        answers["token list"] = client.json("token list")
        answers["token revoke"] = client.json(f"token revoke {answers['token create']['id']}")
    return Session(host, answers)
