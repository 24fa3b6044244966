from datetime import date

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser
expect.set_options(timeout=60_000)

MARKUP = '</textarea></q>"><script>document.title="x"</script><img src=x onerror="document.title=1">{{7*7}}'
VIEWS = ["What it knows", "Changes", "Try it", "Health"]


@pytest.fixture
def opened(browser, server):
    """Fails if the page asks anything of another server, or its script has a fault."""
    pages, requests, faults = [], [], []

    def open_page(**options):
        pages.append(page := browser.new_page(**options))
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(server.address)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not faults and all(url.startswith(server.address.partition("?")[0]) for url in requests)


def row(page, section, text):
    """Opened."""
    found = page.locator(f"#{section} .rows > li", has_text=text).first
    if found.locator("details:not([open])").count():
        found.locator("summary").click()
    return found


def press(where, name, notice):
    page = getattr(where, "page", where)
    with page.expect_response(lambda response: response.request.method == "POST"):
        where.get_by_role("button", name=name, exact=True).click()
    expect(page.locator("body[aria-busy]")).to_have_count(0)
    expect(page.locator("#notice")).to_contain_text(notice)


def test_it_opens_on_what_it_knows_with_when_whence_and_what_it_replaced(lived, opened, write):
    write("USER.md", "# Me\n- Plays the cello\n")
    page = opened()

    for section, text in {
        "profile": "I live in Leeds now",
        "preferences": "British English",
        "entities": "Mia is a vet",
        "events": "2026-03-06 15:00 Friday",
        "tasks": "Switch the DNS",
        "index_block": "Plays the cello",
    }.items():
        expect(page.locator(f"#{section}")).to_contain_text(text)
    leeds = row(page, "profile", "Leeds")
    assert all(text in leeds.inner_text() for text in ("2026-03-04 13:15", "I live in Bristol", "Welcome to"))
    expect(page.locator("#profile .text", has_text="Bristol")).to_have_count(0)


def test_a_fact_is_added_corrected_and_pinned_in_place(memory, opened, known):
    page = opened()
    page.click("#add-profile summary")
    page.fill("#add-profile textarea", "I drive a Volvo")
    press(page.locator("#add-profile"), "Save", "Saved")

    row(page, "profile", "Volvo").locator("textarea").fill("I drive a Škoda")
    press(row(page, "profile", "Volvo"), "Correct", "Corrected")
    expect(page.locator("#profile s")).to_have_text("I drive a Volvo")
    assert "Škoda" in known() and "Volvo" not in known()

    press(row(page, "profile", "Škoda"), "Pin", "Pinned")
    assert "[pinned] I drive a Škoda" in memory.core.read()
    press(row(page, "core", "Škoda"), "Unpin", "Unpinned")
    assert "Škoda" not in memory.core.read() and "Škoda" in known()


def test_forgetting_shows_its_lines_and_asks(lived, opened, snapshot):
    page, before = opened(), snapshot()
    press(row(page, "preferences", "penicillin"), "Forget…", "")
    expect(page.locator("dialog")).to_contain_text("memory/preferences.md")
    page.keyboard.press("Enter")  # the safe answer has the focus
    expect(page.locator("dialog")).to_be_hidden()
    assert snapshot() == before

    press(row(page, "preferences", "penicillin"), "Forget…", "")
    press(page.locator("dialog"), "Forget for good", "Forgotten")
    assert b"penicillin" not in b"".join(snapshot().values()) and "penicillin" not in page.content()


def test_a_yes_does_not_cover_a_line_that_came_after_the_preview(memory, lived, opened):
    page = opened()
    page.fill("#q", "penicillin")
    press(page, "Forget every line with “penicillin”…", "")
    memory.observe("Dr Rao prescribes no penicillin", "entity")

    press(page.locator("dialog"), "Forget for good", "has changed")
    expect(page.locator("dialog")).to_contain_text("Dr Rao")
    assert memory.search("penicillin")


def test_a_task_is_closed_and_reopened_weeks_later(memory, lived, opened, clock):
    page = opened()
    press(page.locator("#tasks"), "Done", "is done")
    assert memory.handoffs.tasks() == []

    clock.advance(days=20)
    page.click("#closed summary")
    press(page.locator("#closed"), "Reopen", "open again")
    assert "Switch the DNS" in memory.before_turn("hello").system


def test_an_event_is_moved_moved_back_and_cancelled(memory, lived, opened, known):
    page = opened()
    for day in (12, 19, 12, 19, 12):
        event = row(page, "events", "dentist")
        event.get_by_label("Day").fill(f"2026-03-{day}")
        event.get_by_label("Time").fill("10:30")
        press(event, "Move", "Moved")
        ((when, text),) = [(event.when, event.text) for event in memory.agenda(30)]
        assert (when, text) == (f"2026-03-{day} 10:30", f"I have a dentist appointment (2026-03-{day} 10:30)")
    assert "3pm" not in known("When is my dentist appointment?")

    press(row(page, "events", "dentist"), "Cancel event", "is cancelled")
    assert memory.agenda(30) == []
    press(page.locator("#notice"), "Undo", "Undone")
    assert memory.agenda(30)[0].day == date(2026, 3, 12)


def test_an_event_and_a_task_are_added(memory, opened):
    page = opened()
    for kind, text in (("events", "Swimming"), ("tasks", "Paint the shed")):
        page.click(f"#add-{kind} summary")
        page.fill(f"#add-{kind} textarea", text)
    page.fill("#add-events [name=day]", "2026-03-07")
    press(page.locator("#add-events"), "Save", "on the agenda")
    press(page.locator("#add-tasks"), "Save", "task is open")

    assert [event.when for event in memory.agenda()] == ["2026-03-07"]
    assert [task.name for task in memory.handoffs.tasks()] == ["Paint the shed"]


@pytest.mark.parametrize("meanwhile", ["by hand", "by a correction"])
def test_an_edit_to_a_line_that_has_changed_is_refused_and_shown_afresh(
    memory, lived, opened, root, snapshot, meanwhile
):
    page = opened()
    row(page, "entities", "Mia").locator("textarea").fill("My sister Mia is a pilot")
    if meanwhile == "by hand":
        file = root / "memory/entities.md"
        file.write_text(file.read_text("utf-8").replace("a vet", "a judge"), "utf-8")
    else:
        memory.correct(memory.search("Mia", source="memory/entities.md")[0].id, "My sister Mia is a judge")
    before = snapshot()

    press(row(page, "entities", "Mia"), "Correct", "You wrote: My sister Mia is a pilot")
    expect(page.locator("#entities .text")).to_have_text("My sister Mia is a judge")
    assert snapshot() == before


def test_each_change_has_its_undo(memory, lived, opened):
    page = opened()
    page.get_by_role("link", name="Changes").click()
    change = page.locator("#changes li", has_text="Mia is a vet")
    press(change, "Undo", "Undone")

    expect(change.locator("mark")).to_have_text("Undone")
    assert memory.entities.entries() == [] and memory.agenda()


def test_search_finds_half_a_word_as_it_is_typed_and_stays_out_of_the_history(lived, opened, server):
    page = opened()
    page.keyboard.type("/penic")
    expect(page.locator("#found .text").first).to_have_text("I'm allergic to penicillin")
    assert page.url == server.address

    page.fill("#q", "")
    expect(page.locator("#profile")).to_be_visible()


def test_the_keyboard_alone_corrects_a_fact_and_keeps_its_place(memory, lived, opened):
    page, focus = opened(), "document.activeElement.innerText"
    page.keyboard.press("Tab")
    for _ in range(15):
        if "penicillin" not in page.evaluate(focus):
            page.keyboard.press("Tab")
    for key in ("Enter", "Tab", "Tab", "Tab", "Enter"):  # open it; past the text and Correct, to Pin
        page.keyboard.press(key)
    expect(page.locator("#notice")).to_contain_text("Pinned")
    assert "penicillin" in page.evaluate(focus)

    page.keyboard.press("Tab")
    page.keyboard.press("ControlOrMeta+A")
    page.keyboard.type("I'm allergic to aspirin\n")
    expect(page.locator("#notice")).to_contain_text("Corrected")
    assert "aspirin" in memory.wake() and "penicillin" not in memory.wake()


def test_the_box_shows_what_the_agent_would_be_given_and_why(memory, lived, opened, write, snapshot):
    write("memory/2026-02-01.md", "- Staging runs on port 8443\n")
    page, before, message = opened(), snapshot(), "Which port does staging run on?"
    page.get_by_role("link", name="Try it").click()
    page.fill("#message", message)
    page.keyboard.press("Enter")

    expect(page.locator("#beside li", has_text="8443")).to_contain_text("Why: recalled")
    given = memory.preview(message)
    shown = page.inner_text("main")
    assert all(line.strip() in shown for line in (given.system + "\n" + given.beside).splitlines())
    assert "British English" in shown and snapshot() == before


def test_health_comes_with_its_fixes_and_follows_the_notes(memory, opened, write):
    write("memory/2026-03-01.md", "- The admin password is hunter2hunter2\n")
    page = opened()
    page.get_by_role("link", name="Health").click()
    expect(page.locator("#health li", has_text="memory/2026-03-01.md, line 1")).to_contain_text("Fix:")

    write("memory/2026-03-01.md", "- Nothing here\n")
    page.reload()
    expect(page.locator("#health")).not_to_contain_text("2026-03-01")


def test_notes_stay_text_in_every_view(memory, talk, opened):
    memory.configure("name", "<b>Lin</b>")
    talk(f"Remember that my motto is {MARKUP}", MARKUP)
    memory.observe(MARKUP, "profile")
    memory.handoffs.write(MARKUP, MARKUP, MARKUP)
    page = opened()

    def is_text():
        expect(page.locator("main")).to_contain_text(MARKUP)
        assert page.locator("main script, img, h1 b").count() == 0 and page.title() == "<b>Lin</b>’s memory"

    press(row(page, "profile", "onerror"), "Forget…", "")
    is_text()
    page.keyboard.press("Escape")
    page.fill("#q", MARKUP)
    expect(page.locator("#found h2")).to_contain_text(MARKUP)
    is_text()
    page.get_by_role("link", name="Changes").click()
    is_text()
    page.get_by_role("link", name="Try it").click()
    page.fill("#message", MARKUP)
    page.keyboard.press("Enter")
    expect(page.locator("#system")).to_be_visible()
    is_text()


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_every_view_fits_a_phone_light_and_dark(memory, lived, opened, lang):
    memory.configure("lang", lang)
    memory.observe("w" * 300, "profile")
    colours = set()
    for scheme in ("light", "dark"):
        page = opened(viewport={"width": 360, "height": 700}, color_scheme=scheme)
        for at in range(len(VIEWS)):
            page.locator("nav a").nth(at).click()
            page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
            assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert (page.locator("nav a").all_inner_texts() == VIEWS) == (lang == "en")
        colours.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(colours) == 2


def test_a_stopped_server_is_told_and_the_text_stays(opened, server):
    page = opened()
    page.click("#add-profile summary")
    page.fill("#add-profile textarea", "I drive a Volvo")
    server.shutdown()
    server.server_close()
    page.keyboard.press("Enter")

    expect(page.locator("#notice")).to_contain_text("has been stopped")
    expect(page.locator("#add-profile textarea")).to_have_value("I drive a Volvo")
