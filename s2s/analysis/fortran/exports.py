"""Which modules may make a name visible, so that a search for it need not visit the others."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Generic, TypeVar

Module = TypeVar("Module")

ANY_NAME = "*"  # given by a module that s2s cannot read in full
DOUBT = "?"  # given by one that uses a module whose names are not all known


class Exports(Generic[Module]):
    """A set of modules is an integer with a bit for each. Answers hold in all settings."""

    def __init__(
        self, names: Callable[[Module], Iterable[str]], uses: Callable[[Module], list[Module]]
    ) -> None:
        """`names` are those that a module itself may give; `uses` passes on others' too."""
        self._names, self._uses = names, uses
        self._reached: dict[Module, int] = {}
        self._givers: dict[str, int] = defaultdict(int)

    def may_give(self, module: Module, name: str) -> bool:
        if module not in self._reached:
            self._add(module)
        return bool(self._reached[module] & (self._givers.get(name, 0) | self._givers[ANY_NAME]))

    def _add(self, root: Module) -> None:
        path: dict[Module, Iterator[Module]] = {root: iter(self._uses(root))}
        while path:
            module = next(reversed(path))
            used = next(path[module], None)
            if used is None:
                del path[module]
                self._finish(module)
            elif used not in self._reached and used not in path:
                path[used] = iter(self._uses(used))

    def _finish(self, module: Module) -> None:
        reached = own = 1 << len(self._reached)
        for name in self._names(module):
            self._givers[name] |= own
        for used in self._uses(module):
            if used not in self._reached:  # they use each other
                self._givers[ANY_NAME] |= own
            reached |= self._reached.get(used, 0)
        self._reached[module] = reached
