"""Errors that recur: counted as repeats in `.learnings/`, logged twice, or met again in the daily notes."""

from collections import Counter, defaultdict
from typing import NamedTuple

from skill_lib.insight.review import Finding, Review, argument, counted
from skill_lib.notes.entries import flatten
from skill_lib.notes.learnings import Lesson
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
_SAME = 0.6  # the share of the shorter text's terms that two tellings of one error have in common
_WENT_WRONG = lexicon.pattern("{went_wrong}")
_ALL_WELL = lexicon.pattern("{all_well}")


class _Telling(NamedTuple):
    line: Citation
    terms: set[str]
    lesson: Lesson | None = None


def summary_line(lesson: Lesson, lines: list[Citation]) -> Citation | None:
    """Among the lines of its note, the one that says what happened; none if that was corrected."""
    own = (line for line in lines if lesson.start < line.number <= lesson.end)
    wanted = squash(flatten(lesson.summary))
    said = [
        line
        for line in own
        if wanted.startswith(squash(line.text).lstrip("\\")) or wanted in squash(line.text)
    ]
    return min(said, key=lambda line: line.traits & Trait.HEADING, default=None)


def find_errors(notebook: Notebook, lines: list[Citation], period: Review) -> list[Finding]:
    logged = [line for line in lines if line.source == layout.ERRORS]
    tellings = [
        _Telling(line, content_terms(f"{lesson.title} {line.text}"), lesson)
        for lesson in notebook.errors.entries()[-_MOST_COMPARED:]
        if (line := summary_line(lesson, logged))
    ]
    noted = [line for line in period.with_earlier if _tells_of_an_error(line)]
    tellings += [_Telling(line, content_terms(line.text)) for line in noted[-_MOST_COMPARED:]]
    groups = [group for group in _grouped(tellings) if _times(group) > 1 and _is_live(group, period)]
    groups.sort(key=lambda group: (group[0].lesson is not None, _times(group)), reverse=True)
    return [_finding(notebook, group, period) for group in groups[:_MOST]]


def _tells_of_an_error(line: Citation) -> bool:
    if line.source.startswith((layout.LESSONS, layout.HANDOFFS)) or line.tag == "decision":
        return False
    text = line.folded.partition("\n")[0]
    return line.tag in ("error", "mistake") or bool(_WENT_WRONG.search(text) and not _ALL_WELL.search(text))


def _grouped(tellings: list[_Telling]) -> list[list[_Telling]]:
    """Each joins the first group whose first telling is like it, so that no chain drifts off the subject."""
    groups: list[list[_Telling]] = []
    holding: dict[str, list[int]] = defaultdict(list)
    for telling in tellings:
        shared = Counter(number for term in telling.terms for number in holding[term])
        sizes = {number: sorted((len(telling.terms), len(groups[number][0].terms))) for number in shared}
        like = [
            n for n, count in shared.items() if count >= max(2, _SAME * sizes[n][0], _SAME / 2 * sizes[n][1])
        ]
        if like:
            groups[min(like)].append(telling)
        else:
            for term in telling.terms:
                holding[term].append(len(groups))
            groups.append([telling])
    return groups


def _times(group: list[_Telling]) -> int:
    """A note that tells of a logged error on the same day is not one more."""
    logged = sum(telling.lesson.recurrences for telling in group if telling.lesson)
    return max(logged, len({telling.line.day for telling in group}))


def _is_live(group: list[_Telling], period: Review) -> bool:
    """Still open, or met in this period and not resolved by its newest entry."""
    newest = max(group, key=lambda telling: (recency(telling.line)[0], telling.lesson is not None))
    is_open = any(telling.lesson and telling.lesson.is_open for telling in group)
    return is_open or (not newest.lesson and recency(newest.line)[0] >= period.start)


def _finding(notebook: Notebook, group: list[_Telling], period: Review) -> Finding:
    words, first = notebook.workspace.words, group[0]
    lines = sorted((telling.line for telling in group), key=recency)
    still_open = [telling.lesson for telling in group if telling.lesson and telling.lesson.is_open]
    if still_open:
        kind, command = "open_error", f"openclaw-mem resolve {argument(still_open[-1].id)}"
    else:
        kind = "returned_error" if first.lesson else "unlogged_error"
        command = 'openclaw-mem observe "…" --tag error'
    title = flatten(first.lesson.title) if first.lesson else (labels(lines[-1]) or [lines[-1].quote])[-1]
    since = counted(words, "day", period.age(lines[0].day))
    claim = words.say(f"analysis.{kind}_claim", times=_times(group), days=since)
    return Finding(
        clip(plain(title), 40), claim, lines[-_QUOTES:], words.say(f"analysis.{kind}_advice"), command
    )
