"""A virtual environment that holds what some requirement files ask for. Standard library only."""

import os
import sys
from collections import deque
from collections.abc import Sequence
from pathlib import Path

from skill_lib.store.errors import Unavailable, from_os_error
from skill_lib.store.lock import FileLock

INDEXES = {"cn": "https://pypi.tuna.tsinghua.edu.cn/simple"}  # by the setting `mirror`
_BUILD_WAIT_SECONDS = 1800  # for another process's build, which on a slow line takes that long


class Environment:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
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
        try:
            self.folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder.with_name(self.folder.name + ".lock"), _BUILD_WAIT_SECONDS):
                if self._is_current(files):
                    return
                print(f"Installing Python packages into {self.folder} ...", file=sys.stderr, flush=True)
                if not self._can_install():
                    self._create()
                install_into(self.python, files, mirror=mirror, verbose=verbose)
                for file in files:
                    self._stamp(file).write_bytes(file.read_bytes())
        except OSError as error:
            raise from_os_error(error) from error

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
            "A private Python environment could not be made",
            "Install uv or Python's venv module (Debian: apt install python3-venv), then try again.",
        )


def install_into(python: Path, files: Sequence[Path], *, mirror: str = "", verbose: bool = False) -> None:
    """Install for that interpreter: with uv if it is there, else with pip."""
    if uv := _uv():
        command = [uv, "pip", "install", "--python", str(python), "--compile-bytecode"]
    else:
        command = [str(python), "-m", "pip", "install", "--disable-pip-version-check", "--no-input"]
    if mirror in INDEXES:
        command += ["--index-url", INDEXES[mirror]]
    _run(
        [*command, *(part for file in files for part in ("-r", str(file)))],
        "Python packages could not be installed",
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
        raise Unavailable(f"{failure} ({' '.join(last)}).", fix)
