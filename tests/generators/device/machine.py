"""Follow a program's data environments, to tell whether OpenMP defines what it prints.

Values are not computed. The host's copy is always defined: nothing undefined may be copied back.
Beyond the standard's rules, it rejects what one of the runtimes is known to get wrong.
"""

from collections import defaultdict
from dataclasses import dataclass, field

from tests.generators.device.model import HOST, MACROS, TESTS, THROWS, WHOLE, Item


class Invalid(Exception):
    pass


def demand(condition):
    if not condition:
        raise Invalid


def is_valid(program):
    try:
        for macros in range(len(MACROS) if program.has_macros else 1):
            for flag in (0, 1):
                Machine(program, macros, flag).run_to_end()
    except Invalid:
        return False
    return True


@dataclass(eq=False)
class Mapping:
    span: frozenset
    references: int = 0
    defined: set = field(default_factory=set)
    regions: int = 0  # how many of the references belong to open regions
    is_structured: bool = False  # a region made it


class Machine:
    def __init__(self, program, macros, flag):
        self.program, self.macros = program, macros
        self.settings = {"flag": flag, "dev": 0, "default": 0}
        self.storage = {each: each.other or each for each in program.variables}
        self.present = defaultdict(list)  # mappings, by device and storage
        # A descriptor or a pointer on the device, by device and name: a mapping for each reference.
        self.attached = defaultdict(list)
        self.pending = set()  # storage that a deferred task may be using
        self.nests = []
        self.leaving, self.level = None, 0

    def run_to_end(self):
        self.run(self.program.main.body)
        demand(not self.pending)
        demand(all(it.defined == it.span for each in self.present.values() for it in each))

    def run(self, body):
        for statement in body:
            if not self.leaving:
                getattr(self, type(statement).__name__.lower())(statement)

    def compute(self, statement):
        operands, where = statement.operands, statement.where
        storage = {role: self.storage[each] for role, each in operands.items()}
        for one, other in ("xw", "rs"):
            demand(one not in storage or storage[one] is not storage.get(other))
        self.touch(operands.values(), where)
        if where and (device := self.device(where)) != HOST:
            self.launch(statement, device)
        else:
            demand("addresses" not in statement.form.traits)

    def launch(self, kernel, device):
        arrays = {role: each for role, each in kernel.operands.items() if each.is_array}
        named = [item.variable for item in kernel.items]
        unnamed = dict.fromkeys(each for each in arrays.values() if each not in named)
        implied = (self.implied(each, device, kernel) for each in unnamed)
        items = [*kernel.items, *filter(None, implied)]
        self.enter(items, device)
        for role, variable in sorted(arrays.items(), key=lambda pair: pair[0] == "x"):
            mapping = self.find(variable, kernel.span, device)
            demand(mapping)
            if role == "x" and "updates" not in kernel.form.traits:
                mapping.defined |= kernel.span
            demand(kernel.span <= mapping.defined)
        self.leave(items, device)

    def implied(self, variable, device, kernel):
        """The map, if any, of an array that a kernel uses and no clause names."""
        mappings = self.present[device, self.storage[variable]]
        if variable.has("pointer") or "addresses" in kernel.form.traits:
            demand(len(mappings) == 1 and 0 in mappings[0].span)
            demand(not variable.has("attached") or self.attached[device, variable])
            self.find(variable, kernel.span, device)
            return None
        is_part = len(mappings) == 1 and not variable.has("attached")
        return Item(variable, mappings[0].span if is_part else WHOLE, "tofrom")

    def transfer(self, statement):
        items, device = statement.items, self.device(statement.where)
        self.touch((item.variable for item in items), statement.where)
        if device == HOST:
            return
        if statement.name == "enter data":
            self.enter(items, device)
        elif statement.name == "exit data":
            self.leave(items, device, is_dynamic=True)
        else:
            self.check_together(items, device)
            for item in items:
                if mapping := self.find(item.variable, item.span, device):
                    self.copy(item, mapping, item.motion)

    def region(self, statement):
        items, device = statement.items, self.device(statement.where)
        variables = [item.variable for item in items]
        self.touch(variables)
        if device == HOST:
            before = self.settings["default"]
            self.run(statement.body)
            # clang ends a region on the default device of that moment.
            demand(before != HOST or self.settings["default"] == HOST)
            return
        mappings = self.enter(items, device)
        for mapping in mappings:
            mapping.is_structured |= mapping.references == 1
            mapping.regions += 1
        self.run(statement.body)
        self.touch(variables)
        if not statement.where.device and (now := self.settings["default"]) != device:
            demand(not any(self.present[now, self.storage[each]] for each in variables))
        for item, mapping in zip(items, mappings, strict=True):
            mapping.regions -= 1
            demand(self.find(item.variable, item.span, device) in (mapping, None))
        self.leave(items, device)

    def branch(self, statement):
        self.run(statement.body if self.holds(statement.test) else statement.otherwise)

    def nest(self, statement):
        traits = statement.form.traits
        self.nests.append(traits)
        for _ in range(4 if "steps" in traits else 2 if "loop" in traits else 1):
            self.run(statement.body)
            if "loop" in traits and self.leaving in ("break", "continue"):
                jump, self.leaving = self.leaving, None
                if jump == "break":
                    break
        self.nests.pop()
        if "try" in traits and self.leaving in THROWS:
            self.leaving = None
        demand("team" not in traits or not self.pending)

    def jump(self, statement):
        if self.holds(statement.flag):
            self.leaving = statement.name

    def setting(self, statement):
        demand(not self.pending and not (statement.name == "default" and self.inside("team")))
        self.settings[statement.name] = statement.value

    def pointing(self, statement):
        self.point(statement.pointer, self.storage[statement.target])

    def swap(self, statement):
        one, other = self.storage[statement.one], self.storage[statement.other]
        self.point(statement.one, other)
        self.point(statement.other, one)

    def point(self, pointer, storage):
        demand(not self.pending and not any(self.attached[each, pointer] for each in (0, 1)))
        for device in (0, 1):  # clang evaluates a region's items again at its end
            demand(not any(each.regions for each in self.present[device, self.storage[pointer]]))
        self.storage[pointer] = storage

    def wait(self, _):
        demand(not self.inside("detached"))
        self.pending.clear()

    def call(self, statement):
        if statement.is_recursive and self.level > 1:
            return
        parameters, is_first = statement.procedure.parameters, not statement.is_recursive
        demand(not self.pending)
        actual = [self.storage[each] for each in statement.arguments]
        if any(each.has("exclusive") for each in parameters):
            demand(len(set(actual)) == len(actual))
        before = {each: self.storage.get(each) for each in parameters}
        names = [(device, each) for device in (0, 1) for each in parameters]
        attached = {key: self.attached.pop(key, []) for key in names}
        self.storage |= zip(parameters, actual, strict=True)
        level, self.level = self.level, 1 if is_first else 2
        self.run(statement.procedure.body)
        demand(not self.pending and not any(self.attached[key] for key in names))
        self.storage |= before
        self.attached |= attached
        self.leaving, self.level = None, level

    def inside(self, trait):
        return any(trait in traits for traits in self.nests)

    def holds(self, test):
        return TESTS[test][self.macros] if test in TESTS else test == self.settings["flag"]

    def device(self, where):
        if not all(self.holds(test) for test in (where.flag, *where.tests) if test is not None):
            return HOST
        name = where.device or "default"
        return self.settings[name] if name in self.settings else int(name)

    def touch(self, variables, where=None):
        storage = {self.storage[each] for each in variables}
        demand(not storage & self.pending)
        if where and where.nowait:
            self.pending |= storage

    def find(self, variable, span, device):
        """The mapping that holds the span. It is an error if only a part is present."""
        found = [each for each in self.present[device, self.storage[variable]] if each.span & span]
        demand(all(span <= each.span for each in found))
        mapping = found[0] if found else None
        demand(all(each is mapping for each in self.attached[device, variable]))
        return mapping

    def check_together(self, items, device):
        demand(len({self.storage[item.variable] for item in items}) == len(items))
        # Once a member of a structure is present, no other can be added, nor one go alone.
        for group in {item.variable.kind["group"] for item in items} - {""}:
            members = [each for each in self.program.variables if each.kind["group"] == group]
            there = {each for each in members if self.present[device, self.storage[each]]}
            demand(not there or there == {item.variable for item in items} & {*members})

    def copy(self, item, mapping, direction):
        if direction == "to":
            mapping.defined |= item.span
        demand(item.span <= mapping.defined)

    def enter(self, items, device):
        self.check_together(items, device)
        mappings = []
        for item in items:
            variable = item.variable
            if not (mapping := self.find(variable, item.span, device)):
                demand("to" in item.motion or not variable.has("copied"))
                mapping = Mapping(item.span)
                self.present[device, self.storage[variable]].append(mapping)
            mapping.references += 1
            if "to" in item.motion and (mapping.references == 1 or "always" in item.motion):
                self.copy(item, mapping, "to")
            if variable.has("attached"):
                self.attached[device, variable].append(mapping)
            mappings.append(mapping)
        return mappings

    def leave(self, items, device, is_dynamic=False):
        self.check_together(items, device)
        for item in items:
            variable = item.variable
            if not (mapping := self.find(variable, item.span, device)):
                continue
            if not (is_dynamic and variable.has("stuck")):
                del self.attached[device, variable][-1:]
            mapping.references = 0 if item.motion == "delete" else mapping.references - 1
            if "from" in item.motion and (not mapping.references or "always" in item.motion):
                self.copy(item, mapping, "from")
            if not mapping.references:
                # libgomp looks at a region's mappings at its end, and keeps only its own alive.
                demand(mapping.regions <= mapping.is_structured)
                self.present[device, self.storage[variable]].remove(mapping)
