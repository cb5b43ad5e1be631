"""How well a text fits each language, by the model of py3langid (Lui and Baldwin 2012)."""

import io
import lzma
import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np

from findry.analysis._langid import Classifier
from findry.analysis.languages import is_served, language_code
from findry.support._deadline import deadline_paused
from findry.support.arrays import Array

_STEPS = 12  # to a unit of log probability, which then fits in a byte
_DIALECTS = {"wuu": "zh", "yue": "zh", "ary": "ar", "arz": "ar", "uzs": "uz"}
# Mistaking French for Occitan is commoner than meeting Occitan, and loses the stemmer.
_UNSERVED_HANDICAP = 3.0


class LanguageModel:
    def __init__(self) -> None:
        from py3langid.langid import MODEL_DIR, MODEL_FILE

        # py3langid's own loader unpacks 70 MB into the temporary folder, which may be full.
        model = np.load(io.BytesIO(lzma.decompress((MODEL_DIR / MODEL_FILE).read_bytes())))
        weights, priors, labels = model["ptc"], model["pc"], model["classes"].tolist()
        codes = [_DIALECTS.get(label) or language_code(label) for label in labels]
        columns = [column for column, code in enumerate(codes) if code]
        self.codes = [code for code in codes if code]  # one may stand twice, for two scripts
        costs = np.empty((len(weights), len(columns)), np.uint8)
        for start in range(0, len(weights), 2048):
            block = weights[start : start + 2048].astype(np.float32).take(columns, axis=1)
            block = (block.max(axis=1, keepdims=True) - block) * _STEPS + 0.5
            costs[start : start + 2048] = np.minimum(block, 255)
        self.columns = {code: np.flatnonzero(np.array(self.codes) == code) for code in self.codes}
        self.is_served = np.array(list(map(is_served, self.codes)))
        self._priors = priors[columns] - np.float32(_UNSERVED_HANDICAP) * ~self.is_served
        self._classifier = Classifier(
            np.asarray(model["nextmove"], np.uint32),
            np.asarray(model["nextmove_row"], np.uint32),
            np.asarray(model["out_feat"], np.int32),
            costs,
        )

    def scores(self, samples: Sequence[bytes]) -> Array:
        """A log probability, up to a constant, for each sample and each of `codes`."""
        scores: Array = self._priors - self._classifier.costs_of(list(samples)) / _STEPS
        return scores


def prepared(text: str) -> bytes:
    """A text as the model reads it.

    It is lower-cased, since Title Case looks foreign to the model.
    """
    return unicodedata.normalize("NFC", text.lower()).encode(errors="ignore")


@cache
@deadline_paused()
def language_model() -> LanguageModel:
    """The one language model of this process.

    Loading takes half a second, so it waits until a text needs it.
    """
    return LanguageModel()
