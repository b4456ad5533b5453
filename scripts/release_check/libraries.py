"""The public Rust items and the features of every library crate of the release."""

import json
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from . import rustdoc, signatures, sources
from .programs import Broken, Json


def semver_breaks(name: str, old: Json, new: Json, folder: Path) -> Iterator[str]:
    (folder / "old.json").write_text(json.dumps(old), encoding="utf-8")
    (folder / "new.json").write_text(json.dumps(new), encoding="utf-8")
    command = ["cargo-semver-checks", "semver-checks", "--release-type", "minor", "--color", "never"]
    command += ["--baseline-rustdoc", "old.json", "--current-rustdoc", "new.json"]
    checked = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=False)
    if checked.returncode != 0:
        yield f"{name}:\n{checked.stdout}{checked.stderr}"


def check(folder: Path) -> Iterator[str]:
    if not shutil.which("cargo-semver-checks"):
        raise Broken("cargo-semver-checks is not on the PATH; run `cargo install --locked cargo-semver-checks`")
    ours = rustdoc.joined(rustdoc.document(sources.ROOT))
    released = rustdoc.joined(rustdoc.document_release(next(iter(ours.values()))["format_version"]))
    our_manifests = rustdoc.manifests(sources.ROOT)
    for name, manifest in rustdoc.manifests(sources.release_source()).items():
        if name not in ours:
            yield f"the crate {name} is gone"
            continue
        for feature in manifest.get("features", {}).keys() - our_manifests[name].get("features", {}).keys():
            yield f"{name} has lost the feature `{feature}`"
        yield from semver_breaks(name, released[name], ours[name], folder)
        yield from signatures.check(released[name], ours[name])
