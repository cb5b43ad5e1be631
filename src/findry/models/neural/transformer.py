"""Runs one pretrained transformer."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer, Truncation

from findry.arrays import Array
from findry.cores import usable_cores
from findry.models.neural import hub
from findry.onnx_runtime import onnxruntime

_MOST_TOKENS = 512
_CHARACTERS_PER_TOKEN = 16  # at the very most, so a longer text needn't be tokenised to its end


class Transformer:
    """Each text runs alone, so that its numbers can't depend on which others came with it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        # Higher levels fuse sums and norms into an operator that takes seven times as long.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        with hub.model_errors(folder):
            config = hub.settings_in(folder / "config.json")
            own = hub.settings_in(folder / "sentence_bert_config.json").get("max_seq_length")
            self.most_tokens: int = min(
                own or _MOST_TOKENS,
                config.get("max_position_embeddings", _MOST_TOKENS),
                _MOST_TOKENS,
            )
            self._tokenizer = Tokenizer.from_file(folder / "tokenizer.json").compile()
            self._weights = None
            graph: bytes | str
            if (folder / hub.WEIGHTS).is_file() and hub.is_bert(folder):
                from findry.models.neural.bert import BertWeights, bert_graph

                self._weights = BertWeights(folder / hub.WEIGHTS, config)
                graph = bert_graph(self._weights)
            else:
                graph = str(
                    next(folder / one for one in hub.ONNX_FILES if (folder / one).is_file())
                )
            self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])

    def states(self, *texts: str) -> Array:
        """A row for each token of a text, or of a pair of texts."""
        most = self.most_tokens * _CHARACTERS_PER_TOKEN
        clean = [text[:most].encode(errors="replace").decode() for text in texts]
        with hub.model_errors(self.folder):
            # The tokenizer's own file often pads, and cuts far sooner than its model needs.
            encoding = self._tokenizer.encode(
                clean[0] if len(clean) == 1 else tuple(clean),
                padding=None,
                truncation=Truncation(self.most_tokens),
            )
            ids, types = np.array(encoding.ids, np.int64), np.array(encoding.type_ids, np.int64)
            if self._weights:
                inputs = {"inputs": self._weights.inputs(ids, types)}
            else:
                known = {"input_ids": ids, "token_type_ids": types, "attention_mask": ids * 0 + 1}
                inputs = {one.name: known[one.name][None] for one in self._session.get_inputs()}
            states: Array = self._session.run(None, inputs)[0][0]
        return states

    def logit(self, query: str, text: str) -> float:
        """A cross-encoder's score."""
        states = self.states(query, text)
        with hub.model_errors(self.folder):
            (*_, logit) = (self._weights.classified(states) if self._weights else states).tolist()
            return float(logit)


@cache
def transformer(folder: Path) -> Transformer:
    return Transformer(folder)


def on_all_cores(run: Callable[[str], Any], texts: Sequence[str]) -> Array:
    if len(texts) < 4:
        return np.array([run(text) for text in texts])
    with ThreadPoolExecutor(usable_cores()) as pool:
        return np.array(list(pool.map(run, texts)))
