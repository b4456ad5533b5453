"""What the release has stored: its data folder, its backup, and a run that it has not finished."""

import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

from . import session, views
from .compare import differences
from .programs import Build, Json, Place, wait_for_every_run, wait_until

UCI_TUNE_GAMES = 400


def copy_of(original: Place, build: Build, folder: Path) -> Place:
    # A coordinator that was killed has left its database's socket.
    shutil.copytree(original.folder / "data", folder / "data", ignore=shutil.ignore_patterns(".s.PGSQL.*"))
    return Place(build, folder)


def contents(place: Place, queries: dict[str, str]) -> Json:
    with place.serving() as server:
        client = place.client_of(server)
        return {**session.read_runs(client), **client.tables(queries), "tokens": client.json("token list")}


def check_stored(played: Place, ours: Build, folder: Path) -> Iterator[str]:
    release = copy_of(played, played.build, folder / "release")
    queries = views.queries_for_every_row(release)
    expected = contents(release, queries)
    yield from differences(expected, contents(copy_of(release, ours, folder / "opened"), queries), "folder", "values")

    backup = shlex.quote(str(folder / "backup.gz"))
    restored = Place(ours, folder / "restored")
    yield from differences(release.json(f"backup {backup}"), restored.json(f"restore {backup}"), "restore", "values")
    yield from differences(expected, contents(restored, queries), "backup", "values")


def begin_uci_tune(host: Place, engine: Path) -> None:
    """Leaves a tune as a power cut would, with leases open."""
    with host.serving() as server, Place(host.build, host.folder / "worker").working_for(server) as worker:
        client = host.client_of(server)
        client.write("uci.txt", session.UCI_PARAMETERS)
        options = session.UCI_TUNE.format(engine=shlex.quote(str(engine)))
        client.json(f"submit {options} --games {UCI_TUNE_GAMES} --verify 40")
        wait_until("the tune is under way", lambda: client.json("status 1")["games"] >= UCI_TUNE_GAMES / 8, [worker])


def finish_uci_tune(host: Place) -> Json:
    with host.serving() as server, Place(host.build, host.folder / "worker").working_for(server) as worker:
        client = host.client_of(server)
        wait_for_every_run(client, [worker])
        status = client.json("status 1")
        # Each build ends it at its own time of day.
        del status["finished_at"]
        return {"status": status, **views.results(client)}


def check_upgrade(release: Build, ours: Build, folder: Path) -> Iterator[str]:
    begun = Place(release, folder / "begun")
    begin_uci_tune(begun, release.programs / "opposition-engine")
    expected = finish_uci_tune(copy_of(begun, release, folder / "stayed"))
    found = finish_uci_tune(copy_of(begun, ours, folder / "upgraded"))
    if expected["status"]["state"] != "finished":
        yield f"the release itself left the tune {expected['status']['state']}"
    yield from differences(expected, found, "the tune", "values")
