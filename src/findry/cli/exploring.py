"""The commands that fit models, and show what a collection is about."""

import json
from argparse import Namespace
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import findry
from findry.cli.searching import print_results
from findry.cli.terminal import BOLD, DIM, counted, one_line, step_bar, styled
from findry.support.text_table import table

if TYPE_CHECKING:
    from findry.models.overview import Group

_MAX_MATRIX_WIDTH = 20


def train(given: Namespace) -> None:
    """Fit what a pipeline needs, such as semantic, lsi, lda or cluster."""
    index = findry.open(given.index)
    if given.drop:
        index.untrain(given.name)
        print(f"Dropped {one_line(given.name)}.")
        return
    with step_bar("Training") as progress:
        names = index.train(
            given.name, size=given.size, model=given.model, seed=given.seed, progress=progress
        )
    for name in names:
        print(f"Trained {one_line(described(name, index.info()['models'][name]))}.")
    if not names:
        print(f"{one_line(given.name)} needs no training.")


def related(given: Namespace) -> None:
    """Find the documents that go with one."""
    results = findry.open(given.index).related(given.id, given.limit, filter=given.filter)
    print_results(results, given)


def keywords(given: Namespace) -> None:
    """Show what a document is about."""
    from findry.analysis.wordnet import wordnet

    words = (index := findry.open(given.index)).keywords(given.id, given.limit)
    is_english = index.search("", filter={"id": given.id, "lang": "en"}, pipeline="bm25").total
    seen, synonyms = {word.lower() for word in words}, {}
    for word in words:
        synonyms[word] = [
            one for one in wordnet().synonyms(word.lower(), 1) if is_english and one not in seen
        ]
        seen.update(synonyms[word])
    if given.json:
        print(json.dumps({"keywords": words, "synonyms": synonyms}))
    for word, others in () if given.json else synonyms.items():
        print(one_line(word) + (styled(f"  ({', '.join(others)})", DIM) if others else ""))


def topics(given: Namespace) -> None:
    """Show the collection's topics, fitting them first if need be."""
    from findry.models.topics import TOPIC_MODELS

    index = findry.open(given.index)
    name = given.model or next(
        (one for one in TOPIC_MODELS if one in index.info()["models"]), "lda"
    )
    _fit_if_needed(index, name, "topics", given)
    found = index.topics(name)
    if given.json:
        print(json.dumps([asdict(topic) for topic in found]))
    for topic in () if given.json else found:
        print(
            f"{topic.number:>3}. {styled(f'{topic.share:4.0%}', DIM)}  "
            f"{one_line(', '.join(topic.keywords))}"
        )


def clusters(given: Namespace) -> None:
    """Show groups of similar documents, finding them first if need be."""
    index = findry.open(given.index)
    _fit_if_needed(index, "clusters", "clusters", given)
    found = index.clusters()
    if given.json:
        print(json.dumps([asdict(group) for group in found]))
    else:
        _print_groups(found)
        print(styled("To browse one: findry search --filter cluster:1", DIM))


def classify(given: Namespace) -> None:
    """Learn a field from the documents that have it, and label the rest."""
    index = findry.open(given.index)
    with step_bar("Learning") as progress:
        result = index.classify(given.field, seed=given.seed, progress=progress)
    if given.json:
        print(json.dumps(result.to_dict()))
        return
    print(f"Cross-validated on {counted(result.documents, 'document')}, by their {result.unit}:\n")
    ranked = sorted(result.accuracies.items(), key=lambda pair: -pair[1])
    print(table([["", "accuracy"], *([name, f"{share:.1%}"] for name, share in ranked)]))
    if len(result.labels) <= _MAX_MATRIX_WIDTH:
        names = [one_line(str(label))[:14] for label in result.labels]
        rows = ([name, *map(str, row)] for name, row in zip(names, result.confusion, strict=True))
        print("\nThe linear SVM's answers, with a row for each true value:\n")
        print(table([["", *names], *rows]))
    else:
        print("\nThe confusion matrix is too wide to print. --json has it.")
    print(f'\nThe linear SVM now fills in "{one_line(result.field)}" for filters and facets:\n')
    _print_groups(index.categories(result.field)[:_MAX_MATRIX_WIDTH])


def described(name: str, facts: dict[str, Any]) -> str:
    details = [f"{key} {value}" for key, value in facts.items() if key not in ("stale", "size")]
    warning = f"; stale, so run `findry train {name}`" if facts["stale"] else ""
    return f"{name} ({', '.join(details)}{warning})"


def _fit_if_needed(index: findry.Index, name: str, unit: str, given: Namespace) -> None:
    facts = index.info()["models"].get(name, {})
    size, seed = (
        given.size or facts.get("size"),
        facts.get("seed", 0) if given.seed is None else given.seed,
    )
    if not facts or facts["stale"] or size not in (None, facts[unit]) or seed != facts["seed"]:
        with step_bar("Training") as progress:
            index.train(name, size=size, seed=seed, progress=progress)


def _print_groups(groups: list["Group"]) -> None:
    names = [one_line(str(group.value)) for group in groups]
    for name, group in zip(names, groups, strict=True):
        size = styled(f"{group.size:>7,}", DIM)
        print(
            f"{styled(name.rjust(max(map(len, names))), BOLD)} {size}  "
            f"{one_line(', '.join(group.keywords))}"
        )
