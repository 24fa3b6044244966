"""Who may see memory and add to it: the owner, in private, and no one else."""

import re
from collections.abc import Iterable
from enum import Enum
from typing import NamedTuple

from skill_lib.openclaw.people import WECHAT, channel_of, is_owner, is_team_gateway

# The host's own surfaces, which only someone who has signed in to the gateway can reach.
_OWN_CHANNELS = ("", "webchat", "cli", "tui", "node")
# No person: the profile that all holders of the gateway's secret share, or the name of a program.
NO_PERSON = re.compile(r"|gateway-(?:owner|client)|cli|node-host|webchat(?:-ui)?|openclaw-[a-z-]+")
_SHARED_KEY = re.compile(r":(?:group|channel):")
_MACHINE_KEY = re.compile(r"(?:^|:)(?:cron|hook|voice):|:heartbeat$|internal-session-effects|incognito-")
_API_KEY = re.compile(r"(?:^|:)open(?:ai|responses)(?:-user)?:")


class Audience(Enum):
    OWNER = "owner"
    STRANGER = "stranger"  # a direct message from someone who is not known to be the owner
    SHARED = "shared"
    SUBAGENT = "subagent"
    MACHINE = "machine"  # cron, heartbeat, another session or incognito


class Origin(NamedTuple):
    """What the host says of where one message came from."""

    session_key: str
    chat_type: str = ""
    spawned_by: str = ""
    # Empty for the terminal, even when it writes into a session that a channel also uses.
    channel: str = ""
    sender: str = ""
    trigger: str = "user"
    provenance: str = ""
    chat_id: str = ""
    is_admin: bool = False  # of the gateway; it counts only on the host's own surfaces


def speaker(origin: Origin) -> tuple[str, str]:
    """The channel, and the sender as `owners` would name them there; empty if no one can be named."""
    if origin.channel == "api" or _API_KEY.search(origin.session_key.lower()):
        return "api", "caller"
    if origin.channel in _OWN_CHANNELS:
        return "webchat", "" if NO_PERSON.fullmatch(origin.sender) else origin.sender
    # WeChat's plugin names no sender, and has direct chats alone, each named after its peer.
    return origin.channel, origin.sender or (origin.chat_id if origin.channel == WECHAT else "")


def sender_id(origin: Origin) -> str:
    return ":".join(speaker(origin))


def audience(origin: Origin, owners: Iterable[str]) -> Audience:
    key = origin.session_key.lower()
    if not key or _MACHINE_KEY.search(key) or origin.trigger != "user":
        return Audience.MACHINE
    if ":subagent:" in key or origin.spawned_by:
        return Audience.SUBAGENT
    if origin.provenance not in ("", "external_user"):
        return Audience.MACHINE
    if origin.chat_type not in ("", "direct") or _SHARED_KEY.search(key):
        return Audience.SHARED
    if origin.channel not in (*_OWN_CHANNELS, "api") and not origin.chat_type:
        return Audience.MACHINE
    return Audience.OWNER if is_from_owner(origin, list(owners)) else Audience.STRANGER


def is_from_owner(origin: Origin, owners: list[str]) -> bool:
    """Whoever else may be listening."""
    channel, sender = speaker(origin)
    if channel != "webchat":
        return is_owner(channel, sender, owners)
    if not sender:
        return origin.is_admin or origin.sender == "gateway-owner" or not is_team_gateway()
    # The host takes each of its administrators for an owner. Naming one leaves the others out.
    named = [owner for owner in owners if channel_of(owner) == channel]
    return is_owner(channel, sender, named) if named else origin.is_admin
