"""The names that OpenCL C and its extensions provide."""

import re

_WIDTH = "(?:2|3|4|8|16)?"
_FUNCTIONS = """
    abs abs_diff acos acosh acospi add_sat all any asin asinh asinpi atan atan2 atan2pi atanh atanpi barrier
    bitselect cbrt ceil clamp clz copysign cos cosh cospi cross ctz degrees distance dot erf erfc exp exp10 exp2
    expm1 fabs fast_distance fast_length fast_normalize fdim floor fma fmax fmin fmod fract frexp hadd hypot ilogb
    isequal isfinite isgreater isgreaterequal isinf isless islessequal islessgreater isnan isnormal isnotequal
    isordered isunordered ldexp length lgamma lgamma_r log log10 log1p log2 logb mad mad24 mad_hi mad_sat max maxmag
    mem_fence min minmag mix modf mul24 mul_hi nan nextafter normalize popcount pow pown powr prefetch printf
    radians read_mem_fence remainder remquo rhadd rint rootn rotate round rsqrt select shuffle shuffle2 sign signbit
    sin sincos sinh sinpi smoothstep sqrt step sub_sat tan tanh tanpi tgamma trunc upsample vec_step
    wait_group_events write_mem_fence bit_reverse
""".split()  # noqa: SIM905
_FAMILIES = re.compile(
    r"(?:native|half)_(?:cos|sin|tan|exp|exp2|exp10|log|log2|log10|powr|recip|rsqrt|sqrt|divide)"
    rf"|(?:convert|as)_(?:u?(?:char|short|int|long)|float|double|half){_WIDTH}(?:_\w+)?"
    rf"|v(?:load|store)a?(?:_half)?{_WIDTH}(?:_rt\w)?"
    r"|(?:read|write)_image(?:f|i|ui|h)|get_image_\w+|get_(?:global|local|group"
    r"|num|work|enqueued|sub_group|max_sub_group)_\w+"
    r"|atom(?:ic)?_(?:add|sub|xchg|inc|dec|cmpxchg|min|max|and|or|xor|fetch_\w+"
    r"|load\w*|store\w*|exchange\w*|compare_\w+|init)"
    r"|async_work_group_\w+|(?:work|sub)_group_\w+|intel_sub_group_\w+|amd_(?:b|s|p|u|m|l|q)\w+|arm_(?:dot|matrix)\w*"
)
_TYPES = re.compile(
    rf"(?:u?(?:char|short|int|long)|float|double|half){_WIDTH}|bool|(?:size"
    rf"|ptrdiff|u?intptr|sampler|event|image\dd\w*)_t"
)
_DECORATION = re.compile(r"^(?:_cl_|__cl_|__fast_relax_|__clc_)")
_MANGLED = re.compile(r"_ZL?(\d{1,3})")
_INTERNAL = re.compile(
    r"__(?:builtin|spirv|ocml|ockl|oclc|clc|cl|pocl|nv|amdil|hsail|gen|imf|devicelib|svml|ocl"
    r"|translate|printf|assert|stack_chk|cxa|chkstk|gnu|aeabi)"
    r"|__[a-z]+[sdthx][fi]\d?$|__[a-z]+[sdthx]f[sdthx][fi]\d?$|_cl_|llvm\."
    r"|air\.|_?pocl_|mem(?:cpy|set|move)$|\w+_common$"
)

EXTENSION_OF = (
    (r"intel_sub_group_\w+_us\d*", "cl_intel_subgroups_short"),
    (r"intel_sub_group_\w+_uc\d*", "cl_intel_subgroups_char"),
    (r"intel_sub_group_\w*matrix_mad\w*", "cl_intel_subgroup_matrix_multiply_accumulate"),
    (r"intel_sub_group_\w+", "cl_intel_subgroups"),
    (r"sub_group_shuffle(?:_xor)?", "cl_khr_subgroup_shuffle"),
    (r"sub_group_shuffle_(?:up|down)", "cl_khr_subgroup_shuffle_relative"),
    (r"sub_group_(?:ballot\w*|inverse_ballot|broadcast_first|non_uniform_broadcast)", "cl_khr_subgroup_ballot"),
    (r"sub_group_(?:elect|non_uniform_(?:all|any)\w*)", "cl_khr_subgroup_non_uniform_vote"),
    (r"sub_group_non_uniform_\w+", "cl_khr_subgroup_non_uniform_arithmetic"),
    (r"sub_group_clustered_\w+", "cl_khr_subgroup_clustered_reduce"),
    (
        r"sub_group_(?:reduce|scan|broadcast|barrier|all|any)\w*|get_(?:max_|num_|enqueued_num_)?sub_groups?\w*",
        "cl_khr_subgroups",
    ),
    (r"amd_(?:bitalign|bytealign|pack|unpack\d|lerp|sad\w*)", "cl_amd_media_ops"),
    (r"amd_(?:bfe|bfm|max3|min3|median3|m?q?sad\w*)", "cl_amd_media_ops2"),
    (r"atom_(?:add|sub|xchg|inc|dec|cmpxchg)", "cl_khr_int64_base_atomics"),
    (r"atom_(?:min|max|and|or|xor)", "cl_khr_int64_extended_atomics"),
    (r"arm_dot\w*", "cl_arm_integer_dot_product_int8"),
    (r"dot_(?:acc_sat\w*|4x8packed\w+)", "cl_khr_integer_dot_product"),
    (r"qcom_\w*sub_group\w*", "cl_qcom_subgroup_shuffle"),
    (r"bitfield_(?:insert|extract_\w+)|bit_reverse", "cl_khr_extended_bit_ops"),
    (
        r"(?:read|write)_image(?:f|i|ui)|get_image_\w+|image[23]d_t|sampler_t|CLK_(?:NORMALIZED|ADDRESS|FILTER)_\w+",
        "__opencl_c_images",
    ),
)
"""Which extension or feature declares each name."""

FOREIGN = {
    **{f"{name}f": name for name in _FUNCTIONS if name not in ("mod", "er", "isin")},
    **{f"uint{bits}_t": name for bits, name in ((8, "uchar"), (16, "ushort"), (32, "uint"), (64, "ulong"))},
    **{f"int{bits}_t": name for bits, name in ((8, "char"), (16, "short"), (32, "int"), (64, "long"))},
    "__syncthreads": "barrier(CLK_LOCAL_MEM_FENCE)",
    "threadIdx": "get_local_id(0)",
    "blockIdx": "get_group_id(0)",
    "blockDim": "get_local_size(0)",
    "__shared__": "__local",
    "__global__": "__kernel",
    "atomicAdd": "atomic_add",
    "NULL": "0",
    **dict.fromkeys(("inf", "inff"), "INFINITY"),
}
"""Names from C and CUDA, and what OpenCL C has instead."""


def plain_name(symbol: str) -> str:
    """A function's name as the kernel wrote it, without mangling or a driver's prefix."""
    if mangled := _MANGLED.match(symbol):
        symbol = symbol[mangled.end() :][: int(mangled[1])]
    return _DECORATION.sub("", symbol) or symbol


def is_builtin(name: str) -> bool:
    """Whether OpenCL C provides a function of this name."""
    return name in _FUNCTIONS or _FAMILIES.fullmatch(name) is not None


def is_builtin_type(name: str) -> bool:
    """Whether OpenCL C provides a type of this name."""
    return _TYPES.fullmatch(name) is not None


def is_drivers_symbol(symbol: str) -> bool:
    """Whether a linker symbol is a builtin or one of a compiler's own helpers."""
    name = plain_name(symbol)
    return is_builtin(name) or bool(_INTERNAL.match(symbol) or _INTERNAL.match(name))


def extension_of(name: str) -> str | None:
    """The extension or optional feature that a name belongs to."""
    return next((extension for pattern, extension in EXTENSION_OF if re.fullmatch(pattern, name)), None)
