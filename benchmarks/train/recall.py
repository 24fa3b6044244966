"""Examples for ranking what was said, and for speaking at all: each life's log is searched at each probe."""

import random
import tempfile
from datetime import datetime

import numpy as np

from benchmarks.train import examples
from benchmarks.train.embeddings import embed
from benchmarks.train.fitting import Example, fit, fit_choice, write_model
from benchmarks.train.statements import MODES
from skill_lib import Memory
from skill_lib.notes.conversation import ASSISTANT, OWNER
from skill_lib.notes.entries import Entry
from skill_lib.search.candidates import SHORT_LIST
from skill_lib.search.index import KeywordIndex, Reader
from skill_lib.search.recall import with_its_subject
from skill_lib.search.said import pool, ranking
from skill_lib.search.vectors import Neighbours
from skill_lib.text import lexicon
from skill_lib.text.learned import model
from skill_lib.text.terms import is_cjk, squash

_MORE_QUIET = 10  # general requests put to each life, beside its own


def examples_of(fold):
    """For each mode: each probe's pool and rows, with the rows that hold each wanted fact."""
    found = {mode: [] for mode in MODES}
    for life in examples.lives():
        if examples.fold_of(life["id"]) == fold:
            for mode, *example in _replay(life, fold):
                found[mode].append(example)
    return found


def train(folder, found):
    for mode in MODES:
        probes = [probe for fold in found for probe in fold[mode]]
        lists = [
            ([Example(row.names, row.numbers, (), 0) for row in rows], right)
            for _, rows, right in probes
            if right
        ]
        write_model(folder, f"recall-{mode}", fit_choice(lists, penalty=6.0, scale=3.0))
        model.model.cache_clear()
        weight = len(lists) / sum(right is None for *_, right in probes)
        gates = [
            Example(
                (),
                ranking.evidence(gathered, ranking.ranked(rows, mode)),
                {bool(right)},
                0,
                1 if right else weight,
            )
            for gathered, rows, right in probes
            if rows and right != []
        ]
        write_model(folder, f"speaks-{mode}", fit(gates, 2, penalty=4.0))


def _replay(life, fold):
    now, pick = datetime.fromisoformat(life["events"][-1]["at"]), random.Random(life["id"])
    general = [
        text
        for its_fold, kind, text in examples.rows("prompts")
        if kind == "quiet" and its_fold == fold and is_cjk(text) == (life["lang"] == "zh")
    ]
    events = list(life["events"])
    for text in pick.sample(general, _MORE_QUIET):
        at = pick.randrange(len(events) // 10, len(events))
        events.insert(at, {"at": events[at]["at"], "session": "", "kind": "quiet", "ask": text, "wanted": []})
    with tempfile.TemporaryDirectory() as folder, Memory(folder, "edge", clock=now.astimezone) as memory:
        index, last = KeywordIndex(memory.workspace), {}
        for event in events:
            when = datetime.fromisoformat(event["at"])
            if "say" in event:
                said = ((event["say"], OWNER), (event["reply"], ASSISTANT))
                memory.conversation.add(Entry(text, when, tag) for text, tag in said)
                last = event
            elif event["kind"] != "last":
                before = last["say"] if last.get("session") == event["session"] else ""
                text = with_its_subject(event["ask"], before)
                yield from ((mode, *_searched(memory, index, text, event, mode)) for mode in MODES)
        index.database.close()


def _searched(memory, index, text, probe, mode):
    closeness, vector = {}, ()
    if mode == "standard":
        passages = {chunk.vector: chunk.passage for chunk in index.read(Reader.chunks).values()}
        vector = embed([text])[0]
        cosines = sorted(
            zip((embed(list(passages.values())) @ vector).tolist(), passages, strict=True), reverse=True
        )
        background = float(vector @ embed(lexicon.lines("bland_sentences")).mean(axis=0))
        near = Neighbours(vector, background, {key: cosine for cosine, key in cosines[:SHORT_LIST]}, "")
        closeness, vector = near.closeness, vector.tolist()
    asked = pool.Asked.of(text, datetime.fromisoformat(probe["at"]).date(), vector)
    gathered = index.read(
        lambda reader: pool.gather(reader, asked, memory.corrections.superseded(), closeness)
    )
    rows = [row._replace(numbers=np.float32(row.numbers)) for row in ranking.rows_of(gathered, closeness)]
    texts = [squash(gathered.chunks[row.key].text) for row in rows]
    right = [
        [at for at, text in enumerate(texts) if any(squash(s) in text for s in fact)]
        for fact in probe["wanted"]
    ]
    return gathered._replace(chunks={}), rows, None if probe["kind"] == "quiet" else list(filter(None, right))
