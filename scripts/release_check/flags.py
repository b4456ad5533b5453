"""Every command and flag in `--help`, with its variable, default and choices."""

import re
from collections.abc import Iterator

from .compare import lost
from .programs import Broken, Place

# An option's first line, and the lines of its description, which are indented further.
OPTION = re.compile(r"^ {2,6}(?:(-\w), )?(--[\w-]+)( \[?<)?(.*(?:\n(?: {7,}.*)?$)*)", re.MULTILINE)


def commands(place: Place, command: str = "") -> Iterator[str]:
    yield command
    help_text = place.text(f"{command} --help")
    # The commands stand under headings, between the usage and the first option.
    listing = help_text.partition("<COMMAND>\n")[2].partition("\nOptions:\n")[0]
    for name in re.findall(r"^  ([a-z][\w-]*)  ", listing, re.MULTILINE):
        if name != "help":
            yield from commands(place, f"{command} {name}".strip())


def option_facts(short: str, long: str, value: str, description: str) -> Iterator[str]:
    yield f"{long} VALUE" if value else f"{long} without a value"
    if short:
        yield f"{short} for {long}"
    choices = re.findall(r"^\s+- ([\w-]+)", description, re.MULTILINE)
    description = " ".join(description.split())
    for listed in re.findall(r"\[possible values: (.*?)\]", description):
        choices += listed.split(", ")
    yield from (f"{long} {choice}" for choice in choices)
    yield from (f"{long} from ${variable}" for variable in re.findall(r"\[env: (\w+)", description))
    # A default of several words is a sentence for people.
    yield from (f"{long} is {default} by default" for default in re.findall(r"\[default: (\S+)\]", description))


def facts(place: Place, command: str) -> set[str]:
    try:
        help_text = place.text(f"{command} --help")
    except Broken:
        return set()
    found = [fact for option in OPTION.findall(help_text) for fact in option_facts(*option)]
    return {f"opposition {command} {fact}" for fact in found}


def check(old: Place, new: Place) -> Iterator[str]:
    released = list(commands(old))
    old_facts, new_facts = ({fact for command in released for fact in facts(place, command)} for place in (old, new))
    yield from lost(old_facts, new_facts, at_least=900)
