"""One seed, one program: a subroutine that sets its variables up, runs a construct, and digests."""

import random
import re
import textwrap
from dataclasses import dataclass, replace
from math import prod

from tests.generators.workshare.expressions import random_shape
from tests.generators.workshare.statements import Statements
from tests.generators.workshare.storage import Storage
from tests.generators.workshare.tree import Node

# The directives around the call of the procedure, if any, and around the statements in it.
FORMS = {
    "host": [
        *[((), ("parallel workshare",))] * 3,
        *[((), ("parallel", "workshare"))] * 2,
        *[(("parallel",), ("workshare",))] * 2,
    ],
    "target": [
        *[((), ("target teams workdistribute",))] * 2,
        ((), ("target", "teams", "workdistribute")),
        *[((), ("target", "parallel workshare"))] * 2,
    ],
    "offload": [((), ("parallel workshare",))],
    # For share-arrays. The orphaned construct assigns locals.
    "bare": [*[((), ())] * 6, (("parallel", "single"), ()), ((), ("workshare",))],
    "bare-offload": [*[((), ())] * 7, (("parallel", "single"), ())],
    "bare-resident": [((), ())],
}
_LARGE = 256  # elements; share-arrays leaves what is declared smaller
_BREAKS = (
    "!$omp end workshare\n!$omp workshare\n",
    "!$omp end workshare nowait\n!$omp barrier\n!$omp workshare\n",
)


@dataclass(frozen=True)
class Case:
    number: int
    body: Node
    entities: tuple
    outer: tuple
    inner: tuple
    has_procedure: bool
    lists_shared: bool
    nowait: bool
    is_repeated: bool = False

    def simpler(self):
        bodies = {str(body): body for body in self.body.simpler()}
        return [replace(self, body=bodies[text]) for text in sorted(bodies, key=len) if text]

    def text(self):
        used = self._used()
        dummies = [each for each in used if each.dummy]
        work, procedure = self._construct(used), []
        if self.has_procedure:
            header = f"subroutine work({', '.join(each.name for each in dummies)})"
            procedure = ["contains", header, *(e.dummy for e in dummies), *work, "end subroutine"]
            work = _enclosed(self.outer, [f"call work({', '.join(e.actual for e in dummies)})"])
        work = ["do trip = 1, 3", *work, "end do"] if self.is_repeated else work
        lines = [
            *(f"subroutine case{self.number}", "use support", "implicit none"),
            "integer :: i, j, l, h, m" + ", trip" * self.is_repeated,
            *(line for each in used for line in each.declare),
            *(line for each in used for line in each.set_up),
            *work,
            *(line for each in used for line in each.digest),
            "print '(i0)', digest",
            *procedure,
            "end subroutine",
        ]
        return f"! case {self.number}\n" + "".join(map(_wrapped, lines))

    def _used(self):
        names, used = {"np", *re.findall(r"\w+", str(self.body).replace("peek", "table"))}, []
        for each in reversed(self.entities):
            if each.name in names:
                used.insert(0, each)
                names.update(
                    re.findall(r"\w+", " ".join([*each.set_up, each.actual, each.selector]))
                )
        return used

    def _construct(self, used):
        lines = _enclosed(self.inner, str(self.body).splitlines())
        variables = [each.name for each in used if each.name != "np"]
        scalars = [each.name for each in used if each.is_scalar]
        selected = [each for each in used if each.selector]
        first, last = (self.inner or [""])[0], (self.inner or [""])[-1]
        if first.startswith("target"):
            lines[0] += f" map(tofrom: {', '.join(scalars)})" * bool(scalars)
        elif first.startswith("parallel") and self.lists_shared and not selected:
            lines[0] += f" default(none) shared({', '.join([*variables, *'ijlhm'])})"
        if self.nowait and last == "workshare":
            lines[-len(self.inner)] += " nowait"
        for each in reversed(selected):
            lines = [f"associate ({each.name} => {each.selector})", *lines, "end associate"]
        return lines


def generate(seed, mode="host"):
    rng = random.Random(seed)
    outer, inner = rng.choice(FORMS[mode])
    has_procedure = bool(outer) or rng.random() < 0.2
    shape = random_shape(rng, rng.choice([1, 1, 1, 2, 2, 2, 3, 4]))
    is_repeated = mode == "bare-resident"
    while mode.startswith("bare") and prod(shape) < _LARGE and (is_repeated or rng.random() < 0.9):
        shape = random_shape(rng, len(shape))
    storage = Storage(rng, shape[0], has_dummies=has_procedure, on_device=mode == "target")
    statements, body = Statements(rng, storage, shape), []
    for _ in range(rng.choice([1, 1, 2, 2, 3, 4])):
        if not inner:
            # `!plain` lines count for a whole case.
            may_specify = not any("do concurrent" in str(each) for each in body)
            body.append(statements.bare(may_specify=may_specify, is_repeated=is_repeated))
            continue
        if body and inner[-1] == "workshare" and rng.random() < 0.15:
            body.append(Node((rng.choice(_BREAKS),), is_optional=True))
        body.append(statements.any())
    if mode == "bare" and inner and re.search(r"(?:ends|reversed)\(", str(body)):
        inner = ("parallel", *inner)  # an orphan keeps its text, which gfortran rejects with those
    choices = has_procedure, rng.random() < 0.15, rng.random() < 0.3, is_repeated
    return Case(seed, Node(tuple(body)), tuple(storage.entities), outer, inner, *choices)


def _enclosed(directives, lines):
    opening = [f"!$omp {name}" for name in directives]
    return [*opening, *lines, *(f"!$omp end {name}" for name in reversed(directives))]


def _wrapped(line):
    pieces = textwrap.wrap(line, 100, break_long_words=False, break_on_hyphens=False)
    return (" &\n!$omp " if line.startswith("!$omp") else " &\n  ").join(pieces) + "\n"
