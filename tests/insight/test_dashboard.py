from pathlib import Path

import pytest

MARKUP = '</pre></title><script>document.title="x"</script><img src=x onerror="alert(1)">'
SECTIONS = ["health", "brief", "room", "activity", "topics", "graph", "saved", "recalled"]


@pytest.fixture
def filled(memory, working_day, write):
    memory.brains.set("Shop", "Stack", "Django")
    memory.decisions.log(f"Shop {MARKUP}")
    memory.observe("Invoices go out on Mondays " + "w" * 300, "instruction")
    memory.handoffs.write(MARKUP, "catalogue", "proofread page 4")
    write("memory/2026-03-01.md", "- Shop: the admin password is hunter2hunter2\n")
    recalled = {"at": "2026-03-04T09:00:00", "ids": [memory.search("printer")[0].id]}
    memory.workspace.save_state("recalls", {"items": [recalled]})


@pytest.fixture
def opened(browser, told):
    pages = []

    def open_page(**options):
        page, requests = browser.new_page(**options), []
        pages.append(page)
        page.on("request", lambda request: requests.append(request.url))
        address = Path(told("dashboard")["path"]).as_uri()
        page.goto(address)
        assert requests == [address]
        return page

    yield open_page
    for page in pages:
        page.close()


@pytest.mark.browser
def test_the_page_shows_every_part_and_note_text_stays_text(filled, opened):
    page = opened()

    assert [part.get_attribute("id") for part in page.locator("section").all()] == SECTIONS
    assert "proofread page 4" in page.inner_text("#brief") and MARKUP in page.inner_text("#saved")
    assert "Shop" in page.inner_text("#topics") and page.locator("#graph path").count()
    assert "memory/2026-03-01.md, line 1" in page.inner_text("#health")
    assert page.locator("script, img").count() == 0 and page.title() == "Lin’s memory"
    assert "hunter2" not in page.content()


@pytest.mark.browser
def test_the_command_beside_a_recalled_line_forgets_it(filled, opened, run, working_day):
    page = opened()
    page.click("#recalled summary")

    run(*page.locator("#recalled code").last.inner_text().split()[1:], "--execute")

    assert "printer" not in working_day.read_text("utf-8") + opened().content()


@pytest.mark.browser
@pytest.mark.parametrize(("lang", "title"), [("zh", "空间占用"), ("en", "Room used")])
def test_it_fits_a_phone_in_light_and_dark(filled, opened, workspace, lang, title):
    workspace.config.set("lang", lang)
    backgrounds = set()
    for scheme in ("light", "dark"):
        page = opened(viewport={"width": 360, "height": 740}, color_scheme=scheme)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert title in page.inner_text("#room")
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))

    assert len(backgrounds) == 2


def test_an_empty_workspace_gets_a_page(run):
    assert "not set up" in Path(run("dashboard").stdout.strip()).read_text("utf-8")


def test_it_replaces_its_own_page_and_no_other_file(memory, run, root, tmp_path):
    run("dashboard", "--out", tmp_path / "page.html")
    run("dashboard", "--out", tmp_path / "page.html")

    assert "is not a dashboard" in run("dashboard", "--out", root / "MEMORY.md", code=1).stderr
