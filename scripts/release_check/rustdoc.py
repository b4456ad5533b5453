"""Makes rustdoc's JSON for a workspace, with the items that one crate re-exports from another grafted in.

cargo-semver-checks does not follow a re-export into another crate. Without the graft it would call every moved item
missing, and compare none of them.
"""

import json
import shutil
import tomllib
from pathlib import Path

from . import sources
from .programs import Json

# Only rustdoc sees RUSTC_BOOTSTRAP. If cargo did, it would compile every dependency again.
WRAPPER = """#!/bin/sh
RUSTC_BOOTSTRAP=1 exec rustdoc "$@" -Z unstable-options --output-format json \\
    --document-private-items --document-hidden-items --cap-lints allow
"""
# Each crate numbers its items, and the crates that it uses, from 0.
IDS_FOR_EACH_CRATE = 10_000_000
KEYS_OF_IDS = {"id", "items", "impls", "fields", "variants", "implementations", "tuple"}


def manifests(workspace: Path) -> dict[str, Json]:
    """Those of the library crates, by their names in Rust."""
    members = tomllib.loads((workspace / "Cargo.toml").read_text(encoding="utf-8"))["workspace"]["members"]
    libraries = [workspace / member for member in members if (workspace / member / "src/lib.rs").exists()]
    found = [tomllib.loads((library / "Cargo.toml").read_text(encoding="utf-8")) for library in libraries]
    return {manifest["package"]["name"].replace("-", "_"): manifest for manifest in found}


def document(workspace: Path) -> dict[str, Json]:
    """Both sides use this checkout's target folder, where most of their dependencies are already checked."""
    wrapper = sources.CACHE / "rustdoc"
    wrapper.parent.mkdir(parents=True, exist_ok=True)
    wrapper.write_text(WRAPPER, encoding="utf-8")
    wrapper.chmod(0o755)
    files = {name: sources.TARGET / "doc" / f"{name}.json" for name in manifests(workspace)}
    for file in files.values():
        file.unlink(missing_ok=True)
    places = ["--manifest-path", str(workspace / "Cargo.toml"), "--target-dir", str(sources.TARGET)]
    sources.cargo("doc", "--workspace", "--lib", "--no-deps", *places, RUSTDOC=str(wrapper))
    return {name: json.loads(file.read_bytes()) for name, file in files.items()}


def document_release(format_version: int) -> dict[str, Json]:
    cached = sources.CACHE / f"rustdoc-{format_version}.json"
    if not cached.exists():
        # With the same version as ours, cargo would take our compiled crates for the release's.
        workspace = sources.CACHE / "source-for-rustdoc"
        shutil.rmtree(workspace, ignore_errors=True)
        shutil.copytree(sources.release_source(), workspace, symlinks=True)
        manifest = (workspace / "Cargo.toml").read_text(encoding="utf-8")
        version = f'\nversion = "{tomllib.loads(manifest)["workspace"]["package"]["version"]}'
        (workspace / "Cargo.toml").write_text(manifest.replace(version, f"{version}+release"), encoding="utf-8")
        cached.write_text(json.dumps(document(workspace)), encoding="utf-8")
    documents: dict[str, Json] = json.loads(cached.read_bytes())
    return documents


def renumbered(value: Json, new_ids: dict[int, int], key: str = "") -> Json:
    if isinstance(value, dict):
        return {name: {} if name == "links" else renumbered(part, new_ids, name) for name, part in value.items()}
    if isinstance(value, list):
        return [renumbered(part, new_ids, key) for part in value]
    return new_ids[value] if key in KEYS_OF_IDS and type(value) is int else value


class Ids(dict[int, int]):
    """From the ids of one crate's document to those of the joined one."""

    def __init__(self, offset: int) -> None:
        self.offset = offset

    def __missing__(self, own_id: int) -> int:
        return self.offset + own_id


def joined(documents: dict[str, Json]) -> dict[str, Json]:
    """For each crate, a document that has its own root, and every crate's items as if they were its own."""
    offsets = {name: IDS_FOR_EACH_CRATE * number for number, name in enumerate(documents)}
    definitions = {
        (entry["kind"], *entry["path"]): offsets[name] + int(own_id)
        for name, document in documents.items()
        for own_id, entry in document["paths"].items()
        if entry["crate_id"] == 0
    }
    whole: Json = {"index": {}, "paths": {}, "external_crates": {}}
    for name, document in documents.items():
        offset = offsets[name]
        ids = Ids(offset)
        for own_id, entry in document["paths"].items():
            definition = definitions.get((entry["kind"], *entry["path"]))
            if entry["crate_id"] and definition is not None:
                ids[int(own_id)] = definition
        for number, crate in document["external_crates"].items():
            whole["external_crates"][str(offset + int(number))] = crate
        for table in ("index", "paths"):
            for own_id, entry in document[table].items():
                if int(own_id) not in ids:
                    crate_id = entry["crate_id"] and offset + entry["crate_id"]
                    whole[table][str(ids[int(own_id)])] = {**renumbered(entry, ids), "crate_id": crate_id}
    attach_impls(whole["index"])
    return {
        name: {**document, **whole, "root": offsets[name] + document["root"]} for name, document in documents.items()
    }


def attach_impls(index: Json) -> None:
    """A type does not know of the traits that another crate implements for it."""
    for item in index.values():
        impl = item["inner"].get("impl")
        if impl and not impl["blanket_impl"] and "resolved_path" in impl["for"]:
            owner = index.get(str(impl["for"]["resolved_path"]["id"]), {"inner": {}})
            for definition in owner["inner"].values():
                if "impls" in definition and item["id"] not in definition["impls"]:
                    definition["impls"].append(item["id"])
