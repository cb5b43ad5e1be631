"""Dictionary forms, from simplemma. They are stemmed afterwards, so they only add matches."""

from findry.errors import UsageError

try:
    from simplemma import lemmatize
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES
except ImportError as error:
    raise UsageError(
        'lemmas = true needs simplemma. Install Findry with its "lemmas" extra.'
    ) from error

_CODES = {"no": "nb", "sr": "hbs"}


def lemma_of(word: str, language: str) -> str:
    code = _CODES.get(language, language)
    return (
        lemmatize(word, code).casefold() if word.isalpha() and code in SUPPORTED_LANGUAGES else word
    )
