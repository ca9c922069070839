"""Formulas as spoken words, from their normalized MathML tree."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from mechanim.speech.formula_tokens import Token, get_plain_text, tokenize_row
from mechanim.speech.numbers import NUMBER_PATTERN, speak_common_fraction, speak_number
from mechanim.speech.symbols import speak_name, speak_symbol
from mechanim.speech.units import parse_unit, speak_quantity, speak_unit
from mechanim.speech.vocabulary import Vocabulary
from mechanim.text.mathml import HORIZONTAL_BRACKETS, is_accent

Tokens = Sequence[Token]
_SIGNS = ("+", "−", "±", "∓")
_PRODUCT_OPERATORS = ("×", "⋅", "∗", "/", "÷")
_PUNCTUATION = (",", ";", ":", ".")
_LARGE_OPERATORS = ("∑", "Σ", "∏", "∫", "∬", "∭", "∮", "lim")
_CIRCULAR_FUNCTIONS = ("sin", "sen", "cos", "tan", "tg", "cot", "sec", "csc")


@dataclass(frozen=True)
class FormulaSpeaker:
    """The speaker of one formula. A comma in its output marks the end of a group."""

    vocabulary: Vocabulary
    speak_text: Callable[[str], str]  # for the words within the formula
    capitalized_letters: frozenset[str] = frozenset()  # those that must be told from their lowercase

    def speak_element(self, element: Element) -> str:
        return self._speak_row(tokenize_row(element))

    def _speak_row(self, tokens: Tokens, is_side: bool = True) -> str:
        """Return the words for `tokens`: its terms, and the relations, signs and punctuation between them."""
        words: list[str] = []
        term: list[Token] = []
        is_leading = is_side
        for token in (*tokens, Token("space")):
            if not self._is_separator(token):
                term.append(token)
                continue
            is_sign = token.text in _SIGNS
            if is_sign and term and term[-1].kind == "operator" and term[-1].text in _PRODUCT_OPERATORS:
                term.append(token)
                continue
            words.append(self._speak_term(term, is_leading))
            if is_sign and not term and token.text in "+−":
                is_value = all(
                    item.kind in ("number", "unit") for item in tokens[tokens.index(token) + 1 :][:2]
                )
                sign = self.vocabulary.fill_template("positive" if token.text == "+" else "negative", "")
                is_word = is_value or self.vocabulary.language_code != "en"
                words.append(sign if is_word else speak_symbol(token.text, self.vocabulary))
            elif token.kind == "space" or token.text in _PUNCTUATION:
                is_ratio = token.text == ":" and term and term[-1].kind == "number"
                words.append(self.vocabulary.fill_template("ratio") if is_ratio else ",")
            else:
                if not is_sign:
                    words[-1] = words[-1].rstrip(", ")
                words.append(speak_symbol(token.text, self.vocabulary))
            is_leading = not is_sign
            term = []
        return " ".join(filter(None, words)).removesuffix(" ,").removesuffix(",") if any(words) else ""

    def _is_separator(self, token: Token) -> bool:
        relations = self.vocabulary.get_table("relations")
        return token.kind == "space" or (
            token.kind == "operator" and (token.text in (*_SIGNS, *_PUNCTUATION) or token.text in relations)
        )

    def _is_function(self, token: Token) -> bool:
        is_name = token.kind == "operator" and token.text.isalpha() and len(token.text) > 1
        return is_name or token.text.strip() in self.vocabulary.get_table("functions")

    def _speak_term(self, tokens: Tokens, is_leading: bool) -> str:
        """Return the words for a product. If `is_leading`, no term precedes it on its side of a relation."""
        words: list[str] = []
        index = 0
        previous: Token | None = None
        while index < len(tokens):
            token, following = tokens[index], tokens[index + 1 :]
            count = 1
            if token.kind != "unit" and self._is_function(token):
                count += self._count_argument_tokens(token, following)
                text = self._speak_function(token, following[: count - 1])
            elif token.kind == "number" and following and following[0].kind == "unit" and not token.scripts:
                count, text = 2, speak_quantity(token.text, parse_unit(following[0].text), self.vocabulary)
            elif fraction := self._speak_slashed_fraction(tokens[index : index + 3], previous):
                count, text = 3, fraction
            elif following and _is_application(token, following[0]):
                count = 2
                arguments = self._speak_token(token), self._speak_token(following[0])
                text = self.vocabulary.fill_template("application", *arguments)
            elif token.text in ("×", "⋅") and previous and following and _are_vectors(previous, following[0]):
                text = self.vocabulary.fill_template("cross_product" if token.text == "×" else "dot_product")
            else:
                text = self._speak_token(token, is_leading and not words)
            if previous and _needs_times(previous, token, words[-1]):
                words.append(speak_symbol("×", self.vocabulary))
            words.append(text)
            index += count
            previous = tokens[index - 1]
        return " ".join(words)

    def _speak_slashed_fraction(self, tokens: Tokens, previous: Token | None) -> str | None:
        if len(tokens) < 3 or tokens[1].text != "/" or any(token.scripts for token in tokens):
            return None
        if previous and previous.text == "/":
            return None
        return speak_common_fraction(tokens[0].text, tokens[2].text, self.vocabulary)

    def _count_argument_tokens(self, function: Token, tokens: Tokens) -> int:
        if function.text in _LARGE_OPERATORS:
            return len(tokens)
        if tokens and tokens[0].kind in ("group", "layout"):
            return 1
        count = 0
        while count < len(tokens) and tokens[count].kind in ("number", "letter", "unit"):
            count += 1
            is_angle = tokens[count - 1].kind == "unit" or tokens[count - 1].text in tuple("θφαβ")
            if is_angle:
                break
        return count

    def _speak_function(self, function: Token, argument: Tokens) -> str:
        fill_template = self.vocabulary.fill_template
        symbol = function.text.strip()
        name = self.vocabulary.get_table("functions").get(symbol, symbol)
        for script in function.scripts:
            limits = [self.speak_element(child) for child in script[1:]]
            if len(limits) == 2:
                name = fill_template("limits", name, *limits)
            elif script.tag in ("msub", "munder"):
                template_name = {"lim": "condition", "log": "base"}.get(symbol, "domain")
                name = fill_template(template_name, name, *limits)
            elif get_plain_text(script[1]) == "−1":
                name = fill_template("inverse", name)
            else:
                name = self._speak_power(name, script[1])
        if not argument:
            return name
        group = argument[0]
        is_bracketed = len(argument) == 1 and group.kind == "group" and group.text in "(["
        content = group.children if is_bracketed else argument
        words = self._speak_row(content)
        is_simple = len(content) == 1 and content[0].kind == "letter"
        if is_simple and symbol in _CIRCULAR_FUNCTIONS:
            words = f"{name} {words}"
        else:
            words = fill_template("application", name, words) + "," * (not _is_atomic(content))
        return self._apply_scripts(f"{words},", group) if is_bracketed and group.scripts else words

    def _speak_token(self, token: Token, is_leading: bool = False) -> str:
        vocabulary = self.vocabulary
        match token.kind:
            case "number" if re.fullmatch(NUMBER_PATTERN, token.text.rstrip(".")):
                words = speak_number(token.text.rstrip("."), vocabulary)
            case "unit":
                words = speak_unit(parse_unit(token.text), vocabulary)
            case "text" if len(token.text) == 1 and token.text.isalpha():
                words = speak_symbol(token.text, vocabulary)
            case "text" | "number":
                words = self.speak_text(token.text)
            case "group":
                words = self._speak_group(token)
            case "layout":
                assert token.element is not None
                words = self._speak_layout(token.element, is_leading)
            case _ if token.text == "!":
                words = vocabulary.fill_template("factorial")
            case _ if token.text == "|":
                words = vocabulary.fill_template("evaluation") if token.scripts else ","
            case _:
                words = " ".join(speak_symbol(character, vocabulary) for character in token.text)
                if token.text in self.capitalized_letters:
                    words = vocabulary.get_table("capitals")["letter"].format(words)
        return self._apply_scripts(words, token)

    def _speak_group(self, group: Token) -> str:
        words = self._speak_row(group.children)
        if template_name := {"|": "absolute_value", "‖": "absolute_value", "⟨": "average"}.get(group.text):
            return self.vocabulary.fill_template(template_name, words)
        if not group.text or (len(group.children) == 1 and group.children[0].kind != "layout"):
            return words
        if self._is_sum(group.children) or (group.scripts and not _is_atomic(group.children)):
            return self.vocabulary.fill_template("group", words)
        return words + "," * bool(group.scripts or not _is_atomic(group.children))

    def _is_sum(self, tokens: Tokens) -> bool:
        has_comma = any(token.text in (",", ";") for token in tokens)
        return not has_comma and any(token.text in _SIGNS for token in tokens[1:])

    def _speak_operand(self, tokens: Tokens) -> str:
        words = self._speak_row(tokens)
        return self.vocabulary.fill_template("group", words) if self._is_sum(tokens) else words

    def _speak_layout(self, element: Element, is_leading: bool) -> str:
        fill_template = self.vocabulary.fill_template
        match element.tag:
            case "mfrac" if element.get("linethickness") == "0":
                return fill_template("binomial", *map(self.speak_element, element))
            case "mfrac":
                return self._speak_fraction(tokenize_row(element[0]), tokenize_row(element[1]), is_leading)
            case "msqrt":
                return fill_template("square_root", self._speak_operand(tokenize_row(element[0])))
            case "mroot":
                template_name = {"2": "square_root", "3": "cube_root"}.get(get_plain_text(element[1]), "root")
                radicand = self._speak_operand(tokenize_row(element[0]))
                return fill_template(template_name, radicand, self.speak_element(element[1]))
            case "menclose":
                return fill_template("canceled", self.speak_element(element[0]))
        cells = list(element) if element.get("class") == "aligned" else element.findall("mtr/mtd")
        return ", ".join(map(self.speak_element, cells)) + ","

    def _speak_fraction(self, numerator: Tokens, denominator: Tokens, is_leading: bool) -> str:
        fill_template = self.vocabulary.fill_template
        if len(numerator) == len(denominator) == 1 and not (numerator[0].scripts or denominator[0].scripts):
            words = speak_common_fraction(numerator[0].text, denominator[0].text, self.vocabulary)
            if words:
                return words
        upper, lower = self._speak_operand(numerator), self._speak_operand(denominator)
        if len(denominator) > 1 and numerator and numerator[0].text == denominator[0].text in ("d", "∂"):
            return fill_template("derivative", upper, lower)
        if is_leading and self._is_sum(numerator):
            # "All over" groups both parts, as the pause after the denominator ends the fraction.
            return (
                fill_template("long_fraction", self._speak_row(numerator), self._speak_row(denominator)) + ","
            )
        is_nested = any(map(_is_symbolic_fraction, (*numerator, *denominator)))
        return fill_template("nested_fraction" if is_nested else "fraction", upper, lower) + ","

    def _apply_scripts(self, words: str, token: Token) -> str:
        for script in token.scripts:
            mark = script[1].text or ""
            if is_accent(script):
                is_silent = script.tag == "munder" or mark in HORIZONTAL_BRACKETS
                words = (
                    words
                    if is_silent
                    else self.vocabulary.get_table("accents").get(mark, "{0}").format(words)
                )
            elif script.tag in ("mover", "munder", "munderover"):
                words = ", ".join([words, *map(self.speak_element, script[1:]), ""])
            elif script.tag == "msubsup" and token.kind in ("group", "operator"):
                evaluated = (
                    words if token.text == "|" else words + self.vocabulary.fill_template("evaluation")
                )
                words = self.vocabulary.fill_template(
                    "limits", evaluated, *map(self.speak_element, script[1:])
                )
            else:
                if script.tag != "msup":
                    words = f"{words} {self._speak_subscript(script[1])}"
                if script.tag != "msub":
                    words = self._speak_power(words, script[-1])
        return words

    def _speak_subscript(self, element: Element) -> str:
        if any(child.tag == "mfrac" or child.text == "=" for child in element.iter()):
            return self.speak_element(element)
        words = []
        text = " ".join(map(get_plain_text, element)) if element.find("mspace") is not None else ""
        for part in re.findall(r"[^\W\d_]+|\|\||\S", text or get_plain_text(element)):
            if name := self.vocabulary.get_table("subscripts").get(part):
                words.append(name)
            elif part == "0" and not (words and get_plain_text(element)[0].isdigit()):
                words.append(self.vocabulary.fill_template("initial_subscript"))
            elif part.isascii() and part.isdigit():
                words.append(speak_number(part, self.vocabulary))
            elif part != "/":
                words.append(speak_name(part, self.vocabulary))
        return " ".join(words)

    def _speak_power(self, base: str, exponent: Element) -> str:
        text = get_plain_text(exponent)
        if marks := re.match("[′″‴∗⋆]+", text):
            mark = {"′′": "″", "′′′": "‴", "∗": "⋆"}.get(marks[0], marks[0][0])
            base = f"{base} {speak_symbol(mark, self.vocabulary)}"
            text = text[marks.end() :]
        if not text:
            return base
        tokens = [token for token in tokenize_row(exponent) if not (marks and token.text in marks[0])]
        is_long = not _is_atomic(tokens)
        is_integer = not any(token.kind == "layout" or token.scripts for token in tokens)
        template_name = {"2": "squared", "3": "cubed"}.get(text) if is_integer else None
        return self.vocabulary.fill_template(
            template_name or ("long_power" if is_long else "power"), base, self._speak_row(tokens)
        )


def _is_atomic(tokens: Tokens) -> bool:
    """Return whether `tokens` is one symbol or one quantity, with an optional sign."""
    kinds = [token.kind for index, token in enumerate(tokens) if index or token.text not in _SIGNS]
    return kinds in (["number"], ["letter"], ["text"], ["number", "unit"])


def _is_symbolic_fraction(token: Token) -> bool:
    element = token.element
    return element is not None and element.tag == "mfrac" and not get_plain_text(element).isdigit()


def _is_application(function: Token, group: Token) -> bool:
    """Return whether `function` and `group` are a function and its argument, as in x(t) or v(0)."""
    if function.kind != "letter" or group.text != "(" or len(group.children) != 1:
        return False
    argument = group.children[0]
    return argument.text in ("t", "0") or (argument.kind == "letter" and function.text in tuple("fFUVxyvaθω"))


def _are_vectors(*tokens: Token) -> bool:
    def is_vector(token: Token) -> bool:
        has_mark = any(is_accent(script) and script[1].text in ("→", "⇀", "^") for script in token.scripts)
        return token.is_bold or has_mark or token.text == "∇" or any(map(is_vector, token.children))

    return is_vector(tokens[0]) and (is_vector(tokens[1]) or tokens[1].text == "d")


def _needs_times(previous: Token, token: Token, previous_words: str) -> bool:
    """Return whether the implicit product of two factors is ambiguous without the word "times"."""
    if previous.kind in ("operator", "text") or token.kind in ("unit", "text"):
        return False
    if token.kind == "operator" and not token.text.isalpha():
        return False
    if previous.text in ("Δ", "d") or (token.text == "d" and token.kind == "letter"):
        return False
    return (
        previous_words.endswith(",")
        or (previous.text, token.text) == ("a", "t")  # which would sound like "eighty"
        or previous.kind in ("group", "unit")
        or token.kind in ("group", "number", "layout")
    )
