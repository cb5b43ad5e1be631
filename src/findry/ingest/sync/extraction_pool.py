"""Reads files in other processes: on all cores, and where a crash or a hang costs only one file."""

import os
import pickle
import queue
import select
import subprocess
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from findry.errors import FindryError, SourceError
from findry.ingest.extractors.registry import Format
from findry.ingest.item import SourceFile
from findry.ingest.sync.extraction import Reading, read_whole
from findry.support.cpu import usable_cores

SECONDS_FOR_A_FILE = 60.0
_SECONDS_FOR_A_MEGABYTE = 5.0
_WORTH_STARTING = 200  # files; for fewer, starting a process takes longer than reading them


def read_all(files: list[tuple[SourceFile, Format]]) -> Iterator[Reading | FindryError]:
    """What each file holds, or why it can't be read, in order."""
    if len(files) < _WORTH_STARTING and not any(format.is_native for _, format in files):
        yield from (read_whole(*job) for job in files)
        return
    workers = [_Worker() for _ in range(min(usable_cores(), len(files)))]
    try:
        with ThreadPoolExecutor(len(workers), "findry") as threads:
            try:
                yield from _in_order(threads, workers, files)
            finally:
                threads.shutdown(wait=False, cancel_futures=True)
                for worker in workers:
                    worker.interrupt()
    finally:
        for worker in workers:
            worker.stop()


def _in_order(
    threads: ThreadPoolExecutor,
    workers: list["_Worker"],
    files: Iterable[tuple[SourceFile, Format]],
) -> Iterator[Reading | FindryError]:
    idle: queue.SimpleQueue[_Worker] = queue.SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def read(job: tuple[SourceFile, Format]) -> Reading | FindryError:
        worker = idle.get()
        try:
            return worker.read(*job)
        finally:
            idle.put(worker)

    ahead: deque[Future[Reading | FindryError]] = deque()
    for job in files:
        ahead.append(threads.submit(read, job))
        if len(ahead) > 8 * len(workers):  # which bounds the memory of what is waiting
            yield ahead.popleft().result()
    while ahead:
        yield ahead.popleft().result()


class _Worker:
    """Not `multiprocessing`, which would run the caller's main script again in each process."""

    COMMAND = (sys.executable, "-P", "-m", "findry.ingest.sync.extraction_worker")

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def read(self, file: SourceFile, format: Format) -> Reading | FindryError:
        process = self._process = self._process or subprocess.Popen(
            self.COMMAND,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={
                **os.environ,
                "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
                "OPENBLAS_NUM_THREADS": "1",
            },
        )
        assert process.stdin is not None and process.stdout is not None
        seconds = SECONDS_FOR_A_FILE
        with suppress(OSError):
            seconds += _SECONDS_FOR_A_MEGABYTE * file.path.stat().st_size / 2**20
        try:
            pickle.dump((file, format), process.stdin)
            process.stdin.flush()
            answer = select.poll()
            answer.register(process.stdout, select.POLLIN)
            if answer.poll(1000 * seconds):
                found: Reading | FindryError = pickle.load(process.stdout)
                return found
            problem = f"its reader was still busy after {seconds:.0f} s, and was stopped."
        except (EOFError, OSError, pickle.UnpicklingError):
            problem = "its reader crashed. The file is probably damaged."
        self.stop()
        return SourceError(problem)

    def interrupt(self) -> None:
        if process := self._process:
            process.kill()

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()
