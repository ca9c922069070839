"""A process for a single export. It is no daemon, so that it can have a WorkerPool of its own."""

import asyncio
import traceback
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from mechanim.runtime.error_reporting import Failure, capture_failure
from mechanim.runtime.progress import PROGRESS_HOOK
from mechanim.runtime.workers import SPAWN_CONTEXT, WORKER_KILLED_FAILURE, exit_on_sigterm, initialize_worker
from mechanim_physics.errors import Diagnostic

_TERMINATION_TIMEOUT_SECONDS = 1.0  # compiled code does not run the SIGTERM handler


class ExportProcess:
    def __init__(self, job: Callable[[], object]) -> None:
        self.is_canceled = False
        self._job = job
        self._connection, child_connection = SPAWN_CONTEXT.Pipe()
        self._process = SPAWN_CONTEXT.Process(target=_run_job, args=(child_connection,))
        self._process.start()
        child_connection.close()

    async def iterate_messages(self) -> AsyncIterator[object]:
        """Yield the job's progress, and then its result or Failure. After `cancel_job` there is neither."""
        try:
            await asyncio.to_thread(self._connection.send, self._job)
            while (message := await asyncio.to_thread(self._connection.recv)) is not None:
                yield message
        except EOFError, OSError:
            if not self.is_canceled:
                yield WORKER_KILLED_FAILURE

    def cancel_job(self) -> None:
        """End the process, and wait for it. Its pool's workers terminate when it exits."""
        self.is_canceled = True
        self._process.terminate()
        self._process.join(_TERMINATION_TIMEOUT_SECONDS)
        self._process.kill()
        self._process.join()


def _run_job(connection: Connection[Any, Any]) -> None:
    """Run the job received on `connection`. Send its progress, its result or Failure, and then None."""
    last_progress = None

    def send_progress(stage: str, fraction: float) -> None:
        nonlocal last_progress
        if (progress := {"stage": stage, "percent": int(100 * fraction)}) != last_progress:
            connection.send(last_progress := progress)

    initialize_worker()
    PROGRESS_HOOK.set(send_progress)
    with suppress(EOFError, BrokenPipeError), exit_on_sigterm():
        job = connection.recv()
        try:
            result = capture_failure(job)
        except Exception as error:
            traceback.print_exc()
            result = Failure(
                [Diagnostic("", f"the export failed with {error!r}. The terminal shows the traceback.")], 1
            )
        connection.send(result)
        connection.send(None)
