"""The docs name every setting and flag, and their links lead somewhere."""

import re

import pytest
from markdown_it import MarkdownIt

from tests.release import surface
from tests.support.needs import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def text(name):
    return (ROOT / name).read_text(encoding="utf-8")


def tokens(page):
    return MarkdownIt().enable("table").parse(text(page))


def links(page):
    inline = (child for token in tokens(page) for child in token.children or ())
    targets = (child.attrs.get("href") or child.attrs.get("src") for child in inline)
    return [target for target in targets if target and "://" not in target]


def anchors(page):
    parsed = tokens(page)
    headings = (parsed[index + 1].content for index, token in enumerate(parsed) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_settings_exist(page):
    for link in links(page):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link
    assert set(re.findall(r"CLTRIAGE_[A-Z_]*[A-Z]\b", text(page))) <= set(surface.settings())


def test_the_readme_lists_every_page():
    assert {f"docs/{page.name}" for page in PAGES[1:]} <= set(links(PAGES[0]))


def test_every_setting_is_documented():
    assert [name for name in surface.settings() if f"| `{name}` |" not in text("docs/settings.md")] == []


def test_every_command_and_flag_is_documented():
    manual = text("docs/cli.md") + text("docs/reproduction.md")
    words = [
        word
        for command, actions in list(surface.commands())[1:]
        for word in (command, *(flag for action in actions for flag in action.option_strings))
    ]
    assert [word for word in words if not re.search(rf"[`\[]{word}\b", manual)] == []


def test_the_public_python_names_are_listed_and_their_example_runs():
    page = text("docs/compatibility.md")
    assert [name for name in surface.FUNCTIONS if f"| `{name}(" not in page] == []
    (example,) = (token.content for token in tokens("docs/compatibility.md") if token.info == "python")
    exec(example, {})
