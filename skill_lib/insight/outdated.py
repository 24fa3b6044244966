"""Standing facts, in a Brain, core or MEMORY.md, that a newer note may have overtaken."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from skill_lib.insight.review import Finding, Review, shell_argument
from skill_lib.notes.notebook import Notebook
from skill_lib.search.citations import Citation, by_source, recency, stem
from skill_lib.search.names import Names
from skill_lib.store import layout
from skill_lib.text import lexicon
from skill_lib.text.terms import fold, is_cjk, is_generic, name_key, runs, terms

_MOST = 5
_COMMON = 30  # a term in more changes than this ties none of them to a fact
_CHANGE = lexicon.pattern("{new_value}|→|->")
_NUMBER = re.compile(r"(?<![a-z\d.,:-])[$£€¥]?\d(?:[\d.,:]*\d)?%?")
_KEYED = re.compile(r"(?P<key>[^:：\d][^:：]{0,30})(?:: |：)(?P<value>.+)")


class _Statement(NamedTuple):
    line: Citation
    terms: frozenset[str]
    numbers: frozenset[str]


def find_outdated(notebook: Notebook, lines: list[Citation], names: Names, period: Review) -> list[Finding]:
    brains = {brain.path for brain in notebook.brains.all()}
    standing = by_source(line for line in lines if line.source in {*brains, layout.INDEX, layout.CORE})
    changes = [
        _statement(line)
        for line in period.in_horizon
        if line.source not in standing and _CHANGE.search(line.folded.partition("\n")[0])
    ]
    holding: dict[str, list[int]] = defaultdict(list)
    about: dict[str, set[int]] = defaultdict(set)
    for number, change in enumerate(changes):
        for term in change.terms | change.numbers:
            holding[term].append(number)
        for name_id in names.mentioned(change.line):
            about[name_id].add(number)
    found: dict[str, tuple[float, Citation, Citation]] = {}
    for source, facts in standing.items():
        known = "\n".join(line.folded for line in facts)
        for fact in map(_statement, facts):
            postings = (holding[term] for term in fact.terms | fact.numbers if len(holding[term]) <= _COMMON)
            candidates = Counter(number for numbers in postings for number in numbers)
            for number in sorted(candidates, reverse=True):
                change = changes[number]
                if source in brains and number not in about[source]:
                    continue
                if strength := _overtakes(change, fact, names, in_brain=source in brains):
                    # Only the newest word on a fact counts, and the note may have caught up with it.
                    if _brings_news(change, known):
                        best = (strength + (source in brains), fact.line, change.line)
                        key = f"{source} {change.line.id}"
                        found[key] = max(best, found.get(key, best), key=lambda item: item[0])
                    break
    ranked = sorted(found.values(), key=lambda item: (item[0], recency(item[2])), reverse=True)
    return [_finding(notebook, fact, change, fact.source in brains) for _, fact, change in ranked[:_MOST]]


def _statement(line: Citation) -> _Statement:
    text = fold(line.quote if line.is_row else line.text)
    found = frozenset(term for term in terms(text) if not term.isdigit() and len(term) > 1)
    return _Statement(line, found, frozenset(_NUMBER.findall(text)))


def _overtakes(change: _Statement, fact: _Statement, names: Names, *, in_brain: bool) -> float:
    """How surely a line that tells of a change is about this fact's value; 0 if it is not."""
    if fact.line.day and recency(change.line)[0] <= fact.line.day:
        return 0
    shared = (fact.terms & change.terms) - (set(terms(stem(fact.line.source))) if in_brain else set())
    size = _count_words(shared, fact.line)
    keyed = _KEYED.fullmatch(fact.line.quote)
    same_key = bool(in_brain and keyed and (key := set(terms(keyed["key"]))) and key <= change.terms)
    same_name = any(_is_name(term, fact.line, names) for term in shared)
    same_number = any(len(number) > 2 for number in fact.numbers & change.numbers)
    new_number = bool(set(map(_shape, fact.numbers)) & set(map(_shape, change.numbers - fact.numbers)))
    if in_brain:  # the change names the project, so one more tie is enough
        return size * (same_key or same_name or same_number or new_number)
    if fact.line.is_row and same_name:  # "Ada on leave, Bo takes over as contact", under a column Contact
        return size * bool((set(terms(fact.line.above[-1])) & change.terms) - shared)
    distinct = any(not is_generic(term) for term in shared)
    same_value = same_number or new_number or (same_name and size > 2)
    return size * (distinct and size + same_number >= 2 and same_value)


def _count_words(shared: frozenset[str], line: Citation) -> int:
    """Chinese pairs that overlap are one word."""
    chained = sum(
        run[at : at + 2] in shared and run[at + 1 : at + 3] in shared
        for run in set(runs(line.text))
        if is_cjk(run)
        for at in range(len(run) - 2)
    )
    return max(len(shared) - chained, bool(shared))


def _is_name(term: str, line: Citation, names: Names) -> bool:
    """A product or a person: known as one, written with a capital inside the line, or Latin among Chinese."""
    if is_cjk(term):
        keyed = _KEYED.fullmatch(line.quote)
        return bool(keyed and len(keyed["value"]) <= 6 and term in keyed["value"])
    written = re.search(f"(?i)(?<=.){re.escape(term)}", line.quote)
    is_entity = (name := names.get(term)) and name.kind == "entity"
    is_capitalised = written and written[0][0].isupper()
    return not is_generic(term) and bool(is_entity or is_cjk(line.text) or is_capitalised)


def _shape(number: str) -> str:
    """£520 and £575 could be one fact's old and new value; £520 and 17:15 could not."""
    return re.sub(r"[\d.,]+", lambda digits: "9" if len(digits[0]) < 3 else "999", number)


def _brings_news(change: _Statement, known: str) -> bool:
    """Whether what stands after "moved to" is missing from the standing note."""
    text = fold(change.line.text)
    cue = _CHANGE.search(text)
    after = re.split(r"[,;，；。]|\. ", text[cue.end() :] if cue else text, maxsplit=1)[0]
    words = [term for term in terms(after) if not is_generic(term)]
    value = _NUMBER.findall(after)[:1] or [word for word in words if word.isascii()][:1] or words
    return not value or not all(name_key(part) in known or part in known for part in value)


def _finding(notebook: Notebook, fact: Citation, change: Citation, in_brain: bool) -> Finding:
    say, keyed = notebook.workspace.say, _KEYED.fullmatch(fact.quote)
    command = f'openclaw-mem correct {fact.id} "…"'
    if in_brain and keyed:
        name, key = stem(fact.source), keyed["key"].strip()
        if (shell_argument(name), shell_argument(key)) == (f'"{name}"', f'"{key}"'):
            command = f'openclaw-mem brain set "{name}" "{key}" "…"'
    subject = say("analysis.brain", name=stem(fact.source)) if in_brain else fact.source
    advice = say("analysis.brain_advice" if in_brain else "analysis.standing_advice")
    return Finding(subject, say("analysis.outdated_claim", day=change.day), [fact, change], advice, command)
