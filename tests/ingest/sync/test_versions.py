"""Among near-duplicates, a search shows the latest."""

import os
import random
from datetime import datetime

import docx
import pytest

pytestmark = pytest.mark.contract

PROSE = " ".join(f"w{number}" for number in random.Random(1).choices(range(5000), k=300))


def test_the_new_handbook_is_shown_and_each_version_names_the_other(make, folder):
    for name, year, weeks in (("Handbook v2", 2026, "twenty"), ("Handbook", 2024, "sixteen")):
        word = docx.Document()
        word.core_properties.created = datetime(year, 1, 1)
        word.add_paragraph(f"Parental leave is {weeks} weeks. {PROSE}")
        word.save(folder / f"{name}.docx")
    index = make()
    index.sync(folder)
    (new,), (old,) = index.search("parental leave"), index.search("sixteen")
    assert (new.id, new.duplicates) == ("Handbook v2.docx", ["Handbook.docx"])
    assert (old.id, old.duplicates) == ("Handbook.docx", ["Handbook v2.docx"])


@pytest.mark.local
@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("Guide", "Guide v2"),
        ("guide_v9", "guide_v10"),
        ("GuideV1.9", "GuideV1.10"),
        ("OBCI_V3_D", "OBCI_V3-1_D"),
        ("Guide rev 2", "Guide rev 11_final"),
        ("v1/guide", "v2/guide"),
        ("Guide 2024 v3", "Guide 2026"),
        ("2024-11-30 guide", "20250102 guide"),
        ("guide 30.11.2024", "guide 02.12.2024"),
        ("Guide March 2025", "Guide April 2025"),
        ("2024/guide", "2026/guide"),
    ],
)
def test_a_version_or_date_in_the_name_outweighs_the_files_time(make, folder, older, newer):
    os.utime(folder.write(f"{newer}.md", f"{PROSE} twenty"), (1e9, 1e9))
    folder.write(f"{older}.md", f"{PROSE} sixteen")
    index = make()
    index.sync(folder)
    assert index.search(PROSE[:20]).ids == [f"{newer}.md"]


@pytest.mark.parametrize("newer", ["a.md", "longer name.md"])
def test_its_own_date_decides_first_and_the_files_time_last(make, folder, newer):
    index = make()
    for name in ("a.md", "longer name.md"):
        seconds = 1e9 + 100 * (name == newer)
        os.utime(folder.write(name, f"{PROSE} {name}"), (seconds, seconds))
    index.sync(folder)
    assert index.search(PROSE[:20]).ids == [newer]
    folder.write("v9.md", f"---\ndate: 1990-01-01\n---\n{PROSE}")
    folder.write(newer, f"---\ndate: 2026-01-01\n---\n{PROSE}")
    folder.write("z.md", f"---\ndate: 2025-01-01\n---\n{PROSE}")
    (folder / ({"a.md", "longer name.md"} - {newer}).pop()).unlink()
    index.sync(folder)
    assert index.search(PROSE[:20]).ids == [newer]


def test_an_exact_copy_is_no_new_version(make, folder):
    os.utime(folder.write("guide.md", PROSE), (1e9, 1e9))
    folder.write("backup/guide copy.md", PROSE)
    index = make()
    index.sync(folder)
    assert index.search(PROSE[:20]).ids == ["guide.md"]
