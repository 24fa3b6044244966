def test_answered_questions_and_resolved_errors_come_with_sources(memory, chat, run, write, clock):
    chat("How do I restart the print server?", "Turn it off and on.")
    clock.advance(days=1)
    chat("How do I restart the print server?", "Run systemctl restart cups.")
    chat("发票抬头在哪里改？", "在设置的开票信息里。")
    chat("Can you book a table for two?", "Booked.")
    chat("Where is the spare key?", "I don't know.")
    chat("The print server is loud", "Noted.")
    write(
        ".learnings/ERRORS.md",
        "## [ERR-20260301-001] godot export\n**Status**: resolved\n### Summary\nExport hung.\n"
        "### Resolution\n- Pass --headless.\n\n## [ERR-20260302-001] flaky wifi\n**Status**: pending\n",
    )

    faq = run("export", "--faq").stdout

    assert "systemctl restart cups" in faq and "在设置的开票信息里" in faq
    assert "Export hung. Pass --headless." in faq
    assert ".memory-system/conversations/2026-03-05.md:" in faq and ".learnings/ERRORS.md:1" in faq
    assert not any(text in faq for text in ("off and on", "book a table", "spare key", "loud", "wifi"))


def test_an_empty_workspace_says_what_would_appear(memory, run):
    assert "Nothing yet" in run("export", "--faq").stdout
