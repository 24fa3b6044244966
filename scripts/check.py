#!/usr/bin/env python3
"""Run every check: ruff, mypy, the import rules, the plugin's lint and the tests.

It installs what they need into the user's cache folder. What cannot be had on this machine is named
as not run; with CI set, that is a failure.
"""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from scripts import host_tools  # noqa: E402
from skill_lib.bootstrap.packages import Environment  # noqa: E402
from skill_lib.store.errors import MemorySystemError  # noqa: E402

SLOW = ("gateway", "semantic", "browser", "llm", "install")  # pytest's markers
BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome")


def install_packages(environment: Environment) -> dict[str, str]:
    """Returns, by marker, why some tests cannot run. onnxruntime is late to each new Python."""
    *usual, semantic = (ROOT / "requirements" / f"{name}.txt" for name in ("base", "dev", "mcp", "semantic"))
    environment.install(usual)
    try:
        environment.install([*usual, semantic])
    except MemorySystemError as error:
        return dict.fromkeys(("semantic", "llm"), error.cause)
    return {}


def missing_tools(python: Path) -> dict[str, str]:
    """Installs the programs that the slow tests start. Returns, by marker, why some cannot run."""
    missing = {}
    try:
        host_tools.ensure()
    except host_tools.Unavailable as error:
        missing["gateway"] = str(error)
    if subprocess.run([python, ROOT / "scripts" / "llm_tools.py"], check=False).returncode:
        missing["llm"] = "llama.cpp or its model could not be installed (see above)."
    if not any(map(shutil.which, BROWSERS)):
        missing["browser"] = "There is no Chromium on PATH (Debian: apt install chromium)."
    return missing


def commands(left_out: dict[str, str], for_pytest: list[str]) -> dict[str, list[str]]:
    checks = {
        "ruff": ["ruff", "check", "."],
        "format": ["ruff", "format", "--check", "."],
        # Left to itself, mypy would check a different program on each platform.
        "mypy": ["mypy", "--platform", "linux"],
        "import rules": ["lint-imports"],
    }
    if "gateway" not in left_out:
        checks["plugin lint"] = host_tools.ensure().lint_command(ROOT / "hooks")
    chosen = ["-m", " and ".join(f"not {marker}" for marker in left_out)] if left_out else []
    return checks | {"tests": ["pytest", "-ra", "-n", "auto", *chosen, *for_pytest]}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other arguments go to pytest.")
    parser.add_argument("--quick", action="store_true", help="no gateway, model, browser or installs")
    options, for_pytest = parser.parse_known_args()
    environment = Environment(host_tools.cache_folder() / "python{}.{}".format(*sys.version_info))
    python = environment.python
    try:
        left_out = install_packages(environment)
    except MemorySystemError as error:
        sys.exit(f"Error: {error}")
    left_out |= dict.fromkeys(SLOW, "--quick leaves them out.") if options.quick else missing_tools(python)
    path = os.pathsep.join([str(python.parent), os.environ.get("PATH", os.defpath)])
    variables = {**os.environ, "PATH": path}
    # Many container images set it, and each of the tests' child processes would compile skill_lib anew.
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    failed = []
    for name, (program, *arguments) in commands(left_out, for_pytest).items():
        print(f"\n== {name}", flush=True)
        command = [shutil.which(program, path=path) or program, *arguments]
        if subprocess.run(command, cwd=ROOT, env=variables, check=False).returncode:
            failed.append(name)
    print()
    for marker, why in left_out.items():
        lint = " and the plugin's lint" if marker == "gateway" else ""
        print(f"NOT RUN: the {marker} tests{lint}. {why}")
    if left_out and os.environ.get("CI") and not options.quick:
        failed.append("in CI everything must run")
    print(f"FAILED: {', '.join(failed)}" if failed else "All checks that ran passed.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
