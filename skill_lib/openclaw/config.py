"""OpenClaw's own config file, which we only read."""

import json
import os
from functools import lru_cache
from pathlib import Path
from typing import Any

from skill_lib.store.errors import Unreadable


def host_state() -> Path:
    if chosen := os.environ.get("OPENCLAW_STATE_DIR"):
        return Path(chosen).expanduser()
    profile = os.environ.get("OPENCLAW_PROFILE", "")
    name = ".openclaw" if profile.lower() in ("", "default") else f".openclaw-{profile}"
    return Path(os.environ.get("OPENCLAW_HOME") or "~").expanduser() / name


def host_config() -> dict[str, Any]:
    """The parsed file; empty where there is no OpenClaw."""
    path = Path(os.environ.get("OPENCLAW_CONFIG_PATH") or host_state() / "openclaw.json").expanduser()
    try:
        parsed = _parse(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, ImportError, RecursionError) as error:
        raise Unreadable(
            f"OpenClaw's config {path} cannot be read ({error}).",
            "Run `openclaw doctor`; meanwhile name the workspace with --workspace.",
        ) from error
    return mapping(parsed)


def host_setting(dotted: str) -> Any:
    """One value, such as `agents.defaults.userTimezone`, or None."""
    value: Any = host_config()
    for key in dotted.split("."):
        value = mapping(value).get(key)
    return value


def host_workspace() -> Path:
    chosen = host_setting("agents.defaults.workspace") or os.environ.get("OPENCLAW_WORKSPACE_DIR")
    return Path(chosen).expanduser() if chosen else host_state() / "workspace"


@lru_cache(maxsize=1)
def _parse(text: str) -> object:
    # The format is JSON5, but the host writes plain JSON, which the standard library reads alone.
    try:
        return json.loads(text)
    except ValueError:
        import json5  # a search must run without it

        return json5.loads(text)


def mapping(value: object) -> dict[str, Any]:
    """A part of the host's JSON that should be an object, and empty if it is not."""
    return value if isinstance(value, dict) else {}


def enabled_channels() -> dict[str, dict[str, Any]]:
    channels = mapping(host_setting("channels")).items()
    return {
        name: settings
        for name, settings in channels
        if name != "defaults" and isinstance(settings, dict) and settings.get("enabled", True)
    }
