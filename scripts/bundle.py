#!/usr/bin/env python3
"""Build the folder that is published to ClawHub, and try `clawhub publish` on it if asked.

The bundle is the skill without its tests and benchmarks, plus vendor/: the base dependencies as pure
Python, so that keyword search runs on a server with no pip, venv or network.
"""

from __future__ import annotations

import argparse
import json
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from skill_lib import __version__  # noqa: E402
from skill_lib.bootstrap.packages import BASE, EXTRAS, Environment  # noqa: E402
from skill_lib.store.errors import BadInput, MemorySystemError, OverLimit  # noqa: E402

SHIPPED = (
    *("SKILL.md", "README*.md", "LICENSE", "clawhub.json", "docs/*.md", "references", "templates", "hooks"),
    *("skill_lib", "scripts/mem*.py", *(f"requirements/{file.name}" for file in (BASE, *EXTRAS))),
)
# ClawHub drops dot paths itself.
UNSHIPPED = shutil.ignore_patterns(".*", "__pycache__")
UNVENDORED = shutil.ignore_patterns(
    *("*.so", "*.pyd", "*.c", "backports*"),  # compiled, and done without by MarkupSafe and auto-capture
    "anyio*",  # only httpx2's async client needs it
    *("analyse", "lac_small", "posseg", "*.p"),  # 30 MB of jieba that cutting words does not use
    *("pip", "pip-*", "setuptools", "setuptools-*", "pkg_resources", "_distutils_hack", "_virtualenv.py"),
    *(".*", "__pycache__", "*.pyi", "py.typed", "*.pth", "*.stamp", "RECORD", "INSTALLER", "REQUESTED"),
)
# The bundle must run on Windows and on Python 3.10, wherever it is built. httpx2 2.15 needs Python 3.11.
PORTABLE = ("tzdata", "typing-extensions", "httpx2<2.15")
FILE_LIMIT, TOTAL_LIMIT = 10 * 2**20, 50 * 2**20  # ClawHub's


def build(out: Path) -> None:
    if out.exists() and any(out.iterdir()) and not (out / "vendor").is_dir():
        raise BadInput(f"{out} is not empty, and is not an earlier bundle.", "Name another folder.")
    shutil.rmtree(out, ignore_errors=True)
    with tempfile.TemporaryDirectory() as scratch:
        environment, portable = Environment(Path(scratch) / "env"), Path(scratch) / "portable.txt"
        portable.write_text("\n".join(PORTABLE), "utf-8")
        environment.install([ROOT / "requirements" / "base.txt", portable])
        shutil.copytree(environment.packages, out / "vendor", ignore=UNVENDORED)
    # Publishing uploads each file by itself, and the time zones are 600.
    shutil.make_archive(str(out / "vendor" / "tzdata"), "zip", out / "vendor", "tzdata")
    shutil.rmtree(out / "vendor" / "tzdata")
    for source in (path for pattern in SHIPPED for path in ROOT.glob(pattern)):
        target = out / source.relative_to(ROOT)
        if source.is_dir():
            shutil.copytree(source, target, ignore=UNSHIPPED)
        else:
            target.parent.mkdir(exist_ok=True)
            shutil.copyfile(source, target)


def measure(out: Path) -> str:
    sizes = {path: path.stat().st_size for path in out.rglob("*") if path.is_file()}
    largest, total = max(sizes, key=sizes.__getitem__), sum(sizes.values())
    summary = f"{len(sizes)} files, {total / 2**20:.1f} MB; the largest has {sizes[largest] / 2**20:.1f} MB"
    if sizes[largest] > FILE_LIMIT or total > TOTAL_LIMIT:
        raise OverLimit(f"The bundle has {summary} ({largest}).", "ClawHub takes 10 MB a file, 50 MB in all.")
    return summary


def publish_arguments(out: Path, manifest: dict[str, str]) -> list[str]:
    if manifest["version"] != __version__:
        cause = f"clawhub.json says version {manifest['version']}, and skill_lib says {__version__}."
        raise BadInput(cause, "Make them the same.")
    flags = [f"--{key}={manifest[key]}" for key in ("slug", "name", "version", "changelog")]
    return ["publish", str(out), *flags, f"--tags={','.join(manifest['tags'])}"]


def main() -> int:
    manifest = json.loads((ROOT / "clawhub.json").read_bytes())
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "dist" / manifest["slug"], help="where to build")
    parser.add_argument("--dry-run", action="store_true", help="then run `clawhub publish --dry-run`")
    options = parser.parse_args()
    out = options.out.resolve()
    try:
        arguments = publish_arguments(out, manifest)
        build(out)
        print(
            f"Built {out}: {measure(out)}.\nTo publish it: {shlex.join(['clawhub', *arguments])}", flush=True
        )
    except MemorySystemError as error:
        sys.exit(f"Error: {error}")
    if not options.dry_run:
        return 0
    clawhub = shutil.which("clawhub") or sys.exit(
        "Error: clawhub is not on PATH. Run `npm install -g clawhub`."
    )
    return subprocess.call([clawhub, *arguments, "--dry-run"])


if __name__ == "__main__":
    sys.exit(main())
