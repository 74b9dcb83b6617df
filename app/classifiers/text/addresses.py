"""Where a text holds public IP addresses. A four-part version number has the same form, so the context decides."""

import re
from collections.abc import Iterator

# Each pattern begins with a literal, which `re` searches for several times faster than for a digit.
_V4_TAIL = r"\.(?<=\d\.)\d{1,3}\.\d{1,3}\.\d{1,3}(?![\w+~]|[.-]\d|\.(?:so|dll|zip|exe|tar)\b|-\w)"
_V4_HEAD = r"(?:(?<![\w.+~-])|(?<=\\[nt])|(?<=\dm))\d{1,3}\Z"
_V6_TAIL = r":(?<=[23][0-9a-fA-F]{3}:)(?<![\w.]{5}:)[0-9a-fA-F]{0,4}:[0-9a-fA-F:]{0,30}(?![\w:])"
_NETWORK = (
    r"(?://|@|\b(?:ip|ipv4|inet|addr(?:ess)?|host|server|pool|proxy|peer|client|remote|gateway|dns|nameserver"
    r"|ping|ssh|telnet|endpoint|resolved?|connect\w*|listening|login|reply|request|bytes)\b[^\d\n]{0,16}"
    r"|_(?:ip|addr|host|client|connection)\W{1,3}|:\d\d \d{4} from )\Z"
)
_VERSION = r"(?:version|\bv(?:er)?\b|driver|release|build|runtime|compiler|opencl|firmware|bios|\bsdk|==)[^\n]{0,24}\Z"


def find_addresses(text: str) -> Iterator[tuple[int, int]]:
    """The span of each public IPv4 or IPv6 address."""
    for tail in re.finditer(_V4_TAIL, text):
        window = max(tail.start() - 40, 0)
        if head := re.compile(_V4_HEAD).search(text, max(tail.start() - 3, 0), tail.start()):
            parts = (head[0] + tail[0]).split(".")
            if _is_public(parts) and _is_address(parts, text[window : head.start()], text[tail.end() : tail.end() + 8]):
                yield head.start(), tail.end()
    for tail in re.finditer(_V6_TAIL, text):
        start, end = tail.start() - 4, tail.end() - (tail[0].endswith(":") and not tail[0].endswith("::"))
        groups = text[start:end].split(":")
        if max(map(len, groups)) <= 4 and (text.count("::", start, end) == 1 or len(groups) in (8, 9)):
            yield start, end


def _is_public(parts: list[str]) -> bool:
    """Private, loopback, link-local and multicast addresses identify nobody."""
    if any(int(part) > 255 or (part[0] == "0" and len(part) > 1) for part in parts):
        return False
    first, second = int(parts[0]), int(parts[1])
    local = (first, second) in ((192, 168), (169, 254)) or (first == 172 and 16 <= second < 32)
    return not (local or first in (0, 10, 127) or first >= 224)


def _is_address(parts: list[str], before: str, after: str) -> bool:
    if re.match(r":\d{2,5}\b| port ", after):
        return True
    if parts[3] == "0":  # As an address, it would be a network's and not a machine's.
        return False
    network, version = re.search(_NETWORK, before[-32:].lower()), re.search(_VERSION, before[-32:].lower())
    if network and not (version and version.start() > network.start()):
        return True
    if version or before.endswith(("/", "\\")):
        return False
    # With no word to go by: a version's parts are mostly small, and an address's are spread up to 255.
    return parts[1] != "0" and (int(parts[0]) > 33 or sum(int(part) >= 64 for part in parts) >= 2)
