"""Source code and configuration, as text."""

from collections.abc import Iterator

from findry.ingest import credentials
from findry.ingest.extractors.extractor import Entry, Extractor
from findry.ingest.extractors.page import Page
from findry.ingest.item import Item

_CODE_NAMES = ("makefile", "dockerfile", "jenkinsfile", "rakefile", "gemfile", "vagrantfile")


class Code(Extractor):
    name = "code"
    extensions = tuple(
        """
        py pyi pyx c h cc cpp cxx hpp hh cs java kt kts scala groovy gradle go rs swift m mm js jsx
        mjs cjs ts tsx vue svelte css scss sass less php rb pl pm lua r rmd jl dart ex exs erl hs
        ml clj el lisp scm f f90 pas vb vba bas asm s v sv vhd vhdl ino pde sql sh bash zsh fish ps1
        bat cmd awk tcl mk cmake tf hcl proto graphql tex bib sas do scad diff patch
        """.split()
    )
    child_process = "optional"
    may_restrict = False

    def accepts(self, item: Item) -> bool:
        return super().accepts(item) or item.name.lower() in _CODE_NAMES

    def extract(self, item: Item) -> Iterator[Entry]:
        page = Page()
        page.add_code(self._text(item))
        yield Entry(page.document())

    def _text(self, item: Item) -> str:
        return item.read_text()


class Configuration(Code):
    name = "config"
    extensions = tuple(
        "yaml yml toml ini cfg conf config properties env tfvars jsonc json5".split()
    )

    def accepts(self, item: Item) -> bool:
        return item.extension in self.extensions

    def _text(self, item: Item) -> str:
        credentials.check_settings(item, text := item.read_text())
        return text
