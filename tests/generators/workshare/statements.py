"""The statements of a construct."""

from dataclasses import replace

from tests.generators.workshare.concurrent import Concurrent
from tests.generators.workshare.designators import Designators, Growing, Index, grows
from tests.generators.workshare.expressions import Expressions, bounded, random_types
from tests.generators.workshare.support import ORDERED
from tests.generators.workshare.tree import Node, node

_LARGEST_STORED = 20000


class Statements:
    def __init__(self, rng, storage, shape):
        self.rng, self.storage, self.shape = rng, storage, shape
        self.designators = Designators(rng, storage)
        self.expressions = Expressions(rng, self.designators, random_types(rng))
        self.expressions.shape = shape

    def any(self):
        kinds = [self._array] * 9 + [self._where] * 3 + [self._forall] * 3 + [self._scalar] * 3
        kinds += [self._location, self._bound, self._permute]
        if not self.storage.on_device:
            kinds += [self._reallocation] * 3 + [self._exclusive]
        return self.rng.choice(kinds)()

    def bare(self, *, may_specify, is_repeated):
        """For share-arrays. What is repeated may not change a bound or a shape."""
        if self.rng.random() < 0.35:
            parts = self.rng, self.storage, self.expressions, self._some_shape()
            return Concurrent(*parts, may_specify=may_specify).loop()
        kinds = [self._array] * 3 + [self._where, self._forall, self._scalar]
        made = (self.rng.choice(kinds) if is_repeated else self.any)()
        text, chance = str(made), self.rng.random()
        if chance < 0.15 and text.count("\n") == 1:
            return node("if (one > 0) {}", made, is_optional=True)
        if chance > 0.85 and "!$omp" not in text and not is_repeated:
            return node("!$acc kernels\n{}!$acc end kernels\n", made, is_optional=True)
        return made

    def _statement(self, pattern, *children):
        sort = ("statement", self.expressions.indices)
        return node(pattern + "\n", *children, sort=sort, is_optional=True)

    def _some_shape(self):
        rng, shape = self.rng, self.shape
        related = [shape[::-1], shape[1:] or shape, tuple(max(each - 1, 0) for each in shape)]
        return shape if rng.random() < 0.85 else rng.choice(related)

    def _depth(self):
        return self.rng.choice([0, 1, 1, 1, 1, 2, 2, 3])

    def _stored(self, value):
        value = bounded(value, _LARGEST_STORED)
        self.storage.largest = max(self.storage.largest, min(value.bound, _LARGEST_STORED))
        return value

    def _assignment(self, shape, type_=None):
        rng, expressions = self.rng, self.expressions
        type_ = type_ or rng.choice(expressions.types)
        target = self.designators.variable(type_, shape, expressions.indices)
        if type_ in ORDERED and rng.random() < 0.1:
            type_ = rng.choice(ORDERED)
        value = expressions.value(type_, shape if rng.random() < 0.9 else (), self._depth())
        return self._statement("{} = {}", str(target), self._stored(value))

    def _array(self):
        return self._assignment(self._some_shape())

    def _scalar(self):
        type_ = self.rng.choice(self.expressions.types)
        if type_ in ("text", "point") or self.rng.random() < 0.3:
            return self._assignment((), type_)
        return self._reduction(self.expressions.reduction, type_, ())

    def _location(self):
        return self._reduction(self.expressions.location, "int", (len(self.shape),))

    def _reduction(self, production, type_, shape):
        value = replace(production(type_, shape, self._depth() - 1), sort=(type_, shape))
        target = self.designators.variable(type_, shape)
        return self._statement("{} = {}", str(target), self._stored(value))

    def _bound(self):
        """A new value for a variable that sections use."""
        if self.rng.random() < 0.3:
            self.storage.held = [value + 1 for value in self.storage.held[::-1]]
            self.designators.forget()
            return self._statement("held = held(2:1:-1) + 1")
        name = self.rng.choice([*self.storage.integers])
        value = self.storage.integers[name] + self.rng.choice([-1, 1, 2])
        text = self.designators.number(value, "any")
        self.storage.integers[name] = value
        self.designators.forget()
        return self._statement(f"{name} = {text}")

    def _permute(self):
        v, size = self.storage.permutation(self.shape[0], self.shape[0] + 1)
        forms = [f"{v} = {v}({v})", f"{v}({v}) = {v}({size}:1:-1)", f"{v} = cshift({v}, 1)"]
        forms += [f"forall (i = 1:{size}) {v}({v}(i)) = i"]
        return self._statement(self.rng.choice(forms))

    def _reallocation(self):
        rng, storage, shape = self.rng, self.storage, self._some_shape()
        movable = [each for each in storage.arrays if each.may_move and each.rank == len(shape)]
        if movable and rng.random() < 0.85:
            array = rng.choice(movable)
        else:
            array = storage.unallocated(rng.choice(self.expressions.types), len(shape))
        value = self._stored(self.expressions.value(array.type, shape, self._depth()))
        if array.extents != shape:
            lows = value.lows or (1,) * len(shape)
            array.lows = tuple(low if size else 1 for low, size in zip(lows, shape, strict=True))
            array.extents = shape
            self.designators.forget()
        if array not in storage.arrays:
            storage.arrays.append(array)
        return self._statement(f"{array.name} = {{}}", value)

    def _exclusive(self):
        if self.rng.random() < 0.5:
            return self._statement("!$omp critical\n{}!$omp end critical", self._array())
        name = self.storage.scalar("int")
        self.storage.largest += 1
        return self._statement(f"!$omp atomic\n{name} = {name} + 1")

    def _mask(self, shape):
        return self.expressions.value("logical", shape, self.rng.choice([0, 0, 1, 2]))

    def _where(self, shape=None, depth=0):
        rng, shape = self.rng, shape or self._some_shape()
        if not depth and rng.random() < 0.1:  # evaluating a masked element would trap
            indices = self.expressions.indices
            target, divisor = (self.designators.variable("int", shape, indices) for _ in range(2))
            return self._statement(f"where ({divisor} /= 0) {target} = 9/{divisor}")
        if rng.random() < 0.35:
            return self._statement(
                "where ({}) {}", self._mask(shape), _action(self._assignment(shape))
            )
        arms = [node("where ({})\n{}", self._mask(shape), self._arm(shape, depth))]
        while rng.random() < 0.25:
            mask, arm = self._mask(shape), self._arm(shape, depth)
            arms.append(node("elsewhere ({})\n{}", mask, arm, is_optional=True))
        if rng.random() < 0.5:
            arms.append(node("elsewhere\n{}", self._arm(shape, depth), is_optional=True))
        return self._statement("{}end where", Node(tuple(arms)))

    def _arm(self, shape, depth):
        nests = [depth < 2 and self.rng.random() < 0.2 for _ in range(self.rng.choice([1, 1, 2]))]
        return Node(
            tuple(self._where(shape, depth + 1) if it else self._assignment(shape) for it in nests)
        )

    def _forall(self, shape=None):
        """Indices take over some extents of the shape, and its statements have the rest."""
        rng, expressions = self.rng, self.expressions
        outer, rest, triplets = expressions.indices, [*(shape or self._some_shape())], []
        indices = []
        for name in "ijlh"[len(outer) :][: rng.randint(1, len(rest))]:
            count = rest.pop(rng.choice([0, -1]))
            index, bounds = expressions.index(name, count)
            if outer and outer[0].width < 70 and rng.random() < 0.3:  # a triangle
                index = Index(name, outer[0].low, outer[0].high)
                ends = [(index.low, outer[0].name), (outer[0].name, index.high)]
                bounds = rng.choice(ends)
            indices.append(index)
            triplets.append(f"{name} = {':'.join(map(str, bounds))}")
        expressions.indices = (*outer, *indices)
        if rest and indices[0].width < 70 and rng.random() < 0.1:
            rest[0] = Growing(indices[0])
        mask = node(", {}", self._mask(()), is_optional=True) if rng.random() < 0.3 else ""
        header, rest = node(f"forall ({', '.join(triplets)}{{}})", mask), tuple(rest)
        if rng.random() < 0.45:
            pattern, body = "{} {}", _action(self._assignment(rest))
        else:
            items = tuple(self._indexed(rest) for _ in range(rng.choice([1, 2, 2, 3])))
            pattern, body = "{}\n{}end forall", Node(items)
        expressions.indices = outer
        return self._statement(pattern, header, body)

    def _indexed(self, shape):
        can_nest = shape and not grows(shape)
        kinds = [self._assignment] * 2 + [self._where] * bool(shape)
        return self.rng.choice(kinds + [self._forall] * 2 * bool(can_nest))(shape)


def _action(assignment):
    """As the one statement of a WHERE or FORALL statement."""
    return Node(assignment.parts[:-1])
