"""The writer of a quiz as Moodle XML."""

import base64

from mechanim.quiz.markup import format_line_html, format_paragraphs_html, format_question_html
from mechanim.quiz.model import ChoiceAnswer, NumericAnswer, Quiz, QuizQuestion
from mechanim.quiz.xml_tree import Element, add_cdata_element, add_element, create_root, serialize_document

# A doubled slash is no separator, and Moodle strips from a name whatever resembles an HTML tag.
_NAME_ESCAPES = str.maketrans({"/": "//", "<": "‹", ">": "›"})


def build_moodle_xml(quiz: Quiz) -> bytes:
    """Return the XML of `quiz`. A problem with several questions has a subcategory for each."""
    root = create_root("quiz")
    for problem in quiz.problems:
        _add_category(root, quiz.title, problem.name)
        for group in problem.groups:
            if len(problem.groups) > 1:
                _add_category(root, quiz.title, problem.name, group.name)
            for question in group.questions:
                _add_question(root, question)
    return serialize_document(root)


def _add_category(root: Element, *names: str) -> None:
    # Moodle trims each name, so a space keeps a slash at its end apart from the separator.
    escaped_names = [name.translate(_NAME_ESCAPES) for name in names]
    path = "/".join(f" {name} " if name.strip("/") != name else name for name in escaped_names)
    add_cdata_element(add_element(root, "question", type="category"), "category/text", f"$course$/top/{path}")


def _add_question(root: Element, question: QuizQuestion) -> None:
    answer = question.answer
    element = add_element(
        root, "question", type="numerical" if isinstance(answer, NumericAnswer) else "multichoice"
    )
    add_element(element, "name/text", question.name)
    text = _add_html(element, "questiontext", format_question_html(question, "@@PLUGINFILE@@"))
    content = base64.b64encode(question.figure.png).decode()
    add_element(text, "file", content, name=question.figure.file_name, path="/", encoding="base64")
    _add_html(element, "generalfeedback", format_paragraphs_html(question.feedback))
    add_element(element, "defaultgrade", "1")
    if isinstance(answer, NumericAnswer):
        _add_numeric_answer(element, answer)
    else:
        _add_choices(element, answer)


def _add_numeric_answer(question: Element, answer: NumericAnswer) -> None:
    for value in answer.values:
        element = add_element(question, "answer", fraction="100")
        add_element(element, "text", f"{value:f}")
        add_element(element, "tolerance", f"{answer.margin:f}")


def _add_choices(question: Element, answer: ChoiceAnswer) -> None:
    add_element(question, "single", "false" if answer.allows_multiple else "true")
    add_element(question, "shuffleanswers", "false")
    add_element(question, "answernumbering", "ABCD")
    add_element(question, "showstandardinstruction", "0")
    for choice in answer.choices:
        # With several choices, the incorrect ones add up to −100%, so selecting all of them earns nothing.
        peer_count = sum(other.is_correct == choice.is_correct for other in answer.choices)
        total_percent = 100 if choice.is_correct else -100 * answer.allows_multiple
        fraction = f"{total_percent / peer_count:.7g}"  # the digits of Moodle's list of valid grades
        element = _add_html(question, "answer", format_line_html(choice.text), fraction=fraction)
        _add_html(element, "feedback", format_paragraphs_html(choice.feedback))


def _add_html(parent: Element, tag: str, html: str, **attributes: str) -> Element:
    element = add_element(parent, tag, **attributes, format="html")
    # Outside CDATA, Moodle's parser drops a space between two entities, as in "&gt; &lt;".
    add_cdata_element(element, "text", html)
    return element
