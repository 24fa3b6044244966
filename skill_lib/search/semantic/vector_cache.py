"""One workspace's place in Chroma, and the files that let several processes share it."""

import os
import shutil
import time
from pathlib import Path
from typing import NamedTuple

from skill_lib.store.lock import FileLock

STORE, DRAFT = "store", "draft"  # folders of embedded Chroma; a purge copies from the first to the second
STALE_CHECK_SECONDS = 0.5  # how soon an idle process closes a store that another has changed


class VectorCache(NamedTuple):
    folder: Path
    model: str
    url: str = ""  # of a Chroma server, if any
    collection: str = "notes"
    token: str = ""  # that server's

    def lock(self, name: str, wait: float) -> FileLock:
        self.folder.mkdir(exist_ok=True)
        return FileLock(self.folder / f"{name}.lock", wait)

    def revision(self) -> bytes:
        try:
            return (self.folder / "revision").read_bytes()
        except FileNotFoundError:
            return b""

    def bump_revision(self) -> bytes:
        """Tell other processes that what they have open is out of date. Comes before the change itself."""
        revision = os.urandom(8).hex().encode()
        (self.folder / "revision").write_bytes(revision)
        return revision

    def delete(self, *names: str) -> None:
        """Windows refuses while another process has the files open, so give that one time to close them."""
        self.bump_revision()
        for folder in (self.folder / name for name in names):
            shutil.rmtree(folder, ignore_errors=True)
            if folder.exists():
                time.sleep(4 * STALE_CHECK_SECONDS)
                shutil.rmtree(folder)
