"""A BERT encoder (Devlin et al. 2019) as an ONNX graph, built from its weights."""

from pathlib import Path
from typing import Any, cast

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

from findry.support.arrays import Array, Integers

# Seven bits, since without VNNI a processor's sums of eight-bit products can saturate.
_LEVELS = 63


class BertWeights:
    """The weights of a BERT encoder.

    The word table is most of a multilingual model, so it stays in its file.
    """

    def __init__(self, file: Path, config: dict[str, Any]) -> None:
        self.config = config
        self._file = cast(Any, safe_open(file, "np"))
        (words,) = (name for name in self._file.keys() if "word_embeddings.weight" in name)  # noqa: SIM118
        self._prefix = words.removesuffix("embeddings.word_embeddings.weight")
        self._words = self._file.get_slice(words)
        self._types = self["embeddings.token_type_embeddings.weight"]
        skipped = 0 if config["model_type"] == "bert" else config["pad_token_id"] + 1
        self._positions = self["embeddings.position_embeddings.weight"][skipped:]

    def __getitem__(self, name: str) -> Array:
        prefix = "" if name.startswith("classifier") else self._prefix
        return np.asarray(self._file.get_tensor(prefix + name), np.float32)

    def inputs(self, ids: Integers, types: Integers) -> Array:
        words = np.concatenate([self._words[id : id + 1] for id in ids.tolist()], dtype=np.float32)
        types = np.minimum(types, len(self._types) - 1)
        summed: Array = words + self._positions[: len(ids)] + self._types[types]
        return summed[None]

    def classified(self, states: Array) -> Array:
        """The logits of a model with a classification head."""
        is_bert = self.config["model_type"] == "bert"
        first = "pooler.dense" if is_bert else "classifier.dense"
        second = "classifier" if is_bert else "classifier.out_proj"
        pooled = np.tanh(self[f"{first}.weight"] @ states[0] + self[f"{first}.bias"])
        logits: Array = self[f"{second}.weight"] @ pooled + self[f"{second}.bias"]
        return logits


def bert_graph(weights: BertWeights) -> bytes:
    """The ONNX graph from "inputs", the summed embeddings of one text with no padding, to its last
    states.
    """
    graph, config = _Graph(weights), weights.config
    states = graph.normalised("embeddings.LayerNorm", "inputs")
    for number in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{number}"
        parts = (f"{layer}.attention.self.{part}" for part in ("query", "key", "value"))
        attended = graph.node(
            "com.microsoft.MultiHeadAttention",
            *(graph.linear(part, states) for part in parts),
            num_heads=config["num_attention_heads"],
        )
        attended = graph.linear(f"{layer}.attention.output.dense", attended)
        states = graph.normalised(f"{layer}.attention.output.LayerNorm", attended, states)
        wide = graph.node("com.microsoft.Gelu", graph.linear(f"{layer}.intermediate.dense", states))
        narrow = graph.linear(f"{layer}.output.dense", wide)
        states = graph.normalised(f"{layer}.output.LayerNorm", narrow, states)
    return graph.serialised(states)


class _Graph:
    def __init__(self, weights: BertWeights) -> None:
        self._weights = weights
        self._nodes: list[Any] = []
        self._constants: list[TensorProto] = []

    def node(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        domain, _, name = operator.rpartition(".")
        output = f"value{len(self._nodes)}"
        names = [input if isinstance(input, str) else self._constant(input) for input in inputs]
        self._nodes.append(helper.make_node(name, names, [output], domain=domain, **attributes))
        return output

    def linear(self, name: str, value: str) -> str:
        matrix, bias = self._weights[f"{name}.weight"].T, self._weights[f"{name}.bias"]
        scales = np.maximum(np.abs(matrix).max(axis=0), 1e-9) / _LEVELS
        levels = np.rint(matrix / scales).astype(np.int8)
        return self.node("com.microsoft.DynamicQuantizeMatMul", value, levels, scales, "", bias)

    def normalised(self, name: str, value: str, skipped: str | None = None) -> str:
        terms = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        value = self.node("Add", value, skipped) if skipped else value
        epsilon = self._weights.config["layer_norm_eps"]
        return self.node("LayerNormalization", value, *terms, epsilon=epsilon)

    def serialised(self, output: str) -> bytes:
        shape: list[Any] = [1, "tokens", self._weights.config["hidden_size"]]
        first, last = (
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)]
            for name in ("inputs", output)
        )
        graph = helper.make_graph(self._nodes, "bert", first, last, self._constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=versions, ir_version=8)
        return bytes(model.SerializeToString())

    def _constant(self, array: Array) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.ascontiguousarray(array), name))
        return name
