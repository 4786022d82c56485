"""A generated program. All arrays have one length, and statements work on one half or on both."""

import tomllib
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from string import Template

WHOLE, LOW, HIGH = frozenset({0, 1}), frozenset({0}), frozenset({1})
HOST = "host"  # as a device number
THROWS = ("throw", "fail")  # the second calls a function that throws
# Each program has to be valid under both, and with `flag` starting as 0 and as 1.
MACROS = ({"LEVEL": "2"}, {"LEVEL": "4", "FAST": "1"})
# Whether each spelling of a preprocessor test holds, under each of MACROS.
TESTS = {
    "#ifdef FAST": (False, True),
    "#if defined(FAST)": (False, True),
    "#if LEVEL/2 > 1": (False, True),
    "#ifndef FAST": (True, False),
    "#if !defined(FAST)": (True, False),
    "#ifdef _OPENMP": (True, True),
    "#if 0": (False, False),
}


class Text(Template):
    delimiter = "@"


def filled(text, **holes):
    return Text(text).safe_substitute(holes)


@dataclass(eq=False)
class Entry:
    """A kind of variable or a form of statement, from a language's table."""

    name: str
    traits: frozenset
    keys: dict

    def __getitem__(self, key):
        return self.keys.get(key, "")


def _merged(old, new):
    if not isinstance(old, dict):
        return new
    return old | {key: _merged(old.get(key), value) for key, value in new.items()}


class Language:
    def __init__(self, name, *tables):
        """Later tables add to the earlier ones, and override them."""
        texts = (Path(__file__).with_name(f"{each}.toml").read_text() for each in tables or [name])
        table = reduce(_merged, map(tomllib.loads, texts))
        self.name, self.spelling, self.fragments = name, table["spelling"], table["fragments"]
        self.arrays, self.scalars, self.parameters, self.nests, self.forms = (
            [
                Entry(name, frozenset(keys.get("traits", "").split()), keys)
                for name, keys in table[part].items()
            ]
            for part in ("arrays", "scalars", "parameters", "nests", "forms")
        )

    def __deepcopy__(self, _):
        return self


C, CXX, FORTRAN = Language("c"), Language("c++", "c", "cxx"), Language("fortran")


@dataclass(eq=False)
class Variable:
    """A name for storage: its own, or at first that of `other`."""

    name: str
    kind: Entry
    is_array: bool
    other: "Variable | None" = None

    def has(self, trait):
        return trait in self.kind.traits


@dataclass(eq=False)
class Procedure:
    name: str
    place: str  # "main"; "near", which is contained or static; or "far", in another file
    parameters: list
    visible: list
    saves: bool = False
    body: list = field(default_factory=list)


@dataclass(frozen=True)
class Item:
    variable: Variable
    span: frozenset
    motion: str  # a map type, with or without `always`
    bound: str = ""  # n, a constant, or m, a variable. Without one, it is not written as a section.


@dataclass(frozen=True)
class Where:
    """The clauses and tests that say whether, where and when a device construct runs."""

    flag: int | None = None  # if(flag == ...)
    device: str = ""
    tests: tuple = ()  # two spellings of one test, for the opening and the closing directives
    nowait: str = ""


@dataclass(eq=False)
class Compute:
    """Writes the span of array x and updates scalar r, from arrays y, z, w and scalars s, t.

    w is never the same storage as x, nor s as r. With `where`, it is a kernel.
    """

    form: Entry
    texts: dict  # the form's code, locals and routines, with all choices made
    operands: dict
    span: frozenset
    bound: str
    where: Where | None = None
    items: tuple = ()
    clauses: str = ""


@dataclass(eq=False)
class Transfer:
    name: str  # "enter data", "exit data" or "update"
    items: tuple
    where: Where


@dataclass(eq=False)
class Region:
    items: tuple
    where: Where
    body: list


@dataclass(eq=False)
class Branch:
    test: int | str  # a value of `flag`, or one of TESTS
    body: list
    otherwise: list


@dataclass(eq=False)
class Nest:
    form: Entry
    body: list


@dataclass(eq=False)
class Jump:
    name: str  # "break", "continue" or "return"; in C++ also one of THROWS
    flag: int


@dataclass(eq=False)
class Setting:
    name: str  # "flag", "dev" or "default", the default device
    value: int | str


@dataclass(eq=False)
class Pointing:
    pointer: Variable
    target: Variable


@dataclass(eq=False)
class Swap:
    one: Variable
    other: Variable


@dataclass(eq=False)
class Wait:
    pass


@dataclass(eq=False)
class Call:
    procedure: Procedure
    arguments: tuple
    is_recursive: bool = False  # made only from the first level


@dataclass(eq=False)
class Program:
    number: int
    language: Language
    variables: list
    main: Procedure
    has_macros: bool
    cell: str = ""  # the type of its arrays' elements

    def procedures(self):
        """Those that are called, and the main one last."""
        calls = (each for each in walk(self.main.body) if isinstance(each, Call))
        return [*dict.fromkeys(each.procedure for each in calls), self.main]


def bodies(statement):
    if isinstance(statement, Branch):
        return [statement.body, statement.otherwise]
    return [statement.body] if isinstance(statement, Region | Nest) else []


def walk(body):
    for statement in body:
        yield statement
        for inner in bodies(statement):
            yield from walk(inner)
