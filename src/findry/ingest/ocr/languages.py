"""Finds Tesseract, and chooses the languages that it reads in."""

import re
import shutil
import subprocess
import sys
from collections.abc import Mapping

from findry.errors import UsageError

OFF = "off"
PROGRAM = "tesseract"

_MAX_LANGUAGES = 3  # each adds about half again to the time
_MIN_SHARE = 0.02  # of a collection's documents, below which a language is mostly misdetection
_NOT_LANGUAGES = ("osd", "equ", "snum")
_TESSERACT_CODES = dict(
    pair.split(":")
    for pair in """
    af:afr am:amh ar:ara az:aze be:bel bg:bul bn:ben bs:bos ca:cat cs:ces cy:cym da:dan de:deu
    el:ell en:eng eo:epo es:spa et:est eu:eus fa:fas fi:fin fr:fra ga:gle gl:glg gu:guj he:heb
    hi:hin hr:hrv hu:hun hy:hye id:ind is:isl it:ita ja:jpn ka:kat kk:kaz km:khm kn:kan ko:kor
    lo:lao lt:lit lv:lav mk:mkd ml:mal mn:mon mr:mar ms:msa mt:mlt nb:nor ne:nep nl:nld nn:nor
    no:nor pa:pan pl:pol pt:por ro:ron ru:rus si:sin sk:slk sl:slv sq:sqi sr:srp sv:swe sw:swa
    ta:tam te:tel th:tha tl:fil tr:tur uk:ukr ur:urd vi:vie yi:yid zh:chi_sim
    """.split()
)


def is_installed() -> bool:
    return shutil.which(PROGRAM) is not None


def installed_languages() -> list[str]:
    """Tesseract's codes for the languages that it has, or none if it isn't installed."""
    try:
        listed = subprocess.run(
            [PROGRAM, "--list-langs"], capture_output=True, text=True, check=True, timeout=30
        )
    except (OSError, subprocess.SubprocessError):
        return []
    return [code for code in listed.stdout.splitlines()[1:] if code not in _NOT_LANGUAGES]


def install_command() -> str:
    if sys.platform == "darwin":
        return "brew install tesseract"
    return "sudo dnf install tesseract" if shutil.which("dnf") else "sudo apt install tesseract-ocr"


def named_languages(option: str, installed: list[str]) -> list[str]:
    """The languages of `--ocr`, such as "de,fr" or "deu+fra", as Tesseract's codes."""
    codes = [_TESSERACT_CODES.get(code, code) for code in re.findall(r"[^\s,+]+", option)]
    for code in codes if installed else ():
        if code not in installed:
            raise UsageError(
                f'--ocr takes off, or languages. Tesseract lacks "{code:.40}": '
                f"it has {', '.join(installed)}."
            )
    return codes


def chosen_languages(doc_counts: Mapping[str, int], installed: list[str]) -> list[str]:
    """The collection's commonest languages and English, as far as they are installed.

    A folder of scans has no languages yet. So if only a few are installed, all of them are used.
    """
    least = _MIN_SHARE * sum(doc_counts.values())
    common = [_TESSERACT_CODES.get(code) for code, count in doc_counts.items() if count >= least]
    wanted = [*common[: _MAX_LANGUAGES - 1], "eng", *common]
    wanted += installed if len(installed) <= _MAX_LANGUAGES else ()
    chosen = [code for code in dict.fromkeys(wanted) if code and code in installed]
    return chosen[:_MAX_LANGUAGES] or installed[:_MAX_LANGUAGES]
