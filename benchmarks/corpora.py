"""The corpora that are timed, beyond those that are read as they are."""

import re
from collections import Counter
from pathlib import Path
from zlib import crc32

from engines import read_corpus

PASSAGE_WORDS = 100
RARE = 3  # occurrences, up to which a copy may change a word
_WORD = re.compile("[A-Za-z]{4,}")


def web_corpus(data: Path) -> list[dict]:
    """The film reviews, and Wikipedia's articles cut into passages."""
    texts = [one["text"] for one in read_corpus(data / "aclimdb", "text")]
    for article in read_corpus(data / "wikispeedia", "text"):
        words = article["text"].split()
        starts = range(0, len(words), PASSAGE_WORDS)
        texts += [" ".join(words[start : start + PASSAGE_WORDS]) for start in starts]
    return [{"_id": str(number), "text": text} for number, text in enumerate(texts)]


def grown(documents: list[dict], copies: int) -> list[dict]:
    """Copies of a corpus, each with new words in place of a third of the rare ones.

    Ten copies then have about three times the vocabulary, as Heaps' law predicts.
    """
    counts = Counter(word for one in documents for word in _WORD.findall(one["text"].lower()))
    rare = {word for word, count in counts.items() if count <= RARE}
    parts = [_split(one["text"], rare) for one in documents] if copies > 1 else []
    larger = list(documents)
    for copy in range(1, copies):
        mark = chr(ord("a") + copy % 26) + "o"
        for one, pieces in zip(documents, parts, strict=True):
            changed = list(pieces)
            changed[1::2] = [
                word if crc32(word.lower().encode(), copy) % 3 else word[:2] + mark + word[2:]
                for word in pieces[1::2]
            ]
            larger.append({"_id": f"{copy}-{one['_id']}", "text": "".join(changed)})
    return larger


def _split(text: str, rare: set[str]) -> list[str]:
    """A text in pieces, of which every other one is a rare word."""
    return _WORD.sub(lambda w: f"\0{w[0]}\0" if w[0].lower() in rare else w[0], text).split("\0")
