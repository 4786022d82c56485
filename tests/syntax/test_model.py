"""Fortran as the language-neutral model shows it."""

import random
from contextlib import suppress
from pathlib import Path

import pytest

from s2s.analysis import model
from s2s.analysis.program import Program
from s2s.analysis.project import Project
from s2s.options import Options
from s2s.parsers.fortran.constructs import construct_at
from s2s.parsers.fortran.scanner import scan
from s2s.parsers.source import SourceError, SourceFile
from tests.support.mutation import mutated

DATA = Path(__file__).parent / "data"


def unit_of(text, name="a.F90", others=(), **options):
    texts = {name: text, **dict(others)}
    files = {
        DATA / n: SourceFile.from_bytes(DATA / n, t.encode("latin-1")) for n, t in texts.items()
    }
    project = Project(list(files), Options(**options), rewritten=files)
    return project.analysis(Program).unit(files[DATA / name])


def body_of(lines, **options):
    text = f"subroutine s(a, n)|real a(n)|{lines}|end".replace("|", "\n").replace("@", "!$omp ")
    statements = unit_of(text, **options).functions[0].body.statements
    return [each for each in statements if not isinstance(each, model.Declaration)]


def sketch(statement):
    if isinstance(statement, model.Block):
        return "{" + " ".join(map(sketch, statement.statements)) + "}"
    word = getattr(statement, "kind", type(statement).__name__.lower())
    return word.replace("evaluate", "e") + "".join(map(sketch, statement.children))


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("if (n>0) then|a=1|else if (n<0) then|return|else|stop|end if", "if{e}{if{return}{stop}}"),
        (
            "l: do|do while (n>0)|if (n>1) exit l|cycle|enddo|end do l",
            "loop{loop{if{break} continue}}",
        ),
        ("do 1 i=1,n|@do|do 1 j=1,n|1 a=1|@end do|a=2", "loop{construct{loop{e}}} e"),
        ("do 1 i=1,n|if (i>2) go to 1|1 end do", "loop{if{goto} label}"),
        ("do concurrent (i=1:n, j=1:2, i>j)|a(i)=1|end do", "loop{loop{if{e}}}"),
        ("select case (n)|case (1)|a=1|case default|end select", "select{e}{}"),
        ("associate (b => a)|b=1|end associate", "{declaration e}"),
        ("@parallel|block|a=1|end block|a=2", "construct{{e}} e"),
        ("@atomic capture|k=n|n=1|@end atomic|@barrier", "construct{e e} construct"),
        ("if (n>0) where (a>0) a=1", "if{where{e}}"),
        ("entry t(a)|goto (1, 2), n|1 continue|2 return", "label goto label e label return"),
        ("read (5, *, end=1) a|1 continue", "opaque label e"),
        ("if (n) 1, 1, 1|1 continue", "opaque label e"),
        ("LOG_INFO(1) n", "opaque"),
        ("do i = FROM_TO|a=1|end do", "loop{opaque {e}}"),
        ("@metadirective when(user={condition(n>0)}: target)|a=1", "opaque e"),
        ('#include "absent.h"|$:fill(a)', "opaque opaque"),
        ("#include NAMED(a)|#define X", "opaque"),
        ("a = 1 &|#ifdef X|+ 1 &|#endif|+ 2", "opaque"),
        ("do i=1,n|a=1", "opaque"),
        ("if (n>0) then|" * 70 + "end if|" * 70, "opaque"),
    ],
)
def test_structure(lines, expected):
    assert " ".join(map(sketch, body_of(lines))) == expected


def test_conditionals():
    first, second, third = body_of("#ifdef X|a=1|#else|a=2|#endif|!$ a=3")
    assert len({first.arms, second.arms, third.arms, ()}) == 4
    (settled,) = body_of("#ifdef X|a=1|#else|a=2|#endif", defines={"X": "1"})
    assert (settled.span.text, settled.arms) == ("a=1", ())


def test_alternative_directives():
    (construct,) = body_of("#ifdef X|@target loop|#else|@parallel do|#endif|do i=1,n|end do")
    assert (construct.name, sketch(construct)) == ("target loop", "construct{opaque loop{}}")
    assert construct.uncertain


def test_an_unclosed_construct_is_an_error():
    with pytest.raises(SourceError, match="never closed"):
        body_of("@target|a=1")


def test_nothing_comes_between_a_hint_and_its_loop():
    (loop,) = body_of("!gcc$ ivdep|do i=1,n,2|end do")
    assert loop.span.text.startswith("!gcc$")
    assert (loop.counter.index.name, loop.counter.step.value) == ("i", 2)


@pytest.mark.parametrize(
    "lines",
    [
        "@parallel|@parallel|a=1|@end parallel|@end parallel|a=2",
        "@target|block|a=1|end block|@target|a=2|@end target",
        "@do|do 10 i=1,n|@simd|do 10 j=1,n|10 a(j)=1|@end do|a=2",
        "@do|do i=1,n|a(i)=1|end do|a=2",
        "@atomic capture|i=n|n=n+1|@end atomic|@atomic|n=n+1|a=2",
    ],
)
def test_the_model_ends_a_construct_where_a_look_at_it_alone_does(lines):
    found = [e for top in body_of(lines) for e in top.walk() if isinstance(e, model.Construct)]
    file = scan(found[0].span.source)
    alone = [construct_at(file, each) for each in file.statements]
    assert [each.span.end for each in found] == [each.last.end for each in alone if each]


def test_included_statements_stand_at_the_include_line():
    (statement,) = body_of("include 'x.inc'", others={"x.inc": "a = 1\n"})
    assert (statement.span.text, statement.from_macro) == ("include 'x.inc'", True)


def test_clauses():
    lines = "common /c/ u, v|@do private(/c/) schedule(Static, n) &|@ linear(k: 2)|do i=1,n|end do"
    (construct,) = body_of(f"{lines}|@end do nowait")
    private, schedule, linear, nowait = construct.clauses
    assert [each.variable.name for each in private.items] == ["u", "v"]
    assert (schedule.words, schedule.extras[0].span.text) == (("static",), "n")
    assert (linear.span.text, linear.extras[0].value, nowait.name) == ("linear(k: 2)", 2, "nowait")


def test_input_and_output():
    (statement,) = body_of("read (5, *, iostat=k) (a(i), i = 1, n)")
    *steps, call = statement.expression.operands
    assert {each.target.variable.name for each in steps} == {"i"}
    assert (call.name, call.keywords) == ("read", ("unit", "fmt", "iostat", None))


MODULE = """module m
  private :: hidden
  type t
    real, allocatable :: v(:)
  contains
    final :: hidden
  end type
  interface twice
    module procedure twice_real
  end interface
  interface
    subroutine outside(x)
    end subroutine
  end interface
  real(8), save :: grid(0:3) = 0
contains
  pure real function twice_real(x) bind(c, name="Twice")
    !$omp declare target
    real, intent(in) :: x
    twice_real = 2 * x
  end function
  subroutine hidden(x)
    type(t) :: x
  end subroutine
  subroutine user(f, x, y)
    type(t) :: x, y, z
    external f
    r = twice( &
      1.0 )
    call f(r)
    x = y
    call outside(grid)
  end subroutine
end module
"""


def test_functions():
    unit = unit_of(MODULE)
    twice, hidden, user = unit.functions
    assert (twice.key, twice.attributes) == ("Twice", {"pure", "bind(c)", "declare target"})
    assert (hidden.key, hidden.public, user.public) == ("m::hidden", False, True)
    assert (user.parameter_list.text, [each.name for each in user.variables]) == (
        "f, x, y",
        ["r", "z"],
    )
    assert unit.prototypes("outside_")[0].name_span.text == "outside"


def test_calls():
    user = unit_of(MODULE).functions[-1]
    generic, indirect, external = (call for _, call in user.calls())
    assert (generic.callee.key, generic.argument_list.text) == ("Twice", " &\n      1.0 ")
    assert indirect.callee.variable == user.parameters[0]
    assert external.callee.key == "outside_"


def test_finalisers_may_do_anything():
    statements = unit_of(MODULE).functions[-1].body.statements
    assert [each.span.text for each in statements if isinstance(each, model.Opaque)] == [
        "type(t) :: x, y, z"
    ]
    assert isinstance(statements[-2].expression, model.Unknown)


def test_variables():
    (grid,) = unit_of(MODULE).globals()
    assert (grid.key, grid.storage, grid.type.element.size) == ("m::grid", "global", 8)
    assert (grid.specifiers.text, grid.declarator.text) == ("real(8), save", "grid(0:3)")
    assert [grid.type.shape[0].lower.value, grid.type.shape[0].upper.value] == [0, 3]


def test_a_sum_too_long_to_follow_is_unknown_not_fatal():
    (statement,) = body_of("x = " + "+".join(["n"] * 3000))
    assert "more than 1000 terms" in statement.reason
    assert "n" in {each.text for each in statement.expressions}


@pytest.mark.parametrize("path", sorted(DATA.iterdir()), ids=lambda path: path.name)
def test_mutated_programs(path):
    chance = random.Random(2)
    for _ in range(150):
        text = mutated(path.read_text(), chance)
        with suppress(SourceError):
            unit = unit_of(text, path.name)
            unit.globals(), unit.directives(), unit.prototypes("")
            for statement in (each for function in unit.functions for each in function.body.walk()):
                assert 0 <= statement.span.start <= statement.span.end <= len(text)
