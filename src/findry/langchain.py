"""A LangChain retriever and vector store. They need the `langchain` extra."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self
from uuid import uuid4

import numpy as np
from langchain_core.callbacks import CallbackManagerForRetrieverRun
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables.config import run_in_executor
from langchain_core.vectorstores import VectorStore
from langchain_core.vectorstores.utils import maximal_marginal_relevance
from pydantic import Field

from findry.api import opening
from findry.api.index import Index, PathLike
from findry.api.view import View
from findry.errors import UsageError
from findry.results.results import Results

_DISPLACED = "langchain_metadata"  # holds any metadata whose names the store needs for itself


class FindryRetriever(BaseRetriever):
    """Gives the best passages of an index or a view. `options` are those of `search`."""

    index: View
    k: int = 4
    words: int = 200
    options: dict[str, Any] = Field(default_factory=dict)

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun, **options: Any
    ) -> list[Document]:
        # A language model's question isn't written in Findry's syntax.
        options = {"syntax": False, "words": self.words, **self.options, **options}
        options.setdefault("limit", options.pop("k", self.k))
        return [
            Document(passage.text, metadata=passage.metadata() | {"score": passage.score})
            for passage in self.index.passages(query, **options)
        ]

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: Any, **options: Any
    ) -> list[Document]:
        return await run_in_executor(
            None, self._get_relevant_documents, query, run_manager=run_manager.get_sync(), **options
        )


class FindryVectorStore(VectorStore):
    """Keeps LangChain's documents in an index, with their metadata as its fields.

    `index` is an index or a view that has a `vector_field`, or a folder in which to open or make
    one. If `hybrid`, a search goes by the query's words as well as its vector. Each search takes
    the options of `Index.search`, such as `filter`.
    """

    def __init__(
        self, index: View | PathLike, embedding: Embeddings, *, hybrid: bool = False
    ) -> None:
        if not isinstance(index, View):
            index = opening.open(index, create=True, vector_field="vector")
        schema = index.snapshot().schema
        if not schema.vector_field:
            raise UsageError("A vector store needs an index that has a vector_field.")
        self.index, self.hybrid, self._embedding = index, hybrid, embedding
        roles = {"id": "id", "text": "text"} | dict(schema.fields)
        self._id, self._text, self._vector = roles["id"], roles["text"], schema.vector_field

    @classmethod
    def from_texts(
        cls,
        texts: list[str],
        embedding: Embeddings,
        metadatas: list[dict[str, Any]] | None = None,
        *,
        ids: list[str] | None = None,
        **options: Any,
    ) -> Self:
        """A store with some texts. `options` are the constructor's, and must name `index`."""
        if "index" not in options:
            raise UsageError('Say where to keep the documents, as in index="store.findry".')
        store = cls(embedding=embedding, **options)
        store.add_texts(texts, metadatas, ids=ids)
        return store

    @property
    def embeddings(self) -> Embeddings:
        return self._embedding

    def add_texts(
        self,
        texts: Iterable[str],
        metadatas: list[dict[str, Any]] | None = None,
        *,
        ids: list[str] | None = None,
        **options: Any,
    ) -> list[str]:
        writable, texts = self._writable(), list(texts)
        if any(given and len(given) != len(texts) for given in (ids, metadatas)):
            raise UsageError("Give an id and metadata for each text, or for none.")
        ids = [id or str(uuid4()) for id in ids or [""] * len(texts)]
        vectors = self._embedding.embed_documents(texts) if texts else []
        rows = zip(ids, texts, vectors, metadatas or [{}] * len(texts), strict=True)
        writable.add(self._stored(*row) for row in rows)
        return ids

    def delete(self, ids: list[str] | None = None, **options: Any) -> bool:
        """Delete by ids, or by a `filter`."""
        self._writable().delete(ids, filter=options.get("filter"))
        return True

    def get_by_ids(self, ids: Sequence[str], /) -> list[Document]:
        found = ((id, self.index.get(id)) for id in dict.fromkeys(ids))
        return [self._document(id, stored) for id, stored in found if stored is not None]

    def similarity_search(self, query: str, k: int = 4, **options: Any) -> list[Document]:
        return [document for document, _ in self.similarity_search_with_score(query, k, **options)]

    def similarity_search_with_score(
        self, query: str, k: int = 4, **options: Any
    ) -> list[tuple[Document, float]]:
        """The best documents, each with its cosine, or if hybrid with its score."""
        hits = self._search(query, self._embedding.embed_query(query), k, options)
        return [(self._document(hit.id, hit.document), hit.score) for hit in hits]

    def similarity_search_by_vector(
        self, embedding: list[float], k: int = 4, **options: Any
    ) -> list[Document]:
        return [
            self._document(hit.id, hit.document) for hit in self._search("", embedding, k, options)
        ]

    def max_marginal_relevance_search(
        self, query: str, k: int = 4, fetch_k: int = 20, lambda_mult: float = 0.5, **options: Any
    ) -> list[Document]:
        vector = self._embedding.embed_query(query)
        return self._varied(self._search(query, vector, fetch_k, options), vector, k, lambda_mult)

    def max_marginal_relevance_search_by_vector(
        self,
        embedding: list[float],
        k: int = 4,
        fetch_k: int = 20,
        lambda_mult: float = 0.5,
        **options: Any,
    ) -> list[Document]:
        return self._varied(
            self._search("", embedding, fetch_k, options), embedding, k, lambda_mult
        )

    def _varied(
        self, results: Results, vector: list[float], k: int, lambda_mult: float
    ) -> list[Document]:
        hits = [hit for hit in results if hit.document.get(self._vector)]
        vectors = [hit.document[self._vector] for hit in hits]
        chosen = maximal_marginal_relevance(np.array(vector), vectors, lambda_mult, k)
        return [self._document(hits[place].id, hits[place].document) for place in chosen]

    def _select_relevance_score_fn(self) -> Callable[[float], float]:
        return lambda score: min(max(score, 0.0), 1.0)

    def _search(self, query: str, vector: list[float], k: int, options: dict[str, Any]) -> Results:
        # Many callers pass an empty filter for none.
        options = {"syntax": False, **options, "filter": options.get("filter") or None}
        return self.index.search(query if self.hybrid else "", k, vector=vector, **options)

    def _writable(self) -> Index:
        if not isinstance(self.index, Index):
            raise UsageError("This store is over a view, which only reads.")
        return self.index

    def _stored(
        self, id: str, text: str, vector: list[float], metadata: dict[str, Any]
    ) -> dict[str, Any]:
        own = {self._id: id, self._text: text, self._vector: vector}
        displaced = {name: metadata[name] for name in metadata.keys() & {*own, _DISPLACED}}
        return metadata | own | ({_DISPLACED: displaced} if displaced else {})

    def _document(self, id: str, stored: dict[str, Any]) -> Document:
        own = (self._id, self._text, self._vector, _DISPLACED)
        metadata = {name: value for name, value in stored.items() if name not in own}
        return Document(
            stored.get(self._text) or "", id=id, metadata=metadata | stored.get(_DISPLACED, {})
        )
