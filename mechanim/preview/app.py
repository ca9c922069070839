"""The preview's HTTP routes. The page stores the edits, and sends them with their base text."""

import base64
from collections.abc import AsyncIterator, Callable
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, ValidationError
from pydantic_core import to_json
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse, Response, StreamingResponse
from starlette.routing import Mount, Route

from mechanim.analysis.variants import solve_variants
from mechanim.clip import Clip
from mechanim.clip.baselines import find_changed_baselines
from mechanim.clip.examples import (
    find_example,
    list_example_clips,
    list_example_lectures,
    read_example_summary,
)
from mechanim.clip.lecture import (
    Lecture,
    build_entry,
    build_lecture,
    find_template,
    is_static_slide,
    list_dependencies,
    merge_entry_tree,
)
from mechanim.clip.loader import build_clip
from mechanim.clip.static_slide import StaticSlide
from mechanim.clip.style.look_images import iterate_image_looks
from mechanim.clip.toml_reader import MAX_FILE_BYTES, Tree, parse_tree, read_text
from mechanim.preview.asking.catalog import build_catalog
from mechanim.preview.asking.questions import compose_vote_text
from mechanim.preview.assets import StaticAssets
from mechanim.preview.building.catalog import add_catalog_item
from mechanim.preview.building.clip_form import build_labeled_form
from mechanim.preview.building.example_content import insert_example_node
from mechanim.preview.building.invitations import build_invitation
from mechanim.preview.dependencies import DependencyWatcher
from mechanim.preview.document import EMPTY_CLIP, EMPTY_LECTURE, Document
from mechanim.preview.edits.apply_edits import (
    apply_edits,
    build_edited_text,
    build_edited_tree,
    build_pinned_tree,
    wrap_in_lecture,
)
from mechanim.preview.edits.entry_matcher import EntryTracker, match_entries
from mechanim.preview.edits.operations import Edit, get_value_at
from mechanim.preview.edits.three_way_merge import merge_trees
from mechanim.preview.fields import FormNode
from mechanim.preview.form import (
    build_lecture_form,
    build_static_slide_form,
    list_completion_names,
    list_entry_names,
)
from mechanim.preview.outputs.export_service import ExportService
from mechanim.preview.outputs.text_jobs import format_derivation, list_script_steps, remove_narration
from mechanim.preview.persistent_worker import PersistentWorker
from mechanim.preview.projector.job import render_projection
from mechanim.preview.render_jobs import preload_renderer, render_preview
from mechanim.preview.request_models import (
    AddItemRequest,
    CancelRequest,
    DocumentRequest,
    EntryRequest,
    ExampleListRequest,
    ExampleRequest,
    ExportRequest,
    FileRequest,
    FormRequest,
    MergeRequest,
    QuestionRequest,
    RenderRequest,
    SaveRequest,
    UploadRequest,
)
from mechanim.preview.security_middleware import SameOriginMiddleware
from mechanim.preview.storage.file_names import get_save_directory, resolve_save_path, validate_file_name
from mechanim.preview.storage.images import mark_upload_fields, store_image
from mechanim.preview.storage.saved_files import iterate_saved_files
from mechanim.preview.token import AccessToken
from mechanim.preview.wording.form_index import FormIndex
from mechanim.preview.wording.responses import translate_response
from mechanim.runtime.error_reporting import Failure, capture_failure, convert_to_failure
from mechanim.runtime.process_settings import freeze_objects
from mechanim.text.markup import format_line_html, format_paragraph_html, get_math_font_path
from mechanim_physics import InputError
from mechanim_physics.errors import prefix_error_keys
from mechanim_physics.schema.key_paths import format_key_path

_WEB_DIRECTORY = files("mechanim") / "web"
ResponseStream = AsyncIterator[object]


class ApiRoute[Body: BaseModel](NamedTuple):
    request_model: type[Body]
    handler: Callable[[Body], ResponseStream]


class PreviewApp:
    """The request handlers. Each yields one or more messages, which are sent as lines of JSON."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._dependency_watcher = DependencyWatcher()
        self._preview_worker = PersistentWorker(preload_renderer)
        self._text_worker: PersistentWorker | None = None  # separate, so that algebra delays no picture
        self._exports = ExportService()
        self._clip_cache: tuple[object, Clip | StaticSlide | Failure] | None = None

    def stop_workers(self) -> None:
        self._exports.stop_exports()
        for worker in filter(None, (self._preview_worker, self._text_worker)):
            worker.stop_process()

    def create_asgi_app(
        self, port: int, token: str, on_page_load: Callable[[], object] = lambda: None
    ) -> Starlette:
        """Return the application, served under /`token`/. `on_page_load` is called for each page request."""

        def serve_page(_: Request) -> Response:
            on_page_load()
            return FileResponse(str(_WEB_DIRECTORY / "preview.html"), media_type="text/html")

        api_routes: dict[str, ApiRoute[Any]] = {
            "/api/file": ApiRoute(FileRequest, self.get_file),
            "/api/examples": ApiRoute(ExampleListRequest, self.list_examples),
            "/api/example": ApiRoute(ExampleRequest, self.get_example),
            "/api/catalog": ApiRoute(EntryRequest, self.get_catalog),
            "/api/form": ApiRoute(FormRequest, self.get_form),
            "/api/question": ApiRoute(QuestionRequest, self.get_vote_text),
            "/api/add": ApiRoute(AddItemRequest, self.add_item),
            "/api/render": ApiRoute(RenderRequest, self.render_entry),
            "/api/derivation": ApiRoute(EntryRequest, self.get_derivation),
            "/api/script": ApiRoute(EntryRequest, self.get_script),
            "/api/export": ApiRoute(ExportRequest, self.export_file),
            "/api/cancel": ApiRoute(CancelRequest, self._exports.cancel_export),
            "/api/upload": ApiRoute(UploadRequest, self.upload_image),
            "/api/merge": ApiRoute(MergeRequest, self.merge_edits),
            "/api/wrap": ApiRoute(DocumentRequest, self.convert_to_lecture),
            "/api/open": ApiRoute(ExampleRequest, self.open_file),
            "/api/save": ApiRoute(SaveRequest, self.save_file),
        }
        routes = [
            Route("/", serve_page),
            *(
                Route(path, partial(_handle_request, route, self._build_request_form), methods=["POST"])
                for path, route in api_routes.items()
            ),
            Route("/exports/{job_id}/{file_name}", self._exports.serve_file),
            Route("/math.ttf", lambda _: FileResponse(get_math_font_path(), media_type="font/ttf")),
            Mount("/web", StaticAssets(directory=str(_WEB_DIRECTORY))),
        ]
        self._token = AccessToken(token, port)
        security_middleware = Middleware(SameOriginMiddleware, port, self._token, 8 * MAX_FILE_BYTES)
        return Starlette(routes=[Mount("/{token}", routes=routes)], middleware=[security_middleware])

    async def get_file(self, request: FileRequest) -> ResponseStream:
        """Yield the file's revisions, and also its name and text unless the page has the current revision."""
        text, revision = self._document.read_text_and_revision()
        revisions = {"revision": revision, "dependencyRevision": self._dependency_watcher.count_changes()}
        if revision == request.revision:
            yield revisions
            return
        if not parse_tree(text):  # some editors truncate the file briefly while saving
            raise InputError.at("", f"{self._document.path.name} is empty.")
        path = self._document.path
        is_new = not path.exists() and text == EMPTY_CLIP
        yield {
            "name": path.name,
            "directory": str(path.parent.resolve()),
            "saveDirectory": str(get_save_directory(path)),
            "exists": path.exists(),
            "isNew": is_new,
            "exampleName": self._document.example_name,
            "text": text,
            **revisions,
        }

    async def list_examples(self, _: ExampleListRequest) -> ResponseStream:
        examples = [
            {
                "name": name,
                "topic": path.parent.name,
                "summary": read_example_summary(path),
                "text": read_text(path),
            }
            for name, path in (list_example_clips() | list_example_lectures()).items()
        ]
        saved_files = iterate_saved_files(get_save_directory(self._document.path))
        yield {"examples": examples, "savedFiles": await run_in_threadpool(list, saved_files)}

    async def open_file(self, request: ExampleRequest) -> ResponseStream:
        """Edit the saved file `request.name` from now on, and yield the token of its page."""
        path = resolve_save_path(request.name, self._document.path)
        parse_tree(read_text(path))
        self._document.switch_to_file(path)
        self._token.move_to_file(path)
        yield {"token": self._token.value}

    async def get_example(self, request: ExampleRequest) -> ResponseStream:
        example_paths = list_example_clips() | list_example_lectures()
        empty_texts = {"empty_clip": EMPTY_CLIP, "empty_lecture": EMPTY_LECTURE}
        text = empty_texts.get(request.name) or read_text(find_example(request.name, example_paths))
        if not parse_tree(text).keys() & {"derive", "solution"}:
            text = build_edited_text(text, [(["derive"], True)])  # the default of a new document
        yield {"text": text, "tree": parse_tree(text)}

    async def get_form(self, request: FormRequest) -> ResponseStream:
        """Yield the form nodes and completion names of the selected entry, and a lecture's entry names."""
        tree = self._build_tree(request)
        loaded_entry = self._load_selected_entry(request)
        clip = loaded_entry if isinstance(loaded_entry, Clip) else None
        completions: dict[str, object] = {"completionNames": list_completion_names(clip)} if clip else {}
        if not isinstance(loaded_entry, Failure):
            completions["solution"] = _describe_solution(clip)
        if "clips" not in tree:
            sections = mark_upload_fields(build_labeled_form(tree, clip), False)
            if example_path := list_example_clips().get(request.source_example):
                insert_example_node(sections, tree, parse_tree(read_text(example_path)))
            yield {"form": sections, **completions}
            return
        entry = get_value_at(tree, ["clips", request.entry_index])
        entry_nodes = capture_failure(partial(self._build_entry_form, entry, tree, clip))
        nodes = [*([] if isinstance(entry_nodes, Failure) else entry_nodes), build_lecture_form(tree)]
        mark_upload_fields(nodes, isinstance(entry, dict) and "use" in entry)
        yield {"form": nodes, "entryNames": list_entry_names(tree), **completions}

    async def get_vote_text(self, request: QuestionRequest) -> ResponseStream:
        """Yield the question for a vote on `request.name`, or no text if the selected entry is invalid."""
        clip = self._load_selected_entry(request)
        if isinstance(clip, Clip):
            yield {"text": await run_in_threadpool(compose_vote_text, clip, request.name)}
        else:
            yield {}

    async def add_item(self, request: AddItemRequest) -> ResponseStream:
        """Yield the edits that add a catalog item to the selected clip, with paths relative to that clip."""
        old_values = {(name, key): value for name, key, value in request.inferred_values}
        edits, new_values, names = add_catalog_item(
            self._build_clip_tree(request), request.item_id, old_values
        )
        inferred_values = [(*part_key, value) for part_key, value in new_values.items()]
        yield {"edits": edits, "inferredValues": inferred_values, "partNames": names}

    async def get_catalog(self, request: EntryRequest) -> ResponseStream:
        """Yield the owners, quantities and moments of the selected entry, for the picker's menus."""
        tree, path = self._build_tree(request), self._document.path
        if "clips" in tree:
            entry = get_value_at(tree, ["clips", request.entry_index])
            tree, path = merge_entry_tree(entry, path, tree)[:2]
        yield await run_in_threadpool(build_catalog, tree, path)

    async def render_entry(self, request: RenderRequest) -> ResponseStream:
        """Yield the selected entry's failure, its static slide, or the messages of its render job."""
        self._preview_worker.cancel_job()  # also if the new edit is invalid
        loaded_entry = self._load_selected_entry(request)
        is_draft = request.quality == "l" and not request.is_projector
        if is_draft and (invitation := self._find_invitation(request)):
            yield {"invitation": invitation}
        elif isinstance(loaded_entry, Failure):
            yield loaded_entry
        elif isinstance(loaded_entry, StaticSlide):
            slide_html = f"<h2>{format_line_html(loaded_entry.title)}</h2>"
            slide_html += "".join(map(format_paragraph_html, loaded_entry.text))
            image = base64.b64encode(loaded_entry.image).decode()
            yield {"slideHtml": slide_html, "image": image, "alt": loaded_entry.alt_text}
        elif request.is_projector:
            job = partial(render_projection, loaded_entry, request.quality)
            async for message in self._preview_worker.run_job(job):
                yield message
        else:
            async for message in self._preview_worker.run_job(
                partial(render_preview, loaded_entry, request.quality, request.still_fraction)
            ):
                yield message

    async def get_derivation(self, request: EntryRequest) -> ResponseStream:
        loaded_entry = self._load_selected_entry(request)
        if isinstance(loaded_entry, Clip):
            async for message in self._get_text_worker().run_job(partial(format_derivation, loaded_entry)):
                yield message
        else:
            yield loaded_entry if isinstance(loaded_entry, Failure) else {"derivationHtml": ""}

    async def get_script(self, request: EntryRequest) -> ResponseStream:
        tree = self._build_tree(request)
        lecture = self._select_entry(remove_narration(tree), request)
        async for message in self._get_text_worker().run_job(partial(list_script_steps, lecture, tree)):
            yield message

    async def export_file(self, request: ExportRequest) -> ResponseStream:
        """Yield the messages of an export of the edited document."""
        validate_file_name(request.stem)
        if request.output == "source":
            yield self._exports.export_text(self._build_text(request), f"{request.stem}.toml")
            return
        tree = self._build_tree(request)
        is_single_entry = request.output == "clip"
        lecture = (
            self._select_entry(tree, request) if is_single_entry else build_lecture(tree, self._document.path)
        )
        async for message in self._exports.run_export(lecture, request, request.stem):
            yield message

    async def upload_image(self, request: UploadRequest) -> ResponseStream:
        """Store the image beside the document, and yield its name and its absolute path."""
        directory = self._document.path.parent.resolve()
        path = await run_in_threadpool(store_image, request.content, request.name, request.purpose, directory)
        yield {"name": path.name, "path": str(path)}

    async def merge_edits(self, request: MergeRequest) -> ResponseStream:
        """Yield the edits that rebase the page's version onto theirs, unless the systems differ."""
        path = self._document.path
        base = build_edited_tree(request.base_text, request.base_edits, path)
        theirs = build_edited_tree(request.their_text, request.their_edits, path)
        mine = parse_tree(request.text)
        tracker = EntryTracker(mine if mine == base else None)
        apply_edits(mine, request.edits, path)
        if len({str(tree.get("system")) for tree in (base, mine, theirs)}) > 1:
            yield {"isDifferentSystem": True}
            return
        accepted_edits, conflicts = merge_trees(base, mine, theirs, tracker)
        apply_edits(theirs, accepted_edits, path)
        yield {
            "entryIndices": match_entries(mine.get("clips", []), theirs.get("clips", [])),
            "acceptedEdits": accepted_edits,
            "conflictingEdits": conflicts,
            "conflictingKeys": list(dict.fromkeys(self._describe_edit(edit, mine) for edit in conflicts)),
        }

    async def convert_to_lecture(self, request: DocumentRequest) -> ResponseStream:
        """Yield the text of a lecture whose first entry is the edited clip."""
        yield {"text": wrap_in_lecture(self._build_text(request))}

    async def save_file(self, request: SaveRequest) -> ResponseStream:
        """Validate and write the edited document, and yield the same message as `get_file`.

        Yield `existingName` instead if `request.name` is taken, and `token` first if the path changes.
        """
        document = self._document
        path = document.path if request.name is None else resolve_save_path(request.name, document.path)
        lecture = build_lecture(self._build_tree(request), document.path)
        if request.name is not None and path.exists() and not request.should_overwrite:
            yield {"existingName": path.name}
            return
        for name, clip in lecture.clips.items():
            # Saving resets the baselines, after which a stale `correct` cannot be detected, so check now.
            if find_changed_baselines(clip.tree):
                with prefix_error_keys(name):
                    await run_in_threadpool(solve_variants, clip)
        if document.is_at_path(path):
            document.save_text(self._build_text(request), request.revision)
        else:
            if path in {source.resolve() for source in lecture.source_files}:
                raise InputError.at("", f"this lecture uses {path.name}. Choose another name.")
            build_lecture(self._build_tree(request), path)  # its relative paths must resolve from there too
            document.save_as(self._build_text(request), path, request.should_overwrite)
            self._token.move_to_file(path)
            yield {"token": self._token.value}
        async for message in self.get_file(FileRequest()):
            yield message

    def _describe_edit(self, edit: Edit, tree: Tree) -> str:
        """Return the location of `edit` in the labels of the form of the clip or lecture `tree`."""
        path, prefix = edit.path[:-1] if edit.action == "move" else edit.path, ""
        if path[0] == "clips" and len(path) > 2:
            entry = get_value_at(tree, path[:2])
            nodes = capture_failure(partial(self._build_entry_form, entry, tree, None))
            path, prefix = path[2:], f"{FormIndex([]).format_location(format_key_path(path[:2]))} › "
        else:
            nodes = capture_failure(partial(build_labeled_form, tree, None))
        index = FormIndex([] if isinstance(nodes, Failure) else nodes)
        location = prefix + index.format_location(format_key_path(path))
        return f"the order of {location}" if edit.action == "move" else location

    def _get_text_worker(self) -> PersistentWorker:
        self._text_worker = self._text_worker or PersistentWorker(freeze_objects)
        return self._text_worker

    def _select_entry(self, tree: Tree, request: EntryRequest) -> Lecture:
        """Return a lecture that has only the selected entry of `tree`."""
        return build_lecture(tree, self._document.path, request.entry_index + 1 if "clips" in tree else None)

    def _build_tree(self, request: DocumentRequest) -> Tree:
        return build_pinned_tree(request.text, request.edits, self._document.path)

    def _build_text(self, request: DocumentRequest) -> str:
        return build_edited_text(request.text, request.edits, self._document.path)

    def _build_clip_tree(self, request: EntryRequest) -> Tree:
        """Return the tree of the clip, or of the selected lecture entry. Raise InputError for a slide."""
        tree = self._build_tree(request)
        if "clips" not in tree:
            return tree
        entry = get_value_at(tree, ["clips", request.entry_index])
        if not isinstance(entry, dict) or is_static_slide(entry):
            raise InputError.at("", f"entry {request.entry_index + 1} is not a clip.")
        return merge_entry_tree(entry, self._document.path, tree)[0]

    def _find_invitation(self, request: EntryRequest) -> dict[str, object] | None:
        if self._build_tree(request).get("clips") == []:
            return {"heading": "This lecture is empty", "text": "Add a clip or a slide to it.", "items": []}
        invitation = capture_failure(lambda: build_invitation(self._build_clip_tree(request)))
        return None if isinstance(invitation, Failure) else invitation

    def _build_request_form(self, request: BaseModel) -> list[FormNode]:
        """Return the form whose labels the diagnostics of `request` use, or [] if it has no valid form."""
        if not isinstance(request, DocumentRequest):
            return []
        entry_request = EntryRequest.model_validate(request, from_attributes=True)
        nodes = capture_failure(lambda: build_labeled_form(self._build_clip_tree(entry_request), None))
        return [] if isinstance(nodes, Failure) else nodes

    def _build_entry_form(self, entry: Tree | None, lecture: Tree, clip: Clip | None) -> list[FormNode]:
        if not isinstance(entry, dict):
            return []
        if is_static_slide(entry) or not entry:
            return build_static_slide_form(entry)
        return build_labeled_form(merge_entry_tree(entry, self._document.path, lecture)[0], clip)

    def _load_entry(self, entry: Tree, lecture: Tree) -> Clip | StaticSlide:
        path = self._document.path
        self._dependency_watcher.watch_paths(list_dependencies(entry, path, lecture))
        find_template(lecture, path)
        if not is_static_slide(entry):
            self._watch_images(*merge_entry_tree(entry, path, lecture)[:2])
        return build_entry(entry, path, lecture)

    def _watch_images(self, clip_tree: Tree, clip_path: Path) -> None:
        self._dependency_watcher.watch_paths(path for _, path in iterate_image_looks(clip_tree, clip_path))

    def _load_selected_entry(self, request: EntryRequest) -> Clip | StaticSlide | Failure:
        """Return the clip or the selected lecture entry. A clip is cached for the form and the render."""
        tree = self._build_tree(request)
        path = self._document.path
        entry = get_value_at(tree, ["clips", request.entry_index])
        if "clips" in tree and not isinstance(entry, dict):
            return convert_to_failure(
                InputError.at("", "this lecture has no entry yet. Add a clip or a slide.")
            )
        if "clips" in tree:  # not cached, since the entry's dependencies may have changed
            return capture_failure(partial(self._load_entry, entry, tree))
        self._watch_images(tree, path)
        cache_key = request.text, request.edits, request.revision, self._dependency_watcher.count_changes()
        if not self._clip_cache or self._clip_cache[0] != cache_key:
            self._clip_cache = cache_key, capture_failure(partial(build_clip, tree, path))
        return self._clip_cache[1]


def _describe_solution(clip: Clip | None) -> dict[str, bool] | None:
    """Return the status of the derivation of `clip`, or None if there is nothing to derive."""
    if not (clip and clip.has_requested_results):
        return None
    return {"isIncluded": clip.has_derived_solution, "isReplaced": bool(clip.solution_steps)}


async def _handle_request(
    route: ApiRoute[Any], build_form: Callable[[BaseModel], list[FormNode]], http_request: Request
) -> Response:
    """Validate the body of `http_request`, and stream the messages of `route.handler` as JSON lines."""
    try:
        request = route.request_model.model_validate_json(await http_request.body())
    except ValidationError as error:
        detail = error.errors()[0]
        key = ".".join(map(str, detail["loc"])) or "body"
        return Response(f"Invalid {route.request_model.__name__}: {key}: {detail['msg']}.", 400)

    def encode_message(message: object) -> bytes:
        message = translate_response(message, partial(build_form, request))
        # Unlike `json.dumps`, this converts TOML's nan, inf and dates to strings.
        return to_json(message, inf_nan_mode="strings") + b"\n"

    async def stream_messages() -> AsyncIterator[bytes]:
        try:
            async for message in route.handler(request):
                yield encode_message(message)
        except Exception as error:
            yield encode_message(convert_to_failure(error))

    return StreamingResponse(stream_messages(), media_type="application/x-ndjson")
