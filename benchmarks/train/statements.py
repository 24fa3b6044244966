"""Examples for the models that read one text: its clauses, kinds, topics, changes and intent."""

from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from benchmarks.labelled import Span
from benchmarks.train import examples
from benchmarks.train.embeddings import embed
from benchmarks.train.fitting import Example, fit, write_model
from skill_lib.text.learned import statements
from skill_lib.text.learned.intents import Intent, intent_features
from skill_lib.text.learned.meaning import meaning
from skill_lib.text.learned.statements import BEGINS, GOES_ON, KINDS, OUTSIDE, TOPICS
from skill_lib.text.sentences import sentences
from skill_lib.text.terms import terms

MODES = ("edge", "standard")
# The model's vectors all lie close together, so they are stretched to count as much as our own.
STRETCH = 2.5
_MOST_OF_A_MESSAGE = 0.5
_OF_A_SCRAP = 0.2  # its weight; whether it changes anything is unknown
_A_SCRAP, _NEARLY_WHOLE = 0.4, 0.8  # shares of a statement


class Part(NamedTuple):
    text: str
    message: str
    before: str
    kinds: tuple[str, ...]
    span: Span | None
    fold: int
    weight: float = 1.0


def train(folder, held_out=None):
    def learn(name, found, classes, **settings):
        weights = fit([each for each in found if each.fold != held_out], classes, **settings)
        if name.endswith("standard"):
            numbers = [key for key in weights if key[:1] == "#" and key[1:].isdigit()]
            weights |= {key: weights[key] * STRETCH for key in numbers[-embed([""]).shape[1] :]}
        write_model(folder, name, weights)

    learn("clauses", _clauses(), 3, penalty=2.0, scale=2.0, least_uses=3)
    for mode in MODES:
        learn(f"kinds-{mode}", _kinds(mode), len(KINDS), penalty=1.2, scale=2.0, least_uses=4)
        learn(f"changes-{mode}", _changes(mode), 2, penalty=1.5, scale=2.0, least_uses=4)
        learn(f"topics-{mode}", _topics(mode), len(TOPICS), penalty=0.7, scale=3.0)
        learn(f"intents-{mode}", _intents(mode), len(Intent._fields), penalty=0.7, scale=2.0)


@cache
def labelled_parts():
    found = []
    for event, fold in examples.turns():
        message, before, spans = event["say"], event["before"], event["spans"]
        edges = [0, *(edge for span in spans for edge in span[:2]), len(message)]
        rest = (message[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
        for text in (each.strip(" ,，.。") for gap in rest for each in sentences(gap)):
            if terms(text):
                found.append(Part(text, message, before, ("none",), None, fold))
        for span in spans:
            own = message[span.start : span.end]
            # As the clauses cut it, maybe with a word more; and as the message, if it is most of that.
            cuts = [
                cut
                for cut in statements.clauses(message)
                if cut[0] < span.end - 1 and cut[1] > span.start + 1
            ]
            texts = [message[cuts[0][0] : cuts[-1][1]].strip().rstrip(",，;；")] if cuts else [own]
            texts += [message] if len(spans) == 1 and len(own) > _MOST_OF_A_MESSAGE * len(message) else [own]
            found += [
                Part(text, message, before, (span.kind,), span, fold, 0.7) for text in dict.fromkeys(texts)
            ]
            found.append(Part(texts[0], texts[0], "", (span.kind,), span, fold, 0.3))  # as a note has it
        found += _miscut(message, before, spans, fold)
    for text, before, tag, fold in examples.tagged():
        found.append(Part(text, text, before, examples.KINDS_OF_TAG[tag], None, fold))
        found += _miscut(text, before, [], fold) if tag == "none" else []
    return found


def _miscut(message, before, spans, fold):
    """One clause or two, as a wrong cut leaves them. A scrap of a statement must not pass for a fact."""
    cuts = statements.clauses(message)
    for start, end in [*cuts, *((first[0], second[1]) for first, second in pairwise(cuts))]:
        text = message[start:end].strip().rstrip(",，;；")
        shares = {
            span: (min(end, span.end) - max(start, span.start)) / (span.end - span.start) for span in spans
        }
        best = max(shares, key=shares.get, default=None)
        if terms(text) and (start, end) != (0, len(message)):
            if not best or shares[best] < _A_SCRAP:
                is_scrap = best and shares[best] > 0
                # A statement's first clause, or a whole sentence of it, is often a fact by itself.
                if not (is_scrap and (start <= best.start or text in sentences(message))):
                    weight = _OF_A_SCRAP if is_scrap else 0.25
                    yield Part(text, message, before, ("none",), None, fold, weight)
            elif shares[best] > _NEARLY_WHOLE:
                yield Part(text, message, before, (best.kind,), best, fold, 0.2)


def _vectors(mode, texts):
    return STRETCH * embed(texts) if mode == "standard" else np.zeros((len(texts), 0))


@cache
def _clauses():
    found = []
    for event, fold in examples.turns():
        message = event["say"]
        cuts, last = statements.clauses(message), None
        for (start, end), seen in zip(cuts, statements.clause_features(message, cuts), strict=True):
            inside = (
                s for s in event["spans"] if min(end, s.end) - max(start, s.start) > 0.3 * (end - start)
            )
            span = next(inside, None)
            label, last = OUTSIDE if span is None else GOES_ON if span == last else BEGINS, span
            found.append(Example(seen, np.float32(meaning(message[start:end]).vector()), {label}, fold))
    for text, _, tag, fold in examples.tagged():  # most that are worth keeping are one statement
        cuts, labels = statements.clauses(text), {OUTSIDE} if tag == "none" else {BEGINS, GOES_ON}
        for (start, end), seen in zip(cuts, statements.clause_features(text, cuts), strict=True):
            found.append(Example(seen, np.float32(meaning(text[start:end]).vector()), labels, fold, 0.4))
    return found


@cache
def _kinds(mode):
    parts = labelled_parts()
    return [
        Example(
            statements.statement_features(part.text, part.message, part.before),
            np.float32([*meaning(part.text).vector(), *vector]),
            set(map(KINDS.index, part.kinds)),
            part.fold,
            part.weight,
        )
        for part, vector in zip(parts, _vectors(mode, [part.text for part in parts]), strict=True)
    ]


def _changes(mode):
    return [
        example._replace(right={bool(part.span and (part.span.changes or part.span.kind == "done"))})
        for part, example in zip(labelled_parts(), _kinds(mode), strict=True)
        if part.span or (part.kinds == ("none",) and part.weight != _OF_A_SCRAP)
    ]


@cache
def _topics(mode):
    parts = [part for part in labelled_parts() if part.span and part.weight > 0.5]
    return [
        Example(
            *statements.topic_features(part.text, part.message, vector),
            {TOPICS.index(part.span.topic)},
            part.fold,
            0.7,
        )
        for part, vector in zip(parts, _vectors(mode, [part.text for part in parts]), strict=True)
    ]


@cache
def _intents(mode):
    asked = [(text, {kind}, fold) for fold, kind, text in examples.rows("prompts")]
    for life in examples.lives():
        fold = examples.fold_of(life["id"])
        for event in life["events"]:
            if "ask" in event:
                asked.append((event["ask"], {event["kind"].replace("changed", "fact")}, fold))
            else:  # an ordinary turn asks for no list, whatever days it names
                asked.append((event["say"], {"quiet", "implicit"}, fold))
    return [
        Example(
            *intent_features(text, vector), set(map(Intent._fields.index, kinds)), fold, 1 / len(kinds) ** 2
        )
        for (text, kinds, fold), vector in zip(asked, _vectors(mode, [row[0] for row in asked]), strict=True)
    ]
