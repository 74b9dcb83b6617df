"""Address-space and access qualifiers that stand where they mean nothing, or are missing from a helper's image."""

import re
from collections.abc import Iterator

from worker.fixers.engine.case import Case
from worker.fixers.engine.proposal import Proposal, listed
from worker.syntax.edits import before, remove, replace
from worker.syntax.language import SPACES

_FAMILY = "qualifier-misuse"
_ACCESS = {prefix + name for name in ("read_only", "write_only", "read_write") for prefix in ("", "__")}
_NO_IMAGE = re.compile(r"access qualifier can only be used for pipe and image type")
_AUTOMATIC = re.compile(r"variable cannot be declared in global address space|automatic variable qualified with an")
_NOT_CONSTANT = re.compile(r"initializer element is not a compile-time constant")


def misplaced_qualifier(case: Case) -> Iterator[Proposal]:
    """Leave out what cannot stand there. A `__constant` whose value is computed becomes a `const`."""
    tree = case.tree
    if words := [each for word, _ in case.matching(_NO_IMAGE) for each in tree.reach(word) if each.text in _ACCESS]:
        title = f"Leave out {listed(word.text for word in words)}, which only an image takes"
        yield Proposal(_FAMILY, title, [remove(word) for word in dict.fromkeys(words)])
    variables = [each for word, _ in case.matching(_AUTOMATIC) if (each := tree.declaration(word)) and not each.stars]
    if spaces := [word for each in variables if (word := tree.specifier(each, SPACES))]:
        caveat = "Each work-item has a variable of its own. Memory that all share must come from a kernel's argument."
        title = f"Declare {listed(each.name.text for each in variables)} without an address space"
        yield Proposal(_FAMILY, title, [remove(word) for word in dict.fromkeys(spaces)], caveat)
    for word, _ in case.matching(_NOT_CONSTANT):
        for each in tree.declarations:
            is_around = (
                each.equals and each.name.file is word.file and each.equals.start < word.start < each.whole.last.end
            )
            space = tree.specifier(each, SPACES) if is_around and not each.is_global and not each.stars else None
            if space and tree.space([space]) == "constant":
                edit = remove(space) if tree.specifier(each, {"const"}) else replace(space, "const")
                yield Proposal(_FAMILY, f"Declare `{each.name.text}` as `const`, since its value is computed", [edit])
        return


def image_access(case: Case) -> Iterator[Proposal]:
    """An image parameter with no qualifier is read-only, so a helper that writes to one must say `write_only`."""
    tree = case.tree
    for word, _ in case.matching(re.compile(r"no matching function for call to '(?:_cl_)?write_image")):
        image = tree.declaration(word.next.next)
        if image and image.owner and not tree.specifier(image, _ACCESS):
            index = image.owner.parameters.index(image)
            same = [each.parameters[index] for each in tree.functions(image.owner.name.text) if each.parameters[index:]]
            keyword = "write_only" if tree.named("write_only") else "__write_only"
            edits = [before(each.first, f"{keyword} ") for each in same]
            yield Proposal(_FAMILY, f"Declare `{image.name.text}` as `{keyword}`", edits)
        return
