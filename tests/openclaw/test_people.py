import json
import os
from pathlib import Path

import pytest

from skill_lib.openclaw.audience import Audience, Origin, audience
from skill_lib.openclaw.config import host_setting
from skill_lib.openclaw.people import owner_chats, owner_ids
from skill_lib.store.errors import Unreadable

MINE = {"dmPolicy": "allowlist", "allowFrom": ["42"]}
TEAM = {"gateway": {"roles": {"default": "guest"}}}


def host_file(name, content):
    file = Path(os.environ["OPENCLAW_STATE_DIR"], name)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")


def is_served(owners=(), **origin):
    return audience(Origin("agent:main:main", "direct", **origin), owners) is Audience.OWNER


def test_includes_are_merged_as_the_host_merges_them():
    host_file("openclaw.json", {"$include": ["parts/a.json5", "parts/b.json5"], "commands": {"text": False}})
    host_file("parts/a.json5", "{commands: {ownerAllowFrom: {$include: './ids.json'}, text: true}} // mine")
    host_file("parts/b.json5", {"commands": {"ownerAllowFrom": ["slack:U1"]}})
    host_file("parts/ids.json", ["tg:42"])

    assert host_setting("commands") == {"ownerAllowFrom": ["tg:42", "slack:U1"], "text": False}


@pytest.mark.parametrize("included", ["openclaw.json", "gone.json", 7])
def test_an_include_that_cannot_be_followed_is_named(included):
    host_file("openclaw.json", {"commands": {"$include": included}})

    with pytest.raises(Unreadable, match="openclaw doctor"):
        host_setting("commands")


def test_variables_come_from_where_the_host_takes_them(workspace, monkeypatch):
    names = ["tg:${A}", "tg:${B}", "tg:${C}", "tg:${UNSET_ONE}", "tg:$${A}"]
    host_file("openclaw.json", {"env": {"vars": {"B": "0", "C": "3"}}, "commands": {"ownerAllowFrom": names}})
    host_file(".env", "A=0\nexport B='2' # mine\n")
    monkeypatch.setenv("A", "1")

    assert owner_ids(workspace) == ["tg:1", "tg:2", "tg:3"]


@pytest.mark.parametrize("alias", ["wechat", "WeChat", "weixin", "微信", "openclaw-weixin"])
def test_a_channel_goes_by_any_of_its_names(workspace, alias):
    host_file("openclaw.json", {"channels": {"openclaw-weixin": {}}})
    workspace.config.set("owners", f"{alias}:Me@im.wechat")

    assert is_served(owner_ids(workspace), channel="openclaw-weixin", chat_id="Me@im.wechat")
    assert not is_served(owner_ids(workspace), channel="openclaw-weixin", chat_id="you@im.wechat")
    assert not is_served(owner_ids(workspace), channel="telegram", chat_id="Me@im.wechat")
    assert owner_chats(workspace) == ["openclaw-weixin:Me@im.wechat"]


def test_the_one_person_who_logged_wechat_in_is_its_owner(workspace):
    host_file("openclaw-weixin/accounts/a.json", {"token": "t", "userId": "me@im.wechat"})
    host_file("openclaw-weixin/accounts/a.sync.json", {"get_updates_buf": ""})
    assert owner_ids(workspace) == ["openclaw-weixin:me@im.wechat"]

    host_file("openclaw-weixin/accounts/b.json", {"token": "t", "userId": "sister@im.wechat"})
    assert owner_ids(workspace) == []


@pytest.mark.parametrize(
    ("config", "owners", "origin", "served"),
    [
        ({}, [], {"channel": "node"}, True),
        ({}, [], {"channel": "webchat", "sender": "openclaw-ios"}, True),
        (TEAM, [], {"channel": "webchat"}, False),
        (TEAM, [], {"channel": "webchat", "sender": "gateway-owner"}, True),
        (TEAM, [], {"channel": "webchat", "sender": "p1", "is_admin": True}, True),
        (TEAM, ["webchat:p2"], {"channel": "webchat", "sender": "p1", "is_admin": True}, False),
        (TEAM, ["webchat:p2"], {"channel": "webchat", "sender": "p2"}, True),
        ({}, [], {"channel": "telegram", "sender": "7", "is_admin": True}, False),
        ({}, ["api:caller"], {"channel": "api"}, True),
    ],
)
def test_who_is_the_owner_on_the_hosts_own_surfaces(config, owners, origin, served):
    host_file("openclaw.json", config)

    assert is_served(owners, **origin) == served


@pytest.mark.parametrize(
    ("config", "is_open"),
    [
        ({}, False),
        ({"channels": {"telegram": MINE | {"groupPolicy": "open"}, "slack": {"enabled": False}}}, False),
        ({"channels": {"telegram": MINE, "discord": {"dm": {"enabled": False}}}}, False),
        ({"channels": {"telegram": MINE | {"allowFrom": ["42", "7"]}}}, True),
        ({"channels": {"telegram": MINE | {"dmPolicy": "pairing"}}}, True),
        ({"channels": {"telegram": MINE | {"accounts": {"shop": {"allowFrom": ["*"]}}}}}, True),
        ({"channels": {"openclaw-weixin": {"dmPolicy": "allowlist"}}}, True),
        ({"gateway": {"http": {"endpoints": {"responses": {"enabled": True}}}}}, True),
        (TEAM, True),
        ("{broken", True),
    ],
)
def test_our_block_tells_nothing_while_strangers_can_open_a_direct_chat(memory, root, config, is_open):
    private = ("Lin", "peanuts", "divorce")
    memory.observe("I am allergic to peanuts", "preference")
    memory.brains.set("divorce", "Lawyer", "Ada")
    host_file("openclaw.json", config)
    assert any("MEMORY.md" in fault.detail for fault in memory.health().faults) == is_open

    assert all(text in memory.wake() for text in private)
    assert [text in (root / "MEMORY.md").read_text("utf-8") for text in private] == [not is_open] * 3
    assert [text in memory.before_turn("hi").system for text in private[:2]] == [is_open] * 2
    assert not any("MEMORY.md" in fault.detail for fault in memory.health().faults)
