"""Errors that recur: counted as repeats in `.learnings/`, logged twice, or met again in the daily notes."""

from collections import Counter, defaultdict
from typing import NamedTuple

from skill_lib.insight.review import Finding, Review, plural, shell_argument
from skill_lib.notes.entries import flatten
from skill_lib.notes.lessons import Lesson
from skill_lib.notes.notebook import Notebook
from skill_lib.search.citations import Citation, plain, recency
from skill_lib.search.hits import Trait
from skill_lib.search.names import labels
from skill_lib.store import layout
from skill_lib.text import lexicon
from skill_lib.text.budget import clip
from skill_lib.text.terms import content_terms, squash

_MOST, _QUOTES = 5, 3
_MOST_COMPARED = 500  # the newest of each kind; every one is held against the others
_SAME = 0.6  # the share of the shorter text's terms that two mentions of one error have in common
_WENT_WRONG = lexicon.pattern("{went_wrong}")
_ALL_WELL = lexicon.pattern("{all_well}")


class _Mention(NamedTuple):
    line: Citation
    terms: set[str]
    lesson: Lesson | None = None


def _summary_line(lesson: Lesson, lines: list[Citation]) -> Citation | None:
    """Among the lines of its note, the one that says what happened; none if that was corrected."""
    wanted = squash(flatten(lesson.summary))
    own = ((line, squash(line.text)) for line in lines if lesson.start < line.number <= lesson.end)
    said = [line for line, text in own if wanted.startswith(text.lstrip("\\")) or wanted in text]
    return min(said, key=lambda line: line.traits & Trait.HEADING, default=None)


def find_errors(notebook: Notebook, lines: list[Citation], period: Review) -> list[Finding]:
    logged = [line for line in lines if line.source == layout.ERRORS]
    mentions = [
        _Mention(line, content_terms(f"{lesson.title} {line.text}"), lesson)
        for lesson in notebook.errors.entries()[-_MOST_COMPARED:]
        if (line := _summary_line(lesson, logged))
    ]
    noted = [line for line in period.with_earlier if _tells_of_an_error(line)]
    mentions += [_Mention(line, content_terms(line.text)) for line in noted[-_MOST_COMPARED:]]
    groups = [group for group in _grouped(mentions) if _times(group) > 1 and _is_live(group, period)]
    groups.sort(key=lambda group: (group[0].lesson is not None, _times(group)), reverse=True)
    return [_finding(notebook, group, period) for group in groups[:_MOST]]


def _tells_of_an_error(line: Citation) -> bool:
    if line.source.startswith((layout.LESSONS, layout.HANDOFFS)) or line.tag == "decision":
        return False
    text = line.folded.partition("\n")[0]
    return line.tag in ("error", "mistake") or bool(_WENT_WRONG.search(text) and not _ALL_WELL.search(text))


def _grouped(mentions: list[_Mention]) -> list[list[_Mention]]:
    """Each joins the first group whose first mention is like it, so that no chain drifts off the subject."""
    groups: list[list[_Mention]] = []
    holding: dict[str, list[int]] = defaultdict(list)
    for mention in mentions:
        shared = Counter(number for term in mention.terms for number in holding[term])
        like = [n for n, count in shared.items() if count >= _least_shared(mention, groups[n][0])]
        if like:
            groups[min(like)].append(mention)
        else:
            for term in mention.terms:
                holding[term].append(len(groups))
            groups.append([mention])
    return groups


def _least_shared(one: _Mention, other: _Mention) -> float:
    shorter, longer = sorted((len(one.terms), len(other.terms)))
    return max(2, _SAME * shorter, _SAME / 2 * longer)


def _times(group: list[_Mention]) -> int:
    """A note that tells of a logged error on the same day is not one more."""
    logged = sum(mention.lesson.recurrences for mention in group if mention.lesson)
    return max(logged, len({mention.line.day for mention in group}))


def _is_live(group: list[_Mention], period: Review) -> bool:
    """Still open, or met in this period and not resolved by its newest entry."""
    newest = max(group, key=lambda mention: (recency(mention.line)[0], mention.lesson is not None))
    is_open = any(mention.lesson and mention.lesson.is_open for mention in group)
    return is_open or (not newest.lesson and recency(newest.line)[0] >= period.start)


def _finding(notebook: Notebook, group: list[_Mention], period: Review) -> Finding:
    words, first = notebook.workspace.words, group[0]
    lines = sorted((mention.line for mention in group), key=recency)
    still_open = [mention.lesson for mention in group if mention.lesson and mention.lesson.is_open]
    if still_open:
        kind, command = "open_error", f"openclaw-mem resolve {shell_argument(still_open[-1].id)}"
    else:
        kind = "returned_error" if first.lesson else "unlogged_error"
        command = 'openclaw-mem observe "…" --tag error'
    title = flatten(first.lesson.title) if first.lesson else (labels(lines[-1]) or [lines[-1].quote])[-1]
    since = plural(words, "day", period.age(lines[0].day))
    claim = words.say(f"analysis.{kind}_claim", times=_times(group), days=since)
    advice = words.say(f"analysis.{kind}_advice")
    return Finding(clip(plain(title), 40), claim, lines[-_QUOTES:], advice, command)
