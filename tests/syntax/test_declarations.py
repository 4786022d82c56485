"""The reader of declarations agrees with fparser, and fparser's statements become records."""

import random

import pytest
from fparser.two import Fortran2003, Fortran2008
from fparser.two.parser import ParserFactory

from s2s.parsers.fortran.declarations import TypeSpec, UseStatement
from s2s.parsers.fortran.declarations_reader import read_specification, read_type
from s2s.parsers.fortran.syntax import FortranSyntaxError

TYPES = ["real", "REAL*8", "integer(kind=selected_int_kind(9))", "double precision", "complex*16"]
TYPES += ["character(len=n+1, kind=1)", "character*(*)", "type(cell)", "class(*)", "logical(1)"]
ATTRIBUTES = ["allocatable", "target", "intent(in out)", "save", "dimension(0:, :)", "optional"]
NAMES = ["a", "Real", "data_2", "if", "b$"]
SHAPES = ["", "", "(3)", "(n/2, -1:4)", "(*)", "(:,:)", " (size(x, 1))"]
VALUES = ["", "", " = 1/2", " = [1, 2]", " = 'a, b::(c'", " => null()"]


def plain(text):
    return text and "".join(str(text).lower().split())


def test_type_declarations_are_read_as_fparser_reads_them():
    ParserFactory().create(std="f2008")
    draw = random.Random(11)
    for _ in range(300):
        head = ", ".join([draw.choice(TYPES), *draw.sample(ATTRIBUTES, draw.randrange(3))])
        names = draw.sample(NAMES, draw.randrange(1, 4))
        entities = [name + draw.choice(SHAPES) + draw.choice(VALUES) for name in names]
        text = f"{head} :: {', '.join(entities)}"
        ours = read_specification(text)
        spec, attributes, listed = Fortran2008.Type_Declaration_Stmt(text).items
        assert plain(ours.type) == plain(read_type(str(spec))), text
        shape = {f"dimension({plain(ours.shape)})"} if ours.shape else set()
        assert ours.attributes | shape == set(map(plain, attributes.items if attributes else ()))
        theirs = [
            (plain(name), plain(shape), plain(value and value.items[1]))
            for name, shape, _, value in (each.items for each in listed.items)
        ]
        assert [(e.name, plain(e.shape), plain(e.initial)) for e in ours.entities] == theirs, text
        assert [text[slice(*each.span)] for each in ours.entities] == entities


@pytest.mark.parametrize(
    "text", ["procedure, pass(self), public :: area => circle_area", "procedure(f), deferred :: g"]
)
def test_bindings_are_read_as_fparser_reads_them(text):
    ParserFactory().create(std="f2008")
    interface, _, _, name, target = Fortran2003.Specific_Binding(text).items
    ours = read_specification(text)
    (entity,) = ours.entities
    assert (ours.interface, entity.name) == (plain(interface), plain(name))
    assert entity.targets == ((plain(target),) if target else ())


@pytest.mark.parametrize(
    ("text", "record"),
    [
        ("use m", UseStatement("m", False, ())),
        ("USE::M,ONLY:", UseStatement("m", True, ())),
        ("use, intrinsic :: m, a=>B", UseStatement("m", False, (("a", "b"),), True)),
        ("use m, only: operator(.EQ.)", UseStatement("m", True, (("operator(==)",) * 2,))),
        (
            "use m, only: operator(>=), a",
            UseStatement("m", True, (("operator(>=)",) * 2, ("a", "a"))),
        ),
        (
            "use m, operator(.a.)=>operator(.b.)",
            UseStatement("m", False, (("operator(.a.)", "operator(.b.)"),)),
        ),
    ],
)
def test_use(text, record):
    assert read_specification(text) == record


@pytest.mark.parametrize(
    ("text", "entities"),
    [
        ("common a, B(2,n/2) /X/ c(_N_), // d", "a::,b:2,n/2:,c:_n_:x,d::"),
        ("COMMON/X/A(0:3),/Y/B", "a:0:3:x,b::y"),
        ("equivalence (a(1),b),(c(1)(2:3),d,e)", "a::0,b::0,c::1,d::1,e::1"),
        (
            "data a,((b(i,j),i=1,2),c(j)%x,j=1,3)/10*2/, d/4HABCD/ e%f(2)/'/'/",
            "a::,c::,b::,d::,e::",
        ),
        ("namelist /g/ a, b /h/ c", "a::,b::,c::"),
    ],
)
def test_lists(text, entities):
    read = read_specification(text).entities
    assert ",".join(f"{e.name}:{plain(e.shape) or ''}:{e.group or ''}" for e in read) == entities


def test_implicit():
    letters = dict(read_specification("IMPLICIT REAL*8(A-B,Z), character(3) (c)").letters)
    real = TypeSpec("real", "8")
    assert letters == {"a": real, "b": real, "z": real, "c": TypeSpec("character", length="3")}


@pytest.mark.parametrize(
    "text",
    ["use", "use m, only", "common /a", "equivalence (a)", "implicit REAL_T (a)", "data (/1/"],
)
def test_malformed_statements_are_refused(text):
    with pytest.raises(FortranSyntaxError):
        read_specification(text)
