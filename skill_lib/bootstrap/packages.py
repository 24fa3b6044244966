"""Where the dependencies come from: the private environment, the bundle's copy, or the interpreter."""

import _thread
import json
import os
import site
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from importlib import invalidate_caches
from importlib.machinery import PathFinder
from pathlib import Path

from skill_lib.bootstrap.environment import Environment, install_into
from skill_lib.store.errors import MemorySystemError
from skill_lib.store.places import PACK, user_cache

BASE = PACK / "requirements" / "base.txt"
SEMANTIC = PACK / "requirements" / "semantic.txt"
VENDOR = PACK / "vendor"
# With these every command but a few can run, as it does after an update until the rest is installed.
_ESSENTIAL = ("click", "jieba", "jinja2", "json5")
_MODULES = {
    BASE: (*_ESSENTIAL, "frontmatter", "httpx2", "socksio"),
    SEMANTIC: (
        "chromadb",
        "huggingface_hub",
        "onnx",
        "onnxruntime",
        "safetensors",
        "sentencepiece",
        "tokenizers",
    ),
}
_IS_WHEEL = not (PACK / "skill_lib").is_dir()
_RETRY_SECONDS = 3600  # offline, a failing pip would otherwise hold up every command


class Packages:
    def __init__(self, lasting: Path) -> None:
        """`lasting` is a folder that outlives both the cache and the skill's own."""
        self.agreement = lasting / "memory-system" / "semantic.json"
        # One for each Python version, since its packages are loaded into the running interpreter.
        self._private = Environment(user_cache() / f"env-{sys.implementation.cache_tag}")

    def prepare(self, arguments: Sequence[str] = ()) -> None:
        """Make the dependencies importable, doing no more in the foreground than that command needs."""
        if _IS_WHEEL:
            return
        asks_for_mirror = "--mirror cn" in " ".join(arguments).lower().replace("=", " ")
        mirror = "cn" if asks_for_mirror else self.agreed_mirror() or ""
        self._extend_path()
        if not _importable(_ESSENTIAL):
            self._private.install([BASE], mirror=mirror)
            invalidate_caches()
        if list(arguments) == ["worker"]:
            _thread.start_new_thread(self.update, (mirror,))
        elif "uninstall" not in arguments:
            self.update(mirror, with_extra="setup" not in arguments)  # `setup` has a step for that

    def update(self, mirror: str = "", *, with_extra: bool = True) -> None:
        """Install what is missing after a lost cache or an update of the skill. A failure is a warning."""
        private, agreed = self._private, self.agreed_mirror() if with_extra else None
        if agreed is not None:
            wanted = [BASE, SEMANTIC]
        elif VENDOR.is_dir() or (not private.python.exists() and _importable(_MODULES[BASE])):
            wanted = []
        else:
            wanted = [BASE]
        failed = user_cache() / "restore-failed"
        has_just_failed = failed.exists() and time.time() - failed.stat().st_mtime < _RETRY_SECONDS
        if _IS_WHEEL or has_just_failed or all(map(private.holds, wanted)):
            return
        try:
            private.install(wanted, mirror=mirror or agreed or "")
        except MemorySystemError as error:
            print(f"Warning: Memory goes on with the packages that it has. {error}", file=sys.stderr)
            with suppress(OSError):
                failed.touch()
        invalidate_caches()

    def install_semantic(self, mirror: str) -> None:
        """Install the `semantic` extra, and remember that the owner agreed to it."""
        if str(self._private.packages) not in sys.path:  # the owner installed us, so the extra goes beside us
            if not _importable(_MODULES[SEMANTIC]):
                install_into(Path(sys.executable), [SEMANTIC], mirror=mirror, verbose=True)
        elif self._private.python.exists() or not _importable(_MODULES[SEMANTIC]):
            self._private.install([BASE, SEMANTIC], mirror=mirror, verbose=True)
            self.agreement.parent.mkdir(parents=True, exist_ok=True)
            self.agreement.write_text(json.dumps({"mirror": mirror}), encoding="utf-8")
        invalidate_caches()

    def agreed_mirror(self) -> str | None:
        """The mirror that the extra came through ("" for none), or None if it was never installed."""
        try:
            return str(json.loads(self.agreement.read_bytes())["mirror"])
        except (OSError, ValueError, LookupError, TypeError):
            return None

    def _extend_path(self) -> None:
        """Quicker than starting the environment's own Python, and a running worker finds new packages."""
        own = [str(self._private.packages)]
        added = own + _vendored() if self._private.holds(BASE) else _vendored() + own
        shared = {*site.getsitepackages(), site.getusersitepackages()}
        first = next((place for place, entry in enumerate(sys.path) if entry in shared), len(sys.path))
        sys.path[first:first] = added
        inherited = filter(None, [os.environ.get("PYTHONPATH")])
        os.environ["PYTHONPATH"] = os.pathsep.join([str(PACK), *added, *inherited])  # for Chroma's process


def _importable(modules: Sequence[str]) -> bool:
    return all(map(PathFinder.find_spec, modules))


def _vendored() -> list[str]:
    zones = [] if os.path.isdir("/usr/share/zoneinfo") else [VENDOR / "tzdata.zip"]
    return [str(path) for path in (VENDOR, *zones) if path.exists()]
