"""Chooses the parts, and gives them the builds and sessions that they share."""

import argparse
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from . import flags, libraries, offline, routes, rpcs, session, sources, storage, views
from .compare import differences
from .programs import Broken, Build, Place, Server
from .session import Fleet, Session


class Checks:
    """Nothing is built or played until a part needs it, and then only once."""

    def __init__(self, scratch: Path, release_programs: Path | None, our_programs: Path | None) -> None:
        self.scratch = scratch
        self.release_programs = release_programs
        self.our_programs = our_programs
        self.sessions: dict[Fleet, Session] = {}

    @cached_property
    def release(self) -> Build:
        return Build("the release", self.release_programs) if self.release_programs else sources.build_release()

    @cached_property
    def ours(self) -> Build:
        return Build("this build", self.our_programs) if self.our_programs else sources.build_ours()

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def places(self) -> tuple[Place, Place]:
        return Place(self.release, self.folder()), Place(self.ours, self.folder())

    def session(self, fleet: Fleet) -> Session:
        if fleet not in self.sessions:
            self.sessions[fleet] = session.play(fleet, self.release.programs / "opposition-engine", self.folder())
        return self.sessions[fleet]

    def session_of(self, build: Build) -> Session:
        return self.session(Fleet(build, build, build))

    def same_session(self, fleet: Fleet) -> Iterator[str]:
        expected = self.session_of(self.release)
        found = self.session(fleet)
        yield from differences(expected.answers, found.answers, "answers", "keys")
        yield from differences(expected.results, found.results, "results", "values")

    @contextmanager
    def serving(self, old: Place, new: Place) -> Iterator[tuple[Server, Server]]:
        with old.serving() as old_server, new.serving() as new_server:
            yield old_server, new_server

    def check_libraries(self) -> Iterator[str]:
        """Public Rust items, by cargo-semver-checks, and the types in their signatures"""
        yield from libraries.check(self.folder())

    def check_flags(self) -> Iterator[str]:
        """Commands and flags, with their variables, defaults and choices"""
        yield from flags.check(*self.places())

    def check_views(self) -> Iterator[str]:
        """SQL views, with their columns' places and types"""
        yield from views.check(*self.places())

    def check_rpcs(self) -> Iterator[str]:
        """RPCs and their messages"""
        with self.serving(*self.places()) as servers:
            yield from rpcs.check(*servers)

    def check_offline(self) -> Iterator[str]:
        """The JSON keys of commands that need no coordinator; books and networks, bit for bit"""
        yield from offline.check(*self.places())

    def check_runs(self) -> Iterator[str]:
        """The JSON keys of the commands for runs; a tune of a UCI engine gives the same values, bit for bit"""
        expected, found = self.session_of(self.release), self.session_of(self.ours)
        yield from differences(expected.answers, found.answers, "answers", "keys")
        # Our commands ask for our own edition of the built-in engine, so its games differ.
        yield from differences(expected.results_but_views(), found.results_but_views(), "results", "keys")
        yield from differences(expected.results_of_uci_tune(), found.results_of_uci_tune(), "the UCI tune", "values")

    def check_routes(self) -> Iterator[str]:
        """HTTP routes, their JSON keys, and metrics"""
        played = [self.session_of(build).host for build in (self.release, self.ours)]
        with self.serving(*(storage.copy_of(place, place.build, self.folder()) for place in played)) as servers:
            yield from routes.check(*servers)

    def check_stored(self) -> Iterator[str]:
        """The release's data folder and backup open whole"""
        yield from storage.check_stored(self.session_of(self.release).host, self.ours, self.folder())

    def check_old_commands(self) -> Iterator[str]:
        """The release's commands, with our coordinator and worker, give the same values, bit for bit"""
        yield from self.same_session(Fleet(coordinator=self.ours, worker=self.ours, commands=self.release))

    def check_old_clients(self) -> Iterator[str]:
        """The release's commands and worker, with our coordinator"""
        yield from self.same_session(Fleet(coordinator=self.ours, worker=self.release, commands=self.release))

    def check_old_coordinator(self) -> Iterator[str]:
        """Our worker, with the release's coordinator"""
        yield from self.same_session(Fleet(coordinator=self.release, worker=self.ours, commands=self.release))

    def check_upgrade(self) -> Iterator[str]:
        """The release's unfinished tune of a UCI engine ends alike, on an old and a new worker together"""
        yield from storage.check_upgrade(self.release, self.ours, self.folder())


PARTS: dict[str, Callable[[Checks], Iterator[str]]] = {
    name.removeprefix("check_").replace("_", "-"): part
    for name, part in vars(Checks).items()
    if name.startswith("check_")
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=f"Checks that this checkout keeps the promises of the release {sources.COMMIT}.\n"
        "Needs curl, and for `libraries`, cargo-semver-checks.",
        epilog="parts:\n" + "\n".join(f"  {name:17}{part.__doc__}" for name, part in PARTS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help="default: all")
    parser.add_argument(
        "--release",
        type=lambda folder: Path(folder).resolve(),
        default=os.environ.get("OPPOSITION_RELEASE_DIR"),
        metavar="DIR",
        help="the folder of the release's two programs; default: $OPPOSITION_RELEASE_DIR, or build them under target/",
    )
    parser.add_argument("--ours", type=lambda folder: Path(folder).resolve(), metavar="DIR", help="default: build them")
    arguments = parser.parse_args()
    for name in set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part `{name}`; choose from {', '.join(PARTS)}")
    for folder in filter(None, (arguments.release, arguments.ours)):
        if not (folder / "opposition").is_file():
            parser.error(f"{folder} has no program `opposition`; name a folder such as target/release")
    return arguments


def passes(name: str, checks: Checks) -> bool:
    print(f"== {name}: {PARTS[name].__doc__}", flush=True)
    has_passed = True
    try:
        for problem in PARTS[name](checks):
            print(f"  {problem}", flush=True)
            has_passed = False
    except Broken as error:
        print(f"  {error}", flush=True)
        return False
    return has_passed


def main() -> int:
    arguments = parse_arguments()
    chosen = arguments.parts or list(PARTS)
    with tempfile.TemporaryDirectory() as scratch:
        checks = Checks(Path(scratch), arguments.release, arguments.ours)
        failed = [name for name in chosen if not passes(name, checks)]
    print(f"{len(chosen) - len(failed)} passed, {len(failed)} failed", *failed)
    return 1 if failed else 0
