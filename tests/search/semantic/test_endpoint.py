import pytest

pytestmark = pytest.mark.semantic


@pytest.fixture(autouse=True)
def notes(write):
    write("memory/a.md", "- red zoomer\n")
    write("memory/b.md", "- green kettle\n")


@pytest.mark.parametrize(("suffix", "path"), [("", "/api/embed"), ("/v1", "/v1/embeddings")])
def test_an_endpoint_stands_in_for_the_model(memory, endpoint, warnings, suffix, path):
    memory.workspace.config.update({"embedding.url": endpoint.url + suffix})
    assert memory.search("automobile")[0].content == "red zoomer"
    assert (set(endpoint.requests), warnings) == ({(path, "toy", None)}, [])


def test_the_key_comes_from_the_named_variable(memory, endpoint, warnings, monkeypatch):
    memory.workspace.config.update({"embedding.key_env": "TOY_KEY"})
    memory.search("kettle")
    assert "TOY_KEY" in warnings[0] and not endpoint.requests
    monkeypatch.setenv("TOY_KEY", "abc")
    memory.search("kettle")
    assert endpoint.requests[0][2] == "Bearer abc"


def test_no_secret_is_sent(memory, endpoint, write):
    write("memory/c.md", "- the password is Zq8Xw7Lm4N\n")
    memory.search("is my password: Zq8Xw7Lm4N")
    assert "c: the password is REDACTED" in endpoint.texts
    assert "Zq8Xw7" not in "".join(endpoint.texts)


@pytest.mark.parametrize(
    ("failure", "cause"),
    [
        ((500, b"out of memory"), "HTTP 500: out of memory"),
        ((200, b"<html>"), "did not answer with JSON"),
        ((200, b'{"embeddings": []}'), "did not answer with a vector"),
        ((200, b'{"embeddings": [[NaN]]}'), "did not answer with a vector"),
        ((200, b"{", 99), "did not answer with JSON"),
    ],
)
def test_keywords_answer_while_the_endpoint_fails(memory, endpoint, run, failure, cause):
    endpoint.failure = failure
    result = run("search", "kettle")
    assert "green kettle" in result.stdout
    assert "keywords alone" in result.stderr and cause in result.stderr
    endpoint.failure = None
    assert "red zoomer" in run("search", "automobile", "-k", 1).stdout


@pytest.mark.parametrize("status", [400, 413])
def test_a_line_that_is_refused_keeps_no_other_out(memory, endpoint, write, warnings, status):
    write("memory/c.md", "- the banned word\n- blue bicycle " + "and so on " * 40 + "\n")
    endpoint.refusal = lambda texts: any("banned" in t or len(t) > 150 for t in texts) and (status, b"no")

    assert memory.index().unembedded == 0

    assert memory.search("automobile")[0].content == "red zoomer"
    assert memory.search("word")[0].content == "the banned word"
    assert len(warnings) == 1 and "keywords alone" in warnings[0] and f"HTTP {status}" in warnings[0]


def test_a_server_that_refuses_everything_is_a_fault_and_stores_nothing(memory, endpoint, write):
    memory.index()
    write("memory/c.md", "- blue bicycle\n")
    endpoint.failure = (400, b"no such model")
    assert memory.index().unembedded is None
    endpoint.failure = None
    memory.index()
    assert endpoint.texts[-1] == "c: blue bicycle"


def test_indexing_waits_out_a_rate_limit(memory, endpoint, write, warnings):
    memory.index()
    write("memory/c.md", "- blue bicycle\n")
    refusals = iter([(429, b"slow down", None, {"Retry-After": "3"})])
    endpoint.refusal = lambda texts: next(refusals, None)
    assert (memory.index().unembedded, warnings) == (0, [])
