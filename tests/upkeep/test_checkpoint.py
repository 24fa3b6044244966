import pytest


@pytest.fixture(autouse=True)
def _set_up(memory):
    pass


def texts(result):
    return "\n".join(fact["text"] for fact in result["facts"])


def test_a_working_day_gives_three_to_five_facts_and_no_chores(working_day, told, memory):
    result = told("checkpoint")

    assert 3 <= len(result["facts"]) <= 5 and result["by"] == "picking"
    assert "Shop: Decided to move checkout" in texts(result) and "仓库：房东同意续租两年" in texts(result)
    assert not any(noise in texts(result) for noise in ("orders today", "hire", "tape", "monitors"))
    assert all(fact["text"] in memory.wake() for fact in result["facts"])
    assert result["facts"][0]["source"].startswith("memory/2026-03-04.md:")


def test_the_brief_dates_a_fact_and_gives_a_decision_once(working_day, told, memory):
    memory.decisions.log("Comments are switched off for good")
    told("checkpoint")

    assert "Comments" in memory.core.read() and memory.wake().count("Comments are switched off") == 1
    assert "- [2026-03-04] Shop: Decided" in memory.wake()


def test_with_nothing_new_it_changes_nothing(working_day, told, snapshot, clock):
    told("checkpoint")
    before = snapshot()
    clock.advance(hours=6)

    assert told("checkpoint")["new_lines"] == 0
    assert snapshot() == before


def test_a_repeat_is_left_out_but_a_new_figure_is_news(working_day, told, write, clock):
    told("checkpoint")
    clock.advance(days=1)
    repeat = "- the spring catalogue is due at the printer on 20 March, as said\n"
    write("memory/2026-03-05.md", f"## Shop\n{repeat}- Staging now runs on port 9443\n")

    assert texts(told("checkpoint")) == "Shop: Staging now runs on port 9443"


def test_moving_a_note_to_the_archive_does_not_make_it_new(working_day, told, run, clock):
    told("checkpoint")
    clock.advance(days=2)
    run("archive", "--days", "0", "--execute")

    assert told("checkpoint")["new_lines"] == 0


def test_notes_written_during_a_long_pause_are_still_read(told, write, clock):
    told("checkpoint")
    write("memory/2026-03-06.md", "- Signed the lease for the Harbour Street unit until 2029\n")
    clock.advance(days=30)

    assert "Harbour Street" in texts(told("checkpoint"))


def test_the_assistants_words_and_requests_are_no_facts(chat, told):
    chat("Please reformat this table for me", "I decided that the deadline is 3 April because of Easter.")

    assert told("checkpoint")["facts"] == []


def test_what_capture_has_put_in_the_brief_is_not_repeated_in_core(chat, told):
    assert chat("不对，端口是 8443，不是 8080") and chat("Always run the tests before pushing")

    assert told("checkpoint")["facts"] == []


def test_a_full_core_keeps_the_owners_lines_and_the_facts_go_to_observations(working_day, told, write, root):
    core = write("memory/core.md", "".join(f"- hand-written fact number {n:03} stays\n" for n in range(56)))
    before = core.read_bytes()

    result = told("checkpoint")

    assert {fact["home"] for fact in result["facts"]} == {"memory/observations.md"}
    assert core.read_bytes() == before
    assert "Stripe" in (root / "memory/observations.md").read_text("utf-8")
    assert told("checkpoint")["new_lines"] == 0


def test_a_month_of_checkpoints_displaces_only_their_own(memory, told, write, clock, root):
    memory.core.add("The safe is behind the second drawer")
    for day in range(5, 31):
        clock.advance(days=1)
        lines = (
            f"- Decided that {place} {day}{n} is leased to tenant{day}x{n} until 2031\n"
            for n, place in enumerate(("plot", "barn", "field"))
        )
        write(f"memory/2026-03-{day:02}.md", "".join(lines).replace("leased", "leased" + "x" * day))
        kept = told("checkpoint")["facts"]
        assert kept and all(fact["text"] in memory.core.read() for fact in kept)

    assert (root / "memory/core.md").stat().st_size < 2048
    assert "second drawer" in memory.core.read() and "tenant5x0" not in memory.core.read()


def test_one_undo_takes_a_checkpoint_back_for_good(working_day, told, run, snapshot):
    before = snapshot()
    told("checkpoint")
    run("undo")

    assert snapshot() == before
    assert told("checkpoint")["facts"] == []


@pytest.mark.parametrize("source", ["memory/core.md", "memory/2026-03-04.md"])
def test_a_fact_and_its_copy_are_corrected_and_forgotten_together(working_day, told, run, memory, source):
    told("checkpoint")
    ids = {
        word: next(c.id for c in memory.finder.chunks() if c.source == source and word in c.text)
        for word in ("8443", "Stripe")
    }

    run("correct", ids["8443"], "Staging is gone")
    run("forget", ids["Stripe"], "--execute")

    assert "8443" not in memory.wake() and not any("8443" in hit.content for hit in memory.search("8443"))
    assert "Stripe" not in working_day.read_text("utf-8") + memory.core.read()


def test_it_slims_memory_md_only_with_the_owners_yes(working_day, told, run, root):
    index = root / "MEMORY.md"
    stale = "".join(f"- The aquarium pump number {n} hums when the filter is dry\n" for n in range(40))
    index.write_text(stale + index.read_text("utf-8"), "utf-8")

    assert told("checkpoint")["slimmed"] == 0
    run("config", "set", "slim.auto", "true")
    assert told("checkpoint")["slimmed"] > 0
    assert len(index.read_text("utf-8")) <= 1500


def test_a_line_pasted_from_a_terminal_loses_its_colour_codes(told, write):
    write("memory/2026-03-04.md", "- \x1b[32mStaging now runs on port 8443\x1b[0m\n")

    assert texts(told("checkpoint")) == "Staging now runs on port 8443"


def test_chat_trivia_stays_out_of_core(talk, told, memory):
    before = memory.core.read()
    talk("Hey there! I was hoping you could help me with something.", "Of course.")
    talk("I spent $12.50 on lunch today.")
    talk("今天午饭花了 35 块。")
    talk("I need to renew my passport before 20 April.")

    assert told("checkpoint")["facts"] == [] and memory.core.read() == before
