"""Facts that a language model words: the question, its endpoint, and the check of each answer."""

import json
import re
from typing import Any

from skill_lib.notes.entries import flatten
from skill_lib.search.citations import Citation, plain
from skill_lib.search.names import labels
from skill_lib.search.remote import Refused, Remote
from skill_lib.store.errors import Unavailable
from skill_lib.store.settings import Config
from skill_lib.store.words import Words
from skill_lib.text import lexicon
from skill_lib.text.budget import clip
from skill_lib.text.terms import fold, rough_stem, terms
from skill_lib.upkeep.checkpoint.picking import FACT_BYTES, Fact

MOST_FACTS = 5
MOST_LINES = 40  # with the next, it keeps a prompt within a small local model's context
_LINE_CHARS = 200
# The share of a fact's terms that its line must hold. Lower admits freer wording, and more invention.
_SUPPORT = 0.75
_FIGURE = lexicon.pattern(r"\d+(?:[.:]\d+)*|{figure}")
_NAME = re.compile(r"(?<=[^.] )[A-Z][A-Za-z]+|(?<=[^\x00-\x7f])[A-Za-z]{2,}")
_NEGATION = lexicon.pattern("{negation}")
_FIX = (
    "Check that the server runs, and the settings llm (Ollama's address has no path; "
    "an OpenAI-compatible one usually ends in /v1), llm.model and llm.key_env."
)
BETTER_MODEL = "Name a more able one in llm.model."
_ANSWER_TOKENS = 2_000  # a reasoning model's thoughts count too
_OLLAMA_CONTEXT = 8_192  # its default would silently drop the start of a long prompt
_PROBE_SECONDS = 5


def _object(**properties: object) -> dict[str, Any]:
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}


_FACT = _object(line={"type": "integer"}, fact={"type": "string"})
_SCHEMA = _object(facts={"type": "array", "items": _FACT, "maxItems": MOST_FACTS})


def prompt_for(lines: list[Citation], words: Words) -> str:
    """As JSON strings, so that no note can pose as part of the instructions."""
    quoted = [json.dumps(_shown(line), ensure_ascii=False) for line in lines]
    return words.render("checkpoint-prompt.txt", lines=quoted, most=MOST_FACTS)


def read_answer(answer: str, lines: list[Citation]) -> tuple[list[Fact], int]:
    """The supported facts, and how many others there were. Raises `Unavailable` for any other answer."""
    answer = answer.rpartition("</think>")[2]
    try:
        claims = json.loads(answer[answer.index("{") : answer.rindex("}") + 1])["facts"]
        cited = [(flatten(claim["fact"]), int(claim["line"])) for claim in claims]
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
        raise Unavailable("The model's answer is not the JSON that was asked for.", BETTER_MODEL) from error
    facts = [
        Fact(text, lines[number - 1])
        for text, number in cited
        if 0 < number <= len(lines) and is_supported(text, _shown(lines[number - 1]))
    ]
    return facts, len(cited) - len(facts)


def is_supported(fact: str, line: str) -> bool:
    """Mostly the line's words, with no figure or name of its own, and no "not" gained or lost."""
    claimed, source = fold(fact), fold(line)
    stems = _stems(fact)
    if len(stems) < 2 or len(fact.encode()) > FACT_BYTES:
        return False
    # Only the clauses that the fact draws on: another part of the line may deny something else.
    clauses = [part for part in re.split(r"[,;.!?。] |[,;。!]", source) if len(_stems(part) & stems) > 1]
    return (
        len(stems & _stems(line)) >= _SUPPORT * len(stems)
        and set(_FIGURE.findall(claimed)) <= set(_FIGURE.findall(source))
        and all(fold(name) in source for name in _NAME.findall(fact))
        and bool(_NEGATION.search(claimed)) == any(map(_NEGATION.search, clauses))
    )


def _shown(line: Citation) -> str:
    return ": ".join([*labels(line)[-1:], clip(plain(line.text), _LINE_CHARS)])


def _stems(text: str) -> set[str]:
    return {rough_stem(term) for term in terms(text)}


class ChatEndpoint:
    def __init__(self, config: Config) -> None:
        self._remote = Remote(
            config["llm"],
            title="The model's server",
            key_setting="llm.key_env",
            key_env=config["llm.key_env"],
            fix=_FIX,
        )
        self._base = self._remote.path.removesuffix("/chat/completions")
        self._model, self._seconds = config["llm.model"], config["llm.timeout"]

    def ask(self, prompt: str) -> str:
        """The model's words. The server is asked to hold them to the schema."""
        body = {"model": self._model, "messages": [{"role": "user", "content": prompt}], "stream": False}
        try:
            text = self._ask_ollama(body) if self._remote.is_ollama else self._ask_openai(body)
        except (LookupError, TypeError):
            text = None
        if not isinstance(text, str):
            raise self._remote.failure(self._base, "did not answer with a chat message")
        return text

    def probe(self) -> None:
        """Raises if the server is away or rejects the key. It calls no model, so it costs nothing."""
        path = "/api/tags" if self._remote.is_ollama else f"{self._base}/models"
        try:
            self._remote.call(path, None, _PROBE_SECONDS)
        except Refused as refusal:
            if refusal.status not in (404, 405):  # some services list no models
                raise

    def _ask_ollama(self, body: dict[str, Any]) -> object:
        options = {"temperature": 0, "num_ctx": _OLLAMA_CONTEXT, "num_predict": _ANSWER_TOKENS}
        answer = self._remote.call("/api/chat", body | {"format": _SCHEMA, "options": options}, self._seconds)
        return answer["message"]["content"]

    def _ask_openai(self, body: dict[str, Any]) -> object:
        path = f"{self._base}/chat/completions"
        shape = {"type": "json_schema", "json_schema": {"name": "facts", "strict": True, "schema": _SCHEMA}}
        bounds = {"response_format": shape, "max_completion_tokens": _ANSWER_TOKENS}
        try:
            answer = self._remote.call(path, body | bounds, self._seconds)
        except Refused as refusal:
            if refusal.status not in (400, 422):
                raise
            # Many compatible services know neither field. The prompt states the format too.
            answer = self._remote.call(path, body, self._seconds)
        return answer["choices"][0]["message"]["content"]
