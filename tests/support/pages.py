"""Reads and drives the HTML pages without a browser."""

import re
from html.parser import HTMLParser

from app.server import create_app
from tests.support.server import TestClient, token

_VOID = {"input", "meta", "link", "img", "br", "wbr"}


class Node:
    """An element, with just enough of the DOM for assertions."""

    def __init__(self, tag, attributes=()):
        self.tag, self.attributes, self.children = tag, dict(attributes), []

    def __getitem__(self, name):
        return self.attributes[name]

    @property
    def raw(self):
        """Its text, with all its white space."""
        return "".join(child if isinstance(child, str) else child.raw for child in self.children)

    @property
    def text(self):
        """Its text as it reads."""
        return " ".join(self.raw.split())

    def descendants(self):
        for child in self.children:
            if isinstance(child, Node):
                yield child
                yield from child.descendants()

    def all(self, selector):
        """The descendants that match names such as `#log .deciding mark`."""
        first, _, rest = selector.partition(" ")
        found = [node for node in self.descendants() if node._is(first)]
        return [inner for node in found for inner in node.all(rest)] if rest else found

    def one(self, selector):
        """The first match, which must exist."""
        found = self.all(selector)
        assert found, f"no {selector} in: {self.text[:1500]}"
        return found[0]

    def _is(self, name):
        if name[0] == ".":
            return name[1:] in self.attributes.get("class", "").split()
        return self.attributes.get("id") == name[1:] if name[0] == "#" else self.tag == name


class _Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Node("document")]

    def handle_starttag(self, tag, attrs):
        node = Node(tag, attrs)
        self.open[-1].children.append(node)
        if tag not in _VOID:
            self.open.append(node)

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag, f"</{tag}> closes another element"

    def handle_data(self, data):
        self.open[-1].children.append(data)


def parse(response, status=200):
    """The page of a reply that must have this status and well-nested tags."""
    assert response.status_code == status, response.text[-3000:]
    parser = _Parser()
    parser.feed(response.text)
    [document] = parser.open
    return document


class Visitor:
    """Someone with a browser's cookies. With a role, they sign in first."""

    def __init__(self, ctx, role=None, address="192.0.2.1"):
        self.http = TestClient(ctx.shared(create_app), client=(address, 50000), follow_redirects=False)
        self._csrf, self.path = {}, None
        if role:
            page = self.send("/login", token=token(ctx, role))
            self._csrf = {"csrf": page.one(".account input")["value"]}

    def open(self, path, status=200):
        """The page at a path, after any redirect."""
        return self._arrive(self.http.get(path, follow_redirects=True), status)

    def send(self, path, status=200, files=None, **fields):
        """The page that follows a form."""
        response = self.http.post(path, data=self._csrf | fields, files=files, follow_redirects=True)
        return self._arrive(response, status)

    def _arrive(self, response, status):
        self.path = response.url.path
        return parse(response, status)


def issue_path(page):
    """The path of the issue that a report's page links."""
    path = page.one("#issue a")["href"]
    assert re.fullmatch(r"/issues/\d+", path)
    return path
