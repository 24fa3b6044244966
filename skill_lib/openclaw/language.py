"""The language of a command line, for what is said before a workspace is open, or when it cannot be."""

import sys
from collections.abc import Sequence
from itertools import pairwise

from skill_lib.openclaw.config import host_state, host_workspace
from skill_lib.store.errors import Unreadable
from skill_lib.store.places import find_root
from skill_lib.store.words import LANGUAGES, Words, locale_language, words_of


def words_for(arguments: Sequence[str] | None = None) -> Words:
    """That of `--lang`, else the workspace's, else the locale's. It changes nothing, and never fails."""
    arguments = sys.argv[1:] if arguments is None else arguments
    if (lang := _option("--lang", arguments).lower()) in LANGUAGES:
        return Words(lang)
    try:
        return words_of(find_root(_option("--workspace", arguments)) or host_workspace())
    except Unreadable:
        return words_of(host_state() / "workspace")
    except (OSError, TypeError, RuntimeError):  # the current folder is gone, or the host names no path
        return Words(locale_language())


def _option(name: str, arguments: Sequence[str]) -> str:
    words = [part for word in arguments for part in word.split("=", word.startswith(f"{name}="))]
    return next((value for word, value in pairwise(words) if word == name), "")
