"""Signs of what a paste is about: OpenCL, a failed kernel build, a look-alike API, or a person's words."""

import re
from bisect import bisect_left
from dataclasses import dataclass, field
from functools import cache

from app.classifiers.text.patterns import Pattern, Sieve

_OPENCL = (
    r"opencl|(?-i:\bcl(?:Build|Compile|Link|Create|Enqueue|Get|Set|Finish|Flush|Wait|Release|Retain|SVM))"
    r"|(?-i:\bCL_[A-Z]{3})|\bcl_(?:khr|amd|intel|arm|nv|mem|int|kernel|program|device|platform|context)|\bcl::"
    r"|\bocl\b|\bocl[_:.(A-Z]|_ocl|\bclinfo|\bpocl|rusticl|\bclover\b|beignet|oclgrind|\bclvk|\bclspv|\bocloc"
    r"|libclc|\bclc/|clblas|\bclfft|\.cl\b|-cl-[a-z]|\bCL/|\bCL error|\bCLError|\bCLException|\bcl2metal|\bcvms_"
    r"|<unknown>:0:0: in function|<kernel>:|<program source>|BC-src-code"
    r"|(?:^|[^_])get_(?:global|local|group)_(?:id|size)|AMD-APP|__global\b|__kernel\b"
    r"|Accelerated Parallel Processing|Final linking of kernel|put[\\/]CompileSource"
    r"|Linking bitcode failed|\bcalcl[A-Z]"
    r"|amdocl|\.amdgcn\.bc|\bcl-\d\b|\bNVPTX Assembly|libigc"
    r"|\bQGPU|\bBRIG\b|\bHSAIL|libigdrcl|igdrcl|nvcompiler"
    r"|backend compiler failed|Compiler frontend failed|Frontend phase failed|Failed to build device program"
    r"|(?-i:\bcl: (?:Invalid|Out Of|Device Not|Build|Mem Object|Compiler Not) )|\bxclbin|\.aocx\b|\bVC4CL\b"
)
_BUILD_FAILED = (
    r"(?:BUILD|COMPILE|LINK)_PROGRAM_FAILURE|\b(?:build|compile|link) ?program ?(?:failure|failed|error)"
    r"|\bcl(?:Build|Compile|Link)Program\b.{0,40}(?:fail|error|[ (:=]-\d|CL_[A-RT-Z])"
    r"|(?:fail|error).{0,60}\bcl(?:Build|Compile|Link)Program\b|\bCL_BUILD_ERROR\b|\bcl2Metal failed"
    r"|(?:fail(?:ed|ure)|unable|could ?n[o']t|cannot|can't|error).{0,24}\b(?:build|compil)\w* (?:of )?(?:the |a |an )?"
    r"(?:opencl |ocl |cl |gpu |device |compute )?(?:program|kernels?\b[^ ]?(?:$|[^m]))"
    r"|(?:^|[^\w.])(?:opencl:?|ocl:?|cl|kernel|program)[ _](?:(?:kernel|program|source|code) )?(?:build|compil)\w*:? "
    r"(?:has )?(?:fail|error(?:$|[^s]|s\W*$|s ?:))|program build failure|Failed to compile opencl|Frontend phase failed"
    r"|Compiler frontend failed|backend compiler failed|Build Program driver returned"
    r"|calclCompile failed|Build failed with error code"
    r"|OPENCL PROGRAM BUILD DEBUG|ProgramBuild\(|\bCLBuildException|\bcl::BuildError|\bBuild on <"
    r"|Device \S+ failed to build the program"
)
_BUILD_LOG = r"\bbuild[ _]?(?:log|info)\b|\bcompil(?:er|ation|e) (?:log|output)\b"
_BUILD_ENDED = r"\berrors? (?:generated|detected in the compilation)|diagnostic\(s\) generated"
_OTHER_API = (
    r"\bnvrtc|\bnvcc\b|\bpycuda|\bcupy|\bcuda(?:Error|_error| error|Malloc|Memcpy|Launch)|CUDA (?:kernel|runtime error)"
    r"|(?-i:\bcu(?:Module|Init|Link|Ctx|Mem|Launch|Device|Stream)[A-Za-z]*\()|provided PTX was compiled"
    r"|\.cuh?\b|\bcicc\b|\bnumba|\btorch/|\btriton\b|\bjax(?:lib)?/|\bxla/"
    r"|\bhipcc|\bhiprtc|\bhipError|\bHIP error|\.hip\b|\bhip/|\bamdhip|hipsycl|\bsyclcc|\bacpp\b|--offload-arch|-x hip"
    r"|Entry function ._Z|^Compiler returned: |\brocblas|\bomptarget|-fopenmp-targets"
    r"|MTLLibrary|MTLCompile|\bmtl(?:Create|Device)|_mtl[A-Z]|\bmetal[_ ](?:librar|init|code|stdlib|shader|types)"
    r"|[_-]metal_|\.metal(?:lib)?\b|\bglsl|\bhlsl|\bwgsl|shader compil"
    r"|compil\w+ (?:\w+ )?shader|(?:vertex|fragment) (?:shader|program)|^\d:\d+\(\d+\): error"
    r"|\bglCompileShader|\bglLinkProgram|\begl(?:Initialize|Get|Create)|\bvkCreate|\bVK_ERROR|\bvulkaninfo|\bradv\b"
    r"|\brustc\b|\bswiftc|could not compile `|\bdkms\b|\bze(?:Module|Init)|ZE_RESULT_ERROR|\bnvidia-smi has failed"
)
_CHANGELOG = (
    r"^\s*[-*] (?:Fix(?:e[sd])?|Add(?:s|ed)?|Handle[sd]?|Avoid|Better|Clearer|Improve[sd]?|Support|Remove[sd]?|Warn"
    r"|Show|Detect|Work(?:ed)? around) "
)
_PROSE = re.compile(
    r"(?<![\w/\\.:\[-])(?:I(?:'m|'ve|'d|'ll)? [a-z]{2}|i(?:'m| am| get| got| have| tried| see| think) |[Mm]y [A-Za-z]"
    r"|[Ww]e (?:get|got|see|saw|had|used|were|should|could|might)\b|(?:[Aa]ny"
    r"|[Ss]ome)(?:one|body)\b|[Tt]hank(?:s| you)\b"
    r"|(?:for|to|gives|tells|help) me\b|IIRC|AFAIK|[Ii]t (?:would be"
    r"|seems to me)|used to\b|no longer (?:get|see|fails))"
    r"|^(?:How|Why|What|Is|Does|Do|Can|Could|Would|Should|Has|Have|Any)\b[^?]{8,300}\?"
    r"|^\s*(?:[-*] )?(?:Fix(?:e[sd])?|Add(?:s|ed)?|Handle|Avoid|Document|Return|If you (?:get|see))\b[ :]"
    f"|{_CHANGELOG}"
)
PASSED_TEST = r"(?-i:\sPASSED\b|^\[ +(?:OK|RUN) +\]|\.\.\. ok$|^\s*--- PASS:)"
"""A test's name may hold the name of the failure that it is about."""
_SUCCESS = re.compile(
    r"(?i)\bsucce(?:ss|ed)|\bno errors?\b|\b0 errors?\b|(?:error|err"
    r"|code)\W{1,3}0\b|retrying|falling back to source|" + PASSED_TEST
)
_SOURCE_CODE = re.compile(
    r'[=!]= ?CL_|\bcase (?:CL_|-\d+ ?:)|\breturn "|^\s*(?:# ?define|//|/\*)'
    r'|(?:print\w*!?|panic!|(?:throw|raise) [\w:.]+) ?\(.{0,20}"|<< ?"|\) ?[;{]$'
)


@dataclass(slots=True)
class Markers:
    """The indexes of the lines that show each sign."""

    opencl: list[int] = field(default_factory=list)
    build_failed: list[int] = field(default_factory=list)
    build_log: list[int] = field(default_factory=list)
    build_ended: list[int] = field(default_factory=list)
    other_api: list[int] = field(default_factory=list)
    """CUDA, HIP, Metal, shaders and other compilers whose errors read the same."""

    def other_api_is_nearer(self, index: int) -> bool:
        """Whether a look-alike's signs are nearer to a line than those of a failed OpenCL build."""
        return distance(self.other_api, index) < distance(self.build_failed if self.opencl else [], index)

    def belongs_to_other_api(self, index: int) -> bool:
        """Whether a look-alike's signs are also much nearer to the line than any mention of OpenCL."""
        return self.other_api_is_nearer(index) and distance(self.other_api, index) < 4 * distance(self.opencl, index)


def distance(indexes: list[int], index: int) -> float:
    """How many lines lie between `index` and the nearest of the sorted `indexes`."""
    after = bisect_left(indexes, index)
    return min((abs(other - index) for other in indexes[max(after - 1, 0) : after + 1]), default=float("inf"))


def _is_false_sign(name: str, line: str) -> bool:
    """People mention CUDA in passing. And in source code, or beside word of success, a failed build is none."""
    if name == "build_failed":
        return is_prose(line) or is_host_code(line) or _SUCCESS.search(line) is not None
    return name == "other_api" and is_prose(line)


def is_prose(line: str) -> bool:
    """Whether a person wrote this line, rather than a program."""
    return _PROSE.search(line) is not None


def is_host_code(line: str) -> bool:
    """Whether the line is source that would print a failure, rather than what it printed."""
    return _SOURCE_CODE.search(line) is not None


def is_changelog(line: str) -> bool:
    """Whether the line lists a change, so that any failure it names is past."""
    return re.match(_CHANGELOG, line) is not None


@cache
def sieve() -> Sieve[tuple[str, Pattern]]:
    """Every sign's pattern."""
    sources = {
        "opencl": _OPENCL,
        "build_failed": _BUILD_FAILED,
        "build_log": _BUILD_LOG,
        "build_ended": _BUILD_ENDED,
        "other_api": _OTHER_API,
    }
    patterns = {name: Pattern(source) for name, source in sources.items()}
    return Sieve((pattern, (name, pattern)) for name, pattern in patterns.items())


def find_markers(lines: list[str]) -> Markers:
    """Read every sign in a paste."""
    markers, candidates = Markers(), sieve().candidates
    for index, line in enumerate(lines):
        for name, pattern in candidates(line):
            if pattern.matches(line) and not _is_false_sign(name, line):
                getattr(markers, name).append(index)
    return markers
