"""What `index` does and reports, and when `--adaptive` finds it worth doing."""

import json
from collections.abc import Iterable
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from skill_lib.search.index import KeywordIndex, Reader
from skill_lib.search.scanner import searchable_notes
from skill_lib.store.errors import NotFound
from skill_lib.store.phrase import Phrase
from skill_lib.store.workspace import Workspace

MANY_FILES = 10
LONG_ENOUGH = timedelta(hours=1)


class Indexed(NamedTuple):
    mode: str
    files: int
    chunks: int
    changed: int  # files added, changed or removed since the last `index`
    skipped: bool = False  # by --adaptive
    unembedded: int | None = 0  # None: embedding failed, or is left to the worker


class LastRun:
    """Searches refresh the keywords too, so what `index` last saw is kept apart from them."""

    def __init__(self, workspace: Workspace, index: KeywordIndex) -> None:
        self._index = index
        self._now = workspace.now()
        self._stamps = {path: abs(stamp) for path, stamp in searchable_notes(workspace).items()}
        last = json.loads(index.fact("last_run") or "{}")
        self.at = datetime.fromisoformat(last["at"]) if last else None
        self.changed = len({path for path, _ in self._stamps.items() ^ last.get("stamps", {}).items()})
        self.files = len(self._stamps)

    @property
    def is_due(self) -> bool:
        long_ago = self.at is None or abs(self._now - self.at) >= LONG_ENOUGH
        return self.changed > MANY_FILES or (self.changed > 0 and long_ago)

    def renew(self) -> None:
        if self.changed:
            run = {"at": self._now.isoformat(timespec="seconds"), "stamps": self._stamps}
            self._index.remember("last_run", json.dumps(run))


def notes_at(workspace: Workspace, paths: Iterable[str]) -> list[str]:
    """Paths, given from the workspace or from the current folder, as the index names them."""
    root, found = workspace.root, []
    for given in paths:
        places = (place.resolve() for place in (root / given, Path(given).expanduser()))
        names = [place.relative_to(root).as_posix() for place in places if place.is_relative_to(root)]
        names.append(Path(given).as_posix())  # a link may lead outside
        prefixes = tuple("" if name == "." else f"{name}/" for name in names)
        notes = [note for note in searchable_notes(workspace) if f"{note}/".startswith(prefixes)]
        if not notes:
            raise NotFound(
                Phrase("{given} is no searchable note or folder of {root}.", given=given, root=root),
                "Name Markdown in the workspace that the setting index.exclude does not leave out.",
            )
        found += notes
    return found


def index_figures(reader: Reader) -> dict[str, Any]:
    def counted(column: str) -> dict[str, int]:
        return dict(
            reader.select(f"{column}, count(*)", f"WHERE {column} != '' GROUP BY 1 ORDER BY 2 DESC, 1")
        )

    files, last_run = reader.files(), json.loads(reader.fact("last_run") or "{}")
    first, last = reader.select("min(date), max(date)", "WHERE date != ''")[0]
    return {
        "files": len(files),
        "chunks": reader.size(),
        "distinct_passages": reader.select("count(DISTINCT vector)")[0][0],
        "first_date": first,
        "last_date": last,
        "last_index": last_run.get("at"),
        "types": counted("type"),
        "tags": counted("tag"),
        "sources": counted("path"),
        "skipped": {path: problem for path, problem in files.items() if problem},
    }
