"""Sentence embeddings (Reimers and Gurevych 2019), under the settings that a model comes with."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from findry.errors import ModelError
from findry.models.neural import hub
from findry.models.neural.transformer import Transformer, on_all_cores
from findry.support.arrays import Array

# Each takes a text's token states, and the first token to pool. Several are joined in this order.
_POOLINGS: dict[str, Callable[[Array, int], Array]] = {
    "cls": lambda states, first: states[0],
    "max": lambda states, first: states[first:].max(axis=0),
    "mean": lambda states, first: states[first:].mean(axis=0),
    "mean_sqrt_len": lambda states, first: (
        states[first:].sum(axis=0) / (len(states) - first) ** 0.5
    ),
    "weightedmean": lambda states, first: np.average(
        states[first:], axis=0, weights=np.arange(first, len(states)) + 1
    ),
    "lasttoken": lambda states, first: states[-1],
}
_PLAIN_MODULES = ("Transformer", "Pooling", "Normalize")
# Two families give their prefixes only in prose, in the model's card.
_CARD_PREFIXES = (
    ("query: ", "passage: "),
    ("Represent this sentence for searching relevant passages: ", ""),
)


class SentenceModel:
    def __init__(self, folder: Path) -> None:
        with hub.model_errors(folder):
            modules = {
                module["type"].rpartition(".")[2]: module["path"]
                for module in hub.settings_in(folder / "modules.json")
            }
            layers = [kind for kind in modules if kind not in _PLAIN_MODULES]
            pooling_file = folder / modules.get("Pooling", "1_Pooling") / "config.json"
            if "Pooling" in modules and not pooling_file.is_file():
                raise _refusal(folder, f"lacks its {pooling_file.relative_to(folder)}")
            pooling = hub.settings_in(pooling_file)
            self._poolings = _poolings(folder, pooling)
            self._pools_prefix = pooling.get("include_prompt", True)
            settings = hub.settings_in(folder / "config_sentence_transformers.json")
            self.query_prefix, self.passage_prefix = _prefixes(folder, settings)
            self._dimensions = settings.get("truncate_dim")
        # An ONNX file's sentence output has been through every layer.
        self.transformer = Transformer(folder, prefers_onnx=bool(layers))
        if layers and not self.transformer.has_sentence_output:
            raise _refusal(folder, f"has a {layers[0]} layer, which Findry can't run")

    def embed(self, prefix: str, texts: list[str]) -> Array:
        """A vector for each text, read after the prefix."""
        is_left_out = prefix and not self._pools_prefix
        first = self.transformer.count_tokens(prefix) - 1 if is_left_out else 0

        def vector(text: str) -> Array:
            states = self.transformer.states(prefix + text)
            if states.ndim == 1:
                return states
            return np.concatenate([pool(states, first) for pool in self._poolings])

        return on_all_cores(vector, texts)[:, : self._dimensions]


def _poolings(folder: Path, config: dict[str, Any]) -> list[Callable[[Array, int], Array]]:
    """A model's poolings, from `pooling_mode` or else from the older flags, such as
    `pooling_mode_cls_token`.
    """
    if modes := config.get("pooling_mode"):
        names = [_pooling_name(mode) for mode in ([modes] if isinstance(modes, str) else modes)]
    else:
        flags = [key for key, is_on in config.items() if is_on and key.startswith("pooling_mode_")]
        chosen = set(map(_pooling_name, flags))
        names = [*(name for name in _POOLINGS if name in chosen), *(chosen - _POOLINGS.keys())]
    for name in set(names) - _POOLINGS.keys():
        raise _refusal(folder, f'pools by "{name}", which Findry can\'t do')
    return [_POOLINGS[name] for name in names or ["mean"]]


def _pooling_name(mode: str) -> str:
    return mode.removeprefix("pooling_mode_").removesuffix("_tokens").removesuffix("_token")


def _prefixes(folder: Path, settings: dict[str, Any]) -> tuple[str, str]:
    """The prompts for a query and for a passage."""
    prompts = settings.get("prompts") or {}
    if any(prompts.values()):
        default = prompts.get(settings.get("default_prompt_name"), "")
        for_passages = (prompts.get(name) for name in ("document", "passage", "corpus"))
        return prompts.get("query") or default, next(filter(None, for_passages), default)
    file = folder / "README.md"
    card = file.read_text("utf-8", "replace") if file.is_file() else ""
    found = (
        pair
        for pair in _CARD_PREFIXES
        if all(f'"{prefix}' in card or f"`{prefix}" in card for prefix in pair)
    )
    return next(found, ("", ""))


def _refusal(folder: Path, problem: str) -> ModelError:
    return ModelError(
        f"The model in {folder} {problem}. Choose another, or give your own embedder."
    )
