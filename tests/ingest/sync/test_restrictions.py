"""Content that was restricted stays so, whatever happens to its files."""

import random
import shutil

import pytest

import findry
from findry.cli import main

pytestmark = pytest.mark.contract


def seen(index, *groups):
    return sorted(document["id"] for document in index.view(groups))


def prose(seed, words=200):
    return " ".join(f"w{number}" for number in random.Random(seed).choices(range(5000), k=words))


def noted(report):
    return [note.file for note in report.notes]


class TestPermissions:
    def test_what_only_its_owner_may_read_is_shown_to_no_view_until_that_changes(
        self, make, folder
    ):
        folder.chmod(0o755)
        folder.write("menu.txt", "soup").chmod(0o640)
        folder.write("pay.csv", "id,text\nrow,salary").chmod(0o600)
        folder.write("diary/deep/june.md", "---\naccess: public\n---\ndear diary")
        (folder / "diary").chmod(0o700)
        index = make()
        assert noted(index.sync(folder, access="public")) == ["diary/", "pay.csv"]
        assert (seen(index, "members"), len(index)) == (["menu.txt"], 3)

        (folder / "diary").chmod(0o755)
        (folder / "menu.txt").chmod(0o600)
        assert noted(index.sync(folder)) == ["menu.txt", "pay.csv"]
        assert seen(index) == ["diary/deep/june.md"]

    def test_a_source_that_is_private_as_a_whole_is_shown(self, make, folder):
        folder.chmod(0o700)
        file = folder.write("notes.txt", "mine")
        file.chmod(0o600)
        for source in (folder, file):
            index = make()
            assert (index.sync(source).notes, seen(index)) == ([], ["notes.txt"])


class TestMoves:
    @pytest.fixture
    def index(self, make, folder):
        folder.write("menu.txt", "soup")
        folder.write("board/minutes.md", f"merger {prose(1)}")
        folder.write("board/pay.csv", "id,text\nrow,salary\n")
        index = make()
        index.sync(folder, access="public", exclude="/board")
        index.sync(folder / "board", access="board")
        return index

    @pytest.mark.parametrize("options", [{}, {"access": "public", "exclude": "/board"}])
    def test_a_renamed_folder_stays_out_with_what_is_put_in_it(self, index, folder, options):
        (folder / "board").rename(folder / "board [old]")
        folder.write("board [old]/new.txt", "takeover")
        assert noted(index.sync(folder, **options)) == ["board [old]/"]
        folder.write("board [old]/newer.txt", "lawsuit")
        index.sync(folder, **options)
        assert seen(index) == ["menu.txt"]
        index.sync(folder / "board [old]", access="board")
        assert seen(index, "board") == ["menu.txt", "minutes.md", "new.txt", "newer.txt", "pay.csv"]

    def test_a_renamed_folder_that_was_only_excluded_stays_out_until_asked_for(self, make, folder):
        folder.write("dept/hr/pay.txt", "salary")
        index = make()
        index.sync(folder, exclude="/dept/hr/")
        (folder / "dept").rename(folder / "team")
        (note,) = index.sync(folder).notes
        assert (len(index), "--exclude '!/team/hr/'" in note.message) == (0, True)
        index.sync(folder, exclude="!/team/hr/")
        assert seen(index) == ["team/hr/pay.txt"]

    def test_a_new_folder_is_not_taken_for_a_deleted_one(self, index, folder):
        shutil.rmtree(folder / "board")
        folder.write("news/today.txt", "picnic")
        assert (index.sync(folder).notes, seen(index)) == ([], ["menu.txt", "news/today.txt"])

    @pytest.mark.parametrize("transfer", [shutil.move, shutil.copy])
    @pytest.mark.parametrize("is_board_first", [True, False])
    @pytest.mark.parametrize("name", ["minutes.md", "pay.csv"])
    @pytest.mark.parametrize("target", ["other", "menu"])
    def test_a_file_keeps_its_access(self, index, folder, transfer, is_board_first, name, target):
        path = folder.write(target + (folder / name).suffix, "")
        if target == "menu":
            index.sync(folder)
        transfer(folder / "board" / name, path)
        for source in (folder / "board", folder)[:: 1 if is_board_first else -1]:
            index.sync(source)
        assert index.view().search("merger salary").ids == []
        assert index.view(["board"]).search("merger").ids
        assert index.view(["board"]).search("salary").ids

    def test_an_edited_copy_and_an_edited_move_keep_their_access(self, index, folder):
        folder.write("summary.txt", f"merger {prose(1)} and one more remark")
        with (folder / "board/pay.csv").rename(folder / "pay.csv").open("a") as file:
            file.write("other,bonus\n")
        index.sync(folder / "board")
        assert noted(index.sync(folder))[-2:] == ["pay.csv", "summary.txt"]
        assert seen(index) == ["menu.txt"]

    def test_a_copy_stays_restricted_through_edits_and_renames_until_it_is_named(
        self, index, folder
    ):
        copy = folder / "copy.md"
        shutil.copy(folder / "board/minutes.md", copy)
        index.sync(folder)
        copy.write_text("rewritten")
        index.sync(folder)
        copy.rename(folder / "again.md")
        index.sync(folder)
        for options in ({"access": "public"}, {"include": "again.md"}):
            assert noted(index.sync(folder, **options)) == ["again.md"]
            assert seen(index) == ["menu.txt"]
        index.sync(folder, include="/again.md", access="public")
        assert (index.sync(folder).notes, seen(index)) == ([], ["again.md", "menu.txt"])

    def test_a_copy_follows_the_access_of_the_source_it_came_from(self, index, folder):
        shutil.copytree(folder / "board", folder / "copy")
        index.sync(folder)
        index.sync(folder / "board", access="public")
        assert "copy/minutes.md" not in seen(index)
        assert "copy/minutes.md" not in noted(index.sync(folder))
        assert "copy/minutes.md" in seen(index)

    def test_public_and_blank_files_inherit_nothing(self, index, folder):
        folder.write("policy.txt", prose(2))
        index.sync(folder)
        shutil.copy(folder / "policy.txt", folder / "board")
        folder.write("board/blank.txt", "")
        index.sync(folder / "board")
        (folder / "policy.txt").rename(folder / "renamed.txt")
        folder.write("edited.txt", f"{prose(2)} amended")
        folder.write("new.txt", "")
        index.sync(folder)
        assert seen(index) == ["edited.txt", "menu.txt", "new.txt", "renamed.txt"]


class TestBrokenEdits:
    def test_the_old_version_is_kept_but_hidden_until_the_file_reads_again(self, make, folder):
        good = "---\naccess: public\n---\nmerger [takeover target](menu.md)"
        folder.write("menu.md", "---\naccess: public\n---\nsoup")
        folder.write("plan.md", good)
        index = make()
        index.sync(folder)
        folder.write("plan.md", "---\naccess: board\ntags: [oops\n---\nmerger")
        for _ in range(2):
            assert [problem.file for problem in index.sync(folder).failed] == ["plan.md"]
            assert index.view(["board"]).search("merger takeover").ids == []
            assert index.search("merger").ids == ["plan.md"]
        folder.write("plan.md", good)
        index.sync(folder)
        assert sorted(index.view().search("takeover").ids) == ["menu.md", "plan.md"]

    @pytest.mark.parametrize("rows", [2, 3000])
    def test_so_are_the_records_of_a_lone_file(self, make, folder, rows):
        text = "".join(f'{{"id": {row}, "text": "{"x" * 500}"}}\n' for row in range(rows))
        index = make()
        index.sync(folder.write("rows.jsonl", text))
        with pytest.raises(findry.SourceError, match="not valid JSON"):
            index.sync(folder.write("rows.jsonl", text + "{oops"))
        assert (len(index), len(index.view())) == (rows, 0)


class TestOptions:
    def test_exclusions_add_up_until_they_are_forgotten(self, make, folder):
        for name in ("hr/pay.txt", "run.log.txt", "menu.txt"):
            folder.write(name, "x")
        index = make()
        index.sync(folder, exclude="hr/")
        index.sync(folder, exclude=["*.log.txt"])
        assert seen(index) == ["menu.txt"]
        index.sync(folder, exclude=["", "menu.txt"])
        assert seen(index) == ["hr/pay.txt", "run.log.txt"]

    @pytest.mark.parametrize(
        "option", ["--access=public", "--access=", "--exclude=", "--exclude=!hr/", "--include=*"]
    )
    def test_no_option_widens_every_source(self, make, folder, capsys, option):
        folder.write("plan.txt", "merger")
        index = make()
        index.sync(folder, access="board")
        assert main(["index", "--index", str(index.path), option]) == 2
        assert ("Name the source" in capsys.readouterr().err, seen(index)) == (True, [])
