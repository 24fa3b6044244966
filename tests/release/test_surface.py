"""What a release offered is still offered. `surface.py` wrote the record, which is never edited."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from skill_lib import Memory

HERE = Path(__file__).resolve().parent
RELEASED = json.loads((HERE / "99b7982.json").read_bytes())


@pytest.fixture(scope="module")
def present():
    environment = {**os.environ, "PYTHONPATH": str(HERE.parents[1])}
    done = subprocess.run([sys.executable, HERE / "surface.py"], env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return json.loads(done.stdout)


def broken(released, present, place):
    if isinstance(released, dict):
        for key, value in released.items():
            if key in present:
                yield from broken(value, present[key], f"{place} > {key}")
            else:
                yield f"{place} > {key} is gone"
    elif isinstance(released, list):
        yield from (f"{place} has lost {item!r}" for item in released if item not in present)
    elif released != present:
        yield f"{place} was {released}, and is {present}"


@pytest.mark.parametrize("part", ["commands", "settings", "json", "signatures", "results"])
def test_all_that_was_released_still_holds(part, present):
    faults = list(broken(RELEASED[part], present[part], part))
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("part", ["commands", "signatures"])
def test_a_new_parameter_is_optional(part, present):
    assert not [
        f"{name}: {parameter}"
        for name, released in RELEASED[part].items()
        for parameter, facts in present[part].get(name, {}).items()
        if facts["required"] and parameter not in released
    ]


def test_a_memory_has_its_attributes(root):
    with Memory(root, mode="edge") as memory:
        assert not [name for name in RELEASED["attributes"] if getattr(memory, name, None) is None]


def test_the_scenario_runs_every_command_that_prints_json(present):
    printing = {name for name, parameters in present["commands"].items() if "--json" in parameters}
    assert not printing - set(present["json"])


def test_the_record_shows_what_every_list_and_object_holds():
    shapes = RELEASED["json"] | RELEASED["results"]
    empty = [(form, path) for form in shapes for path, kind in shapes[form].items() if "empty" in kind]
    assert empty == [("handoff write", "$.since")]  # no turn has come since it was written
