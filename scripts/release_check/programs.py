"""Runs the programs of one build, in a folder of their own and on loopback only."""

import json
import os
import secrets
import shlex
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

Json = Any

# It only ends a check that would otherwise hang.
PATIENCE_SECONDS = 900
TOKEN = secrets.token_hex()


class Broken(Exception):
    """A step failed, so the rest of its part cannot be checked."""


@dataclass(frozen=True)
class Build:
    name: str
    # The folder of `opposition` and `opposition-engine`.
    programs: Path


@dataclass(frozen=True)
class Server:
    grpc: str
    http: str
    process: subprocess.Popen[str]


@dataclass(frozen=True)
class Place:
    """A build at work in a folder, whose subfolder `data` holds the database."""

    build: Build
    folder: Path
    coordinator: str = ""

    def client_of(self, server: Server) -> "Place":
        return replace(self, coordinator=f"http://{server.grpc}")

    def write(self, name: str, text: str) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text, encoding="utf-8")

    def start(self, line: str, stderr: Any) -> subprocess.Popen[str]:
        self.folder.mkdir(parents=True, exist_ok=True)
        environment = {name: value for name, value in os.environ.items() if not name.startswith("OPPOSITION_")}
        environment["OPPOSITION_DATA_DIR"] = str(self.folder / "data")
        environment["OPPOSITION_COORDINATOR"] = self.coordinator
        environment["OPPOSITION_TOKEN"] = TOKEN
        environment["OPPOSITION_HTTP"] = "127.0.0.1:0"
        environment["OPPOSITION_NORMAL_PRIORITY"] = "true"
        environment["XDG_STATE_HOME"] = str(self.folder / "state")
        return subprocess.Popen(
            [self.build.programs / "opposition", *shlex.split(line)],
            cwd=self.folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=stderr,
            encoding="utf-8",
        )

    def text(self, line: str, exit_status: int = 0) -> str:
        with self.start(line, subprocess.PIPE) as process:
            try:
                output, errors = process.communicate(timeout=PATIENCE_SECONDS)
            except subprocess.TimeoutExpired:
                raise Broken(f"{self.build.name}: `{line}` did not end") from None
            finally:
                process.kill()
        if process.returncode != exit_status:
            raise Broken(f"{self.build.name}: `{line}` exited with {process.returncode}: {errors.strip()[-500:]}")
        return output

    def json(self, line: str, exit_status: int = 0) -> Json:
        output = self.text(f"{line} --json", exit_status)
        try:
            return json.loads(output)
        except ValueError:
            raise Broken(f"{self.build.name}: `{line} --json` printed {output[:200]!r}") from None

    def sql(self, query: str) -> Json:
        return self.json(f"sql {shlex.quote(query)}")["rows"]

    def tables(self, queries: dict[str, str]) -> dict[str, Json]:
        """The rows of several queries, as objects. One call fetches them all, since each call is slow to start."""
        columns = (f"(select coalesce(json_agg(t), '[]')::text from ({query}) t)" for query in queries.values())
        [row] = self.sql(f"select {', '.join(columns)}")
        return {name: json.loads(rows) for name, rows in zip(queries, row, strict=True)}

    @contextmanager
    def running(self, line: str) -> Iterator[subprocess.Popen[str]]:
        """Kills the program at the end, as a power cut would."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with (self.folder / "log").open("a") as log, self.start(line, log) as process:
            try:
                yield process
            finally:
                process.kill()

    @contextmanager
    def serving(self) -> Iterator[Server]:
        with self.running("coordinator --json --listen 127.0.0.1:0") as process:
            addresses = json.loads(process.stdout.readline() or "{}") if process.stdout else {}
            if "listen" not in addresses:
                raise Broken(f"{self.build.name}: the coordinator did not start: {self.log()}")
            yield Server(addresses["listen"], addresses["http"], process)

    @contextmanager
    def working_for(self, server: Server) -> Iterator["Worker"]:
        line = f"worker --threads 1 --allow-engines --name {shlex.quote(self.build.name)}"
        with self.client_of(server).running(line) as process:
            yield Worker(self, process)

    def log(self) -> str:
        return (self.folder / "log").read_text(encoding="utf-8").strip()[-500:]


@dataclass(frozen=True)
class Worker:
    place: Place
    process: subprocess.Popen[str]


def wait_until(what: str, holds: Callable[[], bool], workers: list[Worker]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not holds():
        for worker in workers:
            if worker.process.poll() is not None:
                raise Broken(f"{worker.place.build.name}: the worker has ended: {worker.place.log()}")
        if time.monotonic() > deadline:
            raise Broken(f"gave up waiting until {what}")
        time.sleep(0.2)


def wait_for_every_run(client: Place, workers: list[Worker]) -> None:
    def have_ended() -> bool:
        active = [run for run in client.json("status")["runs"] if run["state"] in ("queued", "running", "verifying")]
        for run in active:
            if "no worker can serve" in (run["message"] or ""):
                raise Broken(f"run {run['run']}: {run['message']}")
        return not active

    wait_until("every run has ended", have_ended, workers)
