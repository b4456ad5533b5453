"""Chooses the parts, and gives them the builds and sessions that they share."""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from . import breaks, flags, offline, routes, session, sources, storage, views
from .compare import differences
from .programs import Broken, Build, Place, Server, wait_until
from .session import Session


class Checks:
    """Nothing is built or played until a part needs it, and then only once."""

    def __init__(self, scratch: Path, cache: Path, our_programs: Path | None) -> None:
        self.scratch = scratch
        self.cache = cache
        self.our_programs = our_programs
        self.sessions: dict[Build, Session] = {}

    @cached_property
    def release(self) -> Build:
        """The last one."""
        return sources.release(sources.RELEASES[-1], self.cache)

    @cached_property
    def ours(self) -> Build:
        return Build("this build", self.our_programs) if self.our_programs else sources.build_ours()

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def places(self) -> tuple[Place, Place]:
        return Place(self.release, self.folder()), Place(self.ours, self.folder())

    def session_of(self, build: Build) -> Session:
        if build not in self.sessions:
            engine = self.release.programs / "opposition-engine"
            has_projects = build in (self.release, self.ours)
            self.sessions[build] = session.play(build, engine, self.folder(), has_projects)
        return self.sessions[build]

    @contextmanager
    def serving(self, old: Place, new: Place) -> Iterator[tuple[Server, Server]]:
        with old.serving() as old_server, new.serving() as new_server:
            yield old_server, new_server

    def check_changelog(self) -> Iterator[str]:
        """Each break that the other parts allow has its upgrade step in CHANGELOG.md"""
        yield from breaks.check()

    def check_flags(self) -> Iterator[str]:
        """Commands and flags, with their variables, defaults and choices"""
        yield from flags.check(*self.places())

    def check_views(self) -> Iterator[str]:
        """SQL views, with their columns' places and types"""
        yield from views.check(*self.places())

    def check_offline(self) -> Iterator[str]:
        """The JSON keys of commands that need no coordinator"""
        yield from offline.check(*self.places())

    def check_runs(self) -> Iterator[str]:
        """The JSON keys of the commands for runs, tests and projects"""
        yield from differences(self.session_of(self.release).answers, self.session_of(self.ours).answers, "", "keys")

    def check_routes(self) -> Iterator[str]:
        """HTTP routes, their JSON keys, and metrics"""
        played = [self.session_of(build).host for build in (self.release, self.ours)]
        with self.serving(*(storage.copy_of(place, place.build, self.folder()) for place in played)) as servers:
            yield from routes.check(*servers)

    def check_stored(self) -> Iterator[str]:
        """The data folder and the backup of every release open whole"""
        for commit in sources.RELEASES:
            played = self.session_of(sources.release(commit, self.cache)).host
            yield from (f"{commit}: {problem}" for problem in storage.check_stored(played, self.ours, self.folder()))

    def check_old_worker(self) -> Iterator[str]:
        """A worker of the last release is told to upgrade"""
        old, new = self.places()
        with new.serving() as server, old.working_for(server) as worker:
            wait_until("the worker has ended", lambda: worker.process.poll() is not None, [])
        if "upgrade this worker" not in old.log():
            yield f"it said: {old.log()}"

    def check_upgrade(self) -> Iterator[str]:
        """The last release's tune of a UCI engine, cut off by a kill, ends as it would have"""
        yield from storage.check_upgrade(self.release, self.ours, self.folder())


PARTS: dict[str, Callable[[Checks], Iterator[str]]] = {
    name.removeprefix("check_").replace("_", "-"): part
    for name, part in vars(Checks).items()
    if name.startswith("check_")
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=f"Checks that this checkout keeps the promises of the releases {', '.join(sources.RELEASES)}.",
        epilog="parts:\n" + "\n".join(f"  {name:17}{part.__doc__}" for name, part in PARTS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help="default: all")
    parser.add_argument(
        "--releases",
        type=lambda folder: Path(folder).resolve(),
        default=sources.CACHE,
        metavar="DIR",
        help="has a folder of programs for each release's commit; any that is missing is built; default: under target/",
    )
    parser.add_argument("--ours", type=lambda folder: Path(folder).resolve(), metavar="DIR", help="default: build them")
    arguments = parser.parse_args()
    for name in set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part `{name}`; choose from {', '.join(PARTS)}")
    if arguments.ours and not (arguments.ours / "opposition").is_file():
        parser.error(f"{arguments.ours} has no program `opposition`; name a folder such as target/release")
    return arguments


def passes(name: str, checks: Checks) -> bool:
    print(f"== {name}: {PARTS[name].__doc__}", flush=True)
    has_passed = True
    try:
        for problem in PARTS[name](checks):
            is_allowed = breaks.is_allowed(problem)
            print(f"  {'allowed: ' if is_allowed else ''}{problem}", flush=True)
            has_passed = has_passed and is_allowed
    except Broken as error:
        print(f"  {error}", flush=True)
        return False
    return has_passed


def main() -> int:
    arguments = parse_arguments()
    chosen = arguments.parts or list(PARTS)
    with tempfile.TemporaryDirectory() as scratch:
        checks = Checks(Path(scratch), arguments.releases, arguments.ours)
        failed = [name for name in chosen if not passes(name, checks)]
    print(f"{len(chosen) - len(failed)} passed, {len(failed)} failed", *failed)
    return 1 if failed else 0
