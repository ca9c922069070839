"""The running exports, and the finished files that the page can download."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response

from mechanim.clip.lecture import Lecture
from mechanim.preview.outputs.export_jobs import ExportResult, export_document
from mechanim.preview.outputs.export_messages import reword_failure, reword_warning, select_remedy
from mechanim.preview.outputs.export_process import ExportProcess
from mechanim.preview.request_models import CancelRequest, ExportRequest
from mechanim.runtime.error_reporting import Failure

_MAX_RETAINED_EXPORTS = 20


class ExportService:
    def __init__(self) -> None:
        self._processes: dict[str, ExportProcess] = {}  # by job ID
        self._directories: dict[str, TemporaryDirectory[str]] = {}  # by job ID, oldest first
        self._paths_by_url: dict[str, Path] = {}

    async def run_export(self, lecture: Lecture, request: ExportRequest, stem: str) -> AsyncIterator[object]:
        """Yield the job's ID, its progress, and then its files or errors. The names start with `stem`."""
        if not any(clip.ranges for clip in lecture.clips.values()) and request.needs_ranges:
            yield {"remedy": "addRanges"}
            return
        job_id, directory = self._create_directory()
        process = ExportProcess(partial(export_document, lecture, request, directory / stem))
        self._processes[job_id] = process
        try:
            yield {"jobId": job_id}
            async for message in process.iterate_messages():
                if isinstance(message, ExportResult):
                    yield self._publish_result(job_id, message)
                elif isinstance(message, Failure):
                    yield {"remedy": select_remedy(message)}
                    yield reword_failure(message)
                else:
                    yield message
        finally:  # also if the page has closed the connection
            del self._processes[job_id]
            asyncio.get_running_loop().run_in_executor(None, process.cancel_job)

    def export_text(self, text: str, file_name: str) -> object:
        """Return the response of an export whose only file contains `text`."""
        job_id, directory = self._create_directory()
        (directory / file_name).write_bytes(text.encode())
        return self._publish_result(job_id, ExportResult([directory / file_name], []))

    async def cancel_export(self, request: CancelRequest) -> AsyncIterator[object]:
        if process := self._processes.get(request.job_id):
            await asyncio.to_thread(process.cancel_job)
        yield {}

    def serve_file(self, request: Request) -> Response:
        path = self._paths_by_url.get(_format_url(**request.path_params))
        if not (path and path.is_file()):
            return PlainTextResponse("This file is no longer available. Make it again.", 404)
        return FileResponse(path, media_type="application/octet-stream", filename=path.name)

    def stop_exports(self) -> None:
        """Cancel every job, and delete all exported files."""
        for process in list(self._processes.values()):
            process.cancel_job()
        while self._directories:
            self._directories.popitem()[1].cleanup()

    def _create_directory(self) -> tuple[str, Path]:
        """Return a new job ID and its empty directory. Delete the oldest finished exports."""
        for job_id in list(self._directories)[:-_MAX_RETAINED_EXPORTS]:
            if job_id not in self._processes:
                self._directories.pop(job_id).cleanup()
        job_id = secrets.token_hex(8)
        self._directories[job_id] = TemporaryDirectory(prefix="mechanim-", ignore_cleanup_errors=True)
        return job_id, Path(self._directories[job_id].name)

    def _publish_result(self, job_id: str, result: ExportResult) -> object:
        paths_by_url = {_format_url(job_id, path.name): path for path in result.paths}
        self._paths_by_url |= paths_by_url
        return {
            "files": [
                {"name": path.name, "url": url, "byteCount": path.stat().st_size}
                for url, path in paths_by_url.items()
            ],
            "warnings": list(map(reword_warning, result.warnings)),
        }


def _format_url(job_id: str, file_name: str, **_: str) -> str:
    return f"exports/{job_id}/{quote(file_name)}"
