"""Finding old notes: chunks, the keyword index, vectors, ranking, and what to quote."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from skill_lib.notes.notebook import Notebook
from skill_lib.store.errors import BadInput
from skill_lib.store.phrase import Phrase
from skill_lib.store.workspace import Workspace

if TYPE_CHECKING:
    from skill_lib.notes.agenda import Event
    from skill_lib.search.finder import Finder
    from skill_lib.search.to_dos import ToDos
    from skill_lib.store.host import Host


class Library(Notebook):
    """The notes with their search and their host: all that the layers above this one work on."""

    def __init__(self, workspace: Workspace, host: Host) -> None:
        super().__init__(workspace)
        self.host = host
        self._mode: str | None = None

    @cached_property
    def finder(self) -> Finder:
        from skill_lib.search.finder import Finder  # 10 ms that `wake` and `observe` do not need

        return Finder(self, self.host, self._mode)

    @cached_property
    def _to_dos(self) -> ToDos:
        from skill_lib.search.to_dos import ToDos

        return ToDos(self)

    def to_dos(self) -> list[Event]:
        return self._to_dos.open()

    def index_is_public(self) -> bool:
        return self.host.shows_index_to_others(self.workspace)

    def catch_up(self) -> None:
        """`Memory` puts in order what has come from another machine."""

    def force_mode(self, mode: str | None) -> None:
        """Search in that mode whatever the setting. "standard" fetches the model now, or raises."""
        if mode not in (None, "edge", "standard"):
            raise BadInput(
                Phrase("There is no mode {mode!r}.", mode=mode), 'Give "edge" or "standard", or none.'
            )
        self.close()
        self._mode = mode
        if mode == "standard":
            _ = self.finder

    def close(self) -> None:
        if finder := vars(self).pop("finder", None):
            finder.close()
