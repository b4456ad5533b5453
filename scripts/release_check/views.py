"""The SQL views: their columns, and their rows."""

from collections.abc import Iterator

from .compare import lost
from .programs import Json, Place

COLUMNS = """select table_name::text, ordinal_position::int, column_name::text, udt_name::text
    from information_schema.columns join information_schema.views using (table_schema, table_name)
    where table_schema = 'public' order by 1, 2"""
# The views work these out from the time of day.
UNSTEADY_COLUMNS = {("run_progress", "games_per_second"), ("run_progress", "eta"), ("worker_stats", "state")}


def facts(place: Place) -> set[str]:
    return {f"{view}.{name} is column {position}, of type {kind}" for view, position, name, kind in place.sql(COLUMNS)}


def check(old: Place, new: Place) -> Iterator[str]:
    yield from lost(facts(old), facts(new), at_least=70)


def queries_for_every_row(release: Place) -> dict[str, str]:
    columns: dict[str, list[str]] = {}
    for view, _, name, _ in release.sql(COLUMNS):
        if (view, name) not in UNSTEADY_COLUMNS:
            columns.setdefault(view, []).append(name)
    return {
        view: f"select {', '.join(names)} from {view} order by {', '.join(names)}" for view, names in columns.items()
    }


def results(place: Place) -> dict[str, Json]:
    """The rows that depend on the specs alone."""
    return place.tables(RESULTS)


RESULTS = {
    "parameter_values": "select run, parameter, value, uncertainty, importance from parameter_values order by 1, 2",
    "parameter_history": "select run, generation, parameter, games, value, spread from parameter_history order by 1, 2, 3",
    "population": "select run, generation, individual, origin, efficiency, parameters from population order by 1, 2, 3",
    "history_archive": "select run, individual, games, efficiency, parameters from history_archive order by 1, 2, 3",
    "progress_matches": "select run, games, match_games, elo from progress_matches order by 1, 2",
    "game_pairs": "select run, pair, phase, opening, score, fault from game_pairs order by 1, 2",
}
