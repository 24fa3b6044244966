"""The default model's vectors for training, kept in the user's cache so that a second run is quick."""

import atexit
import pickle
import tempfile
from functools import cache

import numpy as np

from skill_lib import Memory
from skill_lib.store.places import user_cache

_FILE = user_cache() / "training-vectors.pickle"


def embed(texts):
    known = _known()
    if new := [text for text in dict.fromkeys(texts) if text not in known]:
        known.update(zip(new, _embedder().embed(new).astype(np.float16), strict=True))
    return np.array([known[text] for text in texts], np.float32)


@cache
def _known():
    known = pickle.loads(_FILE.read_bytes()) if _FILE.exists() else {}
    size = len(known)
    atexit.register(lambda: len(known) > size and _FILE.write_bytes(pickle.dumps(known)))
    return known


@cache
def _embedder():
    with tempfile.TemporaryDirectory() as folder, Memory(folder, mode="standard") as memory:
        return memory.finder.embedder
