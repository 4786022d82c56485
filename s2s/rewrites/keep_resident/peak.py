"""Whether keeping more arrays on the device raises the most that is there at once."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable
from typing import NamedTuple

from s2s.analysis.openmp.sections import element_type, most_bytes, ranges
from s2s.analysis.sizes import constant_of, size_of
from s2s.analysis.symbolic import sum_of
from s2s.rewrites.keep_resident.survey import Mapping, Survey

_NEGLIGIBLE = 256  # bytes: devices round their allocations to that


class _Total(NamedTuple):
    known: int
    unknown: Counter[object]  # sizes by their spelling

    def __le__(self, other: tuple[object, ...]) -> bool:
        assert isinstance(other, _Total)
        return self.known <= other.known and self.unknown <= other.unknown


class Peak:
    """Arrays are known by the keys of their mappings."""

    def __init__(self, survey: Survey) -> None:
        arrays = [[each for each in launch if each.is_array] for launch in survey.launches]
        self._launches = [frozenset(each.key for each in launch) for launch in arrays]
        self._sure = [
            frozenset(each.key for each in launch)
            for launch in arrays
            if all(each.reached is not None for each in launch)
        ]
        self._sizes: dict[object, object] = {}
        for each in (mapping for launch in arrays for mapping in launch):
            size, known = _size(each), self._sizes.get(each.key)
            if known is None or (isinstance(size, int) and isinstance(known, int) and size > known):
                self._sizes[each.key] = size

    def rises(self, there: Collection[object], added: Collection[object]) -> bool:
        def is_within(launch: frozenset[object]) -> bool:
            after = self._total({*launch, *there, *added})
            return any(after <= self._total({*each, *there}) for each in (launch, *self._sure))

        return not all(map(is_within, set(self._launches)))

    def bytes_of(self, keys: Iterable[object]) -> int | None:
        total = self._total(keys)
        return None if total.unknown else total.known

    def _total(self, keys: Iterable[object]) -> _Total:
        sizes = [self._sizes.get(each, 0) for each in keys]
        known = sum(each for each in sizes if isinstance(each, int) and each > _NEGLIGIBLE)
        return _Total(known, Counter(each for each in sizes if not isinstance(each, int)))


def _size(mapping: Mapping) -> object:
    """Its bytes, or a spelling that only equal sizes share."""
    item = mapping.use.item.expression
    section = mapping.section or item
    if (known := most_bytes(section, constant_of)) is not None:
        return known
    if mapping.count:
        return size_of(item.type.element), sum_of(mapping.count)
    lengths = [each.length for each in ranges(section)]
    if mapping.section and lengths and all(lengths):
        return size_of(element_type(section)), *(sum_of(each) for each in lengths if each)
    return "the size of", mapping.key
