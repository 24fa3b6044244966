"""Reads the owner's statements with the small models, and with the embedding model where there is one."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from operator import mul

from skill_lib.capture import rules
from skill_lib.search.semantic import DEFAULT_MODEL
from skill_lib.search.semantic.models import Embedder, Vectors
from skill_lib.store.errors import Unavailable
from skill_lib.store.phrase import Phrase
from skill_lib.text.learned.links import Link, link
from skill_lib.text.learned.statements import Statement, alone, parts, read

_EMBEDDED_LINKS = 6  # the likeliest are weighed again with their vectors, at 5 ms each
_WORTH_EMBEDDING = 0.02


class Judge:
    """If the embedding model fails, it says so through `warn` and goes on without it."""

    def __init__(self, embedder: Embedder | None = None, warn: Callable[[str], object] = str) -> None:
        self._warn = warn
        # The weights of one model's vectors mean nothing for another's.
        self._embedder = embedder if embedder and embedder.name == DEFAULT_MODEL else None

    def statements(self, words: rules.OwnWords, before: str = "") -> list[Statement]:
        """`before` is the assistant's message. What the owner asked to have remembered stays whole."""
        texts = [words.text] if words.requested else parts(words.text)
        return [self.read(text, words.text, before) for text in texts]

    def read(self, text: str, message: str = "", before: str = "") -> Statement:
        return Statement(text, read(text, message or text, before, self._vector(text)), message)

    def links(self, texts: Iterable[str], later: Statement) -> dict[str, Link]:
        """What a statement is to each of those earlier ones."""
        found = {text: link(alone(text), later) for text in texts}
        for text in sorted(found, key=lambda text: found[text].other)[:_EMBEDDED_LINKS]:
            if found[text].same_matter > _WORTH_EMBEDDING and (vector := self._vector(text)):
                found[text] = link(alone(text), later, sum(map(mul, vector, self._vector(later.text))))
        return found

    def _vector(self, text: str) -> Sequence[float]:
        try:
            return _embedded(self._embedder.embed, text).tolist() if self._embedder else ()
        except Unavailable as error:
            self._warn(Phrase("Facts are judged without the embedding model. {error}", error=error))
            self._embedder = None
            return ()


@lru_cache(maxsize=512)
def _embedded(embed: Callable[[list[str]], Vectors], text: str) -> Vectors:
    vector: Vectors = embed([text])[0]
    return vector
