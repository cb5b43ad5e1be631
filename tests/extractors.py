"""Extractors of a user's own, in a module that a child process can import."""

import os
import time
import zipfile

import findry
from findry.ingest.extractors.html import Html


class TroubledHtml(Html):
    def extract(self, item):
        if item.name == "crash.html":
            os.abort()
        time.sleep(60 if item.name == "hang.html" else 0)
        return super().extract(item)


class Note(findry.Extractor):
    name = "note"
    extensions = ("note",)

    def extract(self, item):
        yield findry.Entry({"text": item.read_text().upper()})


class Bundle(findry.Extractor):
    """A zip file. Its comment is its access."""

    name = "bundle"
    extensions = ("bundle",)

    def extract(self, item):
        with item.open() as stream, zipfile.ZipFile(stream) as archive:
            fields = {"access": archive.comment.decode()} if archive.comment else {}
            for member in archive.infolist():
                yield item.member(member.filename, archive.read(member), fields=fields)


class BundleInChild(Bundle):
    child_process = "always"
