"""Conforming DO CONCURRENT loops. They set variables of their own, which no expression reads."""

import re

from tests.generators.workshare.expressions import bounded
from tests.generators.workshare.storage import Entity, listed, plus
from tests.generators.workshare.support import ORDERED, TYPES
from tests.generators.workshare.tree import Node, node

_SPECIFIER = re.compile(r" ?(?:&\n +)?\b(?:local|local_init|shared|reduce)\([^()]*\)")
_LIMIT = 2000


def without_specifiers(text):
    """The same for gfortran 12, which has none. Lines behind `!plain` do what they did."""
    plain = re.sub(rf"(!\$omp.*)|{_SPECIFIER.pattern}", lambda match: match[1] or "", text)
    return text if plain == text else plain.replace("!plain ", "")


class Concurrent:
    def __init__(self, rng, storage, expressions, shape, *, may_specify):
        self.rng, self.storage, self.expressions = rng, storage, expressions
        self.shape, self.may_specify = shape, may_specify
        self.specifiers, self.after = [], []

    def loop(self):
        rng, expressions, rest = self.rng, self.expressions, [*self.shape]
        indices, triplets = [], []
        for name in "ijl"[: rng.randint(1, len(rest))]:
            index, bounds = expressions.index(name, rest.pop(rng.choice([0, -1])))
            indices.append(index)
            triplets.append(f"{name} = {':'.join(map(str, bounds))}")
        expressions.indices = tuple(indices)
        mask = node(", {}", self._test(), is_optional=True) if rng.random() < 0.35 else ""
        kinds = [self._assignment] * 2 + [self._scalar, self._branch, self._inner_loop]
        kinds += [self._scratch, self._cycle, self._accumulation]
        kinds += [self._initialised, self._reduction] * self.may_specify
        body = [self._assignment(tuple(rest))]
        body += [rng.choice(kinds)(tuple(rest)) for _ in range(rng.choice([0, 1, 1, 2]))]
        rng.shuffle(body)
        expressions.indices = ()
        header = f"do concurrent ({', '.join(triplets)}{{}}){''.join(self.specifiers)}"
        pattern = f"{header}\n{{}}end do\n{''.join(self.after)}"
        return node(pattern, mask, Node(tuple(body)), is_optional=True)

    def _test(self):
        return self.expressions.value("logical", (), self.rng.choice([0, 1]))

    def _value(self, type_, shape=()):
        return bounded(self.expressions.value(type_, shape, self.rng.choice([0, 1, 2])), _LIMIT)

    def _type(self):
        return self.rng.choice([each for each in self.expressions.types if each in ORDERED])

    def _element(self, type_, rest=()):
        """The iteration's part of a new array."""
        indices = self.rng.sample(self.expressions.indices, len(self.expressions.indices))
        known = len(self.storage.arrays)
        array = self.storage.new(type_, (*rest, *(each.width for each in indices)))
        del self.storage.arrays[known:]
        bounds = array.bounds
        subscripts = [f"{low}:{high}" for low, high in bounds[: len(rest)]]
        pairs = zip(indices, bounds[len(rest) :], strict=True)
        subscripts += [plus(index.name, low - index.low) for index, (low, _) in pairs]
        return array.pattern.format(listed(subscripts))

    def _variable(self, type_, specifier, shape=""):
        """With a specifier its value lasts, and is digested."""
        name = self.storage.fresh("t")
        entity = Entity(name, [f"{TYPES[type_].declaration} :: {name}{shape}"])
        if specifier:
            self.specifiers.append(f" {specifier.format(name)}")
            entity.set_up, entity.digest = [f"{name} = 3"], [f"call digest_{type_}([{name}], 1)"]
            self.after += [f"!plain {name} = 3\n"] * specifier.startswith("local")
        self.storage.entities.append(entity)
        return name

    def _own(self, type_, shape=""):
        is_specified = self.may_specify and self.rng.random() < 0.5
        return self._variable(type_, "local({})" * is_specified, shape)

    def _assignment(self, rest):
        type_ = self.rng.choice(self.expressions.types)
        return node(f"{self._element(type_, rest)} = {{}}\n", self._value(type_, rest))

    def _scalar(self, _):
        own = self._own(type_ := self._type())
        return node(f"{own} = {{}}\n{self._element(type_)} = {own} + 1\n", self._value(type_))

    def _scratch(self, _):
        own = self._own(type_ := self._type(), "(2)")
        lines = f"{own} = {{}}\n{own}(2) = {{}}\n{self._element(type_)} = {own}(1) - {own}(2)\n"
        return node(lines, self._value(type_), self._value(type_))

    def _branch(self, _):
        own = self._own(type_ := self._type())
        arms = f"if ({{}}) then\n{own} = {{}}\nelse\n{own} = 2\nend if\n"
        return node(f"{arms}{self._element(type_)} = {own}\n", self._test(), self._value(type_))

    def _inner_loop(self, _):
        own, trip = self._own(type_ := self._type()), self._own("int")
        loop = f"do {trip} = 1, 3\n{own} = {own} + {trip}\nend do\n"
        return node(f"{own} = {{}}\n{loop}{self._element(type_)} = {own}\n", self._value(type_))

    def _cycle(self, _):
        return node("if ({}) cycle\n", self._test(), is_optional=True)

    def _accumulation(self, _):
        element = self._element(type_ := self._type())
        return node(f"{element} = {element} + ({{}})\n", self._value(type_))

    def _initialised(self, _):
        own = self._variable(type_ := self._type(), "local_init({})")
        lines = f"!plain {own} = 3\n{own} = {own} + ({{}})\n{self._element(type_)} = {own}\n"
        return node(lines, self._value(type_))

    def _reduction(self, _):
        if self.rng.random() < 0.5:
            total = self._variable("int", "reduce(+:{})")
            return node(f"{total} = {total} + ({{}})\n", self._value("int"))
        most = self._variable(type_ := self._type(), "reduce(max:{})")
        return node(f"{most} = max({most}, {{}})\n", self._value(type_))
