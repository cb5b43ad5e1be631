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


def lemmatise(words: list[str], language: str) -> list[str]:
    code = _CODES.get(language, language)
    if code not in SUPPORTED_LANGUAGES:
        return words
    return [lemmatize(word, code).casefold() if word.isalpha() else word for word in words]
