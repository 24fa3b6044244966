"""Markdown as people really save it. `walk` tells what each line is, and what it stands under."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from skill_lib.text import conflicts, lexicon
from skill_lib.text.comments import without_comments

FRONTMATTER_LINES = 200  # past this it is content
# A heading's depth is its level. A label is below those, and text is below that by its indent.
LABEL_DEPTH, TEXT_DEPTH = 7, 8
LABEL_CHARS = 80
_MOST_PARENTS = 6
_SHORTEST_FILE = 40  # characters

_BULLET = lexicon.pattern(
    r"\s*(?:(?:[-*+–—]|\d{1,3}[.)])(?:\s+|$)|[•·●○▪■◦‣・－＊]\s*|\d{1,3}[、）]\s*|-(?=[^\x00-\x7f]))"
)
_HEADING = lexicon.pattern(r" {0,3}([#＃]{1,6})(?:\s+|(?=[^\x00-\x7f＃]))(.*)")
_FENCE = lexicon.pattern(r"\s*(`{3,}(?=[^`]*$)|~{3,})")
_UPDATED = lexicon.pattern(r"(?i)\W{0,3}{updated_label}\W{1,4}\d")
_UNDERLINE = lexicon.pattern(r"(?:={3,}|-{3,})\s*")
_YAML_KEY = lexicon.pattern(r"[\w.\"'-][\w .\"'-]{0,40}:(\s|$)")
_MARKS = lexicon.pattern(r"\]\([^()\s]{0,500}\)|https?://(?:www\.)?|\[[ xX]\]|\*\*|__|[`\[\]|]")
_INLINE_FILE = lexicon.pattern(
    r"(?a)\bdata:[\w.+/=;-]{0,100};base64,[\w+/=%-]*(?:\r?\n[A-Za-z0-9+/=]{40,})*"
    r"|(?<![A-Za-z0-9+/])(?=[A-Za-z0-9+/]{200})(?=\S{0,200}[a-z])(?=\S{0,200}[G-Z])[A-Za-z0-9+/]+=*"
)


class Role(Enum):
    FRONTMATTER = auto()
    CODE = auto()  # a fence, or a line inside one
    FILLER = auto()  # see `is_filler`
    HEADING = auto()
    LABEL = auto()  # "Servers:", a bold line or an underlined one: text that also heads what follows
    TABLE_HEADER = auto()
    ROW = auto()
    BULLET = auto()
    TEXT = auto()


class Line(NamedTuple):
    at: int  # its index
    raw: str
    role: Role
    text: str  # without a heading's marks or a bullet
    depth: int
    above: tuple["Line", ...]  # its headings, label and parent bullets, outermost first; last, a row's header

    @property
    def is_prose(self) -> bool:
        return self.role in (Role.LABEL, Role.ROW, Role.BULLET, Role.TEXT)

    @property
    def is_underlined(self) -> bool:
        return self.role is Role.LABEL and self.depth < LABEL_DEPTH


def walk(lines: list[str]) -> Iterator[Line]:
    """Every line of a note, in order."""
    front, code = frontmatter_end(lines), fenced(lines)
    parents: tuple[Line, ...] = ()
    header: Line | None = None
    for at, raw in enumerate(lines):
        if at < front or at in code or is_filler(raw):
            role = Role.FRONTMATTER if at < front else Role.CODE if at in code else Role.FILLER
            header = header if raw.strip() else None
            yield Line(at, raw, role, raw.strip(), TEXT_DEPTH, parents)
            continue
        role, text, depth = _classify(lines, at, in_table=header is not None)
        while parents and parents[-1].depth >= depth and role is not Role.TABLE_HEADER:
            parents = parents[:-1]
        line = Line(
            at, raw, role, text, depth, (*parents, header) if header and role is Role.ROW else parents
        )
        yield line
        if role is Role.TABLE_HEADER:
            header = line
        elif depth < TEXT_DEPTH or (role is Role.BULLET and len(parents) < _MOST_PARENTS):
            parents = (*parents, line)
        elif role is Role.TEXT and depth == TEXT_DEPTH and parents and parents[-1].depth == LABEL_DEPTH:
            parents = parents[:-1]  # a label covers one paragraph, or the list under it


def lines_of(text: str) -> list[str]:
    """Lines as an editor numbers them. `str.splitlines` also breaks at form feeds and U+2028."""
    return text.removesuffix("\n").split("\n") if text else []


def text_of(lines: list[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def indent(line: str) -> int:
    start = line[:80].expandtabs(4)
    return len(start) - len(start.lstrip())


def is_bullet(line: str) -> bool:
    return _BULLET.match(line) is not None


def strip_bullet(line: str) -> str:
    bullet = _BULLET.match(line)
    return line[bullet.end() if bullet else 0 :].strip()


def heading(line: str) -> tuple[int, str] | None:
    """A heading's level and text."""
    match = _HEADING.match(line)
    return (len(match[1]), match[2].strip()) if match else None


def is_filler(line: str) -> bool:
    """Blank, a rule, a table's ruling or a comment: a line that says nothing."""
    bare = line.strip()
    return not bare.strip("-*_=|: \t") or (bare.startswith("<!--") and bare.find("-->") == len(bare) - 3)


def is_fence(line: str) -> bool:
    return _FENCE.match(line) is not None


def fenced(lines: list[str]) -> set[int]:
    """Indexes of the lines in code fences. A fence that is never closed hides nothing."""
    inside: set[int] = set()
    opened: tuple[int, str] | None = None
    for index, line in enumerate(lines):
        if not (fence := _FENCE.match(line)):
            continue
        if opened is None:
            opened = (index, fence[1])
        elif fence[1].startswith(opened[1]) and not line[fence.end() :].strip():
            inside.update(range(opened[0], index + 1))
            opened = None
    return inside


def frontmatter_end(lines: list[str]) -> int:
    """How many lines the frontmatter takes. Prose between two rules is content, and gives 0."""
    start = next((index for index, line in enumerate(lines) if line.strip()), 0)
    if not lines or lines[start].strip() != "---":
        return 0
    has_key = False
    for index, line in enumerate(lines[start + 1 : start + FRONTMATTER_LINES], start + 1):
        if line.strip() in ("---", "..."):
            return index + 1 if has_key else 0
        if _YAML_KEY.match(line):
            has_key = True
        elif line.strip() and not (has_key and line.startswith((" ", "\t", "- ", "#"))):
            return 0
    return 0


def visible(lines: list[str]) -> list[str]:
    """Each line in its place, but without what is not for a reader: conflict markers and `%% comments %%`."""
    hidden = conflicts.leftovers(lines)
    shown = ["" if at in hidden else line for at, line in enumerate(lines)]
    return without_comments(shown, fenced) if any("%%" in line for line in shown) else shown


def without_inline_files(text: str) -> str:
    """Without the base64 of a pasted image or other file."""
    return _INLINE_FILE.sub("…", text) if len(text) > _SHORTEST_FILE else text


def as_plain_text(text: str) -> str:
    """Without the marks of emphasis, code, links and tasks."""
    return " ".join(_MARKS.sub(" ", text).split()).replace(" :", ":")


def cells(row: str) -> list[str]:
    return [cell.strip() for cell in row.strip("|").split("|")]


def body_lines(text: str, *, hidden_too: bool = False) -> list[str]:
    """What a note says, without its frontmatter, title, "Updated" line or filler."""
    lines = lines_of(text) if hidden_too else visible(lines_of(text))
    said = [line for line in lines[frontmatter_end(lines) :] if not is_filler(line)]
    if said and (heading(said[0]) or (0,))[0] == 1:
        del said[0]
    return [line for position, line in enumerate(said) if position > 1 or not _UPDATED.match(line)]


def _classify(lines: list[str], at: int, *, in_table: bool) -> tuple[Role, str, int]:
    raw, below = lines[at], lines[at + 1] if at + 1 < len(lines) else ""
    if title := heading(raw):
        return Role.HEADING, title[1], title[0]
    text, depth = raw.strip(), TEXT_DEPTH + indent(raw) if raw[0].isspace() else TEXT_DEPTH
    if "|" in text and "|" in below and "-" in below and is_filler(below):
        return Role.TABLE_HEADER, text, depth
    if "|" in text and in_table:
        return Role.ROW, text, depth
    if bullet := _BULLET.match(raw):
        return Role.BULLET, raw[bullet.end() :].strip(), depth
    if depth == TEXT_DEPTH and _UNDERLINE.fullmatch(below) and not (at and lines[at - 1].strip()):
        return Role.LABEL, text, 1 if below[0] == "=" else 2
    is_bold = text.startswith("**") and text.endswith("**") and text.count("**") == 2
    if len(text) <= LABEL_CHARS and (is_bold or text.rstrip("*").endswith((":", "："))):
        return Role.LABEL, text, LABEL_DEPTH
    return Role.TEXT, text, depth
