import json
from pathlib import Path

import pytest


@pytest.fixture
def lay_out(write):
    """Writes the files of a stored workspace, and gives them."""

    def lay(name):
        files = json.loads(Path(__file__).with_name(f"{name}.json").read_bytes())
        for path, text in files.items():
            write(path, text)
        return files

    return lay
