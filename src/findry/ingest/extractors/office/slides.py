"""PowerPoint: a section for each slide, with its speaker's notes."""

from collections.abc import Iterator

from findry.ingest.extractors.extractor import Entry
from findry.ingest.extractors.office import oxide
from findry.ingest.extractors.office.container import PPT, PPTX, OfficeFormat
from findry.ingest.extractors.page import Page, typed_title
from findry.ingest.item import Item


class PowerPoint(OfficeFormat):
    name = "pptx"
    extensions: tuple[str, ...] = ("pptx", "pptm", "ppsx", "potx")
    media_types: tuple[str, ...] = (PPTX,)

    def read(self, item: Item) -> Iterator[Entry]:
        tree, page = oxide.tree_of(item, self.name), Page()
        slides = (slide for slide in tree["sections"] if slide.get("title") != "Slide Master")
        opening = None
        for number, slide in enumerate(slides, 1):
            page.start_section(typed_title(slide.get("title")), page=number)
            opening = page.first_heading if number == 1 else opening
            oxide.add_elements(page, slide.get("elements") or (), starts_sections=False)
            page.add(oxide.text_of(slide.get("speaker_notes") or ""))
        page.first_heading = opening  # a later slide's is no title for the deck
        yield Entry(oxide.document_of(page, tree))


class OldPowerPoint(PowerPoint):
    name = "ppt"
    extensions = ("ppt", "pps", "pot")
    media_types = (PPT,)
