"""Slow calls. They run on a thread of their own, so that the caller's can hear Ctrl+C, show the progress and
run the callbacks."""

import ctypes
import queue
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self, TypeVar

from ._job import Job
from ._library import library

Result = TypeVar("Result")
Progress = bool | Callable[[str, float | None], object] | None

_POLL_SECONDS, _QUIET_SECONDS, _BAR_CELLS = 0.1, 0.5, 24


class Reporter:
    """Draws a bar on standard error, or tells a function. None draws only in a terminal or a notebook."""

    def __init__(self, progress: Progress) -> None:
        self._quiet_until = time.monotonic() + (_QUIET_SECONDS if progress is None else 0)
        if progress is None:
            progress = sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)
        self._progress, self._line = progress, ""

    def __call__(self, stage: str, fraction: float | None) -> None:
        if callable(self._progress):
            self._progress(stage, fraction)
        elif self._progress and time.monotonic() >= self._quiet_until:
            cells = "#" * round(_BAR_CELLS * (fraction or 0))
            self._draw(stage if fraction is None else f"{stage} [{cells:{_BAR_CELLS}}] {fraction:4.0%}")

    def _draw(self, line: str) -> None:
        if line != self._line:
            print(f"\r{line:{len(self._line)}}\r", end="", file=sys.stderr, flush=True)
        self._line = line

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._draw("")


class Waiter:
    def __init__(self, job: Job, progress: Progress) -> None:
        self.job, self.progress, self.detail = job, progress, ""
        self._requests: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._abandoned = False

    def ask(self, callback: Callable[[], object]) -> bool:
        """From the library's threads: has the waiting one run this. True if that returned true or raised."""
        reply: queue.SimpleQueue[bool] = queue.SimpleQueue()
        self._requests.put(lambda: reply.put(bool(callback())))
        while not self._abandoned:
            with suppress(queue.Empty):
                return reply.get(timeout=_POLL_SECONDS)
        return True

    def _serve(self, report: Reporter) -> None:
        fraction = ctypes.c_double()
        while True:
            try:
                request = self._requests.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                pass
            else:
                if request is None:
                    return
                request()
            stage = library.conifer_job_get_progress(self.job.handle, fraction).decode(errors="replace")
            report(stage + self.detail, fraction.value if fraction.value >= 0 else None)

    def wait(self, work: Callable[[], Result]) -> Result:
        outcome: list[Any] = []

        def perform() -> None:
            try:
                outcome.extend((work(), None))
            except Exception as failure:
                outcome.extend((None, failure))
            self._requests.put(None)

        thread = threading.Thread(target=perform, name="conifer", daemon=True)
        try:
            thread.start()
            with Reporter(self.progress) as report:
                self._serve(report)
        except BaseException:
            library.conifer_job_set_cancelled(self.job.handle, True)
            self._abandoned = True
            # The library is using the caller's arrays and job, so even a second Ctrl+C must wait.
            while thread.ident is not None and not outcome:
                with suppress(KeyboardInterrupt):
                    time.sleep(0.01)
            library.conifer_job_set_cancelled(self.job.handle, False)
            raise
        result: Result = outcome[0]
        if outcome[1] is not None:
            raise outcome.pop()
        return result
