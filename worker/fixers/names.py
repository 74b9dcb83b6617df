"""Names that belong to the language, the driver or a macro, and are used for something else."""

import re
from collections.abc import Iterator

from worker.fixers.engine.case import Case
from worker.fixers.engine.proposal import Proposal
from worker.fixers.engine.types import read_type, types_of
from worker.syntax.declarations import Declaration, is_record
from worker.syntax.edits import remove, replace
from worker.syntax.language import ASSIGNMENTS, KERNEL, QUALIFIERS, STATEMENTS, TAGS, TYPES
from worker.syntax.tree import OPTIONS, Tree
from worker.syntax.words import Word

_QUALIFIER_WORDS = frozenset(
    {"kernel", "global", "local", "constant", "private", "generic", "pipe", "read_only", "write_only", "read_write"}
)
_TYPE_WORDS = frozenset({"half", "bool", "image1d_t", "image2d_t", "image3d_t"})
_SOMETIMES_FREE = frozenset({"generic", "pipe", "asm", "typeof"})
_RESERVED = _QUALIFIER_WORDS | _TYPE_WORDS | _SOMETIMES_FREE | {"vec_step", "restrict", "inline"}
_REDEFINED = re.compile(
    r"redefinition|conflicting types for|must have the 'overloadable' attribute|at most one overload"
    r"|follows non-static declaration|must not have the 'overloadable'|cannot redeclare builtin|definition of builtin"
)
_OVERRIDDEN = re.compile(r"\.h:\d+:\d+: (?:warning: )?'(\w+)' macro redefined")
_DRIVER_MACRO = re.compile(
    r"M_(?:E|LOG2E|LOG10E|LN2|LN10|PI|PI_2|PI_4|1_PI|2_PI|2_SQRTPI|SQRT2|SQRT1_2)(?:_[FH])?|MAXFLOAT|HUGE_VALF?|INFINITY|NAN"
    r"|NULL|(?:FLT|DBL|HALF)_(?:MAX|MIN|EPSILON|DIG|RADIX)|U?(?:CHAR|SHRT|INT|LONG)_(?:MAX|MIN|BIT)"
)


def rename_macro(tree: Tree, name: str) -> Proposal:
    """Rename a macro wherever it is meant: not in its own body, nor where a variable or a member has its name."""
    new = tree.fresh(f"APP_{name.upper()}")
    macros = tree.macros.get(name, [])
    takes_arguments = any(macro.parameters is not None for macro in macros)
    # A macro for a name, as in `-D FIELD=x`, may well be meant as a member's or a variable's.
    is_alias = any(len(macro.body) == 1 and macro.body[0].kind == "name" for macro in macros) and not any(
        macro.body[0].text in TYPES for macro in macros if macro.body
    )
    is_number = any(macro.body and macro.body[-1].kind == "number" for macro in macros)
    edits = []
    for word in tree.named(name):
        directive = word.directive
        in_own_body = directive and directive.name and directive.name.text == name and directive.name is not word
        if in_own_body or tree.is_macro_parameter(word):
            continue
        if directive and (directive.name is word or directive.keyword != "define"):
            meant = True
        elif takes_arguments:
            meant = word.next.text == "(" or not word.next
        else:
            meant = is_alias or not (word.is_member or tree.declaration(word) or (is_number and word.next.text == "("))
        edits += [replace(word, new)] * meant
    in_options = any(edit.file == OPTIONS for edit in edits)
    where = " in the options and the source" if in_options and any(edit.file != OPTIONS for edit in edits) else ""
    caveat = "Other kernels that are built with these options must use the new name too." if in_options else None
    return Proposal("macro-collision", f"Rename the macro `{name}` to `{new}`{where}", edits, caveat)


def macro_over_a_name(case: Case) -> Iterator[Proposal]:
    """The program's own macro rewrites a member, a swizzle or a declared name."""
    tree, word = case.tree, case.first.word
    if not word or not case.first.text.startswith(("expected", "illegal vector", "no member", "cannot combine")):
        return
    for each in [*tree.reach(word), word.prev, word.next]:
        if each.text in tree.macros and each.next.text != "(":
            declaration = tree.declaration(each)
            if each.is_member or (declaration and declaration.name is each and _is_typed(tree, declaration)):
                yield rename_macro(tree, each.text)
                return


def macro_named_like_a_builtin(case: Case) -> Iterator[Proposal]:
    """`-D length=8`: PoCL's header defines `length` again, and elsewhere the macro replaces calls of the builtin."""
    tree, word = case.tree, case.first.word
    if not word:
        return
    overridden = set(_OVERRIDDEN.findall(case.outcome.log))
    names = [each.text for each in tree.expand(case.first.on_line) if each.text in overridden]
    names = [name for name in names if any(word.file is tree.options for word in tree.named(name))]
    if "called object type" in case.first.text:
        names += [each.text for each in (word.prev, *tree.reach(word)) if each.next.text == "("]
    for name in dict.fromkeys(names):
        is_plain = name in tree.macros and all(macro.parameters is None for macro in tree.macros[name])
        if is_plain and not name.startswith("APP_"):
            yield rename_macro(tree, name)


def _is_typed(tree: Tree, declaration: Declaration) -> bool:
    """Whether a type precedes the name, so that the name is not a macro for the type."""
    return any(word.text in TYPES or word.text in tree.globals for word in tree.expand(declaration.specifiers))


def reserved_word(case: Case) -> Iterator[Proposal]:
    """Rename a keyword where it is used as a name, and leave it where it is the keyword."""
    tree, word = case.tree, case.first.word
    if not word:
        return
    if "cannot be called 'main'" in case.first.text:
        yield _renamed(tree, "main", tree.named("main"))
    if "called object type" in case.first.text:
        yield from _variable_hides_builtin(tree, word)
    near = [*tree.reach(word), word.prev, word.prev.prev, word.next]
    near += [each for each in case.first.on_line if each.text not in _SOMETIMES_FREE]
    suspects = {each.text: each for each in near if each.text not in tree.macros and _is_misused(tree, each)}
    for name, each in suspects.items():
        declaration = tree.declaration(each)
        if declaration and declaration.kind == "typedef":
            yield from _own_name(case, declaration)
        elif name in ("true", "false"):
            yield _renamed(tree, name, tree.named(name), "builtin-redefinition")
        else:
            yield _renamed(tree, name, [use for use in tree.named(name) if _is_name(tree, use)])


def _is_misused(tree: Tree, word: Word) -> bool:
    if word.text in ("true", "false"):
        return is_record(word.parent) and word.prev.text in ("{", ",")
    return word.text in _RESERVED and _is_name(tree, word)


def _renamed(tree: Tree, name: str, words: list[Word], family: str = "reserved-identifier") -> Proposal:
    new = tree.fresh(f"my_{name}" if name.islower() else f"MY_{name}")
    is_kernel = any(word.next.text == "(" and not word.parent and _follows_kernel(word) for word in words)
    caveat = f"The host must now ask `clCreateKernel` for `{new}`." if is_kernel else None
    return Proposal(family, f"Rename `{name}` to `{new}`", [replace(word, new) for word in words], caveat)


def _follows_kernel(word: Word) -> bool:
    return word.prev.text == "void" and (word.prev.prev.text in KERNEL or word.prev.prev.text == ")")


def _is_name(tree: Tree, word: Word) -> bool:
    """Whether a reserved word stands where only a name can."""
    previous, following = word.prev, word.next
    if word.is_member or previous.text in ("goto", *TAGS):
        return True
    if tree.is_macro_parameter(word) or following.kind == "name" or not (previous or following):
        return False
    is_specifier = previous.kind == "name" and previous.text not in STATEMENTS
    if following.text == "*":
        return not is_specifier and not _starts_pointer_type(word)
    if not following or following.text in (")", ","):
        return not _ends_type(tree, word)
    return word.text not in ("asm", "typeof", "vec_step") or following.text != "(" or is_specifier


def _starts_pointer_type(word: Word) -> bool:
    """Whether the word is a type, as in `half *p`, and not a variable, as in `half * 2`."""
    name = word.next.next
    if word.text not in _TYPE_WORDS:
        return name.text == ")"
    in_signature = word.parent.text == "(" and not word.parent.parent and not word.directive
    return name.text in (")", "*", "", "const", "restrict") or word.prev.text in (";", "{", "}") or in_signature


def _ends_type(tree: Tree, word: Word) -> bool:
    """Whether the word is a keyword, as in `(half)x` or `MACRO(global)`, and not a name, as in `f(half)`."""
    bracket = word.parent
    if not word.next:
        return word.prev.kind == "name" and word.prev.text not in STATEMENTS
    if word.prev.text in QUALIFIERS and word.prev.prev.text != "*":
        return True
    if word.prev.text not in ("(", ",") or (bracket.text == "{" and word.text in _QUALIFIER_WORDS):
        return False
    if bracket.prev.text in tree.macros or bracket.prev.text == "sizeof":
        return tree.declaration(word) is None
    is_alone = word.prev is bracket and word.next is bracket.partner
    is_operand = bracket.after.kind in ("name", "number") or bracket.after.text == "("
    return is_alone and is_operand and (bracket.prev.kind != "name" or bracket.prev.text == "return")


def _variable_hides_builtin(tree: Tree, word: Word) -> Iterator[Proposal]:
    """Rename a variable that hides the builtin it calls, as in `float length = length(v);`."""
    for name in [word.prev, *tree.reach(word)]:
        declaration = tree.declaration(name) if name.next.text == "(" else None
        if declaration and declaration.kind in ("variable", "parameter"):
            uses = [use for use in tree.uses(declaration) if use.next.text != "("]
            if not _used_by_macros(tree, declaration):
                yield _renamed(tree, name.text, [declaration.name, *uses])
            return


def _used_by_macros(tree: Tree, declaration: Declaration) -> bool:
    return any(
        word.directive and word.next.text != "(" and not tree.is_macro_parameter(word) and not word.is_member
        for word in tree.named(declaration.name.text)
    )


def redefined_builtin(case: Case) -> Iterator[Proposal]:
    """Give the program's function, type or constant a name of its own. Its body may differ, so it is kept and used."""
    tree, word = case.tree, case.first.word
    if not word:
        return
    if _DRIVER_MACRO.fullmatch(word.text) and word.text not in tree.macros and word.next.text in (*ASSIGNMENTS, ";"):
        if (constant := tree.declaration(word)) and constant.name is word:
            uses = _global_uses(tree, constant) if constant.is_global else [word, *tree.uses(constant)]
            yield _renamed(tree, word.text, uses, "builtin-redefinition")
        return
    if not _REDEFINED.search(case.first.text):
        return
    for each in tree.reach(word):
        declaration = tree.declaration(each)
        if declaration and declaration.name is each and declaration.is_global:
            yield from _own_name(case, declaration)
            return


def _own_name(case: Case, declaration: Declaration) -> Iterator[Proposal]:
    tree, name = case.tree, declaration.name.text
    if name.lower().startswith("my_"):  # Renaming did not help: the program clashes with itself.
        return
    if name == "ulong" and (
        twice := [word for word in declaration.specifiers if word.text == word.next.text == "long"]
    ):
        # `long long` is 128 bits wide in OpenCL C, so a rename would build and give the type another size.
        yield Proposal("builtin-redefinition", "Define `ulong` as OpenCL C does", [remove(twice[0])], choice=name)
    words = _global_uses(tree, declaration)
    if declaration.kind == "function":
        if not any(function.body for function in tree.functions(name)):
            return
        builtin = _calls_to_the_builtin(case, declaration)
        words = [word for word in words if word not in builtin]
    renamed = _renamed(tree, name, words, "builtin-redefinition")
    caveat = renamed.caveat or "The program keeps using its own definition, which may differ from OpenCL's."
    yield Proposal(renamed.family, renamed.title, renamed.edits, caveat, choice=name if name == "ulong" else None)


def _global_uses(tree: Tree, declaration: Declaration) -> list[Word]:
    """The declared name and what refers to it. Code before it, and a local of the same name, mean something else."""
    words = []
    for word in tree.named(declaration.name.text):
        found = tree.declaration(word)
        is_earlier = word.file is declaration.name.file and word.start < declaration.first.start and not word.directive
        is_condition = word.directive and word.directive.keyword != "define"
        if found and (found.is_global or found is declaration) and not is_earlier and not is_condition:
            words.append(word)
    return words


def _calls_to_the_builtin(case: Case, function: Declaration) -> set[Word]:
    """Calls that the program's function cannot serve: from its own body, or with other arguments than it takes."""
    tree, name = case.tree, function.name.text
    calls = {call: call.next.items() for call in tree.calls(name)}
    arities = {len(each.parameters) for each in tree.functions(name)}
    taken = [parameter.specifiers[-1].text for each in tree.functions(name) for parameter in each.parameters]
    widths = {"", *(read_type(each).width for each in taken)}
    types = types_of(case, [item for items in calls.values() for item in items]) if set(taken) <= TYPES else {}
    builtin = set()
    for call, items in calls.items():
        around = tree.function_around(call)
        has_other_width = any(each.width not in widths for item in items for each in types.get(item, ()))
        if len(items) not in arities or has_other_width or (around and around.name.text == name):
            builtin.add(call)
    return builtin
