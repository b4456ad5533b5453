"""Takes the release out of the history, and builds either side."""

import os
import subprocess
import tarfile
from io import BytesIO
from pathlib import Path

from .programs import Build

COMMIT = "ec42cd0"
ROOT = Path(__file__).resolve().parents[2]
TARGET = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
CACHE = TARGET / "check-release" / COMMIT


def cargo(*arguments: str | Path, **environment: str) -> None:
    # Always from here, so that both sides get this checkout's compiler flags, and get them once.
    subprocess.run(["cargo", *arguments], cwd=ROOT, env={**os.environ, **environment}, check=True)


def release_source() -> Path:
    source = CACHE / "source"
    if not source.exists():
        archive = subprocess.run(["git", "archive", COMMIT], cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout
        unpacked = CACHE / "unpacking"
        with tarfile.open(fileobj=BytesIO(archive)) as files:
            files.extractall(unpacked, filter="data")
        unpacked.rename(source)
    return source


def build_release() -> Build:
    manifest = release_source() / "Cargo.toml"
    cargo("build", "--locked", "--bins", "--manifest-path", manifest, "--target-dir", CACHE / "target")
    return Build("the release", CACHE / "target/debug")


def build_ours() -> Build:
    cargo("build", "--locked", "--workspace", "--bin", "opposition")
    return Build("this build", TARGET / "debug")
