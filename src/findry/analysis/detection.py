from typing import NamedTuple
class Verdict(NamedTuple):
    language: str | None
    is_sure: bool
def language_verdicts(contents, fixed): return [Verdict("en", True)]*len(contents)
def main_language(votes, current): return "en"
