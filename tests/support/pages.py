"""Reads the HTML of a view back."""

from dataclasses import dataclass, field
from html.parser import HTMLParser


@dataclass
class Element:
    tag: str
    attributes: dict
    children: list = field(default_factory=list)

    @property
    def text(self):
        parts = (each if isinstance(each, str) else each.text for each in self.children)
        return "" if self.tag == "style" else "".join(parts)

    def all(self, *tags):
        """The elements inside this one that have one of the tags, or all of them."""
        found = []
        for child in self.children:
            if isinstance(child, Element):
                found += [child] * (not tags or child.tag in tags) + child.all(*tags)
        return found

    def rows(self):
        """The text of each cell of each table row."""
        return [[cell.text for cell in row.all("th", "td")] for row in self.all("tr")]


class _Reader(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Element("", {})]

    def handle_starttag(self, tag, attrs):
        element = Element(tag, dict(attrs))
        self.open[-1].children.append(element)
        if tag != "meta":
            self.open.append(element)

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag

    def handle_data(self, data):
        self.open[-1].children.append(data)


def page(shown):
    """The tree of some HTML, or of what an object displays. Its tags must be balanced."""
    reader = _Reader()
    reader.feed(shown if isinstance(shown, str) else shown._repr_html_())
    (root,) = reader.open
    return root
