"""The writer of a quiz as a QTI 1.2 package, in the dialect that Canvas exports."""

import hashlib
from io import BytesIO
from string import ascii_uppercase
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from mechanim.quiz.markup import format_line_html, format_paragraphs_html, format_question_html
from mechanim.quiz.model import ChoiceAnswer, NumericAnswer, QuestionGroup, Quiz, QuizQuestion
from mechanim.quiz.xml_tree import Element, add_element, create_root, serialize_document
from mechanim.text.templates import TextSpan
from mechanim_physics import InputError

_QTI_NAMESPACE = "http://www.imsglobal.org/xsd/ims_qtiasiv1p2"
_MANIFEST_NAMESPACE = "http://www.imsglobal.org/xsd/imsccv1p1/imscp_v1p1"
_CANVAS_NAMESPACE = "http://canvas.instructure.com/xsd/cccv1p0"
_IMAGE_DIRECTORY = "figures"
_IMAGE_URL = f"$IMS-CC-FILEBASE$/{_IMAGE_DIRECTORY}"
_RESPONSE_ID = "response1"
_GENERAL_FEEDBACK_ID = "general_fb"
# Canvas replaces a question text of over 16,384 characters, after it has rewritten the image's URL.
_MAX_QUESTION_LENGTH = 16_000


def build_canvas_package(quiz: Quiz) -> bytes:
    """Return the ZIP archive of `quiz`."""
    groups = quiz.list_groups()
    questions = [question for group in groups for question in group.questions]
    # An import overwrites content with the same id, so the id depends on what a student can see.
    visible_content = [quiz.title, *(format_question_html(question, "") for question in questions)]
    quiz_id = "q" + hashlib.sha256(ascii(visible_content).encode()).hexdigest()[:20]
    images = {f"{_IMAGE_DIRECTORY}/{entry.figure.file_name}": entry.figure.png for entry in questions}
    assessment_path, settings_path = f"{quiz_id}/{quiz_id}.xml", f"{quiz_id}/assessment_meta.xml"
    documents = {
        "imsmanifest.xml": _build_manifest(quiz_id, assessment_path, settings_path, list(images)),
        assessment_path: _build_assessment(quiz, quiz_id),
        settings_path: _build_settings(quiz, quiz_id),
    }
    contents = {path: serialize_document(root) for path, root in documents.items()} | images
    with ZipFile(buffer := BytesIO(), "w") as archive:
        for path, content in contents.items():
            entry = ZipInfo(path)  # which has a fixed date
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, content, ZIP_DEFLATED)
    return buffer.getvalue()


def _build_manifest(
    quiz_id: str, assessment_path: str, settings_path: str, image_paths: list[str]
) -> Element:
    manifest = create_root("manifest", _MANIFEST_NAMESPACE, identifier=f"{quiz_id}_manifest")
    metadata = add_element(manifest, "metadata")
    add_element(metadata, "schema", "IMS Content")
    add_element(metadata, "schemaversion", "1.1.3")
    add_element(manifest, "organizations")
    resources = add_element(manifest, "resources")
    assessment = add_element(resources, "resource", identifier=quiz_id, type="imsqti_xmlv1p2")
    add_element(assessment, "file", href=assessment_path)
    add_element(assessment, "dependency", identifierref=f"{quiz_id}_1")
    resource_types = {settings_path: "associatedcontent/imscc_xmlv1p1/learning-application-resource"}
    resource_types |= dict.fromkeys(image_paths, "webcontent")
    for number, (path, resource_type) in enumerate(resource_types.items(), 1):
        resource = add_element(
            resources, "resource", identifier=f"{quiz_id}_{number}", type=resource_type, href=path
        )
        add_element(resource, "file", href=path)
    return manifest


def _build_settings(quiz: Quiz, quiz_id: str) -> Element:
    root = create_root("quiz", _CANVAS_NAMESPACE, identifier=quiz_id)
    settings = {
        "title": quiz.title,
        "quiz_type": "assignment",
        "points_possible": str(len(quiz.list_groups())),
        "shuffle_answers": "false",
        "allowed_attempts": "1",
        "show_correct_answers": "true",
        "available": "false",  # unpublished
    }
    for name, value in settings.items():
        add_element(root, name, value)
    return root


def _build_assessment(quiz: Quiz, quiz_id: str) -> Element:
    root = create_root("questestinterop", _QTI_NAMESPACE)
    assessment = add_element(root, "assessment", ident=quiz_id, title=quiz.title)
    root_section = add_element(assessment, "section", ident="root_section")
    titled_groups = [
        (f"{problem.name}: {group.name}" if len(problem.groups) > 1 else problem.name, group)
        for problem in quiz.problems
        for group in problem.groups
    ]
    for number, (title, group) in enumerate(titled_groups, 1):
        _add_group(root_section, group, f"{quiz_id}_g{number}", title)
    return root


def _add_group(parent: Element, group: QuestionGroup, group_id: str, title: str) -> None:
    section = add_element(parent, "section", ident=group_id, title=title)
    selection = add_element(section, "selection_ordering/selection")
    add_element(selection, "selection_number", "1")
    add_element(selection, "selection_extension/points_per_item", "1")
    for number, question in enumerate(group.questions, 1):
        _add_question(
            add_element(section, "item", ident=f"{group_id}_v{number}", title=question.name), question
        )


def _add_question(item: Element, question: QuizQuestion) -> None:
    html = format_question_html(question, _IMAGE_URL)
    if len(html) > _MAX_QUESTION_LENGTH:
        raise InputError.at(
            question.name,
            f"its HTML has {len(html):,} characters, and Canvas accepts {_MAX_QUESTION_LENGTH:,}. "
            "Shorten the statement.",
        )
    metadata = add_element(item, "itemmetadata/qtimetadata")
    for label, value in {"question_type": _get_question_type(question), "points_possible": "1"}.items():
        field = add_element(metadata, "qtimetadatafield")
        add_element(field, "fieldlabel", label)
        add_element(field, "fieldentry", value)
    presentation = add_element(item, "presentation")
    _add_html(presentation, html)
    processing = add_element(item, "resprocessing")
    add_element(
        processing, "outcomes/decvar", maxvalue="100", minvalue="0", varname="SCORE", vartype="Decimal"
    )
    if feedback := format_paragraphs_html(question.feedback):
        add_element(_add_feedback(item, processing, _GENERAL_FEEDBACK_ID, feedback), "other")
    if isinstance(question.answer, NumericAnswer):
        _add_numeric_response(presentation, processing, question.answer)
    else:
        _add_choice_response(item, presentation, processing, question.answer)


def _get_question_type(question: QuizQuestion) -> str:
    if isinstance(question.answer, NumericAnswer):
        return "numerical_question"
    return "multiple_answers_question" if question.answer.allows_multiple else "multiple_choice_question"


def _add_numeric_response(presentation: Element, processing: Element, answer: NumericAnswer) -> None:
    response = add_element(presentation, "response_str", ident=_RESPONSE_ID, rcardinality="Single")
    add_element(add_element(response, "render_fib", fibtype="Decimal"), "response_label", ident="answer1")
    for value in answer.values:
        alternatives = add_element(_add_score_condition(processing), "or")
        add_element(alternatives, "varequal", f"{value:f}", respident=_RESPONSE_ID)
        bounds = add_element(alternatives, "and")
        add_element(bounds, "vargte", f"{value - answer.margin:f}", respident=_RESPONSE_ID)
        add_element(bounds, "varlte", f"{value + answer.margin:f}", respident=_RESPONSE_ID)


def _add_choice_response(
    item: Element, presentation: Element, processing: Element, answer: ChoiceAnswer
) -> None:
    cardinality = "Multiple" if answer.allows_multiple else "Single"
    response = add_element(presentation, "response_lid", ident=_RESPONSE_ID, rcardinality=cardinality)
    labels = add_element(response, "render_choice")
    choices = {str(number): choice for number, choice in enumerate(answer.choices, 1001)}
    for letter, (choice_id, choice) in zip(ascii_uppercase, choices.items(), strict=False):
        # Canvas does not letter choices, and a text may refer to one by its letter.
        html = format_line_html((TextSpan(f"{letter}. "), *choice.text))
        _add_html(add_element(labels, "response_label", ident=choice_id), html)
        if feedback := format_paragraphs_html(choice.feedback):
            condition = _add_feedback(item, processing, f"{choice_id}_fb", feedback)
            add_element(condition, "varequal", choice_id, respident=_RESPONSE_ID)
    condition = _add_score_condition(processing)
    if answer.allows_multiple:
        condition = add_element(condition, "and")
    for choice_id, choice in choices.items():
        if choice.is_correct or answer.allows_multiple:
            path = "varequal" if choice.is_correct else "not/varequal"
            add_element(condition, path, choice_id, respident=_RESPONSE_ID)


def _add_score_condition(processing: Element) -> Element:
    """Add a rule that gives the full score, and return its empty condition."""
    rule = add_element(processing, "respcondition", **{"continue": "No"})
    condition = add_element(rule, "conditionvar")
    add_element(rule, "setvar", "100", action="Set", varname="SCORE")
    return condition


def _add_feedback(item: Element, processing: Element, feedback_id: str, html: str) -> Element:
    """Add the feedback `html` and a rule that shows it, and return the rule's empty condition."""
    _add_html(add_element(add_element(item, "itemfeedback", ident=feedback_id), "flow_mat"), html)
    rule = add_element(processing, "respcondition", **{"continue": "Yes"})
    condition = add_element(rule, "conditionvar")
    add_element(rule, "displayfeedback", feedbacktype="Response", linkrefid=feedback_id)
    return condition


def _add_html(parent: Element, html: str) -> None:
    add_element(parent, "material/mattext", html, texttype="text/html")
