"""The JSON request body of each API route of the preview."""

from typing import Annotated, Literal

from pydantic import Base64Bytes, BaseModel, Field, JsonValue

from mechanim.clip.toml_reader import MAX_FILE_BYTES

FileText = Annotated[str, Field(max_length=MAX_FILE_BYTES)]
EditPath = Annotated[list[str | Annotated[int, Field(ge=0)]], Field(min_length=1, max_length=10)]
EditAction = Literal["set", "insert", "rename", "move"]
# Each tuple holds the leading fields of an `Edit`.
EditList = list[
    tuple[EditPath, JsonValue]
    | tuple[EditPath, JsonValue, EditAction]
    | tuple[EditPath, JsonValue, EditAction, bool]
]


class FileRequest(BaseModel):
    revision: str = ""  # the latest revision that the page has loaded


class ExampleListRequest(BaseModel):
    """A request with no parameters."""


class ExampleRequest(BaseModel):
    name: str


class DocumentRequest(BaseModel):
    """The page's version of the document: `edits` applied to `text`."""

    text: FileText
    edits: EditList = []


class EntryRequest(DocumentRequest, FileRequest):
    entry_index: Annotated[int, Field(ge=0)] = 0  # ignored unless the document is a lecture


class FormRequest(EntryRequest):
    source_example: str = ""  # the name of the example that the document was created from


class QuestionRequest(EntryRequest):
    name: str  # of a find or an unknown


class AddItemRequest(EntryRequest):
    item_id: str
    inferred_values: list[tuple[str, str, JsonValue]] = []  # a part's name, its key and the inferred value


class RenderRequest(EntryRequest):
    quality: Literal["l", "m"] = "l"
    still_fraction: Annotated[float, Field(ge=0, le=1)] | None = None  # of the timeline; None for no still
    is_projector: bool = False  # whether the response is that of `render_projection`


class ExportRequest(EntryRequest):
    """A request for `output`, which ignores the options that do not apply to it."""

    output: Literal["deck", "worksheet", "video", "quiz", "sliders", "clip", "source"]
    stem: str  # of the files' names
    deck_format: Literal["pptx", "html"] = "pptx"
    is_for_students: bool = False
    version_count: Annotated[int, Field(ge=1)] = 1
    platform: Literal["canvas", "moodle"] = "canvas"
    voice: Literal["default", "john", "cori", "none"] = "default"
    quality: Literal["l", "m", "h"] = "h"
    has_burned_captions: bool = False

    @property
    def needs_ranges(self) -> bool:
        return self.output == "sliders" or self.version_count > 1


class CancelRequest(BaseModel):
    job_id: str


class UploadRequest(BaseModel):
    name: str
    purpose: Literal["look", "slide"]
    content: Base64Bytes


class MergeRequest(DocumentRequest):
    """The three versions of a three-way merge, each as a text with edits."""

    base_text: FileText
    base_edits: EditList = []
    their_text: FileText
    their_edits: EditList = []


class SaveRequest(DocumentRequest, FileRequest):
    """A request that fails if the file on disk no longer has `revision`."""

    name: str | None = None  # for saving under this name; None saves the open file
    should_overwrite: bool = False  # whether an existing file called `name` may be replaced
