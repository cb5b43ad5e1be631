"""Plain Python that says what the kernels should compute, for texts of lower-case words."""

import math
import random
from collections import Counter

import Stemmer

STOP_WORDS = ("the", "of", "and")
_STEMMER = Stemmer.Stemmer("english")


def found(index, query, **options):
    """The ids of every match, in order of id."""
    return "".join(sorted(index.search(query, 10_000, **options).ids))


def marked(snippet):
    return [snippet.text[start:end] for start, end in snippet.highlights]


def terms(text):
    return [_STEMMER.stemWord(word) for word in text.split() if word not in STOP_WORDS]


def bm25(documents, query, k1=1.2, b=0.75):
    """Every match as (id, score), the best first."""
    bags = {one["id"]: Counter(terms(f"{one.get('title', '')} {one['text']}")) for one in documents}
    mean = sum(bag.total() for bag in bags.values()) / max(len(bags), 1)
    scores = Counter()
    for term in terms(query):
        holders = [id for id, bag in bags.items() if term in bag]
        idf = math.log(1 + (len(bags) - len(holders) + 0.5) / (len(holders) + 0.5))
        for id in holders:
            count = bags[id][term]
            scores[id] += idf * count / (count + k1 * (1 - b + b * bags[id].total() / mean))
    return sorted(scores.items(), key=lambda pair: (-round(pair[1], 8), pair[0]))


def zipf_documents(count, seed, vocabulary=400):
    """Common words fill many blocks of postings, and a few documents are long."""
    rng = random.Random(seed)
    words = [*STOP_WORDS, *(f"w{number}" for number in range(vocabulary))]
    weights = [1 / rank for rank in range(1, len(words) + 1)]

    def text(length):
        return " ".join(rng.choices(words, weights, k=length))

    documents = []
    for number in rng.sample(range(count), count):
        document = {
            "id": str(number),
            "text": text(3000 if rng.random() < 0.005 else rng.randint(0, 40)),
        }
        if rng.random() < 0.3:
            document["title"] = text(rng.randint(1, 5))
        if rng.random() < 0.4:
            document["access"] = rng.choice(["board", "members"])
        documents.append(document)
    return documents, text
