#!/usr/bin/env python3
"""`openclaw-mem` for someone who has installed nothing: python3 scripts/mem.py --help"""

import os
import sys

if __name__ == "__main__":
    if sys.version_info < (3, 10):  # noqa: UP036 (this file must run on older ones to say so)
        sys.exit("Error: memory-system needs Python 3.10 or newer. Run this with a newer python3.")

    home = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
    if not os.path.isdir(os.path.join(home, "skill_lib")):  # in a wheel, this is skill_lib/pack
        home = os.path.dirname(os.path.dirname(home))
    if home not in sys.path:
        sys.path.insert(0, home)

    sys.dont_write_bytecode = True
    from skill_lib.bootstrap import resume_caching

    resume_caching()
    from skill_lib.bootstrap.packages import Packages
    from skill_lib.openclaw.config import host_state
    from skill_lib.openclaw.language import words_for
    from skill_lib.store.errors import MemorySystemError

    try:
        Packages(host_state(), words_for).prepare(sys.argv[1:])
    except MemorySystemError as error:
        sys.exit(words_for().error_line(error))
    except KeyboardInterrupt:
        sys.exit(words_for().translate("Stopped. Run the command again to go on."))

    if sys.argv[1:] == ["worker"]:
        from skill_lib.openclaw import worker

        worker.main()
    else:
        from skill_lib import cli

        cli.main()
