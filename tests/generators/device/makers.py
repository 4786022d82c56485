"""Grow a valid program from a seed."""

import re
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial

from tests.generators.device import model
from tests.generators.device.machine import is_valid
from tests.generators.device.model import HIGH, HOST, LOW, TESTS, WHOLE, Item, Text, Where, filled

# How often each maker is tried, unless a focus says otherwise.
_WEIGHTS = {
    **{"host": 5, "kernel": 4, "spill": 0, "hoist": 0, "workshare": 0, "device_workshare": 0},
    **{"enter": 2, "exit": 1, "update": 1.5, "allocation": 0.7, "region": 2, "output_region": 0.5},
    **{"upload": 0, "deferred": 0.6, "by_address": 0.3, "setting": 1, "pointing": 0.5},
    **{"branch": 1.5, "nest": 1, "jump": 0.5, "call": 1.5, "recursion": 2},
    **{"time_loop": 0, "swap": 0},
}
_INTRINSICS = ("size", "min", "max", "int", "real", "lbound", "ubound", "kind", "merge", "dble")
_BRIEF = ["host", "transient"]  # traits of what no data directive may name
_CHOICE = re.compile(r"<<((?:(?!<<).)*?)>>", re.DOTALL)


class Unsuited(Exception):
    """The maker has nothing for this place."""


@dataclass(frozen=True)
class Place:
    body: list
    procedure: model.Procedure
    jumps: tuple = ("return",)
    loops: int = 0
    depth: int = 0


def places(program):
    found = [Place(each.body, each) for each in program.procedures()]
    for place in found:
        for statement in place.body:
            traits = statement.form.traits if isinstance(statement, model.Nest) else ()
            is_closed = isinstance(statement, model.Region) or {"team", "closed"} & {*traits}
            jumps = ("break", "continue") * ("loop" in traits) + place.jumps * (not is_closed)
            jumps += model.THROWS * ("try" in traits)
            inner = partial(Place, jumps=jumps, loops=place.loops + ("loop" in traits))
            found += [
                inner(body, place.procedure, depth=place.depth + 1)
                for body in model.bodies(statement)
            ]
    return found


def grown(rng, number, language, weights, opening):
    """`opening` names the maker of the first statements, which give a pass something to do."""
    maker = Maker(rng, number, language)
    weights = _WEIGHTS | weights
    while not any(maker.add(opening) for _ in range(20)):  # its variables may not suit
        maker = Maker(rng, number, language)
    for _ in range(rng.randint(4, 16)):
        name = rng.choices([*weights], [*weights.values()])[0]
        any(maker.add(name) for _ in range(3))
    return maker.program


class Maker:
    """Each maker returns statements for `self.place`."""

    def __init__(self, rng, number, language):
        self.rng, self.language, self.count = rng, language, 0
        self.variables = []
        self.declare(language.arrays, rng.randint(3, 5), is_array=True)
        self.declare(language.scalars, rng.randint(2, 3), is_array=False)
        main = model.Procedure("work", "main", [], self.variables, saves=False)
        self.program = model.Program(number, language, self.variables, main, self.chance(0.3))
        self.favourite = rng.choice(self.variables[:3])
        self.place = None

    def add(self, name):
        everywhere = places(self.program)
        self.place = self.rng.choices(everywhere, [len(it.body) + 1 for it in everywhere])[0]
        try:
            statements = getattr(self, name)()
        except Unsuited:
            return False
        body = self.place.body
        at = self.rng.randint(0, len(body))
        body[at:at] = statements
        if is_valid(self.program):
            return True
        del body[at : at + len(statements)]
        return False

    def chance(self, share):
        return self.rng.random() < share

    def pick(self, choices):
        if not (choices := list(choices)):
            raise Unsuited
        return self.rng.choice(choices)

    def weighted(self, entries):
        if not entries:
            raise Unsuited
        return self.rng.choices(entries, [each["weight"] or 1 for each in entries])[0]

    def fresh(self, stem):
        self.count += 1
        return f"{stem}{self.count}"

    def chosen(self, text):
        """The text with the language's fragments put in, and one of each `<<a|b>>` taken."""
        fragments = self.language.fragments
        text = filled(text, **fragments["macros"]) if self.program.has_macros else text
        text = filled(text, **fragments["plain"])
        while match := _CHOICE.search(text):
            text = text[: match.start()] + self.pick(match[1].split("|")) + text[match.end() :]
        return text

    def declare(self, kinds, count, is_array):
        mine = []
        while len(mine) < count:
            is_alike = mine and self.chance(0.25)  # so that they share a block or a structure
            kind = mine[-1].kind if is_alike else self.weighted(kinds)
            others = [each for each in mine if each.has(kind["names"]) and not each.other]
            # Two in each program have storage of their own, and can go to the device.
            if (kind["names"] and not others) or (len(mine) < 2 and kind["names"]):
                continue
            name = self.fresh("a" if is_array else "s")
            if "misnamed" in kind.traits:
                name = _INTRINSICS[(self.count + self.rng.randrange(2) * 5) % len(_INTRINSICS)]
            mine.append(model.Variable(name, kind, is_array, self.pick(others or [None])))
        if not is_array:
            # Scalars and arrays meet in a common block or a structure more often than by chance.
            groups = {each.kind.name for each in self.variables} & {
                "common",
                "member",
                "shared_with_contained",
            }
            mine += [
                model.Variable(self.fresh("s"), it, False) for it in kinds if it.name in groups
            ]
        self.variables += mine

    def variable(self, is_array=True, without=()):
        found = [each for each in self.place.procedure.visible if each.is_array == is_array]
        found = [each for each in found if not each.kind.traits & {*without}]
        return self.favourite if self.favourite in found and self.chance(0.2) else self.pick(found)

    def span(self):
        return WHOLE if self.chance(0.8) else self.pick((LOW, HIGH))

    def item(self, variable, motion, span=None):
        span = span or self.span()
        if not variable.is_array or variable.has("whole"):
            return Item(variable, WHOLE, motion)
        is_bare = span == WHOLE and not variable.has("sections") and self.chance(0.6)
        return Item(variable, span, motion, "" if is_bare else self.pick("nm"))

    def items(self, *motions, is_updated=False):
        count, without = self.pick((1, 1, 2, 2, 3)), _BRIEF + ["never_updated"] * is_updated
        found = [self.variable(True, without) for _ in range(count)]
        if self.chance(0.15):
            found.append(self.variable(False, without))
        return tuple(self.item(each, self.pick(motions)) for each in dict.fromkeys(found))

    def where(self):
        tests = ()
        if self.program.has_macros and self.chance(0.2):
            test = self.pick(each for each in TESTS if any(TESTS[each]))
            tests = test, self.pick(each for each in TESTS if TESTS[each] == TESTS[test])
        flag = self.pick((0, 1)) if self.chance(0.12) else None
        return Where(flag, self.pick(("dev", "dev", "0", "1")) * self.chance(0.15), tests)

    def compute(self, trait, on_device, **given):
        form = self.weighted([each for each in self.language.forms if trait in each.traits])
        name = self.fresh("f") + "_@{n}"
        texts = {
            key: filled(self.chosen(form[key]), f=name, k=self.rng.randrange(1, 100))
            for key in ("code", "locals", "routines")
        }
        texts["place"] = form["place"] or self.pick(("near", "far"))
        roles = [
            each for each in Text(texts["code"]).get_identifiers() if each.lower() in "xyzwrst"
        ]
        operands = {}
        for role in dict.fromkeys(map(str.lower, roles)):
            without = ["host"] * on_device + ["constant"] * (role in "xr")
            without += ["unnamed"] * (on_device and role == "r")
            without += ["unlisted"] * bool(re.search(rf"(?m)omp .*@{role}\b", texts["code"]))
            operands[role] = given.get(role) or self.variable(role in "xyzw", without)
        span = given.get("span") or self.span()
        return model.Compute(form, texts, operands, span, self.pick("nm"))

    def launched(self, trait, where=None, **given):
        kernel = self.compute(trait, on_device=True, **given)
        kernel.where, items, clauses = where or self.where(), [], []
        written = [kernel.operands.get(role) for role in "xr"]
        for variable in dict.fromkeys(kernel.operands.values()):
            if variable.has("unnamed"):
                continue
            may_go_unnamed = not variable.has("named")
            if variable.is_array:
                if may_go_unnamed and self.chance(0.3):
                    continue
                motions = ("to", "to", "to", "tofrom", "alloc", "always, to")
                if variable in written:
                    motions = (*["tofrom"] * 6, "from", "from", "to", "alloc", "always, tofrom")
                span = self.pick((WHOLE, kernel.span))
                items.append(self.item(variable, self.pick(motions), span))
            elif variable in written:
                if may_go_unnamed and kernel.bound == "n" and self.chance(0.2):
                    clauses.append("defaultmap(tofrom: scalar)")
                else:
                    items.append(self.item(variable, "tofrom"))
            elif not may_go_unnamed or self.chance(0.3):
                items.append(self.item(variable, self.pick(("to", "to", "always, to"))))
            elif not variable.has("unlisted") and self.chance(0.2):
                clauses.append(f"firstprivate(@{self.role_of(variable, kernel)})")
        kernel.items, kernel.clauses = tuple(items), " ".join(clauses)
        return kernel

    @staticmethod
    def role_of(variable, statement):
        return next(role for role, each in statement.operands.items() if each is variable)

    def host(self):
        return [self.compute("host", on_device=False)]

    def workshare(self):
        return [self.compute("workshare", on_device=False)]

    def kernel(self):
        return [self.launched("kernel")]

    def spill(self):
        return [self.launched("spill")]

    def hoist(self):
        return [self.launched("hoist")]

    def device_workshare(self):
        return [self.launched("device_workshare")]

    def by_address(self):
        """A kernel that is given the device address of an array."""
        variable = self.variable(without=[*_BRIEF, "unlisted"])
        if not variable.has("addressable"):
            raise Unsuited
        kernel = self.compute("addresses", on_device=True, x=variable)
        kernel.where = Where()
        return [model.Region((self.item(variable, "tofrom", WHOLE),), Where(), [kernel])]

    def enter(self):
        items, where = self.items("to", "to", "to", "always, to"), self.where()
        statements = [model.Transfer("enter data", items, where)]
        if self.chance(0.5):
            motions = ("from", "from", "release", "delete", "always, from")
            leaving = tuple(replace(each, motion=self.pick(motions)) for each in items)
            statements += [*self.kernel(), model.Transfer("exit data", leaving, where)]
        return statements

    def exit(self):
        items = self.items("from", "from", "release", "delete", "always, from")
        return [model.Transfer("exit data", items, self.where())]

    def update(self):
        items = self.items(self.pick(("to", "to", "from")), is_updated=True)
        return [model.Transfer("update", items, self.where())]

    def allocation(self):
        items, where = self.items("alloc", is_updated=True), self.where()
        filling = tuple(replace(each, motion="to") for each in items)
        return [
            model.Transfer("enter data", items, where),
            model.Transfer("update", filling, where),
        ]

    def region(self):
        items = self.items("to", "to", "tofrom", "tofrom", "tofrom", "always, tofrom")
        where = self.where()
        kernel = self.launched("kernel", where, x=items[0].variable, span=items[0].span)
        return [model.Region(items, where, [kernel] * self.chance(0.8))]

    def output_region(self):
        item, where = self.item(self.variable(without=_BRIEF), "from"), self.where()
        kernel = self.launched("kernel", where, x=item.variable, span=item.span)
        return [model.Region((item,), where, [kernel])]

    def upload(self):
        """A transfer with host work beside it."""
        kind = self.pick((self.enter, self.enter, self.region, self.region, self.refresh))
        *before, transfer = kind()[: 2 if kind == self.refresh else 1]
        work = [self.compute("long", on_device=False) for _ in range(2)]
        return [*before, work[0], transfer, *work[1:] * self.chance(0.6)]

    def refresh(self):
        items, where = self.items("to", is_updated=True), self.where()
        return [model.Transfer(name, items, where) for name in ("enter data", "update")]

    def deferred(self):
        statement = self.pick((self.kernel, self.kernel, self.update, self.enter))()[0]
        nowait = self.pick(("nowait", "nowait depend(inout: total)"))
        statement.where = replace(statement.where, nowait=nowait)
        return [statement, model.Wait()]

    def setting(self):
        name = self.pick(("flag", "dev", "default", "default"))
        return [model.Setting(name, self.pick((0, 1, 1, HOST) if name == "default" else (0, 1)))]

    def pointing(self):
        visible = self.place.procedure.visible
        pointer = self.pick(each for each in visible if each.has("movable"))
        targets = (each for each in visible if each.has("target") and each.is_array)
        return [model.Pointing(pointer, self.pick(targets))]

    def simple(self):
        return self.pick((self.host, self.kernel, self.update, self.enter, self.exit))()

    def branch(self):
        test = self.pick(TESTS if self.program.has_macros and self.chance(0.7) else (0, 1))
        return [model.Branch(test, self.simple(), [])]

    def nest(self):
        form = self.weighted([each for each in self.language.nests if "steps" not in each.traits])
        if self.place.depth > 1 or ("team" in form.traits and self.place.procedure.saves):
            raise Unsuited
        return [model.Nest(form, self.call() if "detached" in form.traits else self.simple())]

    def time_loop(self):
        """Kernels on the same arrays, with what may stand between them."""
        if self.place.depth > 1:
            raise Unsuited
        x, y = self.variable(without=_BRIEF), self.variable(without=_BRIEF)
        body = self.swap() if self.chance(0.4) else []
        x, y = (body[0].one, body[0].other) if body else (x, y)
        for _ in range(self.pick((1, 1, 2, 3))):
            kernel = self.launched("kernel", Where(), x=x, y=y, z=y, span=WHOLE)
            is_called = self.place.procedure is self.program.main and self.chance(0.25)
            body[:0] = self.call() if is_called else [kernel]
            x, y = self.pick(((x, y), (y, x)))
        for _ in range(self.pick((0, 1, 1, 2))):
            trait, role = self.pick((("host", "x"), *[("host", "y"), ("boundary", "x")] * 2))
            host = self.compute(trait, on_device=False, **{role: self.pick((x, y))})
            jump = model.Jump(
                self.pick(("break", "continue", *self.place.jumps)), self.pick((0, 1))
            )
            between = self.pick((host, jump, *[model.Branch(self.pick((0, 1)), [host], [])] * 2))
            body.insert(self.rng.randint(1, len(body)), between)
        return [model.Nest(self.pick(e for e in self.language.nests if "steps" in e.traits), body)]

    def swap(self):
        taken = {each.other for each in self.variables if each.has("host")}
        able = [each for each in self.place.procedure.visible if each.kind["swap"]]
        one = self.pick(each for each in able if each not in taken)
        alike = (e for e in able if e is not one and e.kind["swap"] == one.kind["swap"])
        return [model.Swap(one, self.pick(each for each in alike if each not in taken))]

    def jump(self):
        return [model.Jump(self.pick(self.place.jumps), self.pick((0, 1)))]

    def call(self):
        """Only the main procedure calls others."""
        *helpers, main = self.program.procedures()
        if self.place.procedure is not main:
            raise Unsuited
        helper = self.pick(helpers) if helpers and self.chance(0.3) else self.procedure()
        arguments = (self.variable(each.is_array, ["constant"]) for each in helper.parameters)
        return [model.Call(helper, tuple(arguments))]

    def procedure(self):
        place = self.pick(("near", "far"))
        visible, parameters = [each for each in self.variables if each.has(place)], []
        if self.chance(0.3) or len({each.is_array for each in visible}) < 2:
            *arrays, scalar = self.language.parameters
            kinds = [self.weighted(arrays)] * 2 + [scalar] * 2
            parameters = [model.Variable(self.fresh("p"), it, it is not scalar) for it in kinds]
            visible = parameters + visible * ("exclusive" not in kinds[0].traits)
        name = self.fresh("step") + "_@{n}"
        procedure = model.Procedure(name, place, parameters, visible, self.chance(0.3))
        outer, self.place = self.place, Place(procedure.body, procedure)
        procedure.body += self.pick((self.simple, self.upload))()
        self.place = outer
        return procedure

    def recursion(self):
        procedure = self.place.procedure
        if not procedure.parameters or self.place.loops:
            raise Unsuited
        first, second, *scalars = procedure.parameters
        return [model.Call(procedure, (second, first, *scalars), is_recursive=True)]


def smaller(program):
    """The valid programs that lack some statements, or have a statement's body in its place."""
    cuts = []
    for index, place in enumerate(places(program)):
        for at, statement in enumerate(place.body):
            cuts += [(size, index, at, []) for size in (8, 4, 2, 1) if at % size == 0]
            if not isinstance(statement, model.Nest) or "loop" not in statement.form.traits:
                cuts += [(1, index, at, body) for body in model.bodies(statement)]
    for size, index, at, rest in sorted(cuts, key=lambda cut: -cut[0]):
        copy, rest = deepcopy((program, rest))
        body = places(copy)[index].body
        if at + size <= len(body):
            body[at : at + size] = rest
            if is_valid(copy):
                yield copy
