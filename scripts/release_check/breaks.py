"""The breaks that this build is allowed, each of which must stand in the changelog."""

import re
from collections.abc import Iterator

from .sources import ROOT

# What the check reports, and words from the changelog's row that has the upgrade step.
ALLOWED = {
    r"gone or changed: opposition (tune|submit) --optimiser-revision ": "`--optimiser-revision`",
    r"gone or changed: opposition .* --seed is 1 by default": "draws a seed",
    r"\.status --search noted .*\.runs\[0\]\.next_stage was": "`edit` and `delete` cover the whole test",
    r"gone or changed: opposition data generate --player is builtin by default": "plays the project's engine",
}


def is_allowed(problem: str) -> bool:
    return any(re.match(pattern, problem) for pattern in ALLOWED)


def check() -> Iterator[str]:
    changelog = (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| (.+) \| (.+) \|$", changelog, re.MULTILINE)
    for pattern, words in ALLOWED.items():
        if not any(words in change and step != "None" for change, step in rows):
            yield f"`{pattern}` is allowed, but CHANGELOG.md has no upgrade step for {words}"
