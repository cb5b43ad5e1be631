"""OCR, with the real Tesseract."""

import random

import pytest
import samples
from PIL import Image, ImageOps

import findry
from findry.ingest.ocr.languages import chosen_languages

FIRST, SECOND = (
    samples.picture("The boiler was serviced"),
    samples.picture("Warranty for the compressor"),
)


@pytest.mark.contract
@pytest.mark.parametrize("format", ["PDF", "TIFF"])
def test_a_scanned_page_is_found_with_its_number_after_all_else(make, folder, format):
    folder.write(f"scan.{format}", samples.saved(FIRST, format, SECOND))
    folder.write("a.txt", "menu")
    index = make()
    assert index.sync(folder, ocr_seconds=0).awaiting_ocr == 1
    assert (len(index), index.search("compressor").ids) == (2, [])
    assert "OCR has yet to read" in index.problems()[0].cause
    assert (index.sync(folder).read_by_ocr, index.problems()) == (1, [])
    assert index.search('"warranty for the compressor"')[0].snippet.section.page == 2
    assert index.sync(folder).read_by_ocr == 0


def test_a_turned_picture_in_a_mail_is_read_and_noise_gives_no_words(make, folder):
    lines = ["Miller and Daughters Hardware", "Hemp rope for the harbour", "Total to pay 48.20"]
    turned = samples.picture(*lines * 2, size=(1400, 700)).rotate(90, expand=True)
    folder.write("a.eml", samples.mail("Receipt", "Attached", b_jpg=samples.saved(turned, "JPEG")))
    noise = Image.frombytes("L", (60, 60), random.Random(0).randbytes(3600)).resize((500, 500))
    folder.write("noise.png", samples.saved(noise, "PNG"))
    (index := make()).sync(folder)
    assert index.search("hardware AND 48.20").ids == ["a.eml!/b.jpg"]
    assert index.get("noise.png")["text"] == ""


def test_without_tesseract_a_scan_is_found_by_name_and_read_once_it_is_there(
    make, folder, monkeypatch
):
    folder.write("boiler room.png", samples.saved(SECOND, "PNG"))
    index = make()
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        report = index.sync(folder)
        assert not report.failed and "install tesseract" in report.notes[0].message
        assert "install tesseract" in index.problems()[0].cause
    assert index.search("boiler").ids == ["boiler room.png"]
    index.sync(folder)
    assert index.search("compressor").ids == ["boiler room.png"]


def test_ocr_can_be_off_or_in_named_languages(make, folder):
    folder.write("a.png", samples.saved(SECOND, "PNG"))
    index = make()
    index.sync(folder, ocr="off")
    assert (index.get("a.png")["text"], index.problems()[0].cause[-11:]) == ("", "OCR is off.")
    with pytest.raises(findry.UsageError, match='Tesseract lacks "klingon"'):
        index.sync(folder, ocr="en,klingon")
    index.sync(folder, ocr="en")
    assert index.get("a.png")["text"] == "Warranty for the compressor"


@pytest.mark.parametrize(
    ("doc_counts", "installed", "chosen"),
    [
        ({"de": 90, "nl": 9, "fr": 1}, ["deu", "eng", "fra", "spa"], ["deu", "eng"]),
        ({"en": 3}, ["eng", "ukr"], ["eng", "ukr"]),
        ({"en": 3}, ["deu", "eng", "fra", "spa"], ["eng"]),
    ],
)
def test_languages_come_from_the_collection_and_from_those_installed(doc_counts, installed, chosen):
    assert chosen_languages(doc_counts, installed) == chosen


def test_a_receipt_that_lies_askew_on_a_dark_table_is_read(read):
    receipt = samples.picture("MILLER HARDWARE", "HEMP ROPE 12.00", "TOTAL 48.20", size=(700, 400))
    photo = ImageOps.expand(receipt, 200, 70).rotate(8, Image.Resampling.BICUBIC, fillcolor=70)
    (page,) = read("a.jpg", samples.saved(photo, "JPEG"))
    assert page["text"] == "MILLER HARDWARE\nHEMP ROPE 12.00\nTOTAL 48.20"
