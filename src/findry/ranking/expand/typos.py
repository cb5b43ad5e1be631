"""Typo tolerance."""

from dataclasses import dataclass
from typing import Literal

from findry.analysis.typos import allowed_edits
from findry.query._walks import free_words, replace_words
from findry.query.tree import Word
from findry.ranking.search import Search
from findry.ranking.stage import Expander

_DOUBTS_KNOWN_WORDS = ("very", "extremely")
_MAX_CORRECTED = 16


@dataclass(frozen=True)
class Typos(Expander):
    """Let a word that the collection lacks match its nearest spellings.

    From "very" up, words that it has match their neighbours too, at a lower score. Words in
    phrases and exclusions are never corrected. "index" is the level in the index's settings.
    """

    level: Literal["index", "off", "minimal", "normal", "moderate", "very", "extremely"] = "index"

    def apply(self, search: Search) -> Search:
        level = search.settings.typos if self.level == "index" else self.level
        snapshot, budget = search.snapshot, _MAX_CORRECTED
        doubted = {
            word
            for word in free_words(search.query)
            if not word.edits and (level in _DOUBTS_KNOWN_WORDS or not snapshot.has_match(word))
        }

        def tolerant(word: Word) -> Word:
            nonlocal budget
            if word not in doubted or not budget:
                return word
            most = allowed_edits(word.spelling, level)
            budget -= most > 0
            for edits in range(1, most + 1):
                if snapshot.near_spellings(word.spelling, edits):
                    return word._replace(edits=edits)
            return word

        return search.with_query(replace_words(search.query, tolerant)) if doubted else search
