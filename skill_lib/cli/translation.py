"""Help, and click's own words, in the owner's language. A command needs only its entries in messages/."""

import inspect
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from unicodedata import category, east_asian_width

import click
from click import core, exceptions, formatting, parser, types

from skill_lib.store.errors import os_reason
from skill_lib.store.phrase import Phrase
from skill_lib.store.words import Words

# Not `decorators`, whose texts stay in an option for good. The formatter translates those.
_SPEAKERS = (core, exceptions, formatting, parser, types)
EXAMPLE = "Example: "


@contextmanager
def click_speaking(words: Callable[[], Words]) -> Iterator[None]:
    """click calls gettext, which would go by the locale and by compiled catalogs. So we stand in for it."""
    ours = {
        "_": lambda text: words().translate(text),
        "ngettext": lambda one, many, count: words().translate(one if count == 1 else many),
    }
    theirs = [(names, name, names[name]) for names in map(vars, _SPEAKERS) for name in ours if name in names]
    for names, name, _ in theirs:
        names[name] = ours[name]
    try:
        yield
    finally:
        for names, name, function in theirs:
            names[name] = function


def translate_error(error: click.ClickException, words: Words) -> None:
    """Where the message is ours, or ends in the system's words, as that of `click.File` does."""
    message = words.translate(error.message)
    if isinstance(error, click.UsageError) and isinstance(cause := error.__context__, OSError):
        message = message.replace(os_reason(cause), words.translate(os_reason(cause)))
    vars(error)["message"] = message
    if isinstance(error, click.MissingParameter):  # click adds this full stop by itself
        what, _, choices = error.format_message().partition("'.")
        whole = words.translate(Phrase("{why}.", why=f"{what}'")) + choices
        vars(error)["format_message"] = lambda: whole


def paragraphs(help_text: str) -> list[str]:
    """Each is one entry of messages/, however the source breaks its lines."""
    return [" ".join(part.split()) for part in inspect.cleandoc(help_text).split("\n\n")]


class Formatter(click.HelpFormatter):
    """click's own breaks lines only at spaces, and takes every character for one column."""

    def __init__(self, context: click.Context, words: Words) -> None:
        super().__init__(width=context.terminal_width, max_width=context.max_content_width)
        self._context, self._words = context, words

    def write_usage(self, prog: str, args: str = "", prefix: str | None = None) -> None:
        pieces = " ".join([prog, *map(self._words.translate, args.split())])
        self.write_heading(self._words.translate("Usage"), pieces)

    def write_heading(self, heading: str, rest: str = "") -> None:
        self.write(f"{' ' * self.current_indent}{heading}{self._words.say('notes.colon')}{rest}\n")

    def write_text(self, text: str) -> None:
        margin, blocks = " " * self.current_indent, []
        for english in paragraphs(text):
            own = self._words.translate(english)
            if english.startswith(EXAMPLE):  # on one line, so that it can be copied
                command = english.removeprefix(EXAMPLE)
                general = self._words.translate(Phrase("Example: {command}", command=command))
                lines = [general if own == english else own]
            else:
                lines = _wrapped(own, self.width - len(margin))
            blocks.append("".join(f"{margin}{line}\n" for line in lines))
        self.write("\n".join(blocks))

    def write_dl(self, rows: Iterable[tuple[str, str]], col_max: int = 30, col_spacing: int = 2) -> None:
        rows = [(" " * self.current_indent + term, self._meaning(term, text)) for term, text in rows]
        widest = min(max(len(term) for term, _ in rows), self.current_indent + col_max)
        column = widest + col_spacing
        for term, text in rows:
            start = term.ljust(column) if len(term) <= widest else f"{term}\n{' ' * column}"
            self.write(
                (start + f"\n{' ' * column}".join(_wrapped(text, self.width - column))).rstrip() + "\n"
            )

    def _meaning(self, term: str, text: str) -> str:
        """From the source, since click has cut a command's help short, and added a default to an option's."""
        context, command = self._context, self._context.command
        if isinstance(command, click.Group) and (listed := command.get_command(context, term)):
            return self._words.translate(paragraphs(listed.help or "")[0])
        for parameter in command.get_params(context):
            if isinstance(parameter, click.Option) and parameter.get_help_record(context) == (term, text):
                english = parameter.help or ""
                return self._words.translate(english) + text.removeprefix(english).replace("  ", " ")
        return text


def _wrapped(text: str, width: int) -> list[str]:
    lines = [""]
    for piece in _pieces(text):
        if lines[-1] and columns(lines[-1] + piece.rstrip()) > width:
            lines.append("")
        lines[-1] += piece
    return [line.strip() for line in lines]


def _pieces(text: str) -> list[str]:
    """What no line break may part: a word, `code`, [a default] or a wide character, with its punctuation."""
    pieces: list[str] = []
    for piece in re.findall(r"`[^`]*`|\[[^]]*]|[!-~]+|.", text):
        closes = len(piece) == 1 and category(piece) in ("Zs", "Po", "Pe", "Pf")
        if pieces and (closes or category(pieces[-1][-1]) in ("Ps", "Pi")):
            pieces[-1] += piece
        else:
            pieces.append(piece)
    return pieces


def columns(text: str) -> int:
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)
