"""Several files at a time."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from threading import Event
from typing import TypeVar

from benchtui import progress

_In = TypeVar("_In")
_Out = TypeVar("_Out")
_THREADS = min(os.cpu_count() or 1, 4)


def concurrently(label: str, work: Callable[[_In], _Out], jobs: Sequence[_In]) -> list[_Out]:
    """Results in order, so that the first fault in the sources is always the one reported."""
    progress.report(label, 0, len(jobs))
    if len(jobs) < 2:
        return [work(job) for job in jobs]
    pool, abandoned = ThreadPoolExecutor(_THREADS), Event()

    def stop_if_abandoned(*_: object) -> None:
        if abandoned.is_set():
            raise progress.Cancelled

    def run(job: _In) -> _Out:
        with progress.listening(stop_if_abandoned):
            return work(job)

    try:
        results: list[_Out] = []
        for future in [pool.submit(run, job) for job in jobs]:
            while not wait([future], timeout=0.1).done:
                progress.report(label, len(results), len(jobs))
            results.append(future.result())
        return results
    finally:
        abandoned.set()
        pool.shutdown(wait=False, cancel_futures=True)
