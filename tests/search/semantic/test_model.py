"""The real models, on our own runtime."""

import json
from pathlib import Path

import pytest

from skill_lib.search.semantic.embedders import LocalEmbedder
from skill_lib.search.semantic.model_setup import install
from skill_lib.search.semantic.models import Model

pytestmark = pytest.mark.semantic

REFERENCE = json.loads(Path(__file__).with_name("reference_vectors.json").read_text("utf-8"))


@pytest.fixture
def notes(write):
    write("memory/a.md", "- The hum on the recording came from a laptop charger\n- Bins go out on Tuesday\n")
    write("memory/b.md", "- 土壤湿度低于 25% 就给阳台的花浇水\n- 房租下个月涨到两千\n")


@pytest.mark.parametrize("name", REFERENCE["models"])
def test_vectors_match_the_original_implementation(name):
    install(Model(name))
    vectors = LocalEmbedder(Model(name)).embed(REFERENCE["texts"])
    slack = 0.01 if "all-MiniLM" in name else 0.005  # rounding costs that model, which is no default, more
    for ours, recorded in zip(vectors, REFERENCE["models"][name], strict=True):
        assert ours @ [float(number) for number in recorded.split()] == pytest.approx(1, abs=slack)


@pytest.mark.parametrize(
    ("query", "answer"),
    [("what caused that buzzing noise?", "charger"), ("When do the balcony plants get watered?", "土壤")],
)
def test_a_paraphrase_or_another_language_finds_the_line(memory, model, notes, warnings, query, answer):
    assert answer in memory.search(query)[0].content
    assert warnings == []


def test_a_new_workspace_recalls_an_answer_and_nothing_else(memory, model, notes):
    assert "两千" in memory.recall("房租要涨到多少？")
    assert "Tuesday" in memory.recall("Which day do the bins go out?")
    assert [memory.recall(prompt) for prompt in ("What is the capital of Peru?", "写一个快速排序")] == [
        "",
        "",
    ]


def test_odd_and_huge_queries_are_embedded(memory, model, notes, warnings):
    assert "Bins" in memory.search("bins \ud83d\0 " + "Tuesday " * 20_000)[0].content
    assert warnings == []


def test_a_local_folder_stands_in_for_the_default(memory, notes, tmp_path, monkeypatch, warnings):
    from skill_lib.search.semantic.download import download_model

    download_model("sentence-transformers/all-MiniLM-L6-v2", folder := tmp_path / "my model", "", None)
    monkeypatch.setenv("OPENCLAW_MEM_CACHE", str(tmp_path / "cache"))
    memory.workspace.config.update({"mode": "auto", "embedding.model": str(folder)})
    assert "charger" in memory.search("what caused that buzzing noise?")[0].content
    assert memory.finder.stats()["model"].startswith(str(folder)) and warnings == []
