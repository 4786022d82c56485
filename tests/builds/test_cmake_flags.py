"""A target's own flags do not break the code that calls a shim."""

import pytest

from tests.support.cmake import GNU, WITH_S2S, CMakeBuild
from tests.support.gomp_device import gomp_device
from tests.support.rewriting import ROOT, write_tree
from tests.support.toolchains import execute

LISTS = """\
cmake_minimum_required(VERSION 3.20)
project(flags Fortran)
find_package(s2s REQUIRED)
add_executable(app main.f90)
s2s_rewrite(app)
"""


@pytest.mark.parametrize(
    ("flag", "remark"),
    [
        ("-fpack-derived", "[ST101]"),
        ("-Werror=use-without-only", "[IO202]"),
        ("-fsecond-underscore", "[IO202]"),
        ("-ff2c", "[IO202]"),
    ],
)
def test_a_transfer_is_right_or_left(tmp_path, flag, remark):
    main = (ROOT / "corpus/split-transfers/diffusion.f90").read_text()
    files = {
        "CMakeLists.txt": LISTS,
        "main.f90": main.replace("use setup", "use setup, only: ramp"),
    }
    env = GNU | WITH_S2S | {"FFLAGS": f"-fopenmp -foffload=disable {flag}"}
    project = CMakeBuild(write_tree(tmp_path / "source", files), tmp_path / "build", env=env)
    project.build()
    assert remark in project.remarks()
    assert execute(project.folder / "app", **gomp_device()).stdout == "ok\n"
