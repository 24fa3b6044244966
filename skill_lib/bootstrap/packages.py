"""Where the dependencies come from: the private environment, the bundle's copy, or the interpreter.

It runs before any of them is there, so it uses only the standard library.
"""

import _thread
import json
import os
import site
import sys
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import invalidate_caches
from importlib.machinery import PathFinder
from pathlib import Path

from skill_lib.store.errors import MemorySystemError, Unavailable, named_os_errors
from skill_lib.store.lock import FileLock
from skill_lib.store.phrase import Phrase
from skill_lib.store.places import PACK, user_cache
from skill_lib.store.words import DEFAULT_LANGUAGE, Words

BASE = PACK / "requirements" / "base.txt"
SEMANTIC = PACK / "requirements" / "semantic.txt"
MCP = PACK / "requirements" / "mcp.txt"
EXTRAS = (SEMANTIC, MCP)
VENDOR = PACK / "vendor"
# With these every command but a few can run, as it does after an update until the rest is installed.
_ESSENTIAL = ("click", "jieba", "jinja2", "json5")
_MODULES = {
    BASE: (*_ESSENTIAL, "bottle", "frontmatter", "httpx2", "socksio"),
    MCP: ("mcp", "mcp_types"),  # the SDK before version 2 lacks the second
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
INDEXES = {"cn": "https://pypi.tuna.tsinghua.edu.cn/simple"}  # by the setting `mirror`
_BUILD_WAIT_SECONDS = 1800  # for another process's build, which on a slow line takes that long


def _default_words() -> Words:
    return Words(DEFAULT_LANGUAGE)


class Environment:
    """A virtual environment that holds what some requirement files ask for."""

    def __init__(self, folder: Path, words: Callable[[], Words] = _default_words) -> None:
        self.folder, self._words = folder, words
        if sys.platform == "win32":
            self.python = folder / "Scripts" / "python.exe"
            self.packages = folder / "Lib" / "site-packages"
        else:
            self.python = folder / "bin" / "python"
            self.packages = folder / "lib" / "python{}.{}".format(*sys.version_info) / "site-packages"

    def holds(self, requirements: Path) -> bool:
        """Whether that file, as it now reads, was installed to the end."""
        stamp = self._stamp(requirements)
        return stamp.is_file() and stamp.read_bytes() == requirements.read_bytes()

    def install(self, files: Sequence[Path], *, mirror: str = "", verbose: bool = False) -> None:
        """Does nothing when all is there. An install that was cut short goes on where it stopped."""
        if self._is_current(files):
            return
        with named_os_errors():
            self.folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder.with_name(self.folder.name + ".lock"), _BUILD_WAIT_SECONDS):
                if self._is_current(files):
                    return
                news = Phrase("Installing Python packages into {folder} ...", folder=self.folder)
                print(self._words().translate(news), file=sys.stderr, flush=True)
                if not self._can_install():
                    self._create()
                _install_into(self.python, files, mirror=mirror, verbose=verbose)
                for file in files:
                    self._stamp(file).write_bytes(file.read_bytes())

    def _is_current(self, files: Sequence[Path]) -> bool:
        return self.python.exists() and all(map(self.holds, files))

    def _can_install(self) -> bool:
        """uv leaves pip out, and the gateway's PATH may lack the uv that a terminal had."""
        return self.python.exists() and bool(_uv() or (self.packages / "pip").is_dir())

    def _stamp(self, requirements: Path) -> Path:
        return self.packages / f"{requirements.stem}.stamp"

    def _create(self) -> None:
        import shutil  # as in `_uv`

        shutil.rmtree(self.folder, ignore_errors=True)
        uv = _uv()
        maker = [uv, "venv", "--python", sys.executable] if uv else [sys.executable, "-m", "venv"]
        _run(
            [*maker, str(self.folder)],
            Phrase("A private Python environment could not be made"),
            "Install uv or Python's venv module (Debian: apt install python3-venv), then try again.",
        )


class Packages:
    def __init__(self, lasting: Path, words: Callable[[], Words] = _default_words) -> None:
        """`lasting` is a folder that outlives both the cache and the skill's own."""
        self._words = words
        self.agreements = {extra: lasting / "memory-system" / f"{extra.stem}.json" for extra in EXTRAS}
        # One for each Python version, since its packages are loaded into the running interpreter.
        self._private = Environment(user_cache() / f"env-{sys.implementation.cache_tag}", words)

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
            warning = Phrase("Memory goes on with the packages that it has. {error}", error=error)
            self._words().print_warning(warning)
            with suppress(OSError):
                failed.touch()
        invalidate_caches()

    def has(self, extra: Path) -> bool:
        return _importable(_MODULES[extra])

    def install_extra(self, extra: Path, mirror: str) -> None:
        """Install it, and remember that the owner agreed to it."""
        if str(self._private.packages) not in sys.path:  # the owner installed us, so the extra goes beside us
            if not self.has(extra):
                _install_into(Path(sys.executable), [extra], mirror=mirror, verbose=True)
        elif self._private.python.exists() or not self.has(extra):
            self._private.install([BASE, extra], mirror=mirror, verbose=True)
            self.agreements[extra].parent.mkdir(parents=True, exist_ok=True)
            self.agreements[extra].write_text(json.dumps({"mirror": mirror}), encoding="utf-8")
        invalidate_caches()

    def agreed_mirror(self, extra: Path = SEMANTIC) -> str | None:
        """The mirror that the extra came through ("" for none), or None if it was never installed."""
        try:
            return str(json.loads(self.agreements[extra].read_bytes())["mirror"])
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


def _install_into(python: Path, files: Sequence[Path], *, mirror: str = "", verbose: bool = False) -> None:
    """Install for that interpreter: with uv if it is there, else with pip."""
    if uv := _uv():
        command = [uv, "pip", "install", "--python", str(python), "--compile-bytecode"]
    else:
        command = [str(python), "-m", "pip", "install", "--disable-pip-version-check", "--no-input"]
    if mirror in INDEXES:
        command += ["--index-url", INDEXES[mirror]]
    _run(
        [*command, *(part for file in files for part in ("-r", str(file)))],
        Phrase("Python packages could not be installed"),
        "Check the network and try again; in mainland China, run `setup --mirror cn`.",
        verbose=verbose,
    )


def _uv() -> str | None:
    import shutil  # 2 ms that a command with its packages in place does not need

    return shutil.which("uv")


def _run(command: list[str], failure: str, fix: str, *, verbose: bool = False) -> None:
    """Our stdin and stdout may be the worker's protocol, so the child gets neither."""
    import subprocess  # 4 ms, likewise

    # With the launcher's PYTHONPATH, pip would take the bundle's packages for installed ones.
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    last: deque[str] = deque(maxlen=3)
    with subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=variables,
        errors="replace",
    ) as child:
        for line in filter(str.strip, child.stdout or ()):
            last.append(line.strip()[:300])
            if verbose:
                print(f"  {last[-1]}", file=sys.stderr, flush=True)
    if child.returncode:
        raise Unavailable(Phrase("{failure} ({output}).", failure=failure, output=" ".join(last)), fix)
