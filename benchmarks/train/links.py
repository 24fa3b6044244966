"""Examples for the model that links two statements. Each is read by models that never saw it."""

import random

import numpy as np

from benchmarks.labelled import Span
from benchmarks.train import examples
from benchmarks.train.embeddings import embed
from benchmarks.train.fitting import Example, fit, write_model
from benchmarks.train.statements import MODES
from skill_lib.text.learned.links import Link, link_features
from skill_lib.text.learned.statements import Statement, alone, parts, read

OTHER, ADDS, REPEATS, REPLACES = range(len(Link._fields))
_RELATIONS = {"other": {OTHER, ADDS}, "repeats": {REPEATS}, "replaces": {REPLACES}}
_MISREAD = 0.25
_FAR_SHARE = 0.2  # of the pairs on different topics, which are most and teach least


def examples_of(fold):
    """For each mode."""
    pairs, found = list(_pairs(fold)), {mode: [] for mode in MODES}
    embed([text for earlier, later, *_ in pairs for text in (earlier, later[0])])
    for mode in MODES:
        later_ones = {
            said: Statement(
                said[0], read(*said, embed(said[:1])[0].tolist() if mode == "standard" else ()), said[1]
            )
            for said in {pair[1] for pair in pairs}
        }
        for earlier, later, right, weight in pairs:
            cosine = float(np.dot(*embed([earlier, later[0]]))) if mode == "standard" else None
            names, numbers = link_features(alone(earlier), later_ones[later], cosine)
            found[mode].append(Example(names, np.float32(numbers), right, fold, weight))
    return found


def train(folder, found, held_out=None):
    for mode in MODES:
        seen = [example for fold in found for example in fold[mode] if example.fold != held_out]
        write_model(
            folder, f"links-{mode}", fit(seen, len(Link._fields), penalty=2.5, scale=2.0, least_uses=4)
        )


def _pairs(fold):
    pick = random.Random(fold)
    for its_fold, relation, earlier, later in examples.rows("pairs"):
        if its_fold == fold:
            yield earlier, (later, later, ""), _RELATIONS[relation], 1.2
    for life in examples.lives():
        if examples.fold_of(life["id"]) != fold:
            continue
        said = [(event, span) for event in life["events"] if "say" in event for span in _spans(event)]
        for at, (event, span) in enumerate(said):
            text, is_latest = event["say"][span.start : span.end], True
            later = (text, event["say"], event["before"])
            for turn, old in reversed(said[:at]):
                earlier = turn["say"][old.start : old.end]
                if old.subject and old.subject == span.subject:
                    ends = span.changes or span.kind == "done"
                    exact = {REPLACES} if ends else {ADDS}
                    yield earlier, later, exact if is_latest else {ADDS, REPEATS, REPLACES}, 1.0
                    is_latest = False
                elif old.topic == span.topic:
                    yield earlier, later, {OTHER}, 1.0
                elif pick.random() < _FAR_SHARE:
                    yield earlier, later, {OTHER}, 1 / _FAR_SHARE


def _spans(event):
    """Its statements, and the parts that are wrongly taken for some."""
    message, found = event["say"], list(event["spans"])
    for text in parts(message):
        start, reading = message.find(text), read(text, message, event["before"])
        is_apart = all(span.end <= start or start + len(text) <= span.start for span in event["spans"])
        if is_apart and reading.worth > _MISREAD:
            found.append(Span(start, start + len(text), "none", False, reading.topic, ""))
    return sorted(found)
