"""Whom the host's settings and ours name as the owner, and who else may write to the agent."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from skill_lib.openclaw.config import enabled_channels, host_setting, host_state, mapping
from skill_lib.store.errors import Unreadable
from skill_lib.store.state import HookState
from skill_lib.store.workspace import Workspace
from skill_lib.text import lexicon

WECHAT = "openclaw-weixin"
_CHANNEL_PREFIX = re.compile(r"(?!user:)([^\W\d][\w-]*):(.+)")
_ID_DECORATION = re.compile(r"^(?:user:|<@!?|\+)|(?:>|@s\.whatsapp\.net)$")
_HTTP_APIS = ("chatCompletions", "responses")


def is_owner(channel: str, sender: str, owners: Iterable[str]) -> bool:
    """An owner named without a channel has that id on every channel, as in the host."""
    channel = _canonical(channel)
    wanted = _bare_id(_split(_on_channel(channel, sender))[1])
    return bool(wanted) and any(
        on in ("", channel) and _bare_id(name) == wanted for on, name in map(_split, owners)
    )


def channel_of(person: str) -> str:
    return _split(person)[0]


def is_team_gateway() -> bool:
    """Whether people sign in to the gateway under their own names, so that not all who reach it own it."""
    with suppress(Unreadable):
        return bool(host_setting("gateway.roles")) or host_setting("gateway.auth.mode") == "trusted-proxy"
    return True


def open_to_strangers(workspace: Workspace, *, for_certain: bool = False) -> list[str]:
    """The channels on which someone else may be able to start a direct chat, or has.

    `for_certain` keeps only those that the settings leave open: a pairing may never have been approved.
    """
    owners = owner_ids(workspace)
    found = [
        channel
        for channel, settings in enabled_channels().items()
        for account in _accounts(settings)
        if _admits_others(channel, account, owners) and not (for_certain and _needs_pairing(channel, account))
    ]
    if is_team_gateway():
        found.append("webchat")
    endpoints = mapping(host_setting("gateway.http.endpoints"))
    if any(mapping(endpoints.get(api)).get("enabled") for api in _HTTP_APIS) and "api:caller" not in owners:
        found.append("api")
    seen = [] if for_certain else [sender.partition(":")[0] for sender in strangers_seen(workspace)]
    return list(dict.fromkeys(found + seen))


def strangers_seen(workspace: Workspace) -> list[str]:
    """Those whose direct messages got no memory, but for any who have been named as the owner since."""
    owners, seen = owner_ids(workspace), HookState.load(workspace).skipped_senders
    return [sender for sender in seen if not is_owner(*sender.partition(":")[::2], owners)]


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
        channel, person = _split(owner)
        if channel in channels:
            chats.append(f"{channel}:{person}")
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

    if people := _wechat_logins():
        yield people, False


def _accounts(channel: dict[str, Any]) -> list[dict[str, Any]]:
    """The settings of each account, which inherits its channel's. Those hold for an unnamed one too."""
    named = [channel | mapping(account) for account in mapping(channel.get("accounts")).values()]
    return [account | mapping(account.get("dm")) for account in (channel, *named)]


def _admits_others(channel: str, account: dict[str, Any], owners: list[str]) -> bool:
    """Under `pairing`, the default, the host keeps the approved senders where we do not look."""
    policy = account.get("dmPolicy") or account.get("policy")
    if account.get("enabled") is False or policy == "disabled":
        return False
    listed = account.get("allowFrom") or []
    is_closed = policy == "allowlist" and channel != WECHAT  # whose plugin heeds no policy
    return not (is_closed and all(is_owner(channel, str(person), owners) for person in listed))


def _needs_pairing(channel: str, account: dict[str, Any]) -> bool:
    policy = account.get("dmPolicy") or account.get("policy") or "pairing"
    return policy == "pairing" and channel != WECHAT and len(account.get("allowFrom") or ()) <= 1


def _wechat_logins() -> list[str]:
    """Whoever scanned the QR code of each account. Nothing else is kept of these files."""
    people = []
    for file in sorted((host_state() / WECHAT / "accounts").glob("*.json")):
        with suppress(OSError, ValueError, LookupError, TypeError):
            people.append(f"{WECHAT}:{json.loads(file.read_bytes())['userId']}")
    return list(dict.fromkeys(people))


def _people(entries: object) -> list[str]:
    """A wildcard, an access group or a variable that is not set names no one."""
    names = [str(entry).strip() for entry in entries] if isinstance(entries, (list, tuple)) else []
    return [name for name in names if name and not re.search(r"\*|^accessGroup:|\$\{", name)]


def _on_channel(channel: str, person: str) -> str:
    named_channel, name = _split(person)
    return f"{channel}:{name if named_channel == channel else person}"


def _split(person: str) -> tuple[str, str]:
    match = _CHANNEL_PREFIX.fullmatch(person.lower())
    if not match:
        return "", person
    return _canonical(match[1]), person[match.start(2) :]


def _canonical(channel: str) -> str:
    return lexicon.table("channel_names").get(channel.lower(), channel.lower())


def _bare_id(name: str) -> str:
    return _ID_DECORATION.sub("", name.strip().lower())
