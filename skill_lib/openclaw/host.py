"""OpenClaw as a `Host`.

Every `Memory` has one, so this imports only what a search needs. Each method's own import would add 3 to
40 ms to every command.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from skill_lib.openclaw.config import host_setting, host_workspace
from skill_lib.store.errors import Unreadable
from skill_lib.store.workspace import Workspace

if TYPE_CHECKING:
    from skill_lib.store.host import Check, PastConversation, Reply


class OpenClaw:
    def default_workspace(self) -> Path:
        return host_workspace()

    def time_zone(self) -> str:
        return str(host_setting("agents.defaults.userTimezone") or "").strip()

    def marks_shared_chats(self) -> bool:
        try:
            # With this setting a group's saved chat has the same session key as the owner's.
            return bool(host_setting("session.groupScope") != "main")
        except Unreadable:
            return False

    def shows_index_to_others(self, workspace: Workspace) -> bool:
        from skill_lib.openclaw.people import open_to_strangers

        try:
            return bool(open_to_strangers(workspace))
        except Unreadable:
            return True

    def spoken(self, message: str) -> str:
        from skill_lib.openclaw.messages import typed_text

        return typed_text(message)

    def past_conversations(self, workspace: Workspace, file: Path | None) -> Iterable[PastConversation]:
        from skill_lib.openclaw.transcripts import past_conversations

        return past_conversations(workspace, file)

    def ask_model(self, workspace: Workspace, prompt: str) -> str | Reply:
        from skill_lib.openclaw.model import ask_model

        return ask_model(workspace, prompt)

    def checks(self, workspace: Workspace, *, probe: bool) -> dict[str, Callable[[], Check]]:
        from skill_lib.openclaw.checks import host_checks

        return host_checks(workspace, probe=probe)
