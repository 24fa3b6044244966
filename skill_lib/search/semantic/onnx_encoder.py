"""Run a built model with onnxruntime."""

import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # before onnxruntime loads

import numpy as np
import onnxruntime

from skill_lib.search.semantic.models import ENCODER, PIECES, SHAPE, TOKENIZER, WORDS, Vectors

CHARACTERS_PER_TOKEN = 16  # generous: it only spares the tokenizer a pasted text that the model would cut
START, END, UNKNOWN = 0, 2, 3  # XLM-RoBERTa's ids; its other ids are sentencepiece's plus one


class OnnxEncoder:
    def __init__(self, home: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a line is too short to share out, and the gateway needs a core
        # Both would keep the largest text's memory.
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(home / ENCODER, options, ["CPUExecutionProvider"])
        shape = json.loads((home / SHAPE).read_text("utf-8"))
        self._width: int = shape["width"]
        self._tokens: int = shape["tokens"]
        self._tokenize = _tokenizer(home, self._tokens)
        self._words = home / WORDS

    def encode(self, texts: Sequence[str]) -> Vectors:
        row_bytes = self._width * 2
        pooled = np.empty((len(texts), self._width), np.float32)
        # The word table is nine tenths of the model. Read row by row, it never counts as our memory.
        with self._words.open("rb", buffering=0) as table:
            for position, text in enumerate(texts):
                clipped = text[: self._tokens * CHARACTERS_PER_TOKEN].encode("utf-8", "replace").decode()
                rows = []
                for token in self._tokenize(clipped):
                    table.seek(token * row_bytes)
                    rows.append(table.read(row_bytes))
                words = np.frombuffer(b"".join(rows), np.float16).reshape(1, len(rows), self._width)
                pooled[position] = self._session.run(None, {"words": words.astype(np.float32)})[0]
        return pooled


def _tokenizer(home: Path, limit: int) -> Callable[[str], list[int]]:
    # A model needs one of the two libraries, which take 5 and 2 MB.
    if (home / PIECES).exists():
        from sentencepiece import SentencePieceProcessor

        pieces = SentencePieceProcessor(model_proto=(home / PIECES).read_bytes())
        return lambda text: [START, *(n + 1 if n else UNKNOWN for n in pieces.encode(text)[: limit - 2]), END]

    from tokenizers import Tokenizer

    loaded: Any = Tokenizer.from_file(str(home / TOKENIZER))
    tokenizer = loaded.compile() if hasattr(loaded, "compile") else loaded  # a step that 1.0 added

    def tokenize(text: str) -> list[int]:
        *ids, end = tokenizer.encode(text).ids
        return [*ids[: limit - 1], end]

    return tokenize
