"""Models that lack one fold of the examples, so that later stages learn how they do on new text."""

import shutil
from contextlib import contextmanager

from skill_lib.store.places import user_cache
from skill_lib.text.learned import model, statements

SHIPPED = model.FOLDER


def folder_of(fold):
    folder = user_cache() / "training" / f"without-{fold}"
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("cues.txt", "words.txt"):
        shutil.copy(SHIPPED / name, folder)
    return folder


@contextmanager
def without(fold):
    try:
        yield _use(folder_of(fold))
    finally:
        _use(SHIPPED)


def _use(folder):
    model.FOLDER = folder
    model.model.cache_clear()
    statements.alone.cache_clear()
