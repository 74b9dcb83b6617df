"""Turns the names that someone typed into targets."""

from collections.abc import Iterable, Sequence

from worker.model import Target


class UnknownTargetError(Exception):
    """A name means no target of this machine. The message says which there are."""


def select(found: Sequence[Target], names: Iterable[str]) -> list[Target]:
    """The targets that these ids, drivers or vendors name, or all if no name is given. Commas separate names too.

    An id such as `amd-gfx803` fixes a vendor's compiler to that architecture, whatever card a report names.
    """
    wanted = [name.strip().lower() for given in names for name in given.split(",") if name.strip()]
    if not wanted:
        return list(found)
    for name in wanted:
        if not any(_named(target, name) for target in found):
            raise UnknownTargetError(_unknown(found, name))
    chosen = (named for target in found for name in wanted if (named := _named(target, name)))
    return list({target.id: target for target in chosen}.values())


def _named(target: Target, name: str) -> Target | None:
    vendor, _, architecture = name.partition("-")
    if target.architectures and vendor == _vendor(target) and architecture in target.architectures:
        return target.for_architecture(architecture)
    return target if name in (target.id, target.driver) or (target.architecture and name == _vendor(target)) else None


def _vendor(target: Target) -> str:
    return target.id.partition("-")[0]


def _unknown(found: Sequence[Target], name: str) -> str:
    message = f"there is no target {name!r}. This machine has {', '.join(target.id for target in found)}."
    for target in found:
        if target.architectures and name.startswith(f"{_vendor(target)}-"):
            message += f" After `{_vendor(target)}-` may come {', '.join(target.architectures)}."
    return message
