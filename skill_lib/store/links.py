"""A link that leads nowhere, as to a drive that is not mounted, is a fault and not a missing note."""

import os
from pathlib import Path

from skill_lib.store.errors import Unreadable
from skill_lib.store.phrase import Phrase


def dead_link(path: Path) -> Unreadable | None:
    """What is wrong, if `path` is or lies behind such a link."""
    place = os.fspath(path)
    while not os.path.lexists(place) and (parent := os.path.dirname(place)) != place:
        place = parent
    if os.path.exists(place) or not os.path.islink(place):
        return None
    return Unreadable(
        Phrase("{place} is a link to {target}, which is not there.", place=place, target=os.readlink(place)),
        "Mount that drive, or mend or delete the link. Until then nothing is read or written through it.",
    )


def require_reachable(path: Path) -> None:
    if error := dead_link(path):
        raise error
