"""Fits the capture judge to benchmarks/data/capture/, and writes its weights to skill_lib/capture/model/.

    python -m benchmarks.train_judge

Each numbered pair of files is held out in turn for the table from which the thresholds are chosen.
It needs the embedding model.
"""

import re
import tempfile
from collections import Counter
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.timing import print_table
from skill_lib import Memory
from skill_lib.capture.judge import (
    BIAS,
    MODEL_FOLDER,
    SECOND_OPINION,
    TAGS,
    THRESHOLDS,
    WEIGHT_UNIT,
    features,
)
from skill_lib.capture.rules import statements
from skill_lib.notes.entries import as_text
from skill_lib.text.terms import CJK

DATA = Path(__file__).parent / "data" / "capture"
PENALTY = 0.7  # on squared weights: more makes the judge less sure
# A larger scale lets a kind of feature take more weight for the same penalty.
CUE_SCALE, CUE_PAIR_SCALE, VECTOR_SCALE = 1.3, 0.6, 7.0
LEAST_USES = 2
LEAST_WEIGHT = 3  # in WEIGHT_UNIT; a feature with none as large is left out of the file
STEPS = 300
LENGTH_BANDS = (5, 8, 12, 18)  # in words
# The table is for a stream in which two messages in five are worth keeping.
KEPT_SHARE = 0.4


class Example(NamedTuple):
    text: str
    before: str
    tag: str  # "none" for what is not worth keeping
    fold: str


def load_examples():
    r"""A file has `## tag` headings, then lines of `message` or `before >> message`; `\n` is a line break."""
    examples = []
    for path in sorted(DATA.glob("*.txt")):
        for line in path.read_text(encoding="utf-8").splitlines():
            if line.startswith("## "):
                tag = line[3:]
            else:
                before, _, text = line.replace("\\n", "\n").rpartition(" >> ")
                examples.append(Example(text, before, tag, path.stem.split("-")[1]))
    return examples


def balance(examples):
    """Weights under which messages of every length are as often worth keeping.

    In our set the facts are longer than the chatter, and a judge that learned so would keep any long message.
    """
    words = [
        len(re.findall(r"[a-z']+", e.text.lower())) + 0.6 * len(re.findall(f"[{CJK}]", e.text))
        for e in examples
    ]
    bands = np.searchsorted(LENGTH_BANDS, words)
    keep = np.array([example.tag != "none" for example in examples])
    kept_share = (np.bincount(bands, keep) / np.bincount(bands))[bands]
    return 0.5 / np.where(keep, kept_share, 1 - kept_share)


def scale_of(name):
    if name == BIAS:
        return 5.0
    if name.startswith("@") and " " not in name:
        return CUE_PAIR_SCALE if "+" in name else CUE_SCALE
    return 1.0


def fit(examples, vectors):
    """Softmax regression by Adam. Returns each feature's log-odds for the tags against "none"."""
    seen = [[BIAS, *sorted(features(example.text, example.before))] for example in examples]
    names = sorted(
        name for name, uses in Counter(n for row in seen for n in row).items() if uses >= LEAST_USES
    )
    column = {name: index for index, name in enumerate(names)}
    rows, columns = np.array(
        [(row, column[n]) for row, found in enumerate(seen) for n in found if n in column]
    ).T
    scales = np.array([*map(scale_of, names), *[VECTOR_SCALE] * vectors.shape[1]])[:, None]
    centre = vectors.mean(axis=0)
    dense = vectors - centre
    wanted = np.array([[example.tag == tag for tag in (*TAGS, "none")] for example in examples], dtype=float)
    counts = balance(examples)[:, None]
    weights, mean, square = np.zeros((3, len(scales), len(TAGS) + 1))
    for step in range(STEPS):
        scaled = weights * scales
        scores = _sums(rows, scaled[columns], len(examples)) + dense @ scaled[len(names) :]
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        errors = (odds / odds.sum(axis=1, keepdims=True) - wanted) * counts
        gradient = np.vstack([_sums(columns, errors[rows], len(names)), dense.T @ errors]) * scales
        gradient += PENALTY * weights
        mean += 0.1 * (gradient - mean)
        square += 0.01 * (gradient**2 - square)
        weights -= 0.03 * (1 - step / STEPS) * mean / (np.sqrt(square) + 1e-8)
    odds = (weights[:, :-1] - weights[:, -1:]) * scales
    odds[column[BIAS]] -= centre @ odds[len(names) :]
    return dict(zip([*names, *(f"#{index}" for index in range(vectors.shape[1]))], odds, strict=True))


def _sums(groups, values, count):
    return np.stack([np.bincount(groups, part, count) for part in values.T], axis=1)


def held_out_worth(examples, embed):
    """What capture would make of each example, rules included, with a judge that never saw its fold."""
    worth, vectors = np.zeros(len(examples)), embed([example.text for example in examples])
    for fold in {example.fold for example in examples}:
        out = np.array([example.fold == fold for example in examples])
        model = fit([example for example in examples if example.fold != fold], vectors[~out])
        dense = np.array([model[f"#{index}"] for index in range(vectors.shape[1])]).reshape(-1, len(TAGS))
        for index in np.flatnonzero(out):
            for said in statements(as_text(examples[index].text)):
                names = [BIAS, *features(said.text, examples[index].before)]
                scores = sum(model[name] for name in names if name in model) + embed([said.text])[0] @ dense
                odds = np.exp(scores).sum()
                worth[index] = max(worth[index], said.requested, odds / (1 + odds))
    return worth


def write(mode, model):
    whole = {name: np.rint(row / WEIGHT_UNIT).astype(int) for name, row in model.items()}
    kept = (name for name, row in whole.items() if abs(row).max() >= LEAST_WEIGHT or name.startswith("#"))
    lines = (f"{name}\t{' '.join(map(str, whole[name]))}\n" for name in kept)
    (MODEL_FOLDER / f"{mode}.tsv").write_bytes("".join(lines).encode())


def train(mode, examples, embed):
    """Writes one mode's weights, and returns each example's held-out worth."""
    write(mode, fit(examples, embed([example.text for example in examples])))
    return held_out_worth(examples, embed)


def precision_and_recall(kept, examples):
    keep, counts = np.array([example.tag != "none" for example in examples]), balance(examples)
    recall, junk = (np.average(kept[part], weights=counts[part]) for part in (keep, ~keep))
    return 100 * recall * KEPT_SHARE / (recall * KEPT_SHARE + junk * (1 - KEPT_SHARE)), 100 * recall


def main():
    examples = load_examples()
    print(f"{len(examples)} messages, {sum(example.tag != 'none' for example in examples)} worth keeping\n")
    with tempfile.TemporaryDirectory() as folder, Memory(folder, mode="standard") as memory:
        vector = cache(lambda text: memory.finder.embedder.embed([text])[0])
        edge = train("edge", examples, lambda texts: np.zeros((len(texts), 0)))
        standard = train("standard", examples, lambda texts: np.array(list(map(vector, texts))))
    by_edge = edge >= THRESHOLDS["edge"]
    choices = {
        (mode, str(threshold)): worth >= threshold
        for mode, worth in (("edge", edge), ("standard", standard))
        for threshold in (0.5, 0.7, 0.8, 0.9, 0.95, 0.98)
    }
    choices["edge", "as used"] = by_edge
    agreed = by_edge & (standard >= SECOND_OPINION)
    choices["standard", "as used"] = (standard >= THRESHOLDS["standard"]) | agreed
    rows = [(*choice, *precision_and_recall(kept, examples)) for choice, kept in choices.items()]
    print_table(("Mode", "Threshold", "Precision", "Recall"), rows)


if __name__ == "__main__":
    main()
