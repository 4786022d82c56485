"""Old codes set their precision with a macro named `real`, which new declarations must escape."""

import pytest

from tests.support.rewriting import run_s2s, write_tree
from tests.support.toolchains import GFORTRAN, build, execute

SOURCE = """\
program shift
  implicit none
  integer, parameter :: n = 9000
  real a(n), s
  a = 1d0/3
  !$omp parallel workshare
  a(2:n) = a(1:n-1) + 1
  s = sum(a)
  !$omp end parallel workshare
  print '(f0.6)', s
end
"""


@pytest.mark.parametrize("in_source", [True, False])
def test_macros_that_are_named_as_types(tmp_path, in_source):
    macros = {"real": "double precision", "integer": "INTEGER*8"}
    lines = "".join(f"#define {name} {body}\n" for name, body in macros.items() if in_source)
    flags = [f"-D{name}={body}" for name, body in macros.items() if not in_source]
    write_tree(tmp_path, {"src/main.F90": lines + SOURCE})
    run_s2s("rewrite", "src", "-o", "out", *flags, cwd=tmp_path)
    assert "workshare" not in (tmp_path / "out/main.F90").read_text()
    program = build((*GFORTRAN, *flags), tmp_path / "out", ["main.F90"])
    assert execute(program, threads=3).stdout == "11999.000000\n"
