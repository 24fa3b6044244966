"""The conversations in a data export, one at a time: from its zip, its unpacked folder or its JSON."""

import codecs
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO

import ijson

from skill_lib.store.errors import BadInput, OverLimit, Unreadable
from skill_lib.store.limits import CONVERSATION_BYTES, EXPORT_NESTING
from skill_lib.store.phrase import Phrase

_PART = re.compile(r"(?i)(?:^|/)conversations(?:-\d+)?\.json$")  # a large export has several
_BUFFER_BYTES = 1 << 18
_DEPTHS = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
_DOWNLOAD_AGAIN = "Download the export again. Nothing was imported."
GIVE_AN_EXPORT = "Give the zip that ChatGPT or Claude sent, or the conversations.json in it."


def conversations_in(file: Path) -> Iterator[tuple[object, int, int]]:
    """Each with how many bytes have been read, and of how many."""
    with ExitStack() as stack:
        try:
            parts = _parts(file, stack)
            done, total = 0, sum(size for _, size in parts)
            for part, size in parts:
                with part.open("rb") as stream:
                    for conversation in _items(_Bounded(stream, file), file):
                        yield conversation, done + stream.tell(), total
                done += size
        except (zipfile.BadZipFile, zlib.error, EOFError) as error:
            raise Unreadable(
                Phrase("{path} is a cut-off or damaged zip.", path=file), _DOWNLOAD_AGAIN
            ) from error
        except RuntimeError as error:  # how zipfile tells of a password, or of a compression that it lacks
            cause = Phrase("{path} has a password, or is packed in an unusual way.", path=file)
            raise Unreadable(cause, "Unpack it, and give the folder.") from error


def _parts(file: Path, stack: ExitStack) -> list[tuple[Path | zipfile.Path, int]]:
    """Each with its size."""
    parts: list[tuple[Path | zipfile.Path, int]]
    if file.is_dir():
        parts = [(each, each.stat().st_size) for each in sorted(file.iterdir()) if _PART.search(each.name)]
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


class _Bounded:
    """Stops before one conversation can fill the memory."""

    def __init__(self, stream: IO[bytes], file: Path) -> None:
        self._stream, self._file = codecs.EncodedFile(stream, "utf-8", "utf-8-sig"), file
        self.room = CONVERSATION_BYTES

    def read(self, size: int) -> bytes:
        if self.room < 0:
            cause = "A conversation in {path} has over {limit:,} bytes."
            fix = "Delete that chat where it was held, and export again."
            raise OverLimit(Phrase(cause, path=self._file, limit=CONVERSATION_BYTES), fix)
        self.room -= size
        return self._stream.read(size)


def _items(stream: _Bounded, file: Path) -> Iterator[object]:
    """`ijson.items` would do, but its time grows with the square of the nesting."""
    events, depth, builder = ijson.basic_parse(stream, buf_size=_BUFFER_BYTES), 0, ijson.ObjectBuilder()
    has_begun = False
    try:
        if not (has_begun := next(events)[0] == "start_array"):
            raise BadInput(Phrase("{path} is not a list of conversations.", path=file), GIVE_AN_EXPORT)
        for event, value in events:
            if (depth := depth + _DEPTHS.get(event, 0)) > EXPORT_NESTING:
                cause = Phrase("{path} is nested over {limit} deep.", path=file, limit=EXPORT_NESTING)
                raise OverLimit(cause, GIVE_AN_EXPORT)
            if depth >= 0:
                builder.event(event, value)
            if not depth:
                yield builder.value
                builder, stream.room = ijson.ObjectBuilder(), CONVERSATION_BYTES
    except UnicodeDecodeError as error:
        raise Unreadable(Phrase("{path} is not UTF-8 text.", path=file), GIVE_AN_EXPORT) from error
    except ijson.JSONError as error:
        if not has_begun:
            raise BadInput(Phrase("{path} is neither a zip nor JSON.", path=file), GIVE_AN_EXPORT) from error
        raise Unreadable(
            Phrase("The JSON in {path} is cut off or damaged.", path=file), _DOWNLOAD_AGAIN
        ) from error
