#!/usr/bin/env python3
"""memory-enhancer's standard script: search by meaning too, once `setup` has installed that. Try --help."""

import os
import runpy
import sys

# That script puts the skill on the import path.
runpy.run_path(os.path.join(os.path.dirname(os.path.realpath(__file__)), "memory_enhancer_edge.py"))

from skill_lib.bootstrap.packages import Packages  # noqa: E402
from skill_lib.enhancer.api import MemoryEnhancer  # noqa: E402
from skill_lib.openclaw.config import host_state  # noqa: E402
from skill_lib.openclaw.language import words_for  # noqa: E402
from skill_lib.store.errors import MemorySystemError  # noqa: E402
from skill_lib.store.phrase import Phrase  # noqa: E402

__all__ = ["MemoryEnhancer"]

try:
    Packages(host_state(), words_for).prepare()
except MemorySystemError as error:
    words_for().print_warning(Phrase("Searching by keywords alone. {error}", error=error))

if __name__ == "__main__":
    from skill_lib.enhancer.script import main

    sys.exit(main(MemoryEnhancer))
