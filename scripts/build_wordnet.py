"""Makes Findry's WordNet table from the database in Debian's `wordnet-base`.

python scripts/build_wordnet.py /usr/share/wordnet
"""

import re
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from findry.analysis.wordnet import CLASSES, TABLE

SENSE_KEY_CLASSES = {"1": "noun", "2": "verb", "3": "adj", "4": "adv", "5": "adj"}
UPWARD = ("@", "@i")  # a hypernym; for an adjective, "&" leads to the head of its cluster


def entries(file: Path) -> list[list[str]]:
    return [line.split() for line in file.read_text("ascii").splitlines() if line[:1] != " "]


def lines(texts) -> np.ndarray:
    return np.frombuffer("\n".join(texts).replace("_", " ").encode(), np.uint8)


def main(folder: Path) -> None:
    synsets = [(kind, entry) for kind in CLASSES for entry in entries(folder / f"data.{kind}")]
    numbers = {(kind, entry[0]): number for number, (kind, entry) in enumerate(synsets)}
    parents = []
    for kind, entry in synsets:
        at = 4 + 2 * int(entry[3], 16)
        pointers = [entry[at + 1 + 4 * one :][:2] for one in range(int(entry[at]))]
        signs = ("&",) if entry[2] == "s" else UPWARD
        parents.append(next((numbers[kind, to] for sign, to in pointers if sign in signs), -1))

    tagged = {
        (key.partition("%")[0], SENSE_KEY_CLASSES[key.partition("%")[2][0]], int(sense)): int(count)
        for key, sense, count in entries(folder / "cntlist.rev")
    }
    senses = defaultdict(list)
    for kind in CLASSES:
        for word, _, count, *rest in entries(folder / f"index.{kind}"):
            for rank, offset in enumerate(rest[-int(count) :], 1):
                sense = tagged.get((word, kind, rank), 0), numbers[kind, offset]
                senses[word.replace("_", " ")].append(sense)
    words = sorted(senses)
    ordered = [one for word in words for one in sorted(senses[word], key=lambda one: -one[0])]
    irregular = {
        entry[0]: entry[1] for kind in CLASSES for entry in entries(folder / f"{kind}.exc")
    }

    np.savez_compressed(
        TABLE,
        words=lines(words),
        sense_counts=np.array([len(senses[word]) for word in words], np.uint8),
        synsets=np.array([synset for _, synset in ordered], np.int32),
        uses=np.array([count for count, _ in ordered], np.uint16),
        parents=np.array(parents, np.int32),
        classes=np.array([CLASSES.index(kind) for kind, _ in synsets], np.uint8),
        irregular=lines(f"{form}\t{word}" for form, word in irregular.items()),
    )
    notice = re.findall(r"(?m)^  \d+ (.*?) *$", (folder / "data.noun").read_text("ascii"))
    TABLE.with_name("wordnet-notice.txt").write_text("\n".join(notice) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
