"""A LangChain retriever. It needs the `langchain` extra."""

from typing import Any

from langchain_core.callbacks import CallbackManagerForRetrieverRun
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables.config import run_in_executor
from pydantic import Field

from findry.api.view import View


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
            Document(
                passage.text,
                metadata={
                    name: getattr(passage, name)
                    for name in ("id", "heading", "page", "url", "score")
                },
            )
            for passage in self.index.passages(query, **options)
        ]

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: Any, **options: Any
    ) -> list[Document]:
        return await run_in_executor(
            None, self._get_relevant_documents, query, run_manager=run_manager.get_sync(), **options
        )
