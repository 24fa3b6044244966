#!/usr/bin/env python3
"""memory-enhancer's edge script: keyword search with the standard library alone. Try --help."""

import gc
import os
import sys

if __name__ == "__main__":
    gc.disable()  # one short run makes few cycles, and looking for them costs it milliseconds

_home = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
if not os.path.isdir(os.path.join(_home, "skill_lib")):  # in a wheel, this is skill_lib/pack
    _home = os.path.dirname(os.path.dirname(_home))
if _home not in sys.path:
    sys.path.insert(0, _home)

sys.dont_write_bytecode = True
from skill_lib.bootstrap import resume_caching  # noqa: E402

resume_caching()
from skill_lib.enhancer.api import MemoryEnhancerEdge  # noqa: E402

__all__ = ["MemoryEnhancerEdge"]

if __name__ == "__main__":
    from skill_lib.enhancer.script import main

    code = main(MemoryEnhancerEdge)
    gc.freeze()  # or the interpreter looks once more as it ends
    sys.exit(code)
