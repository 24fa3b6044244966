"""What needs no model: which words are the owner's own, a request to remember, and an entry's wording."""

import re
from typing import NamedTuple

from skill_lib.notes import blocks
from skill_lib.notes.entries import Entry, flatten
from skill_lib.text import lexicon
from skill_lib.text.budget import clip, unfenced
from skill_lib.text.secrets import MASK
from skill_lib.text.sentences import QUESTION_MARKS, is_off_the_record, is_question, is_small_talk, sentences
from skill_lib.text.terms import is_cjk, terms

# People type a fact in a few sentences. Anything longer is mostly pasted, and only its ends are read.
TYPED_CHARS = 600
_REQUEST_CHARS = 2_000
_QUESTION_CHARS = 120
# A reply with no more content words than this leans on the question that it answers.
_TERSE_TERMS = 6

_QUOTED_BLOCK = lexicon.pattern(r'(?ms)```.*?(?:```|\Z)|"{3}.*?(?:"{3}|\Z)|^[ \t]*>[^\n]*|^{forwarded}.*')
_QUOTATION = re.compile(r'"[^"]{1,2000}"|“[^“”]{1,2000}”|「[^「」]{1,2000}」')
_LONGEST_QUOTED_NAME = 0.5  # of the message; past that, the message is about the quotation
_HANDS_OVER = lexicon.pattern(
    r"(?i){hands_over}[^:：\n.。]{0,40}(?:[:：](?!\d|//)|\n)"
    r"|\A[^\n]{0,200}?{points_below}[^\n]{0,40}\n[ \t]*\n"
)
_LONGEST_LINE = 1_500  # that is read whole by a model which can judge for itself
_LONGEST_QUOTED_BYTES = 80  # of a name or a title
_THOUGHT = r"(?:\w+:)?(?:think(?:ing)?|thought|antthinking|reasoning)"
# A template may open the thought itself, so that the reply holds only its end. One that was cut off has none.
_REASONING = lexicon.pattern(
    rf"(?is)\A(?:(?!<{_THOUGHT}|`).)*?</{_THOUGHT}>|(?<!`)<{_THOUGHT}\b[^<>]{{0,200}}>.*?(?:</{_THOUGHT}>|\Z)|(?<!`)</?final>"
)
# A line of recall, or a line that we wrote, that was copied without its fence.
_OUR_LINE = re.compile(
    r"(?m)^(?:- \[(?:[^\n]{0,200}?\.md:\d+\]|[\d-]{10}\] (?:owner|assistant): «).*»\)?"
    r"|.*<!-- source: .{0,300}-->)[ \t]*$"
)
_CLAUSE_END = re.compile(r"(?<=[，。！？；\n])|(?<=[,.!?;] )")
_MASK_IN_URL = re.compile(rf"://\S*{re.escape(MASK)}")

_ASKS_FIRST = lexicon.pattern("(?i){opening_request}")
_ASKS_LAST = lexicon.pattern("(?i){closing_request}")
_POLITELY = lexicon.pattern("(?i){polite_question}")
_NOT_A_FACT = lexicon.pattern("(?i){not_a_fact}|[😂🤣😜]")
_LEANS_BACK = lexicon.pattern("(?i){answer_opening}")
_FIRST_PERSON = lexicon.pattern("(?i){first_person}")


class OwnWords(NamedTuple):
    text: str
    requested: bool  # the owner asked that it be remembered


def without_injected(text: str) -> str:
    """A message without what we put into a prompt, which must not come back as the owner's words."""
    text = unfenced(text.replace("\r\n", "\n"))
    if "memory-system" in text:
        text = "\n".join(blocks.split_block(text)[1])
    return _OUR_LINE.sub("", text)


def without_reasoning(reply: str) -> str:
    """What the owner was shown of a model's reply."""
    return _REASONING.sub("", reply) if "<" in reply else reply


def own_words(message: str) -> list[OwnWords]:
    """What the owner says in their own voice and might want kept. `message` has its secrets masked."""
    text = _QUOTED_BLOCK.sub("\n", message).strip()
    if is_off_the_record(text):
        return []
    if pasted := _handed_over(text):
        text = " ".join(sentences(text[: pasted.start()] + "…")[:-1])
    if len(text) <= TYPED_CHARS or (len(text) <= _REQUEST_CHARS and _ASKS_FIRST.match(text)):
        parts = [text]
    else:
        ends = dict.fromkeys([*sentences(text[:_REQUEST_CHARS])[:1], *sentences(text[-_REQUEST_CHARS:])[-1:]])
        parts = [
            end for end in ends if len(end) <= TYPED_CHARS and (_is_request(end) or _FIRST_PERSON.search(end))
        ]
    found = (OwnWords(part, _is_request(part)) for part in map(_without_secrets, parts))
    return [said for said in found if said.requested or _may_be_a_fact(said.text)]


def typed_mark(message: str) -> tuple[str, ...]:
    """For the log, which joins a message's lines, and so loses the signs of what was pasted."""
    head, tail = _typed_ends(message) if "\n" in message else (message, "")
    return () if head == message else (str(len(flatten(head))), str(len(flatten(tail))))


def typed_parts(logged: Entry) -> list[str]:
    """The parts of a logged message that the owner wrote. Something was pasted between any two."""
    text, mark = logged.text, logged.marks.typed
    if len(mark) == 2 and all(map(str.isdecimal, mark)):
        head, tail = text[: int(mark[0])], text[len(text) - int(mark[1]) :]
    else:
        head, tail = _typed_ends(text)
    found = [text] if head == text else [head, tail]
    for quotation in _QUOTATION.findall(text):
        if len(quotation.encode()) > _LONGEST_QUOTED_BYTES:
            found = [piece for part in found for piece in part.split(quotation)]
    return [flatten(part) for part in found]


def is_quoted(text: str, start: int, end: int) -> bool:
    """Whether that span lies inside quotation marks."""
    return any(found.start() <= start and end <= found.end() for found in _QUOTATION.finditer(text))


def with_question(text: str, before: str) -> str:
    """The owner's words, after the assistant's question if they make no sense without it."""
    asked = "".join(sentences(before[-_REQUEST_CHARS:])[-1:])
    is_terse = len(terms(text)) <= _TERSE_TERMS * (1.5 if is_cjk(text) else 1)
    if asked.endswith(QUESTION_MARKS) and (is_terse or _LEANS_BACK.match(text)):
        return f"({clip(asked, _QUESTION_CHARS)}) {text}"
    return text


def _handed_over(text: str) -> re.Match[str] | None:
    pasted = _HANDS_OVER.search(text[: TYPED_CHARS * 2])
    # "Remember, whenever I write: …" is a rule about pasting, not a paste.
    return None if pasted and _ASKS_FIRST.search(text[: pasted.end()]) and _is_request(text) else pasted


def _typed_ends(message: str) -> tuple[str, str]:
    """What stands before anything pasted, and after it where its end is marked."""
    quoted = list(_QUOTED_BLOCK.finditer(message))
    head, tail = (message[: quoted[0].start()], message[quoted[-1].end() :]) if quoted else (message, "")
    if pasted := _handed_over(head):
        is_fenced = not head[pasted.end() :].strip()
        head, tail = head[: pasted.end()], tail * is_fenced
    if len(head) > (TYPED_CHARS if "\n" in head.strip() else _LONGEST_LINE) and not _ASKS_FIRST.match(head):
        head = head.partition("\n")[0]
        head = head if len(head) <= TYPED_CHARS else sentences(head[:TYPED_CHARS])[0]
    return head[:_REQUEST_CHARS], tail if len(tail) <= TYPED_CHARS and not _handed_over(tail) else ""


def _is_request(text: str) -> bool:
    text = _QUOTATION.sub("that thing", text.replace("’", "'"))
    if request := _ASKS_FIRST.search(text):
        fact = text[request.end() :]
        asks = any(map(is_question, sentences(fact)[:1])) and not _POLITELY.search(request[0])
        if _has_substance(fact) and not asks and not _NOT_A_FACT.search(fact):
            return True
    closing = _ASKS_LAST.search(text)
    fact = text[: closing.start()] if closing else ""
    return _has_substance(fact) and not _NOT_A_FACT.search(fact)


def _has_substance(fact: str) -> bool:
    return len(fact) >= 4 if is_cjk(fact) else len(fact.split()) >= 3 and not is_small_talk(fact)


def _may_be_a_fact(text: str) -> bool:
    quoted = sum(len(quotation[1:-1]) for quotation in _QUOTATION.findall(text))
    return bool(terms(text)) and not is_small_talk(text) and quoted <= len(text) * _LONGEST_QUOTED_NAME


def _without_secrets(text: str) -> str:
    """A sentence that gives a secret is about signing in. Only what the owner asked to keep outlives it."""
    if MASK not in text:
        return text.strip()
    parts = _CLAUSE_END.split(text) if _is_request(text) else [f"{sentence} " for sentence in sentences(text)]
    rest = "".join(part for part in parts if MASK not in part or _MASK_IN_URL.search(part)).strip()
    return rest if _is_request(rest) or not _is_request(text) else ""
