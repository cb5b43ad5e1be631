"""Opens the index that a command names."""

from argparse import Namespace
from contextlib import ExitStack
from functools import cache

import findry
from findry.cli.terminal import step_bar


def open_index(arguments: Namespace, wait: float = 10) -> "findry.Index":
    """A progress bar appears only if the index has to be brought up to date."""
    with ExitStack() as stack:
        bar = cache(lambda: stack.enter_context(step_bar("Updating the index")))
        return findry.open(arguments.index, wait=wait, progress=lambda *step: bar()(*step))
