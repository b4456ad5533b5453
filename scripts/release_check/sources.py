"""Takes the releases out of the history, and builds them and this checkout."""

import os
import shutil
import subprocess
import tarfile
import tempfile
from io import BytesIO
from pathlib import Path

from .programs import Build

# The commits, oldest first. What any of them stored must open, and the last one's interface must work.
RELEASES = ["ec42cd0", "1ac74df"]
ROOT = Path(__file__).resolve().parents[2]
TARGET = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
CACHE = TARGET / "check-release"


def cargo(*arguments: str | Path) -> None:
    # Always from here, so that all builds get this checkout's compiler flags, and get them once.
    subprocess.run(["cargo", *arguments], cwd=ROOT, check=True)


def release(commit: str, cache: Path) -> Build:
    """Its programs are built only if `cache` lacks them."""
    programs = cache / commit
    if not (programs / "opposition").exists():
        archive = subprocess.run(["git", "archive", commit], cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout
        with tempfile.TemporaryDirectory() as source, tarfile.open(fileobj=BytesIO(archive)) as files:
            files.extractall(source, filter="data")
            target = cache / f"target-{commit}"
            cargo("build", "--locked", "--bins", "--manifest-path", f"{source}/Cargo.toml", "--target-dir", target)
        programs.mkdir(exist_ok=True)
        for name in ("opposition-engine", "opposition"):
            shutil.copy(target / "debug" / name, programs)
    return Build(f"release {commit}", programs)


def build_ours() -> Build:
    cargo("build", "--locked", "--workspace", "--bin", "opposition")
    return Build("this build", TARGET / "debug")
