"""With keep-resident, array Fortran that has no directive stays on the device."""

import re
from collections import Counter

import pytest

from tests.support.gomp_device import TRACE, gomp_device
from tests.support.rewriting import ROOT, rewrite, write_tree
from tests.support.toolchains import GFORTRAN, SERIAL, build, execute

PORT = {"passes": "share-arrays,keep-resident,workshare", "offload": True}


def run(files, folder, compiler=GFORTRAN):
    program = build(compiler, write_tree(folder, files), ["main.f90"])
    return execute(program, 2, **gomp_device(), **TRACE)


def array_copies(done):
    copies = re.findall(r"(?m)^s2s-device: (to|from) \d+ (\d+)", done.stderr)
    return Counter(way for way, size in copies if int(size) > 4096)


def test_the_heat_solver_copies_each_array_at_most_once_each_way(tmp_path):
    result = rewrite((ROOT / "corpus/share-arrays/heat.f90").read_text(), **PORT)
    done = run(result.files, tmp_path / "new")
    assert done.stdout == "ok\n"
    assert done.stderr.count("launch ") >= 50
    assert array_copies(done) == {"to": 3, "from": 2}
    assert rewrite(result.files, **PORT).changed == []


PROGRAM = """\
module grid
  implicit none
  type field
    real(8), allocatable :: f(:,:)
  end type
  real(8), allocatable :: u(:,:), v(:,:)
contains
  subroutine blend(a, b)
    real(8) :: a(:,:), b(:,:)
    integer :: i, j
    do concurrent (j = 2:size(a,2), i = 1:size(a,1))
      a(i,j) = (a(i,j) + b(i,j-1))/2
    end do
  end subroutine
  subroutine add(a, b, c)
    real(8) :: a(:,:), b(:,:), c(:,:)
    a = a + b/8 - c/16
    a(3,3) = 5
  end subroutine
  subroutine shift(g)
    type(field) :: g
    g%f = (g%f + cshift(g%f, 1, 2))/2
  end subroutine
end module
program main
  use grid
  implicit none
  type(field) :: g
  integer :: t, k
  allocate(u(90,80))
  allocate(v(90,80), g%f(90,80))
  u = 1; v = 2; g%f = 0; g%f(:,7) = 1
  {before}
  do t = 1, 6
    {step}
  end do
  {after}
  print '(3z17, 2i4)', sum(u), sum(v), maxval(g%f), shape(v)
  deallocate(u, v)
end program
"""


def program(step, before="", after=""):
    return PROGRAM.format(step=step, before=before, after=after)


def same_on_the_device(text, tmp_path, **options):
    result = rewrite(text, **PORT | options)
    done = run(result.files, tmp_path / "new")
    assert done.stdout == run(result.before, tmp_path / "old", SERIAL).stdout
    return result, done


@pytest.mark.parametrize(
    ("step", "copies"),
    [
        ("call blend(u, v)\ncall blend(v, u)", 4),
        ("call add(u, v, g%f)\nv = 2*u", 5),
        ("call shift(g)", 2),
    ],
    ids=["changing-places", "allocated-alike", "component"],
)
def test_arrays_stay_on_the_device(step, copies, tmp_path):
    _, done = same_on_the_device(program(step), tmp_path)
    assert 0 < array_copies(done).total() <= copies


@pytest.mark.parametrize(
    ("step", "before", "words"),
    [
        ("call add(u, v, v)", "", "two of its arrays are one"),
        ("call blend(u(::2,:), v(::2,:))", "", "not a whole array"),
        (
            "!$omp parallel\n!$omp single\ncall blend(u, v)\n!$omp end single\n!$omp end parallel",
            "",
            "a team",
        ),
        ("v = 2*u", "deallocate(v)", "reallocate `v`"),
        ("v = 2*u", "v = u(:9,:)", "reallocate `v`"),
        ("u = u/2\ndo k = 1, 80\nu(k,k) = k\nend do", "", "DO loop"),
    ],
)
def test_the_guard_stays_where_it_is_needed(step, before, words):
    messages = [each.message for each in rewrite(program(step, before), **PORT).remarks]
    assert any(words in each for each in messages)


def test_a_host_statement_means_the_copy_of_the_host(tmp_path):
    enter, leave = "!$omp target enter data map(to: u)", "!$omp target exit data map(delete: u)"
    result, done = same_on_the_device(program("u = u + v", enter, leave), tmp_path, min_compute=0)
    assert "SA102" in result.codes
    assert array_copies(done)["to"] == 1
