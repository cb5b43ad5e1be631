import random

import pytest
import zstandard

from findry.backends.segment.array_file import HeldArrays
from findry.backends.segment.doc_store import DocStore, DocStoreBuilder
from findry.errors import DamagedIndexError


@pytest.mark.parametrize("features", [zstandard.backend_features, set()], ids=["wheel", "system"])
def test_documents_come_back_across_blocks_and_batches(monkeypatch, features):
    monkeypatch.setattr(zstandard, "backend_features", features)
    rng, builder = random.Random(0), DocStoreBuilder()
    documents = [rng.randbytes(rng.choice([2, 900, 2**14, 10**6])) for _ in range(60)]
    for at in range(0, len(documents), 3):
        builder.extend(documents[at : at + 3])
    store = DocStore(HeldArrays(builder.arrays(), {}), len(documents))
    assert list(map(store.read, range(len(documents)))) == documents


def test_a_document_past_the_last_block_is_damage():
    (builder := DocStoreBuilder()).extend([b"{}"])
    arrays = builder.arrays()
    arrays["store_documents"][1] = 10**6
    with pytest.raises(DamagedIndexError):
        DocStore(HeldArrays(arrays, {}), 1).read(0)
