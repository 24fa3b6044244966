import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """`uninstall` clears the user's cache, so it is never the developer's; nor is `openclaw` theirs."""
    monkeypatch.setenv("OPENCLAW_MEM_CACHE", str(tmp_path / "缓存 folder"))
    folders = os.environ["PATH"].split(os.pathsep)
    others = [folder for folder in folders if not any(Path(folder).glob("openclaw*"))]
    monkeypatch.setenv("PATH", os.pathsep.join(others))
    return tmp_path / "缓存 folder"


@pytest.fixture
def bare_python(tmp_path):
    """An interpreter with no packages, not even pip."""
    folder = tmp_path / "bare"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    return folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


@pytest.fixture
def call(tmp_path, root):
    """Runs a program outside the checkout, on `root`, and checks its exit code."""

    def call(*command, code=0, **variables):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        done = subprocess.run(
            [str(word) for word in command],
            cwd=tmp_path,
            env={**inherited, "OPENCLAW_MEM_ROOT": str(root), **variables},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == code, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    return call
