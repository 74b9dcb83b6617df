"""Checks for rules that read an application's own words, which a person or a source file could have written too."""

import re

from app.classifiers.parse.markers import distance, is_host_code, says_success
from app.classifiers.parse.paste import ParsedPaste
from app.classifiers.rules.checks.registry import check
from app.classifiers.rules.hit import Hit
from app.classifiers.text.patterns import Pattern

_HYPOTHETICAL = Pattern(
    r"\b(?:when(?:ever)?|if|where|unless|in case|with) (?:there (?:is|are) )?"
    r"(?:no (?:\w+ )?(?:OpenCL|platform|device|GPU)|(?:the )?OpenCL (?:\w+ )?(?:is|are) (?:not|missing|unavailable))"
    r"|^\W*(?:if|when|in case|should|usage|note|hint|tip)\b"
    r"|\b(?:may|might|would) (?:cause|result|lead|produce|give)\b"
    r"|^\s*--?[a-z][\w-]*(?:[ =]\S+)?\s\s"
)
_ALL_IS_WELL = Pattern(
    r"\b(?:does|did) ?n[o']t exceed|\b(?:is|are) ?n[o']t (?:(?:on|in) (?:\w+ ){1,2})?(?:black|block|deny)[ -]?list"
    r"|: OK$|\bno (?:CUDA|HIP|Metal|Vulkan) (?:devices?|GPUs?)\b.{0,30}\b(?:using|trying|back to) OpenCL"
)
"""A check that passed is often reported in the words of its failure."""
_SENTENCE = (
    r"(?:After|When|Since|On|With|But|However|Also|So|It|This|That|Now|Then|Running|Trying|Hi|Hello),? "
    r"(?!(?:program|application|device|GPU|version|build) )(?:[\w'.-]+,? ){5}"
)
_OTHER_SUBJECT = Pattern(
    r"\b(?:CUDA|HIP|Vulkan|Metal|NVML\w*|NVAPI\w*|RTC|ADL\w*|hwmon|USB|audio|ALSA|camera|adb|Level.?Zero|VA-?API"
    r"|NPU|MYRIAD|Direct(?:ML|X))\b|(?:\b|_)(?:nvenc|nvdec|cuvid|qsv|vaapi)\b"
    r"|\b(?:certificates?|SSL|TLS|downloaded|video capture|network adapters?|sound cards?)\b"
)
_ATTRIBUTE = Pattern(
    r"^(?:info|name|vendor|version|type$|prop|ext|profile|mem|param|attrib|cap[as]|temp|fan|clock|topo|lib|code|image|binar"
    r"|kernel|queue|context|time|layer|offload|backend|delegate|accel|affinity|specified|selected|given|chosen|set$|0x|load"
    r"|hang|crash|err|fault|reset)"
)
"""A pattern's group `next` is the word after its subject. These make it another subject, as in "no device name"."""
_OPENCL = Pattern(r"{{opencl}}")
_FAILED_BEFORE = (
    r"(?i)(?:what\(\)|error|exception|fail(?:ed|ure)?|fatal)[\s:,(\[!-]+"
    r"(?:(?:in|at|on|calling|during|executing|to call|call to|call|when|while|function|from)[\s:]+)*(?:b?['\"])?$"
)
_FAILED_AFTER = r"(?i)(?:\([^()]{0,200}\))?[\s:,-]*(?:call |has )?(?:fail|error|returned (?:an )?error)"
_GRAPHICS = Pattern(
    r"\b(?:process|in) (?:Xorg|Xwayland|gnome-shell|kwin\w*|plasmashell|firefox|chrom\w+|steam\w*|sway|\S+\.exe)\b"
)


def mark_harmless(hit: Hit, paste: ParsedPaste) -> bool:
    """Refuse a hit, and keep its line from being reported as a failure of no known family."""
    paste.harmless.add(hit.indexes[0])
    return False


def names_other_subject(line: str) -> bool:
    """Whether a line is about another API or kind of device, and not about OpenCL as well."""
    return _OTHER_SUBJECT.matches(line) and not _OPENCL.matches(line)


@check
def is_reported(hit: Hit, paste: ParsedPaste) -> bool:
    """The program says that this happened, and to OpenCL. A person's account of it is kept as prose."""
    line, message = paste.lines[hit.indexes[0]], hit.message
    if is_host_code(line) or says_success(line) or _HYPOTHETICAL.matches(line) or _ALL_IS_WELL.matches(line):
        return mark_harmless(hit, paste)
    if _ATTRIBUTE.matches(hit.facts.pop("next", "")):
        return False
    if message and message.line is not None and message.column is not None:
        return False  # A compiler printed it.
    hit.prose = hit.prose or re.match(_SENTENCE, line) is not None
    return not names_other_subject(line)


@check
def call_failed(hit: Hit, paste: ParsedPaste) -> bool:
    """A call is named as the one that failed, with no status near it. The C++ bindings' exceptions read so."""
    index = hit.indexes[0]
    if "call" in hit.facts:
        before, _, after = paste.lines[index].rpartition(hit.facts["call"])
        thrown = re.search(_FAILED_BEFORE, before[-80:]) and not re.match(r"['\"]? (?:was|is|undecl)", after)
        if not (thrown or re.match(_FAILED_AFTER, after)) or "(NULL, " in after:
            return False
    return distance([status.index for status in paste.statuses], index) > 1 and is_reported(hit, paste)


@check
def is_own_file(hit: Hit, paste: ParsedPaste) -> bool:
    """The application failed to open the file itself. A compiler's missing `#include` is another family."""
    compiled = paste.kernel_errors or (hit.message and hit.message.origin == "kernel" and paste.build_failed)
    return not compiled and is_reported(hit, paste)


@check
def is_opencl_work(hit: Hit, paste: ParsedPaste) -> bool:
    """The kernel's log blames a process. Refuse the fault if that draws the desktop and nothing mentions OpenCL."""
    return (paste.about_opencl or not paste.find(_GRAPHICS)) and not is_host_code(paste.lines[hit.indexes[0]])
