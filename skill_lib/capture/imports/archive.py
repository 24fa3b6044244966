"""The conversations in a data export, one at a time: from its zip, its unpacked folder or its JSON."""

import io
import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from skill_lib.store.errors import BadInput, OverLimit, Unreadable
from skill_lib.store.limits import CONVERSATION_CHARS
from skill_lib.store.phrase import Phrase

_PART = re.compile(r"(?i)(?:^|/)conversations(?:-\d+)?\.json$")  # a large export has several
_DECODER, _NEXT_ITEM = json.JSONDecoder(), re.compile(r"[^\s,]")
_BUFFER_CHARS = 1 << 20
_TOKEN_CHARS = 16  # an error this near the buffer's end may be only a word or an escape that it cuts
_NEITHER = "{path} is neither a zip nor JSON in UTF-8."
_DOWNLOAD_AGAIN = "Download the export again. Nothing was imported."
GIVE_AN_EXPORT = "Give the zip that ChatGPT or Claude sent, or the conversations.json in it."


def conversations_in(file: Path) -> Iterator[tuple[object, int, int]]:
    """Each with how many bytes have been read, and of how many."""
    with ExitStack() as stack:
        try:
            parts = _parts(file, stack)
            done, total = 0, sum(size for _, size in parts)
            for part, size in parts:
                with part.open("rb") as stream, io.TextIOWrapper(stream, "utf-8-sig") as text:
                    for conversation in _items(text, file):
                        yield conversation, done + stream.tell(), total
                done += size
        except BadInput:
            raise
        except (zipfile.BadZipFile, zlib.error, EOFError) as error:
            raise Unreadable(
                Phrase("{path} is a cut-off or damaged zip.", path=file), _DOWNLOAD_AGAIN
            ) from error
        except ValueError as error:
            if isinstance(error, UnicodeDecodeError) and error.reason != "unexpected end of data":
                raise Unreadable(Phrase(_NEITHER, path=file), GIVE_AN_EXPORT) from error
            raise Unreadable(
                Phrase("The JSON in {path} is cut off or damaged.", path=file), _DOWNLOAD_AGAIN
            ) from error
        except RecursionError:
            raise OverLimit(
                Phrase("{path} is nested far deeper than any export.", path=file), GIVE_AN_EXPORT
            ) from None
        except RuntimeError as error:  # how zipfile tells of a password, or of a compression that it lacks
            cause = Phrase("{path} has a password, or is packed in an unusual way.", path=file)
            raise Unreadable(cause, "Unpack it, and give the folder.") from error


def _parts(file: Path, stack: ExitStack) -> list[tuple[Path | zipfile.Path, int]]:
    """Each with its size."""
    parts: list[tuple[Path | zipfile.Path, int]]
    if file.is_dir():
        inside = sorted(file.glob("conversations*")) or sorted(file.glob("*/conversations*"))
        parts = [(each, each.stat().st_size) for each in inside if _PART.search(each.name)]
    elif stack.enter_context(file.open("rb")).read(2) == b"PK":  # `is_zipfile` says no to a cut-off one
        packed = stack.enter_context(zipfile.ZipFile(file))
        members = (member for member in packed.infolist() if _PART.search(member.filename))
        parts = [(zipfile.Path(packed, member.filename), member.file_size) for member in members]
    else:
        return [(file, file.stat().st_size)]
    if not parts:
        cause = Phrase("{path} holds no conversations.json.", path=file)
        raise BadInput(
            cause, "If it holds other zips, unpack it and import those. Else it is no chat export."
        )
    return parts


def _items(text: IO[str], file: Path) -> Iterator[object]:
    """Of the list that the text is. ijson gives up on half an emoji, which a chat may have."""
    buffer, at = text.read(_BUFFER_CHARS).lstrip(), 1
    if buffer.startswith("{"):
        raise BadInput(Phrase("{path} is not a list of conversations.", path=file), GIVE_AN_EXPORT)
    if not buffer.startswith("["):
        raise BadInput(Phrase(_NEITHER, path=file), GIVE_AN_EXPORT)
    while True:
        at = found.start() if (found := _NEXT_ITEM.search(buffer, at)) else len(buffer)
        if buffer.startswith("]", at):
            return
        try:
            item, at = _DECODER.raw_decode(buffer, at)
            yield item
        except json.JSONDecodeError as error:
            may_go_on = error.msg.startswith("Unterminated") or len(buffer) - error.pos < _TOKEN_CHARS
            buffer, at = buffer[at:], 0
            if may_go_on and len(buffer) >= CONVERSATION_CHARS:
                cause = "A conversation in {path} has over {limit:,} characters."
                fix = "Delete that chat where it was held, and export again."
                raise OverLimit(Phrase(cause, path=file, limit=CONVERSATION_CHARS), fix) from None
            wanted = min(max(len(buffer), _BUFFER_CHARS), CONVERSATION_CHARS - len(buffer))
            if not (may_go_on and (more := text.read(wanted))):
                raise
            buffer += more
