"""A data layout string in; the sizes, alignments and offsets of types out, in bytes unless named bits."""

from __future__ import annotations

from nvisel.ir.types import Type, integer_type


def align_to(offset: int, alignment: int) -> int:
    return -(-offset // alignment) * alignment


def common_align(align: int, offset: int) -> int:
    """The alignment of an address `offset` bytes past one aligned to `align`."""
    return min(align, offset & -offset) if offset else align


class DataLayout:
    """The layout that the target dictates. Its string is ours, not the user's, and so is trusted."""

    __slots__ = ("_alignments", "_known", "_pointers", "_structs", "text")

    def __init__(self, text: str) -> None:
        self.text = text
        self._pointers = {0: (64, 8)}
        self._alignments = {
            "i": {1: (1, 1), 8: (1, 1), 16: (2, 2), 32: (4, 4), 64: (4, 8)},
            "f": {16: (2, 2), 32: (4, 4), 64: (8, 8), 128: (16, 16)},
            "v": {64: (8, 8), 128: (16, 16)},
            "a": {0: (1, 8)},
        }
        self._structs: dict[Type, tuple[tuple[int, ...], int, int]] = {}
        self._known: dict[Type, tuple[int, int]] = {}
        for entry in text.split("-"):
            if entry[:1] in ("p", "i", "f", "v", "a"):
                key, *numbers = (int(part or 0) for part in entry[1:].split(":"))
                if entry[0] == "p":
                    self._pointers[key] = numbers[0], numbers[1] // 8
                else:
                    self._alignments[entry[0]][key] = max(numbers[0] // 8, 1), max(numbers[-1] // 8, 1)

    def pointer_bits(self, address_space: int = 0) -> int:
        return self._pointers.get(address_space, self._pointers[0])[0]

    def index_type(self, pointer: Type) -> Type:
        """The integer, or vector of integers, as wide as a pointer or a vector of pointers."""
        return pointer.with_scalar(integer_type(self.pointer_bits(pointer.scalar.address_space)))

    def bits(self, type: Type) -> int:
        if type.kind == "pointer":
            return self.pointer_bits(type.address_space)
        if type.kind == "vector":
            return type.count * self.bits(type.element)
        if type.kind == "array":
            return type.count * self.size(type.element) * 8
        return self._struct(type)[1] * 8 if type.kind == "struct" else type.bits

    def store_size(self, type: Type) -> int:
        """The bytes that a store may write."""
        return (self.bits(type) + 7) // 8

    def size(self, type: Type) -> int:
        """The distance between two elements of an array of the type: its store size, padded."""
        return (self._known.get(type) or self._measure(type))[0]

    def alignment(self, type: Type) -> int:
        """The alignment that the ABI demands."""
        return (self._known.get(type) or self._measure(type))[1]

    def preferred_alignment(self, type: Type) -> int:
        return self._alignment(type, 1)

    def offsets(self, struct: Type) -> tuple[int, ...]:
        return self._struct(struct)[0]

    def _measure(self, type: Type) -> tuple[int, int]:
        alignment = self._alignment(type, 0)
        self._known[type] = align_to(self.store_size(type), alignment), alignment
        return self._known[type]

    def _alignment(self, type: Type, preferred: int) -> int:
        while type.kind == "array":
            type = type.element
        if type.kind == "pointer":
            return self._pointers.get(type.address_space, self._pointers[0])[1]
        if type.kind == "struct":
            return max(self._struct(type)[2], self._alignments["a"][0][preferred])
        if type.kind == "integer":
            table = self._alignments["i"]
            return table[min((bits for bits in table if bits >= type.bits), default=max(table))][preferred]
        listed = self._alignments["v" if type.kind == "vector" else "f"].get(self.bits(type))
        return listed[preferred] if listed else 1 << max(self.store_size(type) - 1, 0).bit_length()

    def _struct(self, type: Type) -> tuple[tuple[int, ...], int, int]:
        """A structure's offsets, size and alignment."""
        if type not in self._structs:
            offsets, end, widest = [], 0, 1
            for field in type.fields:
                alignment = 1 if type.packed else self.alignment(field)
                offsets.append(align_to(end, alignment))
                end, widest = offsets[-1] + self.size(field), max(widest, alignment)
            self._structs[type] = tuple(offsets), align_to(end, widest), widest
        return self._structs[type]
