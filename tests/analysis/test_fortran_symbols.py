"""Names are followed through declarations, modules, hosts and includes."""

from functools import partial

import pytest

from s2s.analysis.fortran.symbols import Unresolved
from tests.support.fortran import Probe


@pytest.fixture
def probe(tmp_path):
    return partial(Probe, tmp_path)


def routine(body, header="subroutine s"):
    return f"{header}\n{body}\ncall here\nend"


@pytest.mark.parametrize(
    ("body", "shape", "storage", "attributes"),
    [
        ("real x", "real4[0]", "local", ""),
        ("REAL*8 X(3,0:4)", "real8[2]", "local", ""),
        ("complex*16 :: x", "complex8[0]", "local", ""),
        ("double precision, dimension(2,2) :: y, x(3)", "real8[1]", "local", ""),
        ("integer(kind=8) :: x = 1", "integer8[0]", "saved", ""),
        ("integer x(2) /1, 2/, y", "integer4[1]", "saved", ""),
        ("character*(5) x(2)*3", "character1[1]", "local", ""),
        ("real x; dimension y(1), x(4); target x", "real4[1]", "local", "target"),
        ("real x\nallocatable :: x(:,:)", "real4[2]", "local", "allocatable"),
        ("real, pointer, contiguous :: x(:) => null()", "real4[1]", "saved", "pointer contiguous"),
        ("common /a/ p, q /b/ x(3), // r", "real4[1]", "common", "implicit"),
        ("common /b/ x\n!$omp threadprivate(/b/)", "real4[0]", "common", "implicit threadprivate"),
        ("real x(3)\nsave", "real4[1]", "saved", ""),
        ("real x(3)\ndata y /1./, (x(i), i=1,3) /3*0./", "real4[1]", "saved", "data"),
        ("real x(3), y(3)\nequivalence (x(2), y)", "real4[1]", "local", "equivalence"),
        ("real x\nparameter (y = 2., x = max(1., y))", "real4[0]", "local", "parameter"),
        ("implicit real*8 (a-h, o-z)", "real8[0]", "local", "implicit"),
        ("implicit integer(2) (x), logical (l)", "integer2[0]", "local", "implicit"),
        ("implicit none (external)", "real4[0]", "local", "implicit"),
        ("10 format (i3, x)\nreal y", "real4[0]", "local", "implicit"),
        ("structure /t/\ninteger x(2)\nend structure", "real4[0]", "local", "implicit"),
        ("!$ integer x", "integer4[0]", "local", ""),
        ("type(real(8)) :: x", "real8[0]", "local", ""),
    ],
)
def test_declaration_forms(probe, body, shape, storage, attributes):
    seen = probe(routine(body))
    assert (seen.shape("x"), seen["x"].storage) == (shape, storage)
    assert seen["x"].attributes == set(attributes.split())


def test_dimension_forms_and_spans(probe):
    body = "real, intent(in out) :: a(0:n,*), b(2:), c(..)\nreal, pointer :: d(:)"
    seen = probe(routine(body, "subroutine s(a, b, c, d, n)"))
    forms = [each.form for name in "abcd" for each in seen[name].dimensions]
    assert forms == ["explicit", "assumed size", "assumed shape", "assumed rank", "deferred"]
    assert seen["a"].dimensions[0].upper.text == "n"
    assert seen["a"].has("intent(inout)")
    assert seen["n"].storage == "dummy"
    said = seen["b"].declarations[0]
    assert said.place.statement.text[slice(*said.entity.span)] == "b(2:)"
    assert seen.shape("size(c)") == "integer4[0]"
    with pytest.raises(Unresolved, match="assumed rank"):
        seen.shape("c")


def test_fixed_form_needs_no_blanks(probe):
    lines = ["REALFUNCTIONF(N)", "DOUBLEPRECISION A B(3)", "REAL*8C(2,2)", "VALUEN"]
    text = "".join(f"      {line}\n" for line in [*lines, "CALL HERE", "END"])
    seen = probe({"a.f": text})
    assert [seen.shape(name) for name in ("ab", "c", "f")] == ["real8[1]", "real8[2]", "real4[0]"]
    assert (seen["f"].storage, seen["n"].storage) == ("result", "dummy")
    assert seen["n"].has("value")


def test_a_dummy_that_is_called_needs_no_type(probe):
    called = probe(routine("implicit none\ncall f", "subroutine s(f)"))["f"]
    assert (called.category, called.storage) == ("procedure", "dummy")


def test_cray_pointers_equivalence_and_enumerators(probe):
    body = """pointer (p, x(10))
        equivalence (a, b), (c, b), (d, e)
        enum, bind(c)
          enumerator :: red, green = 4
          enumerator blue
        end enum"""
    seen = probe(routine(body))
    assert seen["x"].has("cray pointee") and seen.shape("p") == "integer8[0]"
    assert {each.name for each in seen.scope.equivalents(seen["a"])} == {"b", "c"}
    assert [seen.constant(name) for name in ("red", "green", "blue")] == [0, 4, 5]


MODULES = {
    "a.f90": "module a\nreal :: x(3), y\ninteger, private :: z(2)\nend module",
    "b.f90": "module b\nuse a, only: u => x, y\nprivate\npublic u\nreal w(2)\nend module b",
}


def test_an_entity_is_the_same_under_every_name(probe):
    seen = probe({"m.f90": routine("use b, v => u\nuse a, only: x"), **MODULES})
    assert seen["v"] is seen["x"]
    assert (seen["v"].name, seen["v"].storage, seen["v"].scope.unit.name) == ("x", "module", "a")
    assert [seen.scope.find(name) for name in "uyzw"] == [None] * 4


def test_use_hides_the_host_and_a_local_hides_both(probe):
    main = "program p\nreal x(2,2), y(2), z\ncontains\n" + routine("use a\n") + "\nend"
    seen = probe({"m.f90": main, **MODULES})
    assert [seen.shape(name) for name in "xyz"] == ["real4[1]", "real4[0]", "real4[0]"]
    assert seen["z"].scope.unit.kind == "program"


def test_an_implicit_variable_belongs_to_the_host_that_mentions_it(probe):
    seen = probe("implicit integer (x)\nx = 1\ncontains\n" + routine("") + "\nend")
    assert (seen["x"].scope.unit.kind, seen["y"].scope.unit.kind) == ("program", "subroutine")
    assert seen.shape("x") == "integer4[0]"


def test_a_submodule_sees_private_names_and_the_interface(probe):
    parent = """module m
        real, private :: hidden(2)
        interface
          pure module function f(a) result(r)
            real, intent(in) :: a(:,:)
            real :: r(2)
          end function
        end interface
        end module"""
    seen = probe(
        {
            "c.f90": "submodule (m:b) c\ncontains\nmodule procedure f\ncall here\nend\nend",
            "b.f90": "submodule (m) b\ninteger k(3)\nend submodule",
            "m.f90": parent,
        }
    )
    assert [seen.shape(each) for each in ("hidden", "k", "a", "r")] == [
        *("real4[1]", "integer4[1]", "real4[2]", "real4[1]")
    ]
    assert seen["a"].scope.unit is seen.scope.unit
    assert seen.scope.procedure.pure


def test_constructs_have_names_of_their_own(probe):
    seen = probe("""subroutine s(c, r)
        class(*) :: c(:)
        real :: r(..), a(4,4), b
        outer: associate (row => a(1,:), b => a + 1)
        block
          integer :: a
          select type (p => c)
          type is (real)
          type is (integer(8))
            select rank (r)
            rank (2)
              do concurrent (integer(2) :: i = 1:3)
                select case (i)
                end select
                do 10 j = 1, 2
        10      continue
                call here
              end do
            end select
          end select
        end block
        end associate outer
        end""")
    shapes = [seen.shape(name) for name in ("row", "b", "a", "p", "r", "i")]
    assert shapes == [
        "real4[1]",
        "real4[2]",
        "integer4[0]",
        "integer8[1]",
        "real4[2]",
        "integer2[0]",
    ]
    assert seen["row"].selector.text == "a(1,:)"
    assert seen["row"].scope.host.lookup("a").rank == 2
    assert all(unit.end or unit.kind == "guard" for unit in seen.program.units(seen.file)[0].walk())


def test_a_unit_knows_where_its_declarations_end(probe):
    seen = probe(routine("real x\ninterface\nsubroutine t\nend\nend interface\n!$omp barrier"))
    unit = seen.scope.unit
    assert unit.last_specification.statement.text == "end interface"
    assert unit.first_executable.statement.kind == "omp"
    assert [each.name for each in seen.scope.symbols()] == ["x"]


def test_includes_may_hold_declarations_and_procedures(probe, tmp_path):
    seen = probe(
        {
            "body.inc": routine("include 'sizes.h'\nreal y(n)"),
            "m.F90": 'module m\nreal x(2)\ncontains\n#include "body.inc"\nend module',
            "outside/sizes.h": "use far\nparameter (n = 4)",
            "outside/far.f90": "module far\nlogical flag\nend module",
        },
        include_dirs=(tmp_path / "outside",),
    )
    assert (seen.shape("x"), seen.constant("size(y)")) == ("real4[1]", 4)
    assert seen.shape("flag") == "logical4[0]"
    needed = seen.program.dependencies(seen.program.project.read(tmp_path / "m.F90"))
    assert {path.name for path in needed} == {"body.inc", "sizes.h", "far.f90"}


def test_a_file_with_two_includers_has_two_scopes(probe):
    includer = "subroutine {}\nreal x{}\ninclude 'body.inc'\nend"
    files = {"a.f90": includer.format("a", "(2)"), "b.f90": includer.format("b", "")}
    seen = probe({"body.inc": "call here", **files})
    assert [s.lookup("x").rank for s in seen.program.scopes_at(seen.file, seen.statement)] == [1, 0]
    with pytest.raises(Unresolved, match="included in 2 places"):
        seen["x"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("implicit none", "`x` is not declared"),
        ("use absent", "module `absent` was not found"),
        ("use absent, only: x", "comes from module `absent`"),
        ("use a, only: x => z", "has no public `z`"),
        ("include 'absent.h'", "`absent.h`, included at m.F90:2, was not found"),
        ("include 'm.F90'", "includes itself"),
        ("real x\ninteger x", "declared twice"),
        ("real, SOME_MACRO :: x", "m.F90:2 is not understood"),
        ("DECLARE(x)", "m.F90:2 is not understood"),
        ("real :: x(${dims}$)", "fypp fills in the dimensions"),
        ("@:declare(stuff)", "fypp adds text"),
    ],
)
def test_what_cannot_be_seen_is_not_guessed(probe, body, cause):
    with pytest.raises(Unresolved, match=cause):
        probe({"m.F90": routine(body), **MODULES})["x"]


def test_a_bare_main_program_owns_the_includes_before_it(probe):
    assert probe("include 'omp_lib.h'\ncall here\nend").shape("omp_in_parallel()") == "logical4[0]"
    with pytest.raises(Unresolved, match="was not found"):
        probe("include 'absent.h'\ncall here\nend")["x"]


def test_a_missing_include_may_hide_the_host(probe):
    with pytest.raises(Unresolved, match="may declare `x`"):
        probe("real x\ncontains\n" + routine("include 'absent.h'") + "\nend")["x"]


def test_unknown_and_library_modules_do_not_stop_work(probe):
    seen = probe(routine("use absent\nuse iso_fortran_env\nreal(real64) :: a(2)"))
    assert seen.shape("sqrt(a)") == "real8[1]"
    seen = probe(routine("use mpi\nuse omp_lib\nuse ieee_arithmetic\ninclude 'mpif.h'\nreal a(2)"))
    assert seen.shape("i") == "integer4[0]"
    assert seen.shape("omp_get_wtime() * mpi_comm_world") == "real8[0]"
    assert seen.shape("ieee_is_nan(a)") == "logical4[1]"
    with pytest.raises(Unresolved, match="commonest names of `mpi`"):
        seen["mpi_status_ignore"]


def test_cycles_end(probe):
    files = {
        "m.f90": routine("use a\ninteger, parameter :: p = q, q = p"),
        "a.f90": "module a\nuse b\nend",
        "b.f90": "module b\nuse a\nreal x(2)\nend",
    }
    seen = probe(files)
    assert (seen["x"].rank, seen["y"].rank, seen.constant("p")) == (1, 0, None)
    with pytest.raises(Unresolved, match="cycle"):
        probe("submodule (m:a) a\ncontains\n" + routine("") + "\nend")["x"]


def test_duplicate_modules_are_chosen_by_nearness_or_must_agree(probe):
    files = {
        "src/m.f90": routine("use a"),
        "one/a.f90": "module a\nreal(4) x(2), y(2)\nend",
        "two/a.f90": "module a\nreal(8) x(3), y\nend",
    }
    assert probe(files).shape("x") == "real[1]"
    with pytest.raises(Unresolved, match=r"defined in both .* the rank of `y`"):
        probe(files)["y"]
    assert probe(files | {"src/a.f90": "module a\nlogical y\nend"}).shape("y") == "logical4[0]"


@pytest.mark.parametrize(
    ("body", "intrinsic"),
    [
        ("real a(2)\nn = size(a)", True),
        ("intrinsic size", True),
        ("use absent", True),
        ("integer size", False),
        ("size = 3", False),
        ("call t(size)", False),
        ("use absent, only: size", False),
        ("#define size count", False),
    ],
)
def test_an_intrinsic_can_be_hidden(probe, body, intrinsic):
    assert probe(routine(body)).scope.is_intrinsic("size") is intrinsic


def either(first, second):
    return f"#ifdef A\n{first}\n#else\n{second}\n#endif"


def test_arms_that_differ_in_kind_or_bounds_leave_only_those_unknown(probe):
    seen = probe(routine(either("real(4), target :: x(2)", "real(8) x(3)")))
    assert seen.shape("x") == "real[1]"
    assert not seen["x"].dimensions[0].known and seen["x"].has("target")


@pytest.mark.parametrize(
    ("body", "difference"),
    [
        (either("real x(2)", "real x(2,2)"), "rank"),
        (either("real x", "integer x"), "type"),
        (either("real, pointer :: x(:)", "real, allocatable :: x(:)"), "attributes"),
        (either("use a", "real x(3)"), "storage"),
        ("#if A > 0\nreal x(2)\n#endif", "rank"),
        ("real y, &\n#ifdef A\n x(2), &\n#endif\n z", "rank"),
        (either("#define DIMS 2,2", "#define DIMS 2") + "\nreal x(DIMS)", "rank"),
        (either("#define T real", "#define T integer") + "\nT :: x", "type"),
    ],
)
def test_arms_that_disagree_wait_for_flags(probe, body, difference):
    files = {"m.F90": routine(body), **MODULES}
    with pytest.raises(Unresolved, match=f"preprocessor decides the {difference} of `x`"):
        probe(files)["x"]
    if "&" not in body:
        assert probe(files, defines={"A": "1"})["x"].type.base == "real"


def test_a_statement_sees_the_arms_that_go_with_its_own(probe):
    headers = either("subroutine s(x)\nreal x(2)", "subroutine s()\nreal x(2,2)")
    text = f"{headers}\n#if !defined(A) && B > 1\ncall here\n#endif\nend"
    seen = probe(text)
    assert (seen["x"].rank, seen["x"].storage) == (2, "local")
    assert len(seen.scope.unit.headers) == 2
    assert seen.program.is_active(seen.file, seen.statement) is None
    for value, active in (("2", True), ("1", False)):
        seen = probe(text, undefines=("A",), defines={"B": value})
        assert seen.program.is_active(seen.file, seen.statement) is active


def test_an_if_within_one_declaration_is_not_guessed_at(probe):
    with pytest.raises(Unresolved, match="decides the rank"):
        probe(routine("real :: x &\n#ifdef A\n (2) &\n#endif\n , y"))["x"]


def test_macros_for_scalar_constants_are_typed(probe):
    header = "#ifndef SIZES\n#define SIZES\n#define N 3\n#define M N+1\n#define F(i) a(i)\n#endif"
    body = f"{either('#define K 1', '#define K 2')}\n#define ALL a\nreal a(N)"
    seen = probe({"m.F90": '#include "sizes.h"\n' + routine(body), "sizes.h": header})
    assert [seen.shape(each) for each in ("a(K)", "a(:M)")] == ["real4[0]", "real4[1]"]
    assert [seen.constant(each) for each in ("size(a)", "K", "2*M")] == [3, None, None]
    for text in ("ALL", "F(1)"):
        with pytest.raises(Unresolved, match="is a macro"):
            seen.shape(text)


def test_fypp_hides_only_what_it_fills_in(probe):
    seen = probe(routine("real(${kind}$) :: a(2)\n${type}$, pointer :: b(:,:)"))
    assert [seen.shape(name) for name in "ab"] == ["real[1]", "unknown[2]"]
    with pytest.raises(Unresolved, match="type of subscript"):
        seen.shape("a(b(1,1))")


@pytest.mark.parametrize(
    "statement", ["equivalence (x, y), OTHERS", "data (x(i), i = RANGE) /3*0./"]
)
def test_a_name_in_the_brackets_of_an_unread_statement_is_unknown(probe, statement):
    seen = probe(routine(f"real x(3), y(3)\n{statement}"))
    with pytest.raises(Unresolved, match="not understood"):
        seen["x"]


def test_a_constant_or_variable_has_no_known_value(probe):
    seen = probe(routine(either("integer, parameter :: x = 2", "integer :: x = 2")))
    assert (seen["x"].category, seen.constant("x")) == ("variable", None)


def test_an_array_that_may_be_allocatable_has_no_known_bounds(probe):
    seen = probe(routine(either("real x(3)", "real, allocatable :: x(:)")))
    assert (seen.shape("x"), seen.constant("size(x)")) == ("real4[1]", None)


def test_a_name_is_sought_only_in_modules_that_may_give_it(probe):
    def module(number):
        uses = "".join(f"use m{each}\n" for each in range(max(number - 6, 0), number))
        return f"module m{number}\n{uses}real v{number}\nend module"

    seen = probe("\n".join([*map(module, range(1500)), routine("use m1499")]))
    assert seen["v1490"].scope.unit.name == "m1490"
    assert seen["other"].has("implicit")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("shiftr(40, 3)", 5),
        ("ishft(shift=-1, i=8)", 4),
        ("ishft(-8, -1)", None),
        ("ibset(1, 2)", 5),
        ("sign(3, -1) + dim(5, 3)", -1),
        ("ubound(t, 1) - lbound(t, 1) + len(c) + kind(1d0)", 15),
    ],
)
def test_intrinsics_of_constants_are_folded(probe, text, value):
    assert probe(routine("real t(-1:3)\ncharacter(3) c")).constant(text) == value
