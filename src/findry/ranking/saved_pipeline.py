"""An index's own pipeline: the one that tuning or training saved, or else a preset."""

import json
import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from findry.errors import StorageError, UsageError
from findry.ranking.pipeline import Pipeline
from findry.support.disk import sync_folder, write_durably
from findry.support.disk.permissions import close_to_others

PIPELINE_FILE, PROBABILITY_FILE, UNDO_FILE = "pipeline.toml", "probability.toml", "tune.undo"
FILE_NAMES = (PIPELINE_FILE, PROBABILITY_FILE, UNDO_FILE)
RERANK = "rerank"
_MAX_UNDONE = 20


class SavedPipeline:
    """The pipeline that tuning saved in an index's folder.

    Its files are looked at on every search, so a running server follows `findry tune`.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._paths = [os.fspath(folder / name) for name in (PIPELINE_FILE, PROBABILITY_FILE)]
        self._read = lru_cache(maxsize=4)(self._read_anew)

    def get(self, preset: str) -> Pipeline:
        return self._read(preset, *map(_stamp, self._paths))

    def save(self, pipeline: Pipeline | None, calibrated: Pipeline | None) -> None:
        """Save a tuned pipeline, and remember the last one for `undo`.

        `calibrated` is whichever pipeline will be in use, with a last stage of probability.
        """
        earlier = [*self._undone()[1 - _MAX_UNDONE :], list(map(self._text, FILE_NAMES[:2]))]
        self._write(UNDO_FILE, json.dumps(earlier))
        if pipeline:
            self._write(
                PIPELINE_FILE,
                pipeline.to_toml("Saved by findry tune. Edit it, or run findry tune --undo."),
            )
        note = "Its last stage gives probabilities while the others are the ones in use."
        self._write(PROBABILITY_FILE, calibrated.to_toml(note) if calibrated else None)

    def set_reranking(self, is_on: bool) -> bool:
        """Add a cross-encoder to the pipeline, or take it out. Gives whether that changed it."""
        saved = Pipeline.load(self._paths[0]) if _stamp(self._paths[0]) else None
        preset = Pipeline.load(RERANK)
        if is_on == bool(saved and saved.quick() != saved):
            return False
        if saved is None:
            text = f'description = "Saved by findry train {RERANK}."\nextends = "{RERANK}"\n'
            self._write(PIPELINE_FILE, text)
        elif saved == preset:
            self._write(PIPELINE_FILE, None)
        else:
            changed = saved.with_cross_encoder(preset) if is_on else saved.quick()
            self._write(PIPELINE_FILE, changed.to_toml(f"Changed by findry train {RERANK}."))
        return True

    def undo(self) -> bool:
        """Whether there was anything to undo."""
        if not (earlier := self._undone()):
            return False
        for name, text in zip(FILE_NAMES, earlier.pop(), strict=False):
            self._write(name, text)
        self._write(UNDO_FILE, json.dumps(earlier) if earlier else None)
        return True

    def _read_anew(self, preset: str, saved: object, calibration: object) -> Pipeline:
        pipeline = Pipeline.load(self._paths[0] if saved else preset)
        if saved:
            is_preset = pipeline.quick() != pipeline == Pipeline.load(RERANK)
            pipeline = Pipeline(pipeline.stages, RERANK if is_preset else "tuned")
        if (
            calibration
            and (calibrated := Pipeline.load(self._paths[1])).stages[:-1] == pipeline.stages
        ):
            return Pipeline(calibrated.stages, pipeline.name)
        return pipeline

    def _undone(self) -> list[list[str | None]]:
        try:
            return [
                [text and str(text) for text in texts[:2]]
                for texts in json.loads(self._text(UNDO_FILE) or "[]")
            ]
        except (ValueError, TypeError, KeyError) as error:
            raise UsageError(f"{self._folder / UNDO_FILE} is malformed. Delete it.") from error

    def _text(self, name: str) -> str | None:
        file = self._folder / name
        return file.read_text("utf-8") if file.is_file() else None

    def _write(self, name: str, text: str | None) -> None:
        draft = self._folder / f"{name}.{os.urandom(4).hex()}.new"
        try:
            close_to_others(self._folder)
            if text is None:
                (self._folder / name).unlink(missing_ok=True)
            else:
                write_durably(draft, text.encode())
                draft.replace(self._folder / name)
            sync_folder(self._folder)
        except OSError as error:
            with suppress(OSError):
                draft.unlink()
            raise StorageError(f"Can't write {self._folder / name}: {error.strerror}.") from error


def _stamp(path: str) -> tuple[int, int, int] | None:
    if not os.access(path, os.F_OK):  # which is far quicker than catching an error
        return None
    try:
        status = Path(path).stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size
