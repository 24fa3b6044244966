#!/usr/bin/env python3
"""Install what the gateway tests and the plugin's lint need, into the user's cache folder.

That is Node 24 (from PATH, else from conda-forge) and the pinned npm packages. A second run finds
them there and does nothing. Run as a script, it prints where they are.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

PACKAGES = {
    "openclaw": "2026.9.6",
    "@tencent-weixin/openclaw-weixin": "2.4.9",
    "clawhub": "0.23.3",
    "oxlint": "1.99.0",
}
OLDEST_NODE = (24, 16)  # what this release of OpenClaw asks for


class Unavailable(Exception):
    """The tools cannot be had on this machine; the message says why and what to do."""


@dataclass(frozen=True)
class Tools:
    """Where Node and the npm packages are."""

    node: Path
    modules: Path

    @property
    def path(self) -> str:
        """A PATH on which `node`, `openclaw`, `clawhub` and `oxlint` are these ones."""
        first = [str(self.modules / ".bin"), str(self.node.parent)]
        return os.pathsep.join([*first, os.environ.get("PATH", os.defpath)])

    def command(self, package: str, *arguments: str) -> list[str]:
        """The argument list that runs a package's own program, whatever PATH holds."""
        folder = self.modules / package
        programs = json.loads((folder / "package.json").read_text("utf-8"))["bin"]
        script = programs if isinstance(programs, str) else programs[package]
        return [str(self.node), str(folder / script), *arguments]

    def lint_command(self, plugin: Path) -> list[str]:
        """The argument list that lints the plugin's folder."""
        config = plugin / ".oxlintrc.json"
        return self.command("oxlint", "--deny-warnings", "-c", str(config), str(plugin))


def cache_folder() -> Path:
    base = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA")
    return (Path(base) if base else Path.home() / ".cache") / "memory-system-dev"


def installed() -> Tools | None:
    """The tools, if they are all there already. It downloads nothing."""
    node, modules = _find_node(), cache_folder() / "npm" / "node_modules"
    return Tools(node, modules) if node and _is_complete(modules) else None


def ensure() -> Tools:
    """The tools, installed first if need be. Raises `Unavailable` if they cannot be."""
    tools = Tools(_find_node() or _install_node(), cache_folder() / "npm" / "node_modules")
    if not _is_complete(tools.modules):
        _install_packages(tools)
    return tools


def _find_node() -> Path | None:
    ours = cache_folder() / "node"
    for found in (
        shutil.which("node"),
        shutil.which("node", path=os.pathsep.join([str(ours / "bin"), str(ours)])),
    ):
        if found and _version(found) >= OLDEST_NODE:
            return Path(found)
    return None


def _version(node: str) -> tuple[int, ...]:
    printed = subprocess.run([node, "--version"], capture_output=True, text=True, check=False)
    return tuple(int(number) for number in re.findall(r"\d+", printed.stdout)[:2])


def _install_node() -> Path:
    wanted = "Node {}.{} or newer".format(*OLDEST_NODE)
    conda = shutil.which("micromamba") or shutil.which("mamba") or shutil.which("conda")
    if not conda:
        raise Unavailable(f"{wanted} is not on PATH. Install it, or micromamba to fetch it.")
    prefix = cache_folder() / "node"
    shutil.rmtree(prefix, ignore_errors=True)
    channel = ["--override-channels", "-c", "conda-forge"]
    run_installer("Node 24", [conda, "create", "-y", "-q", "-p", str(prefix), *channel, "nodejs=24"])
    node = _find_node()
    if not node:
        raise Unavailable(f"conda-forge did not give {wanted}. Install it and put it on PATH.")
    return node


def _is_complete(modules: Path) -> bool:
    """The stamp is written last, so an install that was cut short is done again."""
    stamp = modules / ".memory-system.json"
    return stamp.is_file() and stamp.read_text("utf-8") == json.dumps(PACKAGES)


def _install_packages(tools: Tools) -> None:
    npm = shutil.which("npm", path=tools.path)
    if not npm:
        raise Unavailable(f"There is no npm beside {tools.node} or on PATH. Install it.")
    project = tools.modules.parent
    project.mkdir(parents=True, exist_ok=True)
    manifest = {"private": True, "dependencies": PACKAGES}
    (project / "package.json").write_text(json.dumps(manifest, indent=2), "utf-8")
    command = [npm, "install", "--prefix", str(project), "--no-audit", "--no-fund"]
    run_installer(", ".join(PACKAGES), command, {**os.environ, "PATH": tools.path})
    (tools.modules / ".memory-system.json").write_text(json.dumps(PACKAGES), "utf-8")


def run_installer(what: str, command: list[str], env: dict[str, str] | None = None) -> None:
    print(f"Installing {what} into {cache_folder()} ...", file=sys.stderr, flush=True)
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    if done.returncode:
        raise Unavailable(f"Installing {what} failed:\n{(done.stderr or done.stdout)[-2000:]}")


def main() -> int:
    try:
        tools = ensure()
    except Unavailable as error:
        print(error, file=sys.stderr)
        return 1
    print(f"node: {tools.node}\npackages: {tools.modules}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
