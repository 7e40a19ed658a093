"""Parses the attributes of LLVM 20 to 22 into dictionaries. Groups are read ahead of all else."""

from __future__ import annotations

from nvisel.diagnostics import Source, Span
from nvisel.ir.syntax.types import TypeParser
from nvisel.ir.values import Attributes

_PLAIN = """
    allocalign allocptr alwaysinline argmemonly builtin cold convergent coro_elide_safe
    coro_only_destroy_when_complete dead_on_return dead_on_unwind disable_sanitizer_instrumentation flatten
    fn_ret_thunk_extern hot hybrid_patchable immarg inaccessiblemem_or_argmemonly inaccessiblememonly
    inlinehint inreg jumptable minsize mustprogress naked nest noalias nobuiltin nocallback nocapture
    nocf_check nocreateundeforpoison nodivergencesource noduplicate noext nofree noimplicitfloat noinline
    nomerge nonlazybind nonnull nooutline noprofile norecurse noredzone noreturn nosanitize_bounds
    nosanitize_coverage nosync noundef nounwind null_pointer_is_valid optdebug optforfuzzing optnone optsize
    presplitcoroutine readnone readonly returned returns_twice safestack sanitize_address
    sanitize_alloc_token sanitize_hwaddress sanitize_memory sanitize_memtag sanitize_numerical_stability
    sanitize_realtime sanitize_realtime_blocking sanitize_thread sanitize_type shadowcallstack signext
    skipprofile speculatable speculative_load_hardening ssp sspreq sspstrong strictfp swiftasync swifterror
    swiftself uwtable willreturn writable writeonly zeroext
"""
_AFTER_21 = ("nocreateundeforpoison", "sanitize_alloc_token", "flatten", "nooutline", "denormal_fpenv")
_WITH_ALIGNMENT = ("align", "alignstack")
_WITH_NUMBER = ("dereferenceable", "dereferenceable_or_null")
_WITH_TYPE = ("byref", "byval", "elementtype", "inalloca", "preallocated", "sret")
_WITH_TEXT = "allockind allocsize captures denormal_fpenv initializes memory nofpclass vscale_range"
ATTRIBUTES = frozenset(
    (*_PLAIN.split(), *_WITH_ALIGNMENT, *_WITH_NUMBER, *_WITH_TYPE, *_WITH_TEXT.split(), "range")
)


class AttributeParser(TypeParser):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.recent_spellings: dict[str, tuple[str, Span]] = {}
        self._groups: dict[str, Attributes] = {}
        for at in self.positions("attributes"):
            if self.tokens[at + 1][:1] == "#":
                self.at = at
                self.attribute_group()
        self.at = 0

    def attribute_group(self) -> None:
        """Group ::= 'attributes' '#'N '=' '{' Attributes '}'"""
        self.expect("attributes")
        if self.peek()[:1] != "#":
            raise self.unexpected("a group's number, such as '#0'")
        group = self._groups.setdefault(self.take(), {})
        self.expect("=")
        self.expect("{")
        group.update(self.attributes())
        if not self.accept("}"):
            raise self.unexpected("an attribute or '}'", ATTRIBUTES)

    def attributes(self) -> Attributes:
        """Attributes ::= (word Argument? | string ('=' string)? | '#'N)*"""
        found: Attributes = {}
        while True:
            token = self.tokens[self.at]
            if token in ATTRIBUTES:
                if token in _AFTER_21:
                    self.recent_spellings[token] = "", self.span(self.at)
                self.at += 1
                found[token] = self._argument(token)
            elif token[:1] == '"' and token[-1] == '"':
                key = self.string()
                found[key] = self.string() if self.accept("=") else ""
            elif token[:1] == "#" and token[1:].isdigit():
                found.update(self._groups.get(self.take(), {}))
            else:
                return found

    def alignment(self) -> int:
        value = self.number(33)
        if value.bit_count() != 1:
            raise self.fail("an alignment must be a power of two", self.at - 1)
        return value

    def integer_literal(self) -> int:
        token = self.peek()
        try:
            if token[:3] in ("u0x", "s0x"):
                value = int(token[3:], 16)
                value -= (token[0] == "s" and value > 0) << value.bit_length()
            elif token.removeprefix("-").isdigit() and token.isascii():
                value = int(token)
            else:
                raise self.unexpected("an integer")
        except ValueError:
            raise self.fail("this integer is malformed or too long") from None
        self.at += 1
        return value

    def _argument(self, attribute: str) -> object:
        if attribute in _WITH_ALIGNMENT and self.peek() != "(":
            self.accept("=")
            return self.alignment()
        value: object
        if attribute in _WITH_ALIGNMENT or attribute in _WITH_NUMBER:
            self.expect("(")
            value = self.number() if attribute in _WITH_NUMBER else self.alignment()
        elif attribute in _WITH_TYPE:
            self.expect("(")
            value = self.type() if attribute == "elementtype" else self.sized_type()
        elif attribute == "range":
            self.expect("(")
            mask = (1 << self.type().bits) - 1
            low = self.integer_literal()
            self.expect(",")
            value = low & mask, self.integer_literal() & mask
        else:
            return self.skip_brackets() if self.peek() == "(" else True
        self.expect(")")
        return value
