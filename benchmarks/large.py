"""Build the large recall sets: invented agents' notes, among the real manuals of some npm packages.

python -m benchmarks.large FOLDER
"""

from __future__ import annotations

import json
import re
import subprocess
import sys
import tarfile
import tempfile
from functools import cache
from pathlib import Path

DATA = Path(__file__).with_name("data") / "large"
_OPENCLAW, _LARK = "openclaw@2026.2.26", "@larksuite/openclaw-lark@2026.7.16"
# For each workspace: its folder under memory/manuals, the package, a folder in that, and those taken from it.
MANUALS = {
    "fit-en": [
        ("openclaw", _OPENCLAW, "docs", "gateway nodes platforms"),
        ("fastify", "fastify@5.2.0", "docs", "Guides"),
    ],
    "fit-zh": [
        ("openclaw", _OPENCLAW, "docs/zh-CN", "gateway channels nodes"),
        ("lark", _LARK, "skills", "feishu-bitable"),
    ],
    "test-en": [
        ("openclaw", _OPENCLAW, "docs", "tools concepts automation start"),
        ("pino", "pino@9.6.0", "", "docs"),
    ],
    "test-zh": [
        ("openclaw", _OPENCLAW, "docs/zh-CN", "tools concepts automation cli install"),
        ("lark", _LARK, "skills", "feishu-task feishu-create-doc"),
    ],
}


def written(name: str) -> dict:
    """A workspace in the format of a recall set, without its manuals."""
    _, *notes = re.split(r"(?m)^=== (\S.*\.md)\n", (DATA / f"{name}.notes.txt").read_text("utf-8"))
    rows = [row.split(" | ") for row in (DATA / f"{name}.questions.txt").read_text("utf-8").splitlines()]
    return {
        "id": name,
        "files": dict(zip(notes[::2], notes[1::2], strict=True)),
        "questions": [
            {"kind": row[0], "query": row[1], "evidence": list(map(_place, row[2].split(" ; ")))}
            for row in rows
            if len(row) == 3
        ],
        "unanswerable": [row[1] for row in rows if row[0] == "none"],
        "near": [row[1] for row in rows if row[0] == "near"],
    }


def with_manuals(name: str) -> dict:
    corpus = written(name)
    for home, package, folder, parts in MANUALS[name]:
        for path, text in _markdown_of(package).items():
            inside = path.removeprefix(f"{folder}/")
            if path.startswith(folder) and inside.split("/")[0] in parts.split():
                corpus["files"][f"memory/manuals/{home}/{inside}"] = text
    return corpus


def _place(text: str) -> tuple[str, int]:
    path, _, line = text.rpartition(":")
    return path, int(line)


@cache
def _markdown_of(package: str) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(
            ["npm", "pack", "--silent", package], cwd=folder, check=True, stdout=subprocess.DEVNULL
        )
        with tarfile.open(next(Path(folder).iterdir())) as archive:
            return {
                member.name.removeprefix("package/"): archive.extractfile(member).read().decode()
                for member in archive
                if member.isfile() and member.name.endswith(".md") and "node_modules" not in member.name
            }


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    (folder := Path(sys.argv[1])).mkdir(parents=True, exist_ok=True)
    for part in ("fit", "test"):
        corpora = [with_manuals(name) for name in MANUALS if name.startswith(part)]
        (folder / f"large-{part}.json").write_text(json.dumps({"corpora": corpora}), "utf-8")
        for corpus in corpora:
            lines = sum(text.count("\n") for text in corpus["files"].values())
            print(f"{corpus['id']}: {lines:,} lines, {len(corpus['questions'])} questions")


if __name__ == "__main__":
    main()
