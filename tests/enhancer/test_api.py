import json
from pathlib import Path

import pytest

from skill_lib.enhancer.api import MemoryEnhancerEdge
from skill_lib.search.hits import MEMORY_TYPES
from skill_lib.store import layout
from skill_lib.store.errors import BadInput

FACT = "The heron runs on port 8080"


@pytest.fixture
def enhancer(memory, root):
    opened = MemoryEnhancerEdge(str(root))
    yield opened
    opened.memory.close()


def test_loading_twice_adds_nothing(enhancer, write):
    before = enhancer.load_openclaw_memory()
    write("memory/2026-01-05.md", f"- {FACT}\n- 备份在凌晨三点\n")
    assert enhancer.load_openclaw_memory() == enhancer.load_openclaw_memory() == before + 2


def test_an_added_memory_comes_back_as_it_was_given(enhancer, memory):
    metadata = {"项目": "a --> b", "n": [1, 2]}
    added = enhancer.add_memory(FACT, source="wiki", memory_type="solution", metadata=metadata)
    [record] = enhancer.search_memory("heron port")
    assert 0.3 <= record.pop("similarity") <= 1 and record.pop("created_at")
    assert record == {
        "id": added,
        "content": FACT,
        "source": "wiki",
        "type": "solution",
        "metadata": metadata,
    }
    assert enhancer.add_memory(FACT) == added == memory.finder.detail(added).hit.id
    assert "wiki" in enhancer.get_stats()["sources"]


@pytest.mark.parametrize("kind", MEMORY_TYPES)
def test_each_type_is_kept(enhancer, memory, kind):
    enhancer.add_memory(FACT, memory_type=kind)
    assert enhancer.search_memory("heron")[0]["type"] == kind
    assert FACT in memory.search("heron", type=kind)[0].content


def test_a_long_memory_is_one_whole_record(enhancer):
    text = " ".join(f"The heron did thing {n}." for n in range(80))
    enhancer.add_memory(text)
    assert [record["content"] for record in enhancer.search_memory("heron")] == [text]


def test_no_setting_evicts_a_memory(enhancer):
    enhancer.config["max_memory_size"] = 1
    for name in ("heron", "egret", "stork"):
        enhancer.add_memory(f"{name} is a server")
    assert len(enhancer.search_memory("server")) == 3
    assert len(enhancer.search_memory("server", top_k=2)) == 2


def test_the_threshold_drops_weak_matches(enhancer):
    enhancer.add_memory(FACT)
    assert enhancer.search_memory("heron zebra giraffe", threshold=0.1)
    assert enhancer.search_memory("heron zebra giraffe", threshold=0.9) == []


def test_recall_has_the_old_form_or_is_empty(enhancer):
    enhancer.add_memory("备份在凌晨三点跑")
    assert enhancer.recall_for_prompt("备份几点跑？") == "\n[相关记忆]\n1. 备份在凌晨三点跑\n"
    assert enhancer.recall_for_prompt("讲个笑话") == ""


def test_facts_and_answers_are_extracted_once(enhancer):
    chat = "Q: Where is the spare key?\nA: With Dev.\nuser: Remember that I am allergic to peanuts.\n"
    assert len(enhancer.extract_from_chat(chat)) == 2
    assert enhancer.search_memory("spare key")[0]["type"] == "qa"
    assert "peanuts" in enhancer.search_memory("allergic")[0]["content"]
    assert enhancer.extract_from_chat(chat) == []


def test_an_export_is_not_searched_and_overwrites_no_other_file(enhancer, root, tmp_path):
    enhancer.add_memory(FACT)
    total = enhancer.get_stats()["total_memories"]
    assert FACT in Path(enhancer.export_memories()).read_text("utf-8")
    assert enhancer.get_stats()["total_memories"] == total
    assert len(json.loads(Path(enhancer.export_memories(tmp_path / "all.json")).read_text("utf-8"))) == total
    with pytest.raises(BadInput, match="not an earlier export"):
        enhancer.export_memories(root / "MEMORY.md")


@pytest.mark.parametrize("arguments", [{"content": " "}, {"content": FACT, "metadata": {(1, 2): 3}}])
def test_a_bad_memory_is_refused(enhancer, snapshot, arguments):
    before = snapshot()
    with pytest.raises(BadInput):
        enhancer.add_memory(**arguments)
    assert snapshot() == before


def test_the_old_store_is_imported_once_and_left_alone(memory, write, root):
    write("memory/2026-01-05.md", f"- {FACT}\n")
    only_there = {
        "content": "备份在凌晨三点",
        "source": "chat",
        "type": "qa",
        "created_at": "2025-06-01T08:00:00",
    }
    records = [{"content": FACT, "source": "memory/2026-01-05.md"}, only_there | {"metadata": {"a": 1}}]
    store = write(layout.ENHANCER_STORE, text := json.dumps(records))
    [record] = MemoryEnhancerEdge(root).search_memory("备份")
    assert record.items() >= (only_there | {"metadata": {"a": 1}}).items()
    assert FACT not in (root / "memory/observations.md").read_text("utf-8")
    assert store.read_text() == text

    write("memory/observations.md", "")
    write(layout.ENHANCER_STORE, json.dumps([*records, {"content": "The egret is new"}]))
    again = MemoryEnhancerEdge(root)
    assert (len(again.search_memory("备份")), len(again.search_memory("egret"))) == (0, 1)


def test_no_secret_is_imported(memory, write, root):
    write(
        layout.ENHANCER_STORE,
        json.dumps([{"content": "heron password: Zq8Xw7Lm4N", "metadata": {"password": "Zq8Xw7Lm4N"}}]),
    )
    MemoryEnhancerEdge(root)
    saved = (root / "memory/observations.md").read_text("utf-8")
    assert "heron" in saved and "Zq8Xw7" not in saved


@pytest.mark.parametrize("text", ["[{", "{}", "[1, null]", "[" * 100_000], ids=lambda text: text[:9])
def test_a_damaged_old_store_is_named_and_the_rest_works(memory, write, root, capsys, text):
    write(layout.ENHANCER_STORE, text)
    assert MemoryEnhancerEdge(root).add_memory(FACT)
    assert layout.ENHANCER_STORE in capsys.readouterr().err
