"""Replays lives with reflection after each conversation, through the calls behind `--prompt` and `--apply`.

    python -m benchmarks.reflection [--mode standard] [--misses] [--replies DIR] [--record] [LIFE...]

The replies are recorded: DIR has a file for each life, by default data/replies/. With --record, a prompt that
has no reply yet is printed as one line of JSON, and its reply is read from standard input in the same way.
"""

import argparse
import json
import statistics
import sys
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks import labelled, lives
from benchmarks.timing import print_table
from skill_lib.store.errors import BadInput

REPLIES = labelled.DATA / "replies"
MEASURES = ("knows", "stale", "junk", "quiet", "characters")


class Recording:
    """A model's replies in one life, by the conversation after which each was given."""

    def __init__(self, file, *, records):
        self.file, self.records = file, records
        self.prompts, self.conversations, self.operations = [], 0, Counter()
        self.replies, self.dropped = defaultdict(list), []
        for line in map(json.loads, file.read_text("utf-8").splitlines() if file.exists() else ()):
            self.replies[line["after"]].append(line["reply"])

    def reflect(self, owner):
        self.conversations += 1
        while (prompt := owner.memory.reflection.prompt()) and (reply := self.reply(owner.session, prompt)):
            self.prompts.append(prompt)
            try:
                done = owner.memory.reflection.apply(reply)
            except BadInput:
                self.operations["replies refused"] += 1
            else:
                self.operations.update(["applied"] * len(done.applied) + ["dropped"] * len(done.dropped))
                self.dropped += done.dropped

    def reply(self, session, prompt):
        if self.replies[session] or not self.records:
            return self.replies[session].pop(0) if self.replies[session] else ""
        print(json.dumps(prompt), flush=True)
        reply = json.loads(sys.stdin.readline())
        with self.file.open("a", encoding="utf-8") as file:
            print(json.dumps({"after": session, "reply": reply}, ensure_ascii=False), file=file)
        return reply


def token_counter():
    """By a public multilingual vocabulary. Each chat model has its own, and counts a little differently."""
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_pretrained("FacebookAI/xlm-roberta-base")
    tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
    return lambda text: len(tokenizer.encode(text).ids)


def means(life, mode, after_conversation=id, misses=False):
    values = defaultdict(list)
    for name, value in lives.figures(life, mode, after_conversation, misses=misses):
        values[name].append(value)
    return [float(statistics.mean(values[name] or [0])) for name in MEASURES]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    recorded = [labelled.DATA / "lives" / f"{file.stem}.txt" for file in sorted(REPLIES.glob("*.jsonl"))]
    parser.add_argument("lives", nargs="*", type=Path, default=recorded)
    parser.add_argument("--mode", choices=("edge", "standard"), default="edge")
    parser.add_argument("--misses", action="store_true", help="print what was given where it fell short")
    parser.add_argument("--replies", type=Path, default=REPLIES)
    parser.add_argument("--record", action="store_true")
    options, rows, tokens_in = parser.parse_args(), [], token_counter()
    for path in options.lives:
        life = lives.load(path)
        recording = Recording(options.replies / f"{path.stem}.jsonl", records=options.record)
        reflected = means(life, options.mode, recording.reflect, options.misses)
        if options.misses:
            print(*(f"dropped {op.action} ({op.why}): {op.text}" for op in recording.dropped), sep="\n")
        tokens = sum(map(tokens_in, recording.prompts)) / recording.conversations
        operations = ", ".join(f"{count} {name}" for name, count in recording.operations.items())
        rows.append((path.stem, "no", *means(life, options.mode), "", "", ""))
        rows.append(
            ("", "yes", *reflected, f"{len(recording.prompts)}/{recording.conversations}", tokens, operations)
        )
    print_table(("Life", "Reflection", *MEASURES, "Calls/conversations", "Tokens each", "Operations"), rows)


if __name__ == "__main__":
    main()
