"""What an embedder is, which model the settings mean, and whether it is installed. Edge mode loads this."""

import re
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeAlias

from skill_lib.store.errors import Unavailable
from skill_lib.store.phrase import Phrase
from skill_lib.store.places import user_cache

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from skill_lib.store.workspace import Workspace

DEFAULT_MODEL = "ibm-granite/granite-embedding-107m-multilingual"
STAND_IN = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"  # for a hub that lacks the default

# As a model is published, and as it is built.
WEIGHTS, PIECES, TOKENIZER = "model.safetensors", "sentencepiece.bpe.model", "tokenizer.json"
ENCODER, WORDS, SHAPE = "encoder.onnx", "words.f16", "shape.json"
BUILD_FORMAT = 2  # an earlier build gives nearly the same vectors, more slowly
PACKAGES = ("chromadb", "onnxruntime", "onnx", "safetensors", "sentencepiece")
INSTALL_PACKAGES = "Run `openclaw-mem setup`, or install this package with its `semantic` extra."

Vectors: TypeAlias = "NDArray[np.float32]"


class Embedder(Protocol):
    @property
    def name(self) -> str:
        """Vectors can be compared only if their embedders have the same name."""

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One row of length 1 for each text, so that a dot product is a cosine."""


class Model(NamedTuple):
    name: str
    folder: Path | None = None  # the owner's own copy, if the model is not from a hub

    def place(self, build_format: int = BUILD_FORMAT) -> Path:
        import hashlib  # here, since OpenSSL would cost a worker in edge mode 4 MB

        label = re.sub(r"[^\w.-]+", "-", self.folder.name if self.folder else self.name)[-60:]
        digest = hashlib.sha256(f"{build_format} {self.name}".encode()).hexdigest()[:8]
        return user_cache() / "models" / f"{label}-{digest}"

    @property
    def home(self) -> Path:
        """Of its newest build, or where one is to go."""
        places = map(self.place, range(BUILD_FORMAT, 0, -1))
        return next((place for place in places if (place / SHAPE).exists()), self.place())

    @property
    def is_built(self) -> bool:
        return (user_cache() / "models").is_dir() and (self.home / SHAPE).exists()  # the first needs no hash

    @property
    def is_up_to_date(self) -> bool:
        return (self.place() / SHAPE).exists()


def candidates(workspace: "Workspace") -> list[Model]:
    """The models that the setting `embedding.model` allows, the preferred one first."""
    setting = workspace.config["embedding.model"]
    if setting in ("", DEFAULT_MODEL):
        return [Model(DEFAULT_MODEL), Model(STAND_IN)]
    folder = workspace.root / Path(setting).expanduser()
    if not folder.is_dir() and re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", setting, re.ASCII):
        return [Model(setting)]
    weights = folder / WEIGHTS  # new weights in the same folder are another model
    stamp = f"{weights.stat().st_size}-{int(weights.stat().st_mtime)}" if weights.exists() else "missing"
    return [Model(f"{folder}@{stamp}", folder)]


def usable(workspace: "Workspace") -> Model | None:
    """The model to use now, without a download."""
    return next((model for model in candidates(workspace) if model.is_built or model.folder), None)


def is_installed(workspace: "Workspace") -> bool:
    """Whether standard mode can start without a download."""
    has_model = workspace.config["embedding.url"] or usable(workspace)
    return bool(has_model) and all(map(find_spec, PACKAGES))


def require_packages() -> None:
    if missing := [name for name in PACKAGES if not find_spec(name)]:
        raise Unavailable(
            Phrase("Standard mode needs packages that are not installed: {names}.", names=", ".join(missing)),
            INSTALL_PACKAGES,
        )
