"""OpenClaw's own config file, which we only read."""

import io
import json
import os
import re
from functools import lru_cache, reduce
from pathlib import Path
from typing import Any, cast

from skill_lib.store.errors import Unreadable
from skill_lib.store.phrase import Phrase

_INCLUDE, _INCLUDE_DEPTH = "$include", 10  # the host's own limit
_VARIABLE = r"\$(\$?)\{([A-Z_][A-Z0-9_]*)\}"


def host_state() -> Path:
    if chosen := os.environ.get("OPENCLAW_STATE_DIR"):
        return Path(chosen).expanduser()
    profile = os.environ.get("OPENCLAW_PROFILE", "")
    name = ".openclaw" if profile.lower() in ("", "default") else f".openclaw-{profile}"
    return Path(os.environ.get("OPENCLAW_HOME") or "~").expanduser() / name


def config_path() -> Path:
    return Path(os.environ.get("OPENCLAW_CONFIG_PATH") or host_state() / "openclaw.json").expanduser()


def host_setting(dotted: str) -> Any:
    """One value, such as `agents.defaults.userTimezone`, as the host reads it; else None."""
    path = config_path()
    try:
        config = mapping(_load(path, _INCLUDE_DEPTH)) if os.path.lexists(path) else {}
        value = reduce(lambda part, key: mapping(part).get(key), dotted.split("."), cast("Any", config))
        return _with_variables(value, mapping(config.get("env")))
    except (OSError, ValueError, TypeError, ImportError, RecursionError) as error:
        raise Unreadable(
            Phrase("OpenClaw's config {path} cannot be read ({error}).", path=path, error=error),
            "Run `openclaw doctor`; meanwhile name the workspace with --workspace.",
        ) from error


def host_workspace() -> Path:
    chosen = host_setting("agents.defaults.workspace") or os.environ.get("OPENCLAW_WORKSPACE_DIR")
    return Path(chosen).expanduser() if chosen else host_state() / "workspace"


def _load(path: Path, depth_left: int) -> object:
    if depth_left < 0:
        raise ValueError(
            Phrase("{key} goes round in a circle, or deeper than {limit}", key=_INCLUDE, limit=_INCLUDE_DEPTH)
        )

    def resolved(value: object) -> object:
        if isinstance(value, list):
            return list(map(resolved, value))
        if not isinstance(value, dict):
            return value
        own = {key: resolved(item) for key, item in value.items() if key != _INCLUDE}
        names = value.get(_INCLUDE, [])
        files = [path.parent / name for name in ([names] if isinstance(names, str) else names)]
        parts = [_load(file, depth_left - 1) for file in files]
        return reduce(_merged, [*parts, own] if own or not parts else parts)

    text = path.read_text(encoding="utf-8-sig")
    return resolved(_parse(text)) if _INCLUDE in text else _parse(text)


def _merged(base: object, over: object) -> object:
    if isinstance(base, dict) and isinstance(over, dict):
        return base | {key: _merged(base.get(key), item) for key, item in over.items()}
    return base + over if isinstance(base, list) and isinstance(over, list) else over


def _with_variables(value: object, inline: dict[str, Any]) -> object:
    """`${NAME}` stays as it is where the variable is not set, and `$${NAME}` stands for that text."""
    if isinstance(value, dict):
        return {key: _with_variables(item, inline) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_variables(item, inline) for item in value]
    if isinstance(value, str) and "${" in value:
        return re.sub(
            _VARIABLE, lambda use: use[0][1:] if use[1] else _variable(use[2], inline) or use[0], value
        )
    return value


def _variable(name: str, inline: dict[str, Any]) -> str:
    """In the host's order. A terminal lacks what the gateway has taken from the last two."""
    file = host_state() / ".env"
    value = os.environ.get(name) or (file.is_file() and _dotenv(file.read_text("utf-8-sig")).get(name))
    return str(value or mapping(inline.get("vars")).get(name) or inline.get(name) or "")


@lru_cache(maxsize=1)
def _dotenv(text: str) -> dict[str, str | None]:
    from dotenv import dotenv_values  # a search must run without it

    return dotenv_values(stream=io.StringIO(text), interpolate=False)


@lru_cache(maxsize=16)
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
