import numpy as np
import pytest

from findry.analysis.detection import DetectedLanguage
from findry.backends.segment import inversion, text_feed
from findry.backends.segment.builder import SegmentBuilder
from findry.document.parser import DocumentParser
from findry.settings import Schema

TEXTS = [
    ("en", "The batteries are running down in the café"),
    ("en", "The batteries are running down"),  # which brings no new word
    ("de", "Die Batterien laufen über Nacht"),
    ("en", ""),
    ("fr", "Les batteries de l'été " * 20),
    ("en", "Running get_user over the night"),
]


def built():
    builder, parser = SegmentBuilder(False, "en"), DocumentParser(Schema())
    for id, (language, text) in enumerate(TEXTS):
        record = parser.record({"id": id, "text": text})
        builder.extend([record], [DetectedLanguage(language, language)])
    return builder.finish()[0]


@pytest.mark.parametrize("characters", [1, 25, 70, 300])
def test_a_segment_is_the_same_however_its_texts_were_shared_between_threads(
    characters, monkeypatch
):
    whole = built()
    monkeypatch.setattr(text_feed, "_BATCH_CHARACTERS", characters)
    monkeypatch.setattr(inversion, "_WORTH_A_THREAD", 0)
    batched = built()
    assert b"batteri/de" in whole["terms"].tobytes()
    assert [name for name in whole if not np.array_equal(whole[name], batched[name])] == []
