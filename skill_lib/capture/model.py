"""The owner's language model, which checkpoints and reflection share: its endpoint, its cap and its JSON."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from skill_lib.capture.rules import without_reasoning
from skill_lib.search import Library
from skill_lib.search.remote import Refused, Remote
from skill_lib.store.errors import OverLimit, Unavailable
from skill_lib.store.host import ANSWER_TOKENS, Reply
from skill_lib.store.phrase import Phrase
from skill_lib.store.settings import Config
from skill_lib.store.state import State
from skill_lib.store.workspace import Workspace

Schema = dict[str, Any]

BETTER_MODEL = "Name a more able one in llm.model."
_FIX = (
    "Check that the server runs, and the settings llm (Ollama's address has no path; "
    "an OpenAI-compatible one usually ends in /v1), llm.model and llm.key_env."
)
_OLLAMA_CONTEXT = 8_192  # its default would silently drop the start of a long prompt
_PROBE_SECONDS = 5
_ANSWER_CHARS = 200_000  # far more than the tokens that it may use


class BadReply(Unavailable):
    """The model answered, and the answer is of no use."""


@dataclass
class ModelState(State):
    FILE = "model"
    day: str = ""
    calls: int = 0  # on that day

    def calls_today(self, workspace: Workspace) -> int:
        return self.calls if self.day == workspace.now().date().isoformat() else 0


def count_call(workspace: Workspace) -> None:
    """Before the call, since one that fails or is killed may be billed too."""
    cap = workspace.config["llm.daily_cap"]
    with ModelState.editing(workspace) as state:
        if (calls := state.calls_today(workspace)) >= cap:
            raise OverLimit(
                Phrase("Today's {cap} model calls are used up.", cap=cap), "llm.daily_cap sets their number."
            )
        state.day, state.calls = workspace.now().date().isoformat(), calls + 1


def model_named(workspace: Workspace) -> str:
    """A fault of one model says nothing of the next."""
    return " ".join(workspace.config[key] for key in ("llm", "llm.model", "llm.key_env"))


def ask(library: Library, prompt: str, schema: Schema) -> Reply:
    """The model that the setting `llm` names, or else the host's."""
    if library.workspace.config["llm"] in ("", "host"):
        return as_reply(library.host.ask_model(library.workspace, prompt))
    return ChatEndpoint(library.workspace.config).ask(prompt, schema)


def as_reply(answer: object) -> Reply:
    return answer if isinstance(answer, Reply) else Reply(answer if isinstance(answer, str) else "")


def closed_object(**properties: object) -> Schema:
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}


def listed(answer: str, key: str) -> list[Any]:
    """The list under that key, whatever thoughts, fences or remarks stand round it."""
    if len(answer) > _ANSWER_CHARS:
        raise BadReply(
            Phrase("The model's answer has over {limit:,} characters.", limit=_ANSWER_CHARS), BETTER_MODEL
        )
    if not answer.strip():
        raise BadReply("The model's answer is empty.", BETTER_MODEL)
    shown = without_reasoning(answer)
    # The last, since a model may think aloud in drafts. If that one is cut off, no draft stands for it.
    starts = list(re.finditer(rf'"{key}"\s*:\s*(?=\[)|\A\s*(?:```\w*\s*)?(?=\[)', shown))
    with suppress(ValueError, IndexError, RecursionError):
        found: list[Any] = json.JSONDecoder(strict=False).raw_decode(shown, starts[-1].end())[0]
        return found
    raise BadReply("The model's answer is not the JSON that was asked for, or is cut off.", BETTER_MODEL)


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

    def ask(self, prompt: str, schema: Schema) -> Reply:
        """The server is asked to hold the model's words to the schema."""
        body = {"model": self._model, "messages": [{"role": "user", "content": prompt}], "stream": False}
        with suppress(LookupError, TypeError, AttributeError):
            text, *tokens = (self._ask_ollama if self._remote.is_ollama else self._ask_openai)(body, schema)
            if isinstance(text, str):
                return Reply(text, *(count if isinstance(count, int) else 0 for count in tokens))
        raise self._remote.failure(self._base, "did not answer with a chat message")

    def probe(self) -> None:
        """Raises if the server is away or rejects the key. It calls no model, so it costs nothing."""
        path = "/api/tags" if self._remote.is_ollama else f"{self._base}/models"
        try:
            self._remote.call(path, None, _PROBE_SECONDS)
        except Refused as refusal:
            if refusal.status not in (404, 405):  # some services list no models
                raise

    def _ask_ollama(self, body: dict[str, Any], schema: Schema) -> tuple[object, ...]:
        options = {"temperature": 0, "num_ctx": _OLLAMA_CONTEXT, "num_predict": ANSWER_TOKENS}
        answer = self._remote.call("/api/chat", body | {"format": schema, "options": options}, self._seconds)
        return answer["message"]["content"], answer.get("prompt_eval_count"), answer.get("eval_count")

    def _ask_openai(self, body: dict[str, Any], schema: Schema) -> tuple[object, ...]:
        path = f"{self._base}/chat/completions"
        shape = {"type": "json_schema", "json_schema": {"name": "memory", "strict": True, "schema": schema}}
        bounds = {"response_format": shape, "max_completion_tokens": ANSWER_TOKENS}
        try:
            answer = self._remote.call(path, body | bounds, self._seconds)
        except Refused as refusal:
            if refusal.status not in (400, 422):
                raise
            # Many compatible services know neither field. The prompt states the format too.
            answer = self._remote.call(path, body, self._seconds)
        text, usage = answer["choices"][0]["message"]["content"], answer.get("usage") or {}
        return text, usage.get("prompt_tokens"), usage.get("completion_tokens")
