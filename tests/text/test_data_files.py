"""The word lists and tables that ship as text."""

import re
from pathlib import Path

import pytest

from skill_lib.text import lexicon
from skill_lib.text.learned import model


@pytest.mark.parametrize("path", sorted(Path(lexicon.__file__).with_name("languages").glob("*.txt")))
def test_no_section_of_a_language_hides_another(path):
    names = re.findall(r"(?m)^## (.+)", path.read_text("utf-8"))
    assert names and len(set(names)) == len(names)


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
@pytest.mark.parametrize("count", [1, 18, 19, 400])
def test_a_table_gives_the_same_rows_before_and_after_it_is_loaded(tmp_path, monkeypatch, line_end, count):
    from benchmarks.train.fitting import write_table

    rows = {f"word{n}": n.to_bytes(5, "big") for n in range(count)}
    write_table(tmp_path, "toy", rows)
    (path := tmp_path / "toy.txt").write_bytes(path.read_bytes().replace(b"\n", line_end))
    monkeypatch.setattr(model, "FOLDER", tmp_path)
    table = model.Table("toy")

    assert {name: table.get(name) for name in rows} == rows
    assert table.get("other") is None
