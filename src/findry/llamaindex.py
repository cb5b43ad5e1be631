"""A LlamaIndex retriever. It needs the `llamaindex` extra."""

import asyncio
from typing import Any

from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import (
    NodeRelationship,
    NodeWithScore,
    QueryBundle,
    RelatedNodeInfo,
    TextNode,
)

from findry.api.view import View
from findry.results.passages import Passage

_FOR_THE_MODEL = ("title", "heading", "page", "date")  # the rest would only fill its context


class FindryRetriever(BaseRetriever):
    """Gives the best passages of an index or a view. `options` are those of `search`."""

    def __init__(
        self, index: View, similarity_top_k: int = 4, words: int = 200, **options: Any
    ) -> None:
        super().__init__(callback_manager=options.pop("callback_manager", None))
        self.index, self.similarity_top_k, self.words = index, similarity_top_k, words
        # A language model's question isn't written in Findry's syntax.
        self.options = {"syntax": False, **options}

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        options = self.options
        if query_bundle.embedding is not None and self.index.snapshot().schema.vector_field:
            options = {"vector": query_bundle.embedding, **options}
        passages = self.index.passages(
            query_bundle.query_str, self.similarity_top_k, self.words, **options
        )
        return [NodeWithScore(node=_node(passage), score=passage.score) for passage in passages]

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return await asyncio.to_thread(self._retrieve, query_bundle)


def _node(passage: Passage) -> TextNode:
    metadata = passage.metadata()
    unread = [
        name for name, value in metadata.items() if name not in _FOR_THE_MODEL or value is None
    ]
    return TextNode(
        id_=f"{passage.id}#{passage.field}:{passage.item}:{passage.start}-{passage.end}",
        text=passage.text,
        metadata=metadata,
        start_char_idx=passage.start,
        end_char_idx=passage.end,
        excluded_llm_metadata_keys=unread,
        excluded_embed_metadata_keys=unread,
        relationships={NodeRelationship.SOURCE: RelatedNodeInfo(node_id=passage.id)},
    )
