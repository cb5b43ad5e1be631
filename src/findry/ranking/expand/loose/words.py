"""The looser forms of single words that a collection has."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import compress

from findry.analysis import word_forms
from findry.analysis.normalization import fold_accents
from findry.analysis.word_forms import COMPOUNDING, MIN_PART_LENGTH, Shape
from findry.backends.snapshot import Snapshot
from findry.query.tree import Form, FormKind, Word

_MAX_FORMS = 50  # of each shape
_MIN_BEGUN_LENGTH = 3
_MIN_DIGITS = 3  # of a number that is looked for inside codes
_MIN_SURE_PART_LENGTH = 7  # a shorter word is inside many others by chance
_MIN_COMPOUNDING_SHARE = 0.05  # of the documents


def forms_of(
    snapshot: Snapshot, is_known: Mapping[str, bool], may_guess: bool
) -> dict[str, list[Form]]:
    """The forms of each word, given whether the collection has it."""
    shapes = [
        (word, kind, shape)
        for word, known in is_known.items()
        for kind, shape in _shapes(snapshot, word, known, may_guess)
    ]
    forms: defaultdict[str, list[Form]] = defaultdict(list)
    found = snapshot.spellings_shaped([shape for _, _, shape in shapes], _MAX_FORMS)
    for (word, kind, shape), spellings in compress(zip(shapes, found, strict=True), found):
        texts = [spelling.text for spelling in spellings if spelling.text != word]
        if kind == "respelled":
            texts = [text for text in texts if text == shape.core]
        elif kind == "compound" and is_known[word] and len(word) < _MIN_SURE_PART_LENGTH:
            texts = _with_known_rest(snapshot, texts, word)
        forms[word] += [Form(text, kind) for text in texts]
    listed = [
        (word, Form(text, kind))
        for word in is_known
        if not (word.isascii() and word.isalpha())
        for kind, texts in _listed_forms(word)
        for text in texts
    ]
    written = snapshot.written_among({form.spelling for _, form in listed}) if listed else set()
    for word, form in listed:
        forms[word] += [form] * (form.spelling in written)
    return {word: found for word, found in forms.items() if found}


def is_compounding(snapshot: Snapshot, word: str) -> bool:
    """Whether a word may be of a language that writes its compounds as one word."""
    share = snapshot.remembered(_compounding_share)
    if not share or len(word) < MIN_PART_LENGTH or not word.isalpha():
        return False
    if share >= _MIN_COMPOUNDING_SHARE:
        return True
    if snapshot.word_facts(Word(word)).doc_freq > share * snapshot.doc_count:
        return False
    terms = [term for *_, terms in snapshot.terms_of(Word(word)) for term in terms]
    return not terms or any(term.rpartition("/")[2] in COMPOUNDING for term in terms)


def _shapes(
    snapshot: Snapshot, word: str, is_known: bool, may_guess: bool
) -> list[tuple[FormKind, Shape]]:
    shapes: list[tuple[FormKind, Shape]] = []
    has_letters = any(map(str.isalpha, word))
    if word[1:] and word.isascii() and (has_letters or sum(map(str.isdigit, word)) >= _MIN_DIGITS):
        shapes.append(("code", word_forms.inside_codes(word)))
    if may_guess and not is_known and has_letters and len(word) >= _MIN_BEGUN_LENGTH:
        shapes.append(("begun", word_forms.begun(word)))
    if is_compounding(snapshot, word):
        shapes += [("compound", shape) for shape in word_forms.inside_compounds(word)]
    return shapes + [("respelled", Shape("", text, "")) for text in word_forms.respellings(word)]


def _listed_forms(word: str) -> list[tuple[FormKind, list[str]]]:
    return [("prefixed", word_forms.hebrew_forms(word)), ("code", word_forms.bare_number(word))]


def _with_known_rest(snapshot: Snapshot, compounds: list[str], part: str) -> list[str]:
    """The compounds whose other part is a word of the collection too."""
    rests = {
        text: word_forms.other_parts(fold_accents(text), fold_accents(part)) for text in compounds
    }
    written = snapshot.written_among({rest for ways in rests.values() for rest in ways if rest[2:]})
    return [text for text in compounds if not written.isdisjoint(rests[text])]


def _compounding_share(snapshot: Snapshot) -> float:
    languages = snapshot.languages()
    return sum(languages.get(code, 0) for code in COMPOUNDING) / max(snapshot.doc_count, 1)
