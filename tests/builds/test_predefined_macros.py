"""A compile command settles the macros that it does not name, but not the compiler's own."""

import json

import pytest

from tests.support.rewriting import run_s2s, write_tree

SOURCE = """\
subroutine s()
#ifdef {}
real :: a(1000, 100)
#else
real :: a(100000)
#endif
!$omp parallel workshare
a = 1
!$omp end parallel workshare
end
"""


@pytest.mark.parametrize(
    ("macro", "remark"),
    [("MY_OWN", "applied"), ("__GFORTRAN__", "decides the rank"), ("__linux", "decides the rank")],
)
def test_a_macro_that_the_command_does_not_name(tmp_path, macro, remark):
    command = {"directory": str(tmp_path), "file": "s.F90", "command": "gfortran -fopenmp -c s.F90"}
    files = {"s.F90": SOURCE.format(macro), "build/compile_commands.json": json.dumps([command])}
    write_tree(tmp_path, files)
    done = run_s2s("check", "-p", "build", "s.F90", cwd=tmp_path)
    assert remark in (done.stdout + done.stderr).splitlines()[0]
