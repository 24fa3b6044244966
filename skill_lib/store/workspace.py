"""One agent's folder: the door through which every note is read and written."""

import json
import os
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from datetime import datetime, timezone, tzinfo
from functools import cached_property
from pathlib import Path
from typing import Any

from skill_lib.store import disk, layout, limits
from skill_lib.store.edits import decode, encode_edit, with_lf
from skill_lib.store.errors import (
    BadInput,
    MemorySystemError,
    OverLimit,
    Unavailable,
    Unreadable,
    named_os_errors,
    os_reason,
)
from skill_lib.store.links import require_reachable
from skill_lib.store.notices import Notices
from skill_lib.store.phrase import Phrase
from skill_lib.store.settings import Config
from skill_lib.store.timeline import Timeline
from skill_lib.store.words import DEFAULT_LANGUAGE, Words, locale_language, words_of
from skill_lib.store.writer import Writer
from skill_lib.text.dates import zone_named

Clock = Callable[[], datetime]
Progress = Callable[[int, int], object]  # told how much is done, and of how much


class Workspace:
    def __init__(
        self,
        root: str | os.PathLike[str],
        clock: Clock | None = None,
        on_warning: Callable[[str], None] | None = None,
        host_zone: Callable[[], str] = str,
    ) -> None:
        require_reachable(Path(root).expanduser())
        self.root = Path(root).expanduser().resolve()
        if self.root.is_file():
            raise BadInput(Phrase("{path} is a file.", path=self.root), "Name the workspace's folder.")
        self.clock = clock or (lambda: datetime.now(timezone.utc))
        self._on_warning = on_warning or (lambda message: self.words_or_default.print_warning(message))
        self._warned: set[str] = set()
        self._ask_host_zone = host_zone
        self.notices = Notices(self.clock)
        self.timeline = Timeline(self)
        self.writer: Writer = Writer(self.root, self.now, self.timeline.settled)
        self.path = self.writer.path
        self.move = self.writer.move
        self.unjournalled = self.writer.unjournalled
        self.revision = self.writer.revision
        self.config = Config(self.writer)
        try:
            self.writer.recover()
        except MemorySystemError as error:
            self.warn(Phrase("An interrupted change could not be taken back yet. {error}", error=error))

    @property
    def is_set_up(self) -> bool:
        return os.path.isfile(self.root / layout.CONFIG)

    @property
    def words(self) -> Words:
        lang = self.config.chosen().get("lang")
        return Words(lang or (DEFAULT_LANGUAGE if self.is_set_up else locale_language()))

    @property
    def words_or_default(self) -> Words:
        """For telling of a fault, which may be in the settings themselves."""
        try:
            return self.words
        except MemorySystemError:
            return words_of(self.root)

    def say(self, key: str, /, **values: object) -> str:
        return self.words.say(key, **values)

    def translate(self, message: str | Exception) -> str:
        return self.words_or_default.translate(message)

    def warn(self, message: str) -> None:
        """Tell the owner, once: through the caller now, and beside their next prompt."""
        if (message := self.translate(message)) not in self._warned:
            self._warned.add(message)
            self.notices.add(message)
            self._on_warning(message)

    @property
    def zone(self) -> tzinfo | None:
        """The owner's zone; None is the system's."""
        return zone_named(name) if (name := self.config["timezone"]) else self._host_zone

    def now(self) -> datetime:
        return self.local(None)

    def local(self, moment: datetime | None) -> datetime:
        """`moment`, or now, in the owner's zone. One with no zone, as in a note, is taken to be in it."""
        moment, zone = moment or self.clock(), self.zone
        return moment.replace(tzinfo=zone) if zone and not moment.tzinfo else moment.astimezone(zone)

    def cache_dir(self) -> Path:
        with named_os_errors():
            self.writer.make_own_folder()
            self.path(layout.CACHE).mkdir(mode=0o700, exist_ok=True)
        return self.path(layout.CACHE)

    def read(self, relative: str) -> str:
        """A note's text with LF line ends; empty if the note is missing."""
        try:
            _check_size(relative, self.path(relative).stat().st_size)
            return decode(disk.read(self.path(relative)) or b"", relative)
        except FileNotFoundError:
            require_reachable(self.path(relative))
            return ""
        except OSError as error:
            fix = "Make it a file that this user may read."
            raise Unreadable(
                Phrase("{path} cannot be read: {why}.", path=relative, why=os_reason(error)), fix
            ) from error

    def read_what_can_be(self, relative: str) -> tuple[str, str]:
        """As `read`, with what is wrong with the file. A byte that is not UTF-8 costs only itself."""
        try:
            return self.read(relative), ""
        except MemorySystemError as error:
            data = error.__cause__.object if isinstance(error.__cause__, UnicodeDecodeError) else b""
            return with_lf(data.decode("utf-8-sig", "replace")), self.translate(error)

    def read_or_skip(self, relative: str) -> str:
        """As `read`, but a bad file is named in a warning and the rest go on."""
        try:
            return self.read(relative)
        except (Unreadable, OverLimit) as error:
            self.warn(str(error))
            return ""

    def change(
        self, label: str, *, quiet: bool = False, undoable: bool = True
    ) -> AbstractContextManager[None]:
        """The writes inside are one undo record, and happen whole or not at all. Inner changes join it.

        The label holds none of the owner's text. A `quiet` change leaves `revision` alone. When moving
        text, add it in the new place first. One that is not `undoable` leaves no record.
        """
        self.config.chosen()  # a damaged or newer config stops the change before it starts
        return self.writer.change(label, quiet=quiet, undoable=undoable)

    def edit(self, relative: str, edit: Callable[[str], str], *, verbatim: bool = False) -> bool:
        """Change a note by a function of its text, which may run again if someone else writes meanwhile.

        Unchanged lines keep their bytes. New ones lose their secrets, unless they are moved `verbatim`.
        """
        if relative.lower() in map(str.lower, layout.NEVER_WRITTEN):  # one file on macOS and Windows
            raise BadInput(
                Phrase("memory-system never writes {path}.", path=relative), "Edit that file by hand."
            )

        def rewrite(data: bytes | None) -> bytes | None:
            old = decode(data or b"", relative)
            new = edit(old)
            if new == old:
                return data
            edited = encode_edit(data or b"", old, new, verbatim=verbatim)
            _check_size(relative, len(edited))
            return edited

        with suppress(OSError):
            _check_size(relative, self.path(relative).stat().st_size)
        changed = self.writer.rewrite(relative, rewrite)
        if changed:
            with suppress(Unavailable):  # the note is saved, and the next write tries again
                self.timeline.note()
        return changed

    def append(self, relative: str, text: str, *, header: str = "", verbatim: bool = False) -> None:
        """Add lines at the end. A missing or empty note starts with `header`."""
        # A step of its own, so that undoing the first entry leaves the title over later ones.
        self.edit(relative, lambda old: old or header)
        self.edit(relative, lambda old: (old and old.removesuffix("\n") + "\n") + text, verbatim=verbatim)

    def size_as(self, relative: str, text: str) -> int:
        """The bytes that a note would take if it read as `text`, with its own BOM and line ends."""
        data = disk.read(self.path(relative)) or b""
        return len(encode_edit(data, decode(data, relative), text, verbatim=False))

    def write_bytes(self, relative: str, data: bytes) -> bool:
        return self.writer.rewrite(relative, lambda _: data)

    def remove(self, relative: str) -> bool:
        return self.writer.rewrite(relative, lambda _: None)

    def load_state(self, name: str) -> dict[str, Any]:
        """Cursors and counters. A missing or ruined file is a fresh start."""
        with suppress(ValueError, OSError, RecursionError):
            state = json.loads(disk.read(self.path(f"{layout.STATE}/{name}.json")) or b"{}")
            return state if isinstance(state, dict) else {}
        return {}

    def save_state(self, name: str, state: dict[str, Any]) -> None:
        """Not journalled, so an undo leaves it. It holds none of the owner's text: `forget` skips it."""
        with self.unjournalled():
            self.write_bytes(f"{layout.STATE}/{name}.json", json.dumps(state).encode())

    @cached_property
    def _host_zone(self) -> tzinfo | None:
        try:
            return zone_named(name) if (name := self._ask_host_zone()) else None
        except (Unreadable, ValueError) as error:
            self.warn(
                Phrase("The host's time zone is unknown, so the system's is used: {error}", error=error)
            )
            return None


def _check_size(relative: str, size: int) -> None:
    if size > limits.NOTE_BYTES:
        raise OverLimit(
            Phrase(
                "{path} is too large: {size:,} bytes, and a note may have {limit:,}.",
                path=relative,
                size=size,
                limit=limits.NOTE_BYTES,
            ),
            "Split it into smaller files, or name it in the setting index.exclude.",
        )


def read_text_file(file: Path) -> str:
    """A file that the owner named, under the same limit as a note."""
    if file.stat().st_size > limits.NOTE_BYTES:
        raise OverLimit(
            Phrase("{path} has over {limit:,} bytes.", path=file, limit=limits.NOTE_BYTES),
            "Split it into smaller files.",
        )
    return decode(file.read_bytes(), str(file))
