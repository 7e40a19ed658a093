"""Encoded records by name, in shards, so that a run decodes few of them and an edit rewrites few."""

import marshal
from collections.abc import Iterable, Iterator
from importlib.util import source_hash
from itertools import accumulate, pairwise

_SHARDS = 1024
_EMPTY = marshal.dumps({})


def shard_number(name: str, count: int = _SHARDS) -> int:
    return int.from_bytes(source_hash(name.encode(errors="surrogatepass"))) % count


class Pool:
    def __init__(self, shards: list[bytes | memoryview] | None = None) -> None:
        self.shards = shards or [_EMPTY] * _SHARDS
        self._decoded: dict[int, dict[str, bytes]] = {}

    @classmethod
    def split(cls, content: memoryview, sizes: list[int]) -> "Pool":
        """From its shards joined together."""
        return cls([content[start:end] for start, end in pairwise(accumulate(sizes, initial=0))])

    def _shard(self, name: str) -> dict[str, bytes]:
        number = shard_number(name)
        if number not in self._decoded:
            self._decoded[number] = marshal.loads(self.shards[number])
        return self._decoded[number]

    def __contains__(self, name: str) -> bool:
        return name in self._shard(name)

    def __getitem__(self, name: str) -> bytes:
        return self._shard(name)[name]

    def __iter__(self) -> Iterator[str]:
        return (name for shard in self.shards for name in marshal.loads(shard))

    def updated(self, removed: Iterable[str], added: dict[str, bytes]) -> "Pool":
        changed: dict[int, dict[str, bytes]] = {}
        for name in (*removed, *added):
            number = shard_number(name)
            if number not in changed:
                changed[number] = marshal.loads(self.shards[number])
            if name in added:
                changed[number][name] = added[name]
            else:
                changed[number].pop(name, None)
        return Pool([marshal.dumps(changed[n]) if n in changed else old for n, old in enumerate(self.shards)])
