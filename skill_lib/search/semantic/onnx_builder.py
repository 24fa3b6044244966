"""Turn a BERT or XLM-RoBERTa sentence-transformers folder into an ONNX graph with integer weights.

This runs once, in a process of its own, so that the memory it takes is given back.

The graph takes one text's word vectors and gives its pooled vector. One text at a time needs no padding
or mask, is no slower on a CPU, and keeps a vector independent of the texts that were embedded with it.
"""

import json
import shutil
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx  # this also teaches numpy the weights' bfloat16
from numpy.typing import ArrayLike, NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import SafetensorError, safe_open

from skill_lib.search.semantic.models import ENCODER, PIECES, SHAPE, TOKENIZER, WEIGHTS, WORDS

OPSET, IR_VERSION = 17, 8  # the oldest that have LayerNormalization, so that older runtimes load the file
RUNTIME_OPS = "com.microsoft"  # onnxruntime's own operators
_TOP_WEIGHT = 63  # 7 bits: with 8, sums overflow on processors that have AVX2 alone
_LEAST_SIZE = 0.17  # of a row after GELU, which gives nothing below minus this
_DEVIATIONS = 3  # how far a normalised value is taken to stray
ROWS_AT_ONCE = 8192


def main() -> None:
    try:
        build(Path(sys.argv[1]), Path(sys.argv[2]))
    except (OSError, ValueError, KeyError, SafetensorError) as error:
        sys.exit(f"{type(error).__name__}: {error}")


def build(source: Path, target: Path) -> None:
    config = _json(source / "config.json")
    if config["model_type"] not in ("bert", "xlm-roberta") or config["hidden_act"] != "gelu":
        raise ValueError(f"it is a {config['model_type']} model, and only BERT and XLM-RoBERTa run here")
    pooling = _json(source / "1_Pooling" / "config.json")
    first_token_pools = pooling.get("pooling_mode_cls_token") or pooling.get("pooling_mode") == "cls"
    longest = config["max_position_embeddings"] - 2  # XLM-RoBERTa keeps two positions for itself
    tokens = min(_json(source / "sentence_bert_config.json").get("max_seq_length") or longest, longest)

    if (source / PIECES).exists():  # for 250,000 words it needs far less memory than tokenizers does
        shutil.copyfile(source / PIECES, target / PIECES)
    else:
        unpadded = _json(source / TOKENIZER) | {"padding": None, "truncation": None}
        (target / TOKENIZER).write_text(json.dumps(unpadded), "utf-8")
    with safe_open(source / WEIGHTS, "numpy") as weights, (target / WORDS).open("wb") as words:
        table = weights.get_slice("embeddings.word_embeddings.weight")
        rows = table.get_shape()[0]
        for start in range(0, rows, ROWS_AT_ONCE):
            words.write(table[start : min(start + ROWS_AT_ONCE, rows)].astype(np.float16).tobytes())
        encoder = _Graph(config, lambda name: weights.get_tensor(name).astype(np.float32))
        (target / ENCODER).write_bytes(encoder.model(bool(first_token_pools)).SerializeToString())
    (target / SHAPE).write_text(json.dumps({"width": config["hidden_size"], "tokens": tokens}), "utf-8")


def _json(path: Path) -> Any:
    return json.loads(path.read_text("utf-8-sig"))


class _Graph:
    """Collects the nodes of one model; each method returns the name of the value that it adds."""

    def __init__(self, config: Mapping[str, Any], weight: Callable[[str], NDArray[np.float32]]) -> None:
        self._config, self._weight = config, weight
        self._width: int = config["hidden_size"]
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        self._evened: dict[str, tuple[str, NDArray[np.float32]]] = {}  # a value over its columns' sizes

    def model(self, first_token_pools: bool) -> onnx.ModelProto:
        hidden = self._embeddings("words")
        layers = self._config["num_hidden_layers"]
        for layer in range(layers):
            only_first = first_token_pools and layer == layers - 1  # no other row is read after this
            rows = self._op("Gather", hidden, self._ints([0]), axis=1) if only_first else hidden
            hidden = self._layer(f"encoder.layer.{layer}", rows, hidden)
        pooled = self._op("ReduceMean", hidden, axes=[0, 1], keepdims=0)
        graph = helper.make_graph(
            self._nodes,
            "encoder",
            [helper.make_tensor_value_info("words", TensorProto.FLOAT, [1, "tokens", self._width])],
            [helper.make_tensor_value_info(pooled, TensorProto.FLOAT, [self._width])],
            self._constants,
        )
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid(RUNTIME_OPS, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)

    def _embeddings(self, words: str) -> str:
        first = self._config["pad_token_id"] + 1 if self._config["model_type"] == "xlm-roberta" else 0
        table = self._weight("embeddings.position_embeddings.weight")[first:]
        table = table + self._weight("embeddings.token_type_embeddings.weight")[0]
        count = self._op("Shape", words, start=1, end=2)
        positions = self._op("Slice", self._floats(table), self._ints([0]), count)
        return self._norm("embeddings", words, positions)

    def _layer(self, name: str, rows: str, context: str) -> str:
        parts = {"query": rows, "key": context, "value": context}
        projected = [self._dense(f"{name}.attention.self.{part}", source) for part, source in parts.items()]
        heads = self._config["num_attention_heads"]
        attended = self._op("MultiHeadAttention", *projected, num_heads=heads, domain=RUNTIME_OPS)
        rows = self._norm(
            f"{name}.attention.output", self._dense(f"{name}.attention.output.dense", attended), rows
        )
        wide = self._op("Gelu", self._dense(f"{name}.intermediate.dense", rows), domain=RUNTIME_OPS)
        return self._norm(f"{name}.output", self._dense_by_rows(f"{name}.output.dense", wide), rows)

    def _dense(self, name: str, source: str) -> str:
        """In integers. The input is rounded on one scale, so its few large columns are evened out first."""
        weight = self._weight(f"{name}.weight")
        if source in self._evened:
            source, sizes = self._evened[source]
            weight = weight * sizes
        return self._product(source, weight, self._floats(self._weight(f"{name}.bias")))

    def _dense_by_rows(self, name: str, source: str) -> str:
        """For an input in which a few tokens are very large: each gets a scale of its own."""
        sizes = self._op("ReduceMax", source, axes=[2])
        sizes = self._op("Max", sizes, self._floats(_LEAST_SIZE))
        product = self._product(self._op("Div", source, sizes), self._weight(f"{name}.weight"))
        return self._op("Add", self._op("Mul", product, sizes), self._floats(self._weight(f"{name}.bias")))

    def _product(self, source: str, weight: NDArray[np.float32], *bias: str) -> str:
        steps = np.maximum(np.abs(weight).max(axis=1), 1e-12) / _TOP_WEIGHT
        rounded, zeros = (self._constant(each, np.int8) for each in (np.round(weight.T / steps), 0 * steps))
        inputs = (source, rounded, self._floats(steps), zeros, *bias)
        return self._op("DynamicQuantizeMatMul", *inputs, domain=RUNTIME_OPS)

    def _norm(self, name: str, source: str, residual: str) -> str:
        gain, bias = (self._weight(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        inputs = (self._op("Add", source, residual), self._floats(gain), self._floats(bias))
        normal = self._op("LayerNormalization", *inputs, epsilon=self._config["layer_norm_eps"])
        sizes = np.maximum(_DEVIATIONS * np.abs(gain) + np.abs(bias), 1e-6)
        self._evened[normal] = self._op("Mul", normal, self._floats(1 / sizes)), sizes
        return normal

    def _op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        output = f"{kind}{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output

    def _constant(self, value: ArrayLike, kind: type) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value, dtype=kind), name))
        return name

    def _floats(self, value: ArrayLike) -> str:
        return self._constant(value, np.float32)

    def _ints(self, value: list[int]) -> str:
        return self._constant(value, np.int64)
