"""A process pool whose workers never outlive the parent process."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed
from contextlib import contextmanager
from typing import Self

import cloudpickle
from tqdm import tqdm

from mechanim.runtime.error_reporting import Failure, capture_failure
from mechanim.runtime.fork_server import get_start_method
from mechanim.runtime.process_settings import configure_command_process
from mechanim_physics.errors import Diagnostic, InputError

# A forked child would inherit the locks of Pango's and FFmpeg's threads.
SPAWN_CONTEXT = multiprocessing.get_context("spawn")
WORKER_KILLED_FAILURE = Failure(
    [Diagnostic("", "the rendering process was killed, perhaps for lack of memory.")], 1
)
_MAX_WORKERS = 8  # each holds a clip and an encoder in memory
_POOL_WORKER_FLAG = threading.Event()


class WorkerPool:
    """A context manager that runs `job_count` jobs in parallel, or in this process if one worker suffices."""

    def __init__(self, job_count: int) -> None:
        worker_count = min(os.process_cpu_count() or 1, job_count, _MAX_WORKERS)
        # A daemon process cannot have children.
        self.is_parallel = worker_count > 1 and not multiprocessing.current_process().daemon
        context = multiprocessing.get_context(get_start_method())
        self._executor = (
            ProcessPoolExecutor(worker_count, context, initialize_worker) if self.is_parallel else None
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, exception_type: type[BaseException] | None, *_: object) -> None:
        if self._executor and exception_type:
            self._executor.terminate_workers()  # does not block; the interpreter joins the workers at exit
        elif self._executor:
            self._executor.shutdown(cancel_futures=True)

    def run_jobs[Value](self, jobs: Sequence[Callable[[], Value]]) -> Iterator[tuple[int, Value | Failure]]:
        """Yield each job's index and its result or Failure, in order of completion."""
        if not self._executor:
            # map() would swallow a job's StopIteration.
            yield from enumerate(capture_failure(job) for job in jobs)
            return
        # A solved variant may hold closures, which the standard pickle cannot serialize.
        index_by_future = {
            self._executor.submit(_run_pickled_job, cloudpickle.dumps(job)): index
            for index, job in enumerate(jobs)
        }
        for future in as_completed(index_by_future):
            is_killed = isinstance(future.exception(), BrokenExecutor)
            yield (
                index_by_future[future],
                WORKER_KILLED_FAILURE if is_killed else cloudpickle.loads(future.result()),
            )

    def run_named_jobs[Value](self, jobs: Mapping[str, Callable[[], Value]]) -> Iterator[tuple[str, Value]]:
        """Yield (name, result) as each of `jobs` completes. Raise any failures after all jobs have run."""
        names = list(jobs)
        failures = {}
        for index, result in self.run_jobs(list(jobs.values())):
            if isinstance(result, Failure):
                failures[index] = result
            else:
                yield names[index], result
        diagnostics = [
            Diagnostic(names[index], str(diagnostic))
            for index in sorted(failures)
            for diagnostic in failures[index].diagnostics
        ]
        if any(failure.exit_status == 2 for failure in failures.values()):
            raise InputError(*diagnostics)
        if diagnostics:
            raise OSError("\n".join(map(str, diagnostics)))


def initialize_worker() -> None:
    """Make this process ignore SIGINT, which the parent handles, and terminate when the parent exits."""

    def terminate_on_parent_exit() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os.kill(os.getpid(), signal.SIGTERM)

    configure_command_process()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    tqdm.set_lock(threading.RLock())  # the default lock's semaphore leaks if a worker is terminated
    threading.Thread(target=terminate_on_parent_exit, daemon=True).start()


def is_pool_worker() -> bool:
    """Return whether this process is a WorkerPool worker, in which case every core may be in use."""
    return _POOL_WORKER_FLAG.is_set()


def _run_pickled_job(pickled_job: bytes) -> bytes:
    _POOL_WORKER_FLAG.set()
    try:
        return bytes(cloudpickle.dumps(capture_failure(cloudpickle.loads(pickled_job))))
    except SystemExit:  # from SIGTERM; the executor would treat it as a job's result and continue
        os._exit(1)


@contextmanager
def exit_on_sigterm() -> Iterator[None]:
    """Convert SIGTERM to SystemExit within the context, so that cleanup code runs. Main thread only."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def raise_exit(signal_number: int, _: object) -> None:
        # A pool terminates every worker again when one has exited, which would interrupt the cleanup.
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        sys.exit(128 + signal_number)

    previous_handler = signal.signal(signal.SIGTERM, raise_exit)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous_handler)
