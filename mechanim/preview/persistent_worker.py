"""A long-lived worker process with the renderer preloaded, in which a new job cancels the running one."""

import asyncio
import traceback
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import Any

from mechanim.runtime.error_reporting import Failure, capture_failure
from mechanim.runtime.workers import SPAWN_CONTEXT, WORKER_KILLED_FAILURE, initialize_worker
from mechanim_physics.errors import Diagnostic
from mechanim_physics.numerics.progress import CANCELLATION_HOOK

_POLL_INTERVAL_SECONDS, _CANCEL_TIMEOUT_SECONDS = 0.05, 3.0


class _JobCancelled(BaseException):
    pass


class PersistentWorker:
    def __init__(self, initializer: Callable[[], object]) -> None:
        self._initializer = initializer
        self._lock = asyncio.Lock()
        self._tasks: set[asyncio.Task[None]] = set()
        self._current_job_id = SPAWN_CONTEXT.RawValue("q", 0)
        self._start_process()

    def _start_process(self) -> None:
        self._connection, child_connection = SPAWN_CONTEXT.Pipe()
        self._process = SPAWN_CONTEXT.Process(
            target=_run_worker_loop,
            args=(child_connection, self._current_job_id, self._initializer),
            daemon=True,
        )
        self._process.start()
        child_connection.close()

    def cancel_job(self) -> int:
        """Cancel the running job, if there is one, and return the ID for the next job."""
        self._current_job_id.value += 1
        return int(self._current_job_id.value)

    def stop_process(self) -> None:
        self.cancel_job()
        self._process.terminate()
        self._process.join(1)
        self._process.kill()
        self._process.join()

    async def run_job[Value](self, job: Callable[[], Iterable[Value]]) -> AsyncIterator[Value | Failure]:
        """Run `job` in the worker and yield its results as they arrive. Stop early if it is canceled."""
        job_id = self.cancel_job()
        results: asyncio.Queue[Value | Failure | None] = asyncio.Queue()
        # A separate task, so that the pipe is drained even if the client disconnects.
        task = asyncio.create_task(self._dispatch_job(job_id, job, results))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        while (result := await results.get()) is not None and job_id == self._current_job_id.value:
            yield result

    async def _dispatch_job(self, job_id: int, job: object, results: asyncio.Queue[Any]) -> None:
        async with self._lock:
            try:
                if job_id == self._current_job_id.value:
                    if not self._process.is_alive():
                        self._start_process()
                    await asyncio.to_thread(self._connection.send, (job_id, job))
                    while (result := await asyncio.to_thread(self._receive_result, job_id)) is not None:
                        results.put_nowait(result)
            except EOFError, OSError:
                self._process.join()
                results.put_nowait(WORKER_KILLED_FAILURE)
            finally:
                results.put_nowait(None)

    def _receive_result(self, job_id: int) -> Any:
        """Return the worker's next message. Kill the worker if a cancellation times out."""
        seconds_since_cancel = 0.0
        while not self._connection.poll(_POLL_INTERVAL_SECONDS):
            seconds_since_cancel += _POLL_INTERVAL_SECONDS * (job_id != self._current_job_id.value)
            if (
                seconds_since_cancel > _CANCEL_TIMEOUT_SECONDS
            ):  # compiled code does not check for cancellation
                self._process.kill()
        return self._connection.recv()


def _run_worker_loop(
    connection: Connection[Any, Any], current_job_id: Any, initializer: Callable[[], object]
) -> None:
    """Run each job received on `connection`, and send its results, then any failure, then None."""

    def raise_if_cancelled() -> None:
        if current_job_id.value != job_id:
            raise _JobCancelled

    def send_results(job: Callable[[], Iterable[object]]) -> None:
        for result in job():
            connection.send(result)

    initialize_worker()
    initializer()
    CANCELLATION_HOOK.set(raise_if_cancelled)
    with suppress(EOFError, BrokenPipeError):
        while True:
            job_id, job = connection.recv()
            failure = None
            try:
                failure = capture_failure(partial(send_results, job))
            except _JobCancelled:
                pass
            except Exception as error:  # an internal error must not terminate the preview
                traceback.print_exc()
                failure = Failure(
                    [Diagnostic("", f"drawing failed with {error!r}. The terminal shows the traceback.")], 1
                )
            if failure:
                connection.send(failure)
            connection.send(None)
