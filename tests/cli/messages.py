"""Finds the English that the owner can be shown: in the source, and in the commands' help."""

import ast
import re
from collections.abc import Iterator
from functools import cache

import click

from skill_lib.cli import cli
from skill_lib.cli.translation import paragraphs
from skill_lib.store.places import PACK

SOURCES = [*sorted((PACK / "skill_lib").rglob("*.py")), *sorted((PACK / "scripts").glob("mem*.py"))]
# The calls whose text is shown, besides those that are raised.
SHOWN = {"Phrase", "warn", "_warn", "print_warning", "translate", "fail", "failure", "miss", "progress"}
NAMING = {"checked", "checked_row", "checked_lines", "Remote"}  # they take a name, such as "The text"
SENTENCE = re.compile(r"(?s)[^#(].*[A-Za-z] [a-z`].*[^.]\.|[A-Z][a-z]+ .*\.|The [a-z' ]+")
# The first is said where our code cannot run, and the second by a child process, among its libraries' errors.
UNTRANSLATED = {
    "Error: memory-system needs Python 3.10 or newer. Run this with a newer python3.",
    "it is a X model, and only BERT and XLM-RoBERTa run here",
}


@cache
def nodes() -> list[tuple[str, ast.AST]]:
    """With their files; without docstrings, help texts and the settings' descriptions, which are for docs."""

    def walk(node):
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        is_help = isinstance(node, ast.keyword) and node.arg == "help"
        if not (is_docstring or is_help or called(node) in ("Setting", "AttributeError")):
            yield node
            for child in ast.iter_child_nodes(node):
                if not (isinstance(node, ast.JoinedStr) and isinstance(child, ast.Constant)):
                    yield from walk(child)

    return [
        (file.relative_to(PACK).as_posix(), node)
        for file in SOURCES
        for node in walk(ast.parse(file.read_bytes()))
    ]


def called(node: ast.AST | None) -> str:
    return getattr(node.func, "id", getattr(node.func, "attr", "")) if isinstance(node, ast.Call) else ""


def literals() -> set[str]:
    return {node.value for _, node in nodes() if isinstance(node, ast.Constant) and type(node.value) is str}


def arguments_shown() -> Iterator[tuple[str, ast.expr]]:
    for file, node in nodes():
        if isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call):
            is_class = called(node.exc)[:1].isupper()
            yield from ((file, argument) for argument in node.exc.args if is_class)
        elif called(node) in SHOWN:
            yield from ((file, argument) for argument in node.args)
        elif called(node) in NAMING:
            yield from ((file, each) for each in [*node.args[1:], *(named.value for named in node.keywords)])


def messages() -> set[str]:
    """Every sentence in the source, and the fragments that are passed to where they are shown."""
    passed = {each.value for _, each in arguments_shown() if isinstance(each, ast.Constant)}
    fragments = {text for text in passed if isinstance(text, str) and re.search(r"[a-z}] |^[A-Z]", text)}
    return (fragments | set(filter(SENTENCE.fullmatch, literals()))) - UNTRANSLATED


def joined_messages() -> list[str]:
    """Those made by an f-string, `+`, `%` or `format`, which leave nothing to look up."""

    def text_of(node):
        if isinstance(node, ast.JoinedStr):
            return "".join(part.value if isinstance(part, ast.Constant) else "X" for part in node.values)
        if isinstance(node, ast.BinOp):
            return text_of(node.left) + text_of(node.right)
        if called(node) == "format":
            return text_of(getattr(node.func, "value", None))
        return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else "X"

    shown = {id(each) for _, each in arguments_shown()}
    return [
        f"{file}:{node.lineno}"
        for file, node in nodes()
        if not isinstance(node, ast.Constant)
        and re.search("[a-z] | [a-z]", text := text_of(node))
        and text not in UNTRANSLATED
        and (id(node) in shown or SENTENCE.fullmatch(text))
    ]


def commands(command: click.Command = cli, path: tuple[str, ...] = ()):
    """Each command and group, with the words that call it."""
    yield path, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from commands(command.get_command(context, name), (*path, name))


def help_texts() -> set[str]:
    texts = {click.help_option()(click.Command("any")).params[0].help}
    for _, command in commands():
        texts.update(paragraphs(command.help or ""))
        for option in command.params:
            texts.add(getattr(option, "help", None) or "")
    return texts - {""}
