"""Feeds texts to an interner on a second thread, while the first stems and reads documents."""

from concurrent.futures import Future, ThreadPoolExecutor

from findry.analysis._intern import Interner
from findry.backends.segment.kernels._new_words import NewWords
from findry.support.arrays import Bytes, Counts

_BATCH_CHARACTERS = 2**22  # beside which the thread's waits for the GIL are short


class TextFeed:
    """Feeds texts to the tokeniser on a second thread.

    The counts lag one batch behind, so they never depend on how far the thread has got.
    """

    def __init__(self, words: NewWords) -> None:
        self._words = words
        self.token_count = self.word_count = 0
        self._interner = Interner()
        self._pool = ThreadPoolExecutor(1, "findry")  # which starts no thread until it has work
        self._running: Future[None] | None = None
        self._start_batch()

    def extend(self, texts: list[str], languages: list[int], cuts: dict[int, Counts]) -> None:
        """Add texts. `cuts` are where sections start, for some of the texts by their place."""
        self._cuts.update((len(self._texts) + number, starts) for number, starts in cuts.items())
        self._texts += texts
        self._languages += languages
        self._characters += sum(map(len, texts))
        if self._characters >= _BATCH_CHARACTERS:
            found = self._wait()
            batch = self._texts, self._languages, self._cuts
            self._running = self._pool.submit(self._interner.extend, *batch)
            self._words.extend(*found)
            if self._characters > 2 * _BATCH_CHARACTERS:  # too large for the counts to lag by
                self._words.extend(*self._wait())
            self._start_batch()

    def finish(self) -> Interner:
        if self._running:
            self._words.extend(*self._wait())
        self._pool.shutdown()
        self._interner.extend(self._texts, self._languages, self._cuts)
        self._words.extend(*self._wait())
        return self._interner

    def _start_batch(self) -> None:
        self._texts: list[str] = []
        self._languages: list[int] = []
        self._cuts: dict[int, Counts] = {}
        self._characters = 0

    def _wait(self) -> tuple[str, Bytes, Bytes]:
        """Wait for the tokenising thread, and return the words that are new since the last call."""
        if self._running:
            self._running.result()
        found = self._interner.words(self.word_count)
        self.token_count, self.word_count = self._interner.token_count, self._interner.word_count
        return found
