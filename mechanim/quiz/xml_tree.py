"""Construction of XML documents from text that may have characters which XML forbids."""

import re
from typing import Any

from lxml import etree

type Element = Any  # lxml has no type stubs

_FORBIDDEN_CHARACTER_PATTERN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def create_root(tag: str, namespace: str = "", **attributes: str) -> Element:
    name = etree.QName(namespace or None, tag)
    return etree.Element(name, attributes, nsmap={None: namespace} if namespace else None)


def add_element(parent: Element, path: str, text: str = "", /, **attributes: str) -> Element:
    """Add the nested elements of `path`, such as "name/text", and return the last.

    It gets `text` and `attributes`. Each element is in the namespace of `parent`.
    """
    element = parent
    for tag in path.split("/"):
        element = etree.SubElement(element, etree.QName(etree.QName(parent).namespace, tag))
    element.text = _replace_forbidden_characters(text) or None
    for name, value in attributes.items():
        element.set(name, _replace_forbidden_characters(value))
    return element


def add_cdata_element(parent: Element, path: str, text: str) -> None:
    add_element(parent, path).text = etree.CDATA(_replace_forbidden_characters(text))


def serialize_document(root: Element) -> bytes:
    return bytes(etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True))


def _replace_forbidden_characters(text: str) -> str:
    return _FORBIDDEN_CHARACTER_PATTERN.sub(" ", text)
