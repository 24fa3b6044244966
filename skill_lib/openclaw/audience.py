"""Who may see memory and add to it: the owner, in private, and no one else."""

import re
from collections.abc import Iterable, Iterator
from enum import Enum
from typing import NamedTuple

from skill_lib.openclaw.config import enabled_channels, host_setting, mapping
from skill_lib.store.workspace import Workspace

# The host's own surfaces, which only someone with the gateway's credentials can reach.
_OPERATOR_CHANNELS = ("", "webchat", "cli", "tui")
_SHARED_KEY = re.compile(r":(?:group|channel):")
_MACHINE_KEY = re.compile(r"(?:^|:)(?:cron|hook|acp|voice):|:heartbeat$|internal-session-effects|incognito-")
_CHANNEL_PREFIX = re.compile(r"(?!user:)([a-z][\w-]*):(.+)")
_CHANNEL_ALIASES = {"tg": "telegram", "lark": "feishu"}
_ID_DECORATION = re.compile(r"^(?:user:|<@!?|\+)|(?:>|@s\.whatsapp\.net)$")


class Audience(Enum):
    OWNER = "owner"
    STRANGER = "stranger"  # a direct message from someone who is not known to be the owner
    SHARED = "shared"
    SUBAGENT = "subagent"
    MACHINE = "machine"  # cron, heartbeat, another session, incognito, or anything unidentified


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


def sender_id(origin: Origin) -> str:
    return f"{origin.channel}:{origin.sender}"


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
    if origin.channel in _OPERATOR_CHANNELS:
        return Audience.OWNER
    if not origin.sender or origin.chat_type != "direct":
        return Audience.MACHINE
    return Audience.OWNER if is_owner(origin.channel, origin.sender, owners) else Audience.STRANGER


def is_owner(channel: str, sender: str, owners: Iterable[str]) -> bool:
    """An owner named without a channel has that id on every channel, as in the host."""
    channel = channel.lower()
    wanted = _bare_id(_split(_on_channel(channel, sender))[1])
    return any(on in ("", channel) and _bare_id(name) == wanted for on, name in map(_split, owners))


def owner_ids(workspace: Workspace) -> list[str]:
    """Such as `telegram:42`: those in our setting `owners`, then those whom the host names."""
    return list(dict.fromkeys([*_people(workspace.config["owners"]), *host_owner_ids()]))


def host_owner_ids() -> list[str]:
    named = _people(host_setting("commands.ownerAllowFrom"))
    return named or [people[0] for people, is_open in _allow_lists() if len(people) == 1 and not is_open]


def owner_chats(workspace: Workspace) -> list[str]:
    """The owner's direct chats, each as `channel:id`."""
    channels = list(enabled_channels())
    chats = []
    for owner in owner_ids(workspace):
        channel, _, person = owner.partition(":")
        if channel.lower() in channels and person:
            chats.append(f"{channel.lower()}:{person}")
        elif ":" not in owner and len(channels) == 1:
            chats.append(f"{channels[0]}:{owner}")
    return chats


def allowed_senders() -> list[str]:
    """Everyone on the host's allow-lists for direct chats, each as `channel:id`."""
    return list(dict.fromkeys(person for people, _ in _allow_lists() for person in people))


def _allow_lists() -> Iterator[tuple[list[str], bool]]:
    """Each list of each channel and account, and whether it lets in others besides."""
    for channel, settings in mapping(host_setting("channels")).items():
        accounts = mapping(mapping(settings).get("accounts"))
        for account in map(mapping, (settings, *accounts.values())):
            entries = account.get("allowFrom") or mapping(account.get("dm")).get("allowFrom")
            if people := _people(entries):
                yield [_on_channel(channel, person) for person in people], len(people) < len(entries or ())


def _people(entries: object) -> list[str]:
    """A wildcard or an access group names no one."""
    names = [str(entry).strip() for entry in entries] if isinstance(entries, (list, tuple)) else []
    return [name for name in names if name and "*" not in name and not name.startswith("accessGroup:")]


def _on_channel(channel: str, person: str) -> str:
    named_channel, name = _split(person)
    return f"{channel}:{name if named_channel == channel else person}"


def _split(person: str) -> tuple[str, str]:
    match = _CHANNEL_PREFIX.fullmatch(person.lower())
    if not match:
        return "", person
    return _CHANNEL_ALIASES.get(match[1], match[1]), person[match.start(2) :]


def _bare_id(name: str) -> str:
    return _ID_DECORATION.sub("", name.strip().lower())
