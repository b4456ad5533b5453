"""Compares the release's answer with ours. Ours may always say more."""

from collections.abc import Iterator
from typing import Literal

from .programs import Json

# Their values depend on the clock, or are sentences for people.
UNSTEADY_KEYS = {"seconds", "games_per_second", "eta", "message", "note", "error"}


def kind(value: Json) -> str:
    return "number" if type(value) in (int, float) else "null" if value is None else type(value).__name__


def differences(old: Json, new: Json, where: str, of: Literal["keys", "values"]) -> Iterator[str]:
    """With `keys`, each key must still be there with the same type. With `values`, its value must be the same too."""
    if old is None and of == "keys":
        return
    if kind(old) != kind(new):
        yield f"{where} was {old!r:.80}, and is {new!r:.80}"
    elif isinstance(old, dict):
        for key, value in old.items():
            if key not in new:
                yield f"{where} has lost the key `{key}`"
            elif key not in UNSTEADY_KEYS:
                yield from differences(value, new[key], f"{where}.{key}", of)
            elif new[key] is not None:
                yield from differences(value, new[key], f"{where}.{key}", "keys")
    elif isinstance(old, list):
        if len(old) != len(new) and (of == "values" or not new):
            yield f"{where} had {len(old)} items, and has {len(new)}"
        # The first item that differs says enough.
        for index, (old_item, new_item) in enumerate(zip(old, new, strict=False)):
            if found := list(differences(old_item, new_item, f"{where}[{index}]", of)):
                yield from found
                break
    elif of == "values" and old != new:
        yield f"{where} was {old!r:.80}, and is {new!r:.80}"


def lost(old: set[str], new: set[str], at_least: int) -> Iterator[str]:
    """`at_least` is about how many facts the release has. With fewer, the check itself has gone blind."""
    if len(old) < at_least:
        yield f"only {len(old)} facts were found in the release, where {at_least} or more were expected"
    for fact in sorted(old - new):
        yield f"gone or changed: {fact}"
