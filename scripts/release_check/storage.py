"""What the release has stored: its data folder, its backup, and a run that it has not finished."""

import shlex
import shutil
from collections.abc import Iterator
from contextlib import ExitStack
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


def finish_uci_tune(host: Place, worker_builds: list[Build]) -> tuple[Json, set[str]]:
    """Its results, and the workers that have played a part of the rest."""
    with host.serving() as server, ExitStack() as stack:
        client = host.client_of(server)
        pairs_by_worker = "select worker, count(*) from game_pairs group by worker"
        before = dict(client.sql(pairs_by_worker))
        places = [Place(build, host.folder / build.name) for build in worker_builds]
        wait_for_every_run(client, [stack.enter_context(place.working_for(server)) for place in places])
        played = {worker for worker, pairs in client.sql(pairs_by_worker) if pairs > before.get(worker, 0)}
        every_pair = client.sql("select pair, phase, opening, score from game_pairs order by pair")
        return {"status": client.json("status 1"), "pairs": every_pair, **views.results(client)}, played


def check_upgrade(release: Build, ours: Build, folder: Path) -> Iterator[str]:
    begun = Place(release, folder / "begun")
    begin_uci_tune(begun, release.programs / "opposition-engine")
    expected, _ = finish_uci_tune(copy_of(begun, release, folder / "stayed"), [release])
    found, played = finish_uci_tune(copy_of(begun, ours, folder / "upgraded"), [release, ours])
    if expected["status"]["state"] != "finished":
        yield f"the release itself left the tune {expected['status']['state']}"
    yield from differences(expected, found, "the tune", "values")
    for build in (release, ours):
        if build.name not in played:
            yield f"the worker of {build.name} played no pair after the upgrade"
