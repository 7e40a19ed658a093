"""What a compilation is asked for: the meaning of llc's flags."""

from typing import NamedTuple


class Options(NamedTuple):
    """Each field is named after its llc flag."""

    mtriple: str = ""
    """Empty means the module's triple, or else nvptx64."""
    march: str = ""
    mcpu: str = ""
    mattr: str = ""
    opt_level: int = 2
    nvptx_short_ptr: bool = False
    fp_contract: str = "on"
    enable_unsafe_fp_math: bool = False
    enable_no_nans_fp_math: bool = False
    enable_no_infs_fp_math: bool = False
    enable_no_signed_zeros_fp_math: bool = False
    denormal_fp_math: str = ""
    denormal_fp_math_f32: str = ""
    nvptx_fma_level: int | None = None
    """None, here and below, leaves it to the description's C++."""
    nvptx_prec_divf32: int | None = None
    nvptx_prec_sqrtf32: bool | None = None
    nvptx_approx_log2f32: bool | None = None
    nvptx_rsqrt_approx_opt: bool | None = None
    nvptx_no_f16_math: bool | None = None
    nvptx_no_f32x2: bool = False
    nvptx_mad_wide_opt: bool = False
    nvptx_force_min_byval_param_align: bool = False
    trap_unreachable: bool = False
    no_trap_after_noreturn: bool = False
    asm_verbose: bool = True
    disable_lsr: bool = False
    disable_cgp: bool = False
    disable_nvptx_load_store_vectorizer: bool = False
    disable_separate_const_offset_from_gep: bool = False
    tail_dup_size: int = 2
    start_before: str = ""
    prepare_with: str = ""
    """Not one of llc's flags: the path of an llc to run the IR passes, in place of nvisel's own."""

    @property
    def flags(self) -> list[str]:
        """Those that are not at their defaults, as llc takes them."""
        flags = []
        for field, value, default in zip(self._fields, self, Options(), strict=True):
            if value != default:
                text = "" if value is True else "=false" if value is False else f"={value}"
                flags.append(f"-O{value}" if field == "opt_level" else f"-{field.replace('_', '-')}{text}")
        return flags
