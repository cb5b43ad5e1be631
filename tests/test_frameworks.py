"""The adapters for LangChain and LlamaIndex, against the real packages."""

import pytest
from langchain_core.embeddings import DeterministicFakeEmbedding
from langchain_tests.integration_tests import VectorStoreIntegrationTests

import findry
from findry.langchain import FindryRetriever, FindryVectorStore

EMBEDDING = DeterministicFakeEmbedding(size=32)
DOCUMENTS = [
    {"title": "Storage", "text": "Batteries keep solar power.", "year": 2020, "owner": "ada"},
    {"text": "A secret about batteries.", "access": "board"},
]


class TestStandardSuite(VectorStoreIntegrationTests):
    @pytest.fixture
    def vectorstore(self, tmp_path):
        return FindryVectorStore(tmp_path / "store", self.get_embeddings())


def test_metadata_are_fields_that_filter_and_restrict(tmp_path):
    metadatas = [{"year": 2020, "text": "own"}, {"year": 2021}, {"access": "board"}]
    texts, ids = ["solar", "wind", "tide"], ["a", "b", "c"]
    store = FindryVectorStore.from_texts(texts, EMBEDDING, metadatas, ids=ids, index=tmp_path / "s")
    assert [one.metadata for one in store.get_by_ids(ids)] == metadatas
    assert [one.id for one in store.similarity_search("solar", filter={"year": 2021})] == ["b"]
    (best, score), *_ = store.similarity_search_with_relevance_scores("wind")
    assert (best.id, score) == ("b", pytest.approx(1, abs=0.001))
    assert store.as_retriever(search_type="mmr").invoke("wind")[0].id == "b"
    visible = FindryVectorStore(store.index.view(), EMBEDDING)
    assert {one.id for one in visible.similarity_search("tide")} == {"a", "b"}
    with pytest.raises(findry.UsageError, match="only reads"):
        visible.add_texts(["coal"])
    with pytest.raises(findry.UsageError):
        store.delete()
    store.delete(filter={"year": 2020})
    assert len(store.index) == 2


@pytest.mark.contract
def test_a_hybrid_store_goes_by_words_too(make):
    store = FindryVectorStore(make(vector_field="v"), EMBEDDING, hybrid=True)
    store.add_texts(["solar panels", "wind turbines"], ids=["a", "b"])
    assert [one.id for one in store.similarity_search("+panels", filter={}, syntax=True)] == ["a"]


@pytest.mark.contract
def test_langchain_gets_passages_with_their_fields(make):
    (found,) = FindryRetriever(index=make(*DOCUMENTS).view()).invoke("batteries")
    assert found.metadata.items() >= {"id": "a", "year": 2020, "heading": "Storage"}.items()


@pytest.mark.contract
async def test_llamaindex_gets_passages_with_their_fields(make):
    from llama_index.core.llms import MockLLM
    from llama_index.core.query_engine import RetrieverQueryEngine

    from findry.llamaindex import FindryRetriever

    retriever = FindryRetriever(make(*DOCUMENTS).view(), filter="year:2020")
    (found,) = retriever.retrieve("What about batteries?")
    assert (found.text, found.node.ref_doc_id) == ("Batteries keep solar power.", "a")
    assert found.metadata["owner"] == "ada" and found.score > 0
    assert await retriever.aretrieve("What about batteries?") == [found]
    prompt = str(await RetrieverQueryEngine.from_args(retriever, llm=MockLLM()).aquery("batteries"))
    assert found.text in prompt and "Storage" in prompt and "ada" not in prompt
