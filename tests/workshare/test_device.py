"""Array syntax as kernels, run on a device that has memory of its own."""

import re

import pytest

from tests.support import cases
from tests.support.gomp_device import gomp_device
from tests.support.rewriting import rewrite, write_tree
from tests.support.toolchains import GFORTRAN, GFORTRAN_NVPTX, SERIAL, build, call

IN_TARGET = cases.load("device.toml")
OFFLOADED = [
    cases.Case(name, len(IN_TARGET) + number, {"body": body})
    for number, (name, body) in enumerate(
        {
            "triad": "a = b + s*c",
            "sections": "a(2:500) = b(3:501) + b(1:499)\nv3(:,2) = a",
            "components": "a2(:,:) = u%f*q + u%lo\nv%f(u%lo:,:) = 1\nu%hi = count(a2 > 0)",
            "allocatable": "al = b*2\ns = sum(al)\na = a(n:1:-1) - s",
            "masked": "where (lg) a = b\nforall (i = 2:n:2) c(i) = c(i-1)",
            "implied-do": "a(1:m) = [(b(2*i), i = 1, m)]",
            "disjoint-pointers": "u%r = u%r + v%r",
        }.items()
    )
]
LEFT_TO_THE_HOST = [
    cases.Case("overlapping-pointers", 100, {"body": "p1 = p2"}),
    cases.Case("new-shape", 101, {"body": "al = b(1:k1+500)"}),
    cases.Case("empty-operands", 104, {"body": "a = 1\nb(k2:k1) = c(k2:k1)"}),
    cases.Case("unallocated", 102, {"body": "unset = z"}),
    cases.Case(
        "beside-other-threads",
        110,
        {
            "region": "!$omp parallel do\ndo j = 1, m\n"
            "!$omp parallel workshare\ng(j,:) = j\n!$omp end parallel workshare\nend do"
        },
    ),
    cases.Case(
        "already-mapped",
        103,
        {
            "region": "!$omp target enter data map(to: b)\nb = 7\n"
            "!$omp parallel workshare\na = b\n!$omp end parallel workshare"
        },
    ),
]
CASES = IN_TARGET + OFFLOADED + LEFT_TO_THE_HOST
OPTIONS = {"passes": "workshare", "offload": True, "min_compute": 1}


def each(some):
    return pytest.mark.parametrize("case", some, ids=lambda case: case.name)


@pytest.fixture(scope="module")
def rewritten():
    files = {"fields.f90": cases.FIELDS} | {case.file: case.text() for case in CASES}
    return rewrite(files, **OPTIONS)


@pytest.fixture(scope="module")
def programs(rewritten, tmp_path_factory):
    def built(compiler, texts):
        files = cases.one_program(CASES, texts)
        shims = {name: text for name, text in rewritten.files.items() if "s2s_runtime" in name}
        return build(compiler, write_tree(tmp_path_factory.mktemp("p") / "s", files | shims), files)

    texts = [rewritten.text(case.file) for case in CASES]
    reference = built(SERIAL, [case.text(as_meant=True) for case in CASES])
    return built, texts, reference, built(GFORTRAN, texts), built(SERIAL, texts)


def run(program, case, **env):
    return call([program, case.number], program.parent, OMP_NUM_THREADS="3", **env)


@each(CASES)
def test_result_is_the_serial_one(case, programs):
    *_, reference, threaded, serial = programs
    want = run(reference, case).stdout
    on_device = run(threaded, case, GOMP_DEVICE_TRACE="1", **gomp_device())
    for done in (on_device, run(threaded, case), run(serial, case)):
        assert not cases.differences(want, done.stdout)
    assert ("launch" in on_device.stderr) == (case not in LEFT_TO_THE_HOST)


@each(CASES)
def test_becomes_kernels(case, rewritten):
    text = rewritten.text(case.file)
    assert "target teams distribute parallel do" in text
    assert not re.search("workshare|workdistribute", text)


def test_builds_and_runs_with_flang(programs):
    built, texts, reference, *_ = programs
    program = built(("flang-22", "-O1", "-fopenmp"), texts)
    for case in CASES:
        assert not cases.differences(run(reference, case).stdout, run(program, case).stdout), case


def test_links_for_nvptx(programs):
    built, texts, *_ = programs
    assert built(GFORTRAN_NVPTX, texts).exists()


def test_a_second_run_of_all_passes_changes_nothing(rewritten):
    once = rewrite(rewritten.before, **OPTIONS | {"passes": "all"})
    sources = {name: once.files[name] for name in rewritten.before}
    assert not set(rewrite(sources, **OPTIONS | {"passes": "all"}).changed) & set(sources)


def lowered(region, declare="", **options):
    case = cases.Case("", 0, {"region": region, "declare": declare})
    result = rewrite({"fields.f90": cases.FIELDS, "a.f90": case.text()}, **OPTIONS | options)
    return result, re.sub(r"&\n *(!\$omp&)? *", "", result.text())


@pytest.mark.parametrize(
    ("body", "maps"),
    [
        ("a = b + s*c", "map(to: b, c) map(from: a)"),
        ("a = a + b", "map(to: b) map(tofrom: a)"),
        ("where (lg) a = 0", "map(to: lg) map(tofrom: a)"),
        ("a(1:n:2) = 0", "map(tofrom: a(s2s_a_low:s2s_a_high))"),
        ("g(:,3:k2) = 0", "map(from: g(:,s2s_g_low:s2s_g_high))"),
        ("g(2:,:) = u%f(1:,:)", "map(to: s2s_f) map(tofrom: g)"),
        ("s = sum(a)", "map(to: a) map(from: s)"),
    ],
)
def test_offload_maps_the_least(body, maps):
    _, text = lowered(f"!$omp parallel workshare\n{body}\n!$omp end parallel workshare")
    assert maps in text


def test_independent_statements_of_one_shape_are_one_launch(rewritten):
    fused = next(case for case in IN_TARGET if case.name == "fused")
    assert rewritten.text(fused.file).count("!$omp target") == 1


def test_a_scalar_that_was_firstprivate_keeps_its_value(tmp_path):
    result, _ = lowered(
        "!$omp target teams workdistribute\ns = sum(a)\nb = s\n"
        "!$omp end target teams workdistribute\nif (s /= 2 .or. b(1) /= sum(a)) error stop"
    )
    case = cases.Case("", 0, {})
    files = cases.one_program([case], [result.text()])
    program = build(GFORTRAN, write_tree(tmp_path / "src", files), files)
    assert "ints" in run(program, case, **gomp_device()).stdout


@pytest.mark.parametrize(
    ("region", "cause"),
    [
        ("!$omp target\ncall fill()\n{}\n!$omp end target", "line 8 is not plain array syntax"),
        ("!$omp target\ndo i = 1, 2\n{}\nend do\n!$omp end target", "line 8 is not plain"),
        ("!$omp target teams\n{}\n!$omp end target teams", "each team repeats"),
        ("!$omp target firstprivate(a)\n{}\n!$omp end target", "private copy of `a`"),
        ("!$omp target defaultmap(none) map(a)\n{}\n!$omp end target", "defaultmap(none)"),
    ],
)
def test_a_region_that_cannot_be_split_keeps_one_team(region, cause):
    construct = "!$omp parallel workshare\na = 2*a\n!$omp end parallel workshare"
    result, text = lowered(region.format(construct))
    (remark,) = result.remarks
    assert (remark.code, cause in remark.message) == ("WS204", True)
    assert "!$omp parallel do" in text


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("a = bend(b)", "not `declare target`"),
        ("a = table(ix)", "reads the constant `table(ix)`"),
        ("cells%x = 0", "array of structures"),
        ("names = 'x'", "neither numeric nor logical"),
        ("al = pack(a, lg)", "cannot be shared"),
        ("k1 = 5\na(1:k1) = 0", "not known before it starts"),
    ],
)
def test_offload_says_why_it_stays_on_the_host(body, cause):
    region = f"!$omp parallel workshare\n{body}\n!$omp end parallel workshare"
    result, text = lowered(region, "real, parameter :: table(n) = 1")
    (note,) = result.of_kind("note")
    assert (note.code, cause in note.message) == ("WS402", True)
    assert "target" not in text


@pytest.mark.parametrize(("listed", "is_offloaded"), [("", True), ("(f)", True), (" to(k)", False)])
def test_offload_needs_the_function_itself_to_be_declare_target(listed, is_offloaded):
    text = f"""subroutine s(a)
real :: a(:)
!$omp parallel workshare
a = f(a)
!$omp end parallel workshare
contains
elemental real function f(x)
real, intent(in) :: x
!$omp declare target{listed}
f = x
end function
end subroutine
"""
    result = rewrite({"a.f90": f"module m\ninteger :: k\ncontains\n{text}end module\n"}, **OPTIONS)
    assert ("WS402" not in result.codes) == is_offloaded


def test_a_reduction_variable_that_is_overwritten_is_refused():
    name = "target teams workdistribute"
    result, _ = lowered(f"!$omp {name} reduction(+: s)\ns = sum(a)\n!$omp end {name}")
    assert (result.codes, result.changed) == (["WS204"], [])


def test_the_comments_of_a_region_survive():
    rows = ["!$omp target", "!$omp parallel workshare", "a = 1", "!$omp end parallel workshare"]
    _, text = lowered(
        "\n".join(f"{row} ! c{2 * at}\n! c{2 * at + 1}" for at, row in enumerate(rows))
        + "\n!$omp end target"
    )
    assert sorted(re.findall(r"! c(\d)", text)) == [*"01234567"]


def test_split_transfers_says_nothing_of_a_temporary_on_the_device():
    name = "target teams workdistribute"
    _, text = lowered(f"!$omp {name}\na = a(n:1:-1)\n!$omp end {name}")
    assert "target enter data" in text
    assert not rewrite(text, passes="split-transfers").remarks
