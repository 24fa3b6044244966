"""How often masking misses a secret, and how often it destroys ordinary text.

python -m benchmarks.secrets [FOLDER ...]

Each FOLDER holds Markdown with no real secret in it, such as a program's manual. Every line that masking
changes there is printed, since a manual's example keys are no false alarms.
"""

from __future__ import annotations

import re
import sys
from pathlib import Path

from skill_lib.text.secrets import MASK, redact

_MARKED = re.compile("⟦(.*?)⟧")


def labelled() -> dict[str, str]:
    """Each sentence, and how it should read when masked."""
    lines = (Path(__file__).parent / "data" / "secrets.txt").read_text("utf-8").splitlines()[1:]
    return {_MARKED.sub(r"\1", line): _MARKED.sub(MASK, line) for line in lines}


def main(folders: list[str]) -> None:
    cases = labelled()
    for name, has_secret in (("misses", True), ("false alarms", False)):
        texts = [text for text, masked in cases.items() if (text != masked) == has_secret]
        wrong = [text for text in texts if redact(text) != cases[text]]
        print(f"{name}: {len(wrong)} of {len(texts)}", *wrong, sep="\n  ")
    for folder in folders:
        texts = [file.read_text("utf-8", "replace") for file in Path(folder).rglob("*.md") if file.is_file()]
        lines = {line.strip() for text in texts for line in text.splitlines()}
        changed = sorted(line for line in lines if redact(line) != line)
        print(f"{folder}: {len(changed)} of {len(lines):,} distinct lines changed", *changed, sep="\n  ")


if __name__ == "__main__":
    main(sys.argv[1:])
