"""The private environment. A script starts here, before it imports any dependency."""

import io
import os
import sys

from skill_lib.store.places import PACK, user_cache


def resume_caching() -> None:
    """Keeps `__pycache__` out of a ClawHub install: an update takes it for the owner's edits, and refuses.

    A script sets `sys.dont_write_bytecode` before its first import of ours, then calls this.
    """
    if (PACK / ".clawhub").is_dir():
        sys.pycache_prefix = os.environ["PYTHONPYCACHEPREFIX"] = str(user_cache() / "bytecode")
    sys.dont_write_bytecode = bool(sys.flags.dont_write_bytecode)


def print_utf8() -> None:
    """Whatever the locale says, callers and modern terminals read UTF-8."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
