"""Sentence embeddings (Reimers and Gurevych 2019), with a model's own pooling and prefixes."""

from collections.abc import Callable
from pathlib import Path

from findry.arrays import Array
from findry.errors import ModelError
from findry.models.neural import hub
from findry.models.neural.transformer import on_all_cores, transformer

_POOLINGS: dict[str, Callable[[Array], Array]] = {
    "cls": lambda states: states[0],
    "max": lambda states: states.max(axis=0),
    "lasttoken": lambda states: states[-1],
    "mean": lambda states: states.mean(axis=0),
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
            for module in hub.settings_in(folder / "modules.json"):
                if (kind := module["type"].rpartition(".")[2]) not in _PLAIN_MODULES:
                    raise ModelError(
                        f"The model in {folder} has a {kind} layer, which Findry can't run. "
                        "Choose another, or give your own embedder."
                    )
            self._pool = _pooling(folder)
            self.query_prefix, self.passage_prefix = _prefixes(folder)
        self._transformer = transformer(folder)
        self.most_tokens = self._transformer.most_tokens

    def __call__(self, texts: list[str]) -> Array:
        return on_all_cores(lambda text: self._pool(self._transformer.states(text)), texts)


def _pooling(folder: Path) -> Callable[[Array], Array]:
    config = hub.settings_in(folder / "1_Pooling/config.json")
    chosen = [config.get("pooling_mode", "")]
    chosen += [key.removeprefix("pooling_mode_") for key, is_on in config.items() if is_on is True]
    names = (name for name in _POOLINGS if any(one.startswith(name) for one in chosen))
    return _POOLINGS[next(names, "mean")]


def _prefixes(folder: Path) -> tuple[str, str]:
    prompts = hub.settings_in(folder / "config_sentence_transformers.json").get("prompts") or {}
    if any(prompts.values()):
        return prompts.get("query", ""), prompts.get("document") or prompts.get("passage", "")
    file = folder / "README.md"
    card = file.read_text("utf-8", "replace") if file.is_file() else ""
    found = (
        pair
        for pair in _CARD_PREFIXES
        if all(f'"{one}' in card or f"`{one}" in card for one in pair)
    )
    return next(found, ("", ""))
