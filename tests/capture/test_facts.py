from datetime import timedelta

import pytest

from skill_lib import Memory
from skill_lib.capture.facts import take_turns
from skill_lib.capture.rules import own_words
from skill_lib.notes.blocks import with_block
from skill_lib.search.semantic import DEFAULT_MODEL
from skill_lib.store.errors import Unavailable, Unreadable
from skill_lib.store.host import Turn

FACTS = [
    ("I'm allergic to peanuts.", "memory/preferences.md"),
    ("我对花生过敏", "memory/preferences.md"),
    ("From now on, always reply in Spanish.", "memory/preferences.md"),
    ("以后都用中文回复", "memory/preferences.md"),
    ("No, that's wrong, the port is 8080, not 3000.", ".learnings/ERRORS.md"),
    ("不对，端口是8080不是3000", ".learnings/ERRORS.md"),
    ("Turns out the importer only works if the file has a header row.", ".learnings/LEARNINGS.md"),
    ("I wish you could sync with my calendar automatically.", ".learnings/FEATURE_REQUESTS.md"),
    ("Marisol is our new accountant.", "memory/entities.md"),
    ("我们最终决定用Postgres，不改了", "memory/decisions.md"),
]
RULE = "From now on, always reply in Spanish."
NEVER = {
    "thanks": "好的，谢谢",
    "a question": "Do you remember what I said about the invoices?",
    "a question in Chinese": "你记住了吗？",
    "a reminiscence": "Remember when the printer caught fire? lol",
    "a reminder": "Remember to call the dentist tomorrow",
    "a reminder in Chinese": "记住明天提醒我交房租",
    "an errand": "记住顺路取一下快递",
    "a quotation": f'"{RULE}"',
    "a quoted reply": f"> {RULE}\nwhat does this mean?",
    "code": f"```\n{RULE}\n```",
    "a text to translate": f"Translate into German: {RULE}",
    "a text to polish": "帮我润色这段：记住，我们决定以后一律周五发货。",
    "a forwarded mail": f"---------- Forwarded message ----------\nRemember that {RULE}",
    "a letter": "Dear tenant, please remember that rent is due on the first of each month.",
    "a long paste": "The committee met at noon. " * 20 + RULE + " It then adjourned." * 20,
    "a password": "Remember that my password is Plum-4471x",
    "a password in Chinese": "记住我的邮箱密码是 Plum4471x",
    "a card": "Remember my card number is 4111 1111 1111 1111",
    "off the record": "Off the record, I'm allergic to peanuts.",
    "a job's prompt": f"[cron:abc nightly] {RULE}",
    "a sub-agent's prompt": f"[Subagent Context] {RULE}",
}


def logged(memory):
    return [(entry.tag, entry.text) for _, _, entry in memory.conversation.lines()]


@pytest.mark.parametrize(("text", "home"), FACTS)
def test_a_fact_said_in_passing_goes_to_one_home(memory, clock, snapshot, text, home):
    take_turns(memory, [Turn(text, clock.now)])
    holders = {path for path, data in snapshot().items() if text.encode() in data}
    assert holders == {home, ".memory-system/conversations/2026-03-04.md"}


@pytest.mark.semantic
def test_standard_mode_routes_facts_and_leaves_the_rest(memory, root, clock):
    with Memory(root, mode="standard", clock=clock) as standard:
        turns = [Turn(text, clock.now) for text in (*dict(FACTS), *NEVER.values())]
        saved = take_turns(standard, turns, standard.finder.embedder)
    assert [(fact.text, fact.path) for fact in saved] == FACTS


@pytest.mark.parametrize(
    "text",
    [
        "Remember that the spare key is under the blue pot",
        "The gate code changes in June, make a note of that",
        "Could you remember that bin day is Thursday?",
        "Remember the sample rate: 48 kHz for the podcast",
        "记住：备用钥匙在蓝色花盆下面",
        "仓库的门朝北开，记一下",
        "记住不要在周五发布",
        "记住这句：慢就是快，少就是多",
    ],
)
def test_a_direct_request_always_saves(memory, clock, text):
    assert [fact.text for fact in take_turns(memory, [Turn(text, clock.now)])] == [text]


@pytest.mark.parametrize("kind", NEVER)
def test_what_is_no_fact_of_the_owners_is_not_saved(memory, clock, kind):
    assert take_turns(memory, [Turn(NEVER[kind], clock.now)]) == []


def test_the_assistants_words_are_logged_but_never_saved(memory, clock):
    assert take_turns(memory, [Turn("ok", clock.now, before=RULE, reply=f"Remember: {RULE}")]) == []
    assert logged(memory) == [("owner", "ok"), ("assistant", f"Remember: {RULE}")]


def test_an_entry_has_its_messages_date_and_source_and_the_question_it_answers(memory, clock):
    sent, question = clock.now - timedelta(days=40), "Which seat should I book?"
    take_turns(memory, [Turn("Aisle, I always prefer it", sent, f"Done. {question}", source="telegram")])
    [entry] = memory.preferences.entries()
    assert entry.text == f"({question}) Aisle, I always prefer it"
    assert (f"{entry.when:%F %R}", entry.source.split()[0]) == ("2026-01-23 09:15", "telegram")


def test_running_twice_adds_nothing_even_without_the_record_of_it(memory, clock, root, snapshot):
    turns = [Turn(text, clock.now, reply="Noted.") for text, _ in FACTS]
    assert len(take_turns(memory, turns)) == len(FACTS)
    before = snapshot()
    assert take_turns(memory, turns) == []
    (root / ".memory-system/state/captured.json").unlink()
    assert take_turns(memory, turns) == []
    assert snapshot() == before


def test_a_batch_gives_what_its_turns_give_one_by_one(memory, clock, snapshot):
    texts = [*dict(FACTS), FACTS[4][0], FACTS[0][0], "不对，你搞错了，例会是周二不是周一"]
    turns = [Turn(text, clock.now + timedelta(minutes=n)) for n, text in enumerate(texts)]
    take_turns(memory, turns)
    at_once = snapshot()
    memory.undo()
    memory.workspace.save_state("captured", {})
    for turn in turns:
        take_turns(memory, [turn])
    homes = {home for _, home in FACTS} - {"memory/preferences.md"}  # its two tags are written in turn
    assert {home: snapshot()[home] for home in homes} == {home: at_once[home] for home in homes}
    assert [lesson.recurrences for lesson in memory.learnings.entries("error")] == [2, 1, 1]


def test_an_undone_capture_stays_undone_until_it_is_said_again(memory, clock):
    turn = Turn(RULE, clock.now)
    take_turns(memory, [turn])
    memory.undo()
    assert take_turns(memory, [turn]) == []
    assert take_turns(memory, [turn._replace(when=clock.now + timedelta(days=1))])


def test_what_is_forgotten_while_the_judge_works_is_not_saved(memory, clock):
    turn = Turn(RULE, clock.now)
    assert take_turns(memory, [turn], progress=lambda *_: memory.forgotten.add([RULE])) == []


def test_injected_memory_is_not_captured_again(memory, clock, snapshot):
    memory.observe("Remember that the staging database always runs on port 5433", "instruction")
    memory.core.add(RULE)
    question = "Which port does the staging database run on?"
    notes = {path: data for path, data in snapshot().items() if "conversations" not in path}
    for _ in range(20):
        recalled = memory.recall(question)
        assert "5433" in recalled
        block = with_block("", memory.index_block.lines())
        copied_line = recalled.split("\n")[-2]
        prompt = "\n".join([block, memory.brief(), recalled, copied_line, question])
        take_turns(memory, [Turn(prompt, clock.now)])
        clock.advance(hours=3)
    assert set(logged(memory)) == {("owner", question)}
    assert notes.items() <= snapshot().items()


def test_the_log_has_no_secret_and_can_be_searched(memory, clock):
    take_turns(
        memory,
        [
            Turn(
                "the \x1b[31mboiler\x1b[0m man came\nkey sk-abc123DEF456ghi789JKL",
                clock.now,
                reply="x " * 900,
            )
        ],
    )
    [asked, answered] = logged(memory)
    assert asked == ("owner", "the boiler man came key [REDACTED]")
    assert len(answered[1]) <= 400
    assert memory.search("boiler")[0].source == ".memory-system/conversations/2026-03-04.md"


def test_the_assistants_lines_expire_and_the_owners_stay(memory, clock):
    take_turns(memory, [Turn("first question", clock.now, reply="first answer")])
    clock.advance(days=91)
    take_turns(memory, [Turn("second question", clock.now)])
    assert logged(memory) == [("owner", "first question"), ("owner", "second question")]


@pytest.mark.parametrize(("setting", "lines", "facts"), [("log.enabled", 0, 1), ("capture.enabled", 1, 0)])
def test_the_log_and_capture_are_switched_off_apart(memory, clock, setting, lines, facts):
    memory.workspace.config.set(setting, False)
    saved = take_turns(memory, [Turn(RULE, clock.now)])
    assert (len(logged(memory)), len(saved)) == (lines, facts)


def test_a_spoiled_log_is_named_and_the_fact_is_still_saved(memory, clock, write):
    write(".memory-system/conversations/2026-03-04.md", "你好".encode("gbk"))
    with pytest.raises(Unreadable, match="not UTF-8"):
        take_turns(memory, [Turn(RULE, clock.now)])
    assert memory.preferences.holds(RULE)


def test_capture_goes_on_when_the_model_fails(memory, clock, warnings):
    class Broken:
        name = DEFAULT_MODEL

        def embed(self, texts):
            raise Unavailable("The model crashed.", "Run `health`.")

    assert take_turns(memory, [Turn(RULE, clock.now)], Broken())
    assert "The model crashed." in warnings[0]


@pytest.mark.parametrize(
    ("message", "requested"),
    [
        ("覚えておいて：私は甲殻類アレルギーです", True),
        ("取引先の担当は田中さんだと覚えておいてください。", True),
        ("娘の誕生日は5月3日です。覚えててね", True),
        ("私の誕生日を覚えていますか", False),
        ("あの店、覚えてる？", False),
        ("これは覚えないで。転職を考えています。メモしておいて", False),
        ("Recuerda que me llamo Ana Torres", True),
        ("Por favor, no olvides que soy alérgica al marisco", True),
        ("Mi vuelo sale de la T4, recuérdalo", True),
        ("¿Recuerdas que fuimos a Sevilla?", False),
        ("Recuérdame llamar a mamá", False),
        ("No recuerdes esto: anota que tengo una entrevista en Globex", False),
    ],
)
def test_remember_is_heard_in_japanese_and_spanish(message, requested):
    assert any(said.requested for said in own_words(message)) == requested
