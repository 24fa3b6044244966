import json
import re
import subprocess
import sys
import zipfile
from datetime import date, datetime, timedelta

import pytest

from skill_lib.capture import imports
from skill_lib.capture.imports import archive
from skill_lib.capture.imports.ledger import Ledger, alone
from skill_lib.notes.core import CHECKPOINT
from skill_lib.notes.entries import copied_from
from skill_lib.store.layout import CONVERSATIONS
from skill_lib.store.places import LAUNCHER
from tests.gateway.loopback import wait_for

from .exports import CLAUDE_ROOT, chatgpt, claude, node, saved

ALLERGY, BRISTOL = "I'm allergic to penicillin", "I live in Bristol"
LEEDS = "We moved to Leeds last month, so I live in Leeds now"


@pytest.fixture
def export(tmp_path):
    return lambda *conversations, name="export.zip": saved(tmp_path / name, *conversations)


@pytest.fixture
def notes(snapshot):
    return lambda: b"\n".join(snapshot().values()).decode()


@pytest.mark.parametrize("name", ["export.zip", "conversations.json"])
@pytest.mark.parametrize("service", [chatgpt, claude])
def test_facts_keep_their_dates_and_chats_can_be_found(memory, export, run, known, service, name):
    file = export(service("2024-05-06", ALLERGY, "How do I descale a kettle?"), name=name)

    printed = run("import", file).stdout

    assert "2 of your messages in 1 conversation" in printed and f"2024-05-06  {ALLERGY}" in printed
    assert f"{ALLERGY} (2024-05-06)" in known()
    assert memory.search("descale kettle")[0].date == "2024-05-06"


def test_a_chinese_owner_is_told_in_chinese(memory, export, run, known):
    memory.configure("lang", "zh")
    done = run("import", export(claude("2024-05-06", "我对青霉素过敏，能吃头孢吗")))

    assert "记下了" in done.stdout and "读取导出文件" in done.stderr and "青霉素过敏" in known("你好")


def test_chatgpts_kept_branch_is_followed_even_if_it_is_the_older(export, run, notes):
    chat = chatgpt("2024-05-06", "My dog is called Biscuit")
    chat["mapping"]["edit"] = {"parent": "root", "message": node("user", "My dog is called Zebra", 1.8e9)}
    run("import", export(chat))

    assert "Biscuit" in notes() and "Zebra" not in notes()


@pytest.mark.parametrize(
    ("leaf", "kept", "dropped"), [(None, "Biscuit", "Zebra"), ("m1", "Zebra", "Biscuit")]
)
def test_claudes_kept_branch_is_the_named_one_else_the_newest(export, run, notes, leaf, kept, dropped):
    chat = claude("2024-05-06", "My dog is called Zebra", "My dog is called Biscuit")
    chat["chat_messages"][2]["parent_message_uuid"] = CLAUDE_ROOT
    run("import", export(chat | {"current_leaf_message_uuid": leaf}))

    assert kept in notes() and dropped not in notes()


def test_only_speech_is_taken_from_chatgpt(export, run, notes):
    picture = {"content_type": "image_asset_pointer", "asset_pointer": "file-service://zebra"}
    voice = {"content_type": "audio_transcription", "text": "What grows in shade?"}
    chat = chatgpt(
        "2026-03-02",
        node("system", "Zebra rules"),
        node("user", "Zebra context", metadata={"is_visually_hidden_from_conversation": True}),
        node("user", "Zebra instructions", content_type="user_editable_context"),
        node("user", [picture, "Which fern is this?", voice], content_type="multimodal_text"),
        node("assistant", "Zebra thoughts", content_type="thoughts"),
        node("assistant", "Zebra memo", recipient="bio"),
        node("tool", "Remember that zebras pay"),
        node("assistant", "A maidenhair.\ue200cite\ue202zebra0\ue201"),
    )
    run("import", export(chat, chatgpt("2026-03-01", "I keep a zebra") | {"is_do_not_remember": True}))

    assert "Which fern is this? What grows in shade?" in notes() and "[assistant] A maidenhair. <" in notes()
    assert "zebra" not in notes().lower()


def test_only_speech_is_taken_from_claude_old_or_new(export, run, notes):
    new, old = (
        claude("2026-03-02", "Which fern is this?"),
        claude("2023-09-01", "Why is moss green?", ALLERGY),
    )
    asked, answer = new["chat_messages"]
    asked["attachments"] = [{"extracted_content": "Remember that I own a zebra"}]
    answer["text"] = "Zebra thoughts. Sure."
    answer["content"][:0] = [
        {"type": "thinking", "thinking": "Zebra"},
        {"type": "tool_result", "text": "Zebra"},
    ]
    for message in old["chat_messages"]:
        del message["content"], message["parent_message_uuid"]
    run("import", export(new, old))

    assert all(text in notes() for text in ("Which fern", "Why is moss", ALLERGY))
    assert "zebra" not in notes().lower()


def test_secrets_what_is_off_the_record_and_what_was_forgotten_stay_out(memory, export, run, notes):
    memory.observe("I keep a zebra in the garden")
    memory.forget(match="I keep a zebra in the garden", execute=True)
    said = [
        "My wifi password is hunter2hunter2",
        "Off the record, I fear zebras",
        "I keep a zebra in the garden",
    ]
    run("import", export(chatgpt("2024-05-06", *said, ALLERGY)))

    assert ALLERGY in notes() and "hunter2" not in notes() and "zebra" not in notes()


def test_the_order_of_the_file_does_not_decide_what_is_newest(export, run, known):
    run("import", export(chatgpt("2025-02-01", LEEDS), chatgpt("2024-05-06", BRISTOL)))

    assert not [line for line in known().splitlines() if "Bristol" in line.partition("Leeds")[0]]
    assert "Leeds" in known()


@pytest.mark.parametrize("by_hand", [False, True])
def test_an_old_fact_stands_behind_a_newer_one_that_was_there_first(
    memory, export, run, talk, known, by_hand
):
    memory.observe(LEEDS, "profile") if by_hand else talk(LEEDS)
    run("import", export(chatgpt("2024-05-06", BRISTOL)))

    (line,) = (line for line in known().splitlines() if "Bristol" in line)
    assert "Leeds" in line.partition(f"earlier: {BRISTOL}, 2024-05-06")[0]


@pytest.mark.parametrize(
    ("note", "now", "then"),
    [
        ("profile", "I live in Leeds", BRISTOL),
        ("profile", "[2026-03-01] 我住在深圳", "我住在北京"),
        ("preferences", "Always answer in English", "Always answer in French"),
    ],
)
def test_so_it_does_where_the_change_was_never_told(memory, export, run, write, known, note, now, then):
    write(f"memory/{note}.md", f"# Me\n- {now}\n")
    run("import", export(chatgpt("2024-05-06", then)))

    assert re.search(rf"{now[-5:]} \(.*earlier: {then}, 2024-05-06\)", known())


def test_an_old_allergy_stands_beside_a_newer_one(memory, export, run, talk, known):
    talk("I'm allergic to peanuts")
    run("import", export(chatgpt("2024-05-06", ALLERGY)))

    assert f"{ALLERGY} (2024-05-06)" in known()


def test_a_fact_that_two_exports_hold_comes_back_with_the_one_that_stays(memory, export, run, told, known):
    first = told("import", export(chatgpt("2024-05-06", ALLERGY)))["change"]
    run("import", file := export(claude("2024-06-06", ALLERGY), name="claude.zip"))
    run("undo", "--id", first)
    run("import", file)

    assert f"{ALLERGY} (2024-06-06)" in known()


def test_an_old_change_does_not_hide_what_was_said_again_since(memory, export, run, talk, known):
    talk("I drive a Honda Civic")
    old = chatgpt("2023-01-05", "I drive a Honda Civic")
    run("import", export(old, chatgpt("2024-05-06", "I sold the Civic, I drive a Tesla Model 3 now")))

    (line,) = (line for line in known().splitlines() if "Honda" in line)
    assert line.startswith("- I drive a Honda Civic") and memory.search("Honda Civic")


def test_old_chats_open_no_task_and_leave_the_present_agenda_alone(memory, export, run, talk):
    talk("I have a dentist appointment on Friday at 3pm")
    before = memory.agenda()
    past = chatgpt("2024-05-06", "I need to renew my passport", "My dentist appointment is cancelled")
    lately = chatgpt("2026-03-03", "I have to file my taxes by Friday", "My sister's wedding is on 20 June")
    run("import", export(past, chatgpt("2024-01-01", "I have a job interview tomorrow at 10"), lately))

    assert memory.handoffs.tasks() == [] and len(before) == 1
    assert [event.day for event in memory.agenda(365)] == [before[0].day, date(2026, 6, 20)]
    assert "interview" not in memory.workspace.read("memory/agenda.md")
    assert "taxes" not in memory.reflection.prompt(datetime(2026, 1, 1))


def test_a_dry_run_tells_the_same_and_saves_nothing(memory, export, told, snapshot):
    file, before = export(chatgpt("2024-05-06", ALLERGY, BRISTOL)), snapshot()
    dry = told("import", file, "--dry-run")

    assert snapshot() == before and dry["change"] is None
    texts = [[fact["text"] for fact in done["facts"]] for done in (dry, told("import", file))]
    assert texts == [[ALLERGY, BRISTOL]] * 2


def test_a_second_run_adds_nothing_and_a_later_export_only_what_is_new(memory, export, run, told, snapshot):
    file = export(chatgpt("2024-05-06", ALLERGY, BRISTOL))
    run("import", file)
    memory.workspace.edit("memory/profile.md", lambda note: note.partition("- [")[0])
    before, changes = snapshot(), memory.history()

    assert "Nothing is new" in run("import", file).stdout
    assert (snapshot(), memory.history()) == (before, changes)
    later = told("import", export(chatgpt("2024-05-06", ALLERGY, BRISTOL, "My daughter is called Mia")))
    assert (later["messages"], later["repeats"]) == (1, 2)
    assert [fact["text"] for fact in later["facts"]] == ["My daughter is called Mia"]


def test_undo_takes_back_the_whole_import_and_nothing_else(memory, export, run, talk, snapshot, monkeypatch):
    monkeypatch.setattr(imports, "_BATCH_TURNS", 1)
    talk(LEEDS)
    run("import", export(claude("2023-01-01", "My daughter is called Mia"), name="claude.zip"))
    before = snapshot()
    file = export(chatgpt("2024-05-06", ALLERGY, BRISTOL), chatgpt("2026-03-04", "I hate coriander"))
    run("import", file)
    after = snapshot()

    run("undo")
    assert snapshot() == before != after and not memory.search("penicillin")
    run("import", file)
    assert snapshot() == after


def test_what_came_later_outlives_the_undo_but_a_checkpoints_copy_does_not(memory, export, run, told, notes):
    decided = "We decided to use Postgres for billing"
    change = told("import", export(chatgpt("2026-03-03", decided, "Staging now runs on port 8443")))["change"]
    memory.observe("I play the cello", "profile")
    (line,) = (
        line for line in memory.workspace.read(f"{CONVERSATIONS}/2026-03-03.md").split("\n") if "8443" in line
    )
    memory.core.add("The staging port is 8443", CHECKPOINT, source=copied_from(line))  # as a model's pick is

    run("undo", "--id", change)
    assert "cello" in notes() and "Postgres" not in notes() and "8443" not in notes()


@pytest.mark.parametrize("batch", [1, 2, 3, 4])
def test_an_import_that_stops_before_its_place_is_saved_ends_the_same(
    export, run, snapshot, monkeypatch, batch
):
    monkeypatch.setattr(imports, "_BATCH_TURNS", 1)
    file = export(chatgpt("2024-05-06", ALLERGY, BRISTOL), chatgpt("2025-02-01", LEEDS))
    run("import", file)
    whole, calls, advance = snapshot(), [], Ledger.advance
    run("undo")

    def stop(*arguments, **options):
        calls.append(1)
        if len(calls) == batch:
            raise KeyboardInterrupt
        advance(*arguments, **options)

    monkeypatch.setattr(Ledger, "advance", stop)
    run("import", file, code=1)
    assert ALLERGY in run("import", file).stdout and snapshot() == whole


def test_a_killed_import_goes_on_where_it_was(memory, root, export, told, notes):
    days = [date(2024, 1, 1) + timedelta(n) for n in range(40)]
    file = export(*(chatgpt(str(day), *(f"What is {day:%j} times {n}?" for n in range(40))) for day in days))
    with subprocess.Popen([sys.executable, LAUNCHER, "--workspace", root, "import", file]) as first:
        wait_for(lambda: list(root.glob(".memory-system/state/import-*.json")), "the first batch")
        first.kill()

    rest = told("import", file)
    assert rest["repeats"] >= 500 and rest["messages"] + rest["repeats"] == notes().count("[owner]") == 1600
    assert [record.label for record in memory.history()].count("import") == 1


def test_one_import_runs_at_a_time(workspace, export, run):
    with alone(workspace):
        assert "An import is running" in run("import", export(), code=1).stderr


def test_an_export_in_parts_unpacked_or_saved_again_reads_the_same(tmp_path, told):
    parts = [
        json.dumps([chatgpt(day, text)]) for day, text in (("2024-05-06", ALLERGY), ("2024-06-06", BRISTOL))
    ]
    with zipfile.ZipFile(tmp_path / "parts.ZIP", "w") as packed:
        for at, part in enumerate(parts):
            packed.writestr(f"导出/conversations-{at:03}.json", "\ufeff" + part.replace(", ", ",\r\n"))
        packed.writestr("__MACOSX/导出/._conversations-000.json", b"\x00\x05")
        packed.writestr("导出/shared_conversations.json", "[1]")
        packed.extractall(tmp_path)

    for file in ("parts.ZIP", "导出"):
        done = told("import", tmp_path / file, "--dry-run")
        assert (done["messages"], done["skipped"]) == (2, 0)


@pytest.mark.parametrize("size", [1, 2, 7, 64])
def test_a_buffer_may_end_anywhere(export, monkeypatch, size):
    monkeypatch.setattr(archive, "_BUFFER_CHARS", size)
    chats = [{"a": "过敏 🥜 \\ ]" * n, "b": [None, True, -1.5e-7] * n} for n in range(30)]

    assert [chat for chat, *_ in archive.conversations_in(export(*chats))] == chats


def test_an_odd_conversation_costs_only_itself(memory, export, told, notes):
    looped = chatgpt("2024-05-07", "Half an emoji: \ud83d and \udc00 here")
    looped["mapping"]["root"]["parent"] = looped["current_node"]
    undated = {"chat_messages": [{"sender": "human", "text": "I keep a zebra"}]}
    odd = [None, "mapping", {"mapping": {"a": 1}}, undated, looped | {"update_time": 10**30}]
    done = told("import", export(*odd, chatgpt("2024-05-06", ALLERGY)))

    assert (done["skipped"], done["messages"]) == (4, 2)
    assert ALLERGY in notes() and "Half an emoji" in notes() and "zebra" not in notes()


WHOLE = json.dumps([chatgpt("2024-05-06", ALLERGY), chatgpt("2024-06-06", BRISTOL)])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (WHOLE[:-200].encode(), "cut off or damaged"),
        (WHOLE[:-1].encode(), "cut off or damaged"),
        ('[{"title": "过敏'.encode()[:-1], "cut off or damaged"),
        (WHOLE.replace('"mapping"', "mapping").encode(), "cut off or damaged"),
        (WHOLE.encode("utf-16"), "JSON in UTF-8"),
        (b"", "neither a zip nor JSON"),
        (b"<html>chat</html>", "neither a zip nor JSON"),
        (b'{"email": "lin@example.com"}', "not a list of conversations"),
        (b'[{"uuid": "1", "full_name": "Lin"}]', "no conversation of ChatGPT or Claude"),
        (b"[" * 1_000_000, "nested far deeper"),
        (b"PK\x03\x04 and then nothing", "cut-off or damaged zip"),
        (b"PK\x05\x06" + bytes(18), "holds no conversations.json"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_file_is_named_for_what_it_is_and_changes_nothing(
    memory, tmp_path, run, snapshot, content, cause
):
    (file := tmp_path / "export").write_bytes(content)
    before = snapshot()

    assert cause in run("import", file, code=1).stderr
    assert snapshot() == before and memory.history()[0].label == "init"


def test_a_missing_file_a_spoiled_zip_and_a_huge_chat_are_refused(export, run, tmp_path, monkeypatch):
    assert "No such file" in run("import", tmp_path / "gone.zip", code=1).stderr
    file = export(chatgpt("2024-05-06", "word " * 400_000))
    monkeypatch.setattr(archive, "CONVERSATION_CHARS", 1_500_000)
    assert "has over 1,500,000 characters" in run("import", file, code=1).stderr

    data = export(chatgpt("2024-05-06", ALLERGY)).read_bytes()
    file.write_bytes(data[:150] + bytes(20) + data[170:])
    assert "damaged" in run("import", file, code=1).stderr
