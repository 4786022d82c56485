"""Spell a program in its language. The tables give the words, and these classes the layout."""

import textwrap

from tests.generators.device import model
from tests.generators.device.model import HIGH, HOST, LOW, TESTS, filled, walk


def files_of(program):
    """`{name: text}`, in the order of the build."""
    printer = {model.C: CPrinter, model.CXX: CxxPrinter}.get(program.language, FortranPrinter)
    holes = {"n": program.number, "cell": program.cell}
    return {
        name: filled("".join(f"{line}\n" for line in lines if line.strip()), **holes)
        for name, lines in printer(program).files().items()
    }


def indented(lines):
    return [line if line.startswith("#") else f"  {line}" for line in lines]


class Printer:
    sentinel: str
    continuation: str
    first: int  # the index of an array's first element

    def __init__(self, program):
        self.program, self.procedures = program, program.procedures()
        self.procedure, self.loops = None, 0
        self.computes = {
            procedure: [each for each in walk(procedure.body) if isinstance(each, model.Compute)]
            for procedure in self.procedures
        }

    def say(self, phrase, **holes):
        return filled(self.program.language.spelling[phrase], **holes).splitlines()

    def name(self, variable):
        return filled(variable.kind["written"] or "@v", v=variable.name)

    def parts(self, key, variables=None):
        """The lines that the variables' kinds have under `key`, each once."""
        texts = (
            filled(each.kind[key], v=each.name, other=each.other and self.name(each.other))
            for each in (self.program.variables if variables is None else variables)
        )
        return [line for text in dict.fromkeys(texts) for line in text.splitlines()]

    def bounds(self, span, bound):
        low = f"{bound}/2" + " + 1" * self.first if span == HIGH else str(self.first)
        half = f"{bound}/2"
        length = bound if span == model.WHOLE else half
        return {"lo": low, "hi": half if span == LOW else bound, "length": length}

    def section(self, variable, span, bound):
        return self.say("section", v=self.name(variable), **self.bounds(span, bound))[0]

    def item(self, item):
        if item.bound:
            return self.section(item.variable, item.span, item.bound)
        return "".join(self.parts("item", [item.variable])) or self.name(item.variable)

    def clauses(self, items, where, is_update=False, modifier=""):
        motions = {}
        for item in items:
            motions.setdefault(item.motion, []).append(self.item(item))
        clause = "{}({})" if is_update else "map({}: {})"
        words = [clause.format(motion, ", ".join(names)) for motion, names in motions.items()]
        words += [f"if({modifier}flag == {where.flag})"] * (where.flag is not None)
        words += [f"device({where.device})"] * bool(where.device)
        return " ".join(filter(None, [*words, where.nowait]))

    def tested(self, lines, where):
        """Put each directive under the construct's preprocessor test, and fold it."""
        result = []
        for line in lines:
            if not line.lstrip().startswith(self.sentinel):
                result.append(line)
                continue
            pieces = textwrap.wrap(line.strip(), 90, break_long_words=False, break_on_hyphens=False)
            folded = self.continuation.join(pieces).replace("@fold", self.fold).splitlines()
            tests = where.tests if where else ()
            result += [tests[" end " in line], *folded, "#endif"] if tests else folded
        return result

    def block(self, body):
        return [line for each in body for line in getattr(self, type(each).__name__.lower())(each)]

    def around(self, text, body, **holes):
        before, after = filled(text, **holes).split("@body\n")
        return before.splitlines(), indented(self.block(body)), after.splitlines()

    def compute(self, statement):
        holes = self.bounds(statement.span, statement.bound)
        for role, variable in statement.operands.items():
            holes[role] = holes[role.upper()] = self.name(variable)
            if statement.span != model.WHOLE or statement.bound == "m" or variable.has("sections"):
                holes[role.upper()] = self.section(variable, statement.span, statement.bound)
        code = statement.texts["code"]
        if statement.where:
            clauses = self.clauses(statement.items, statement.where, modifier="target: ")
            code = filled(code, clauses=f"{clauses} {statement.clauses}")
        return self.tested(filled(code, **holes).splitlines(), statement.where)

    def transfer(self, statement):
        clauses = self.clauses(statement.items, statement.where, statement.name == "update")
        return self.tested([f"{self.sentinel} target {statement.name} {clauses}"], statement.where)

    def region(self, statement):
        text, where = self.program.language.spelling["region"], statement.where
        clauses = self.clauses(statement.items, where)
        before, body, after = self.around(text, statement.body, clauses=clauses)
        return [*self.tested(before, where), *body, *self.tested(after, where)]

    def branch(self, statement):
        then, otherwise = self.block(statement.body), self.block(statement.otherwise)
        if statement.test in TESTS:
            return [statement.test, *then, *["#else", *otherwise] * bool(otherwise), "#endif"]
        otherwise = [*self.say("else"), *indented(otherwise)] * bool(otherwise)
        opening = self.say("if", flag=statement.test)
        return [*opening, *indented(then), *otherwise, *self.say("end_if")]

    def nest(self, statement):
        self.loops += 1
        parts = self.around(statement.form["code"], statement.body, counter=f"k{self.loops}")
        self.loops -= 1
        return [line for part in parts for line in part]

    def jump(self, statement):
        is_last = statement.name == "return" and self.procedure is self.program.main
        return self.say("finish" if is_last else statement.name, flag=statement.flag)

    def setting(self, statement):
        if statement.value == HOST:
            return self.say("default_host")
        phrase = "default" if statement.name == "default" else "assign"
        return self.say(phrase, v=statement.name, value=statement.value)

    def pointing(self, statement):
        return self.say("point", v=self.name(statement.pointer), other=self.name(statement.target))

    def swap(self, statement):
        phrase, names = statement.one.kind["swap"], (statement.one, statement.other)
        return self.say(phrase, **dict(zip(("v", "other"), map(self.name, names), strict=True)))

    def wait(self, _):
        return [f"{self.sentinel} taskwait"]

    def call(self, statement):
        arguments = "".join(f"{self.argument(each)}, " for each in statement.arguments)
        phrase = "recurse" if statement.is_recursive else "call"
        return self.say(phrase, f=statement.procedure.name, arguments=arguments)

    def statements(self, procedure):
        self.procedure = procedure
        return self.block(procedure.body)

    def locals(self, procedure):
        texts = dict.fromkeys(each.texts["locals"] for each in self.computes[procedure])
        return [*self.say("locals"), *(line for text in texts for line in text.splitlines())]

    def routines(self, place):
        """The device routines for the file of the main procedure ("near"), or for the other."""
        return [
            line
            for procedure, computes in self.computes.items()
            for each in computes
            if place == ("far" if procedure.place == "far" else each.texts["place"])
            for line in each.texts["routines"].splitlines()
        ]

    def each_owner(self, phrase):
        """A line for each variable that has storage of its own."""
        owners = [each for each in self.program.variables if not each.other]
        return [
            line
            for at, each in enumerate(owners, 1)
            if phrase != "fill" or not each.has("constant")
            for line in self.say(
                f"{phrase}_{'array' if each.is_array else 'scalar'}", v=self.name(each), k=at
            )
        ]

    def structures(self, key):
        """The types that have members of some kinds; `key` says which phrase to give for each."""
        names = dict.fromkeys(each.kind["structure"] for each in self.program.variables)
        lines = []
        for name in filter(None, names):
            mine = [each for each in self.program.variables if each.kind["structure"] == name]
            members = "\n".join(indented(self.parts("member", mine)))
            lines += self.say(key, v=name, members=members)
        return lines

    def helpers(self, place):
        chosen = (each for each in self.procedures if each.place == place)
        return [line for each in chosen for line in self.helper(each)]


class CPrinter(Printer):
    sentinel, continuation, fold, first = "#pragma omp", " \\\n    ", " ", 0
    suffix, linkage = "c", ""

    def argument(self, variable):
        return "&" * (not variable.is_array) + self.name(variable)

    def signature(self, procedure):
        parameters = [*self.parts("dummy", procedure.parameters), "int m", "int level"]
        return f"void {procedure.name}({', '.join(parameters)})"

    def helper(self, procedure):
        body = indented([*self.locals(procedure), *self.statements(procedure)])
        static = "static " * (procedure.place == "near")
        return [f"{static}{self.signature(procedure)} {{", *body, "}"]

    def files(self):
        main, far = self.program.main, self.routines("far")
        prototypes = [f"{line[8:-2]};" for line in far if line.startswith("@static ")]
        header = [
            '#include "support.h"',
            *self.structures("structure"),
            *self.parts("header"),
            *(f"{self.signature(each)};" for each in self.procedures if each.place == "far"),
            *self.on_device(prototypes),
        ]
        helpers = [
            '#include "data.h"',
            *self.parts("definition"),
            *self.on_device(far),
            *self.helpers("far"),
        ]
        work = [
            *self.structures("instance"),
            *self.parts("local"),
            *self.locals(main),
            *self.parts("set_up"),
            *self.each_owner("fill"),
            *self.parts("prepare"),
            *self.statements(main),
            "done:",
            *self.each_owner("show"),
        ]
        call = f"work_@n({', '.join([*self.parts('actual'), 'n'])});"
        source = [
            '#include "data.h"',
            *self.parts("file"),
            *self.on_device(self.routines("near"), "static "),
            *self.helpers("near"),
            f"static void work_@n({', '.join([*self.parts('dummy'), 'int m'])}) {{",
            *indented(work),
            "}",
            self.linkage + "void case@{n}_(void) {",
            *indented([*self.parts("caller"), "start();", call, "finish();"]),
            "}",
        ]
        return {"data.h": header, f"helpers.{self.suffix}": helpers, f"main.{self.suffix}": source}

    @staticmethod
    def on_device(lines, linkage=""):
        lines = [line.replace("@static ", linkage) for line in lines]
        return lines and ["#pragma omp declare target", *lines, "#pragma omp end declare target"]


class CxxPrinter(CPrinter):
    suffix, linkage = "cpp", 'extern "C" '

    def argument(self, variable):
        return self.name(variable)

    def statements(self, procedure):
        """No `goto` may pass the declaration of an object."""
        lines = super().statements(procedure)
        has_objects = any("object" in each.form.traits for each in self.computes[procedure])
        return ["{", *indented(lines), "}"] if has_objects else lines

    def helper(self, procedure):
        """Those that are near take turns at being each kind of function."""
        head, *body, end = super().helper(procedure)
        if procedure.place != "near":
            return [head, *body, end]
        name, listed = procedure.name, head[head.index("(") : -2]
        generic = listed.replace("@cell *", "T *", 1)
        calls = (each for each in walk(procedure.body) if isinstance(each, model.Call))
        kinds = [
            (f"namespace {name}_in {{\n{head}", f"}}\n}}\nusing namespace {name}_in;"),
            (
                f"static struct {name}_t {{ void operator(){listed}; }} {name};\n"
                f"void {name}_t::operator(){listed} {{",
                end,
            ),
            (f"template <class T = @cell> void {name}{generic} {{", end),
            (head, end) if any(calls) else (f"static auto {name} = []{listed} {{", "};"),
        ]
        head, end = kinds[(self.program.number + len(body)) % len(kinds)]
        return [*head.splitlines(), *body, *end.splitlines()]


class FortranPrinter(Printer):
    sentinel, continuation, first = "!$omp", " &\n!$omp& ", 1
    fold = '&\n# 7 "case@n/folded.fypp"\n!$omp& '

    def argument(self, variable):
        return self.name(variable)

    def helper(self, procedure):
        names = ", ".join([*(each.name for each in procedure.parameters), "m", "level"])
        body = [
            "integer, intent(in) :: m, level",
            *self.parts("dummy", procedure.parameters),
            *self.locals(procedure),
            *["save"] * procedure.saves,
            *self.statements(procedure),
        ]
        return [
            f"recursive subroutine {procedure.name}({names})",
            *indented(body),
            "end subroutine",
        ]

    def files(self):
        main = self.program.main
        dummies = [each.name for each in self.program.variables if each.kind["dummy"]]
        selectors = ", ".join(self.parts("selector"))
        statements, contained = self.statements(main), self.helpers("near")
        if selectors:
            statements = [f"associate ({selectors})", *indented(statements), "end associate"]
        work = [
            *self.parts("use"),
            "integer, intent(in) :: m",
            *self.parts("dummy"),
            *self.structures("instance"),
            *self.parts("local"),
            *self.locals(main),
            *self.parts("set_up"),
            *self.each_owner("fill"),
            *statements,
            "99 continue",
            *self.each_owner("show"),
        ]
        work = [
            f"subroutine work({', '.join([*dummies, 'm'])})",
            *indented(work),
            *["contains", *indented(contained)] * bool(contained),
            "end subroutine",
        ]
        entry = [
            *("use work@n", "use support", "implicit none"),
            *self.parts("caller"),
            *self.parts("caller_set_up"),
            "call start()",
            f"call work({', '.join([*self.parts('actual'), 'n'])})",
            "call finish()",
        ]
        data = [*self.structures("structure"), *self.parts("header")]
        near = [*self.routines("near"), *work]
        return {
            "data.F90": self.module("data", "support", data, []),
            "helpers.F90": self.module(
                "helpers", "data@n", [], [*self.routines("far"), *self.helpers("far")]
            ),
            "main.F90": [
                *self.module("work", "helpers@n", ["private", "public :: work"], near),
                *("subroutine case@n()", *indented(entry), "end subroutine"),
            ],
        }

    @staticmethod
    def module(name, used, declarations, procedures):
        head = indented([f"use {used}", "implicit none", *declarations])
        contained = ["contains", *indented(procedures)] * bool(procedures)
        return [f"module {name}@n", *head, *contained, "end module"]
