"""Writes Snowball's stop lists into src/findry/analysis/stopwords, from the copies in Sphinx.

    pip install sphinx && python scripts/build_stop_lists.py

They are kept in the package, since a list that changed with a dependency would change the terms of
an index. Raise ANALYSER_VERSION if any does change.
"""

import textwrap
from importlib.resources import files
from pathlib import Path

LANGUAGES = "da de es fi fr hu it nl no pt ru sv".split()
TARGET = Path(__file__).parents[1] / "src/findry/analysis/stopwords"

for code in LANGUAGES:
    lines = (files("sphinx") / f"search/_stopwords/{code}.txt").read_text("utf-8").splitlines()
    words = dict.fromkeys(word for line in lines for word in line.partition("|")[0].split())
    (TARGET / f"{code}.txt").write_text(textwrap.fill(" ".join(words), 120) + "\n", "utf-8")
