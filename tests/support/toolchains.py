"""Build and run programs with the compilers that s2s's output has to satisfy."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

SERIAL = ("gfortran-12", "-O1", "-fcheck=bounds")
GFORTRAN = (*SERIAL, "-fopenmp", "-foffload=disable")
FLANG = ("flang-22", "-O2", "-fopenmp", "-fopenmp-version=52")
GCC = ("gcc-12", "-O1", "-fopenmp", "-foffload=disable")
# A CPU device with memory of its own, so that a missing or misplaced copy shows.
CLANG = (
    *("clang-22", "-O1", "-fopenmp", "-fopenmp-targets=x86_64-pc-linux-gnu"),
    "-Wl,-rpath,/usr/lib/llvm-22/lib",
)
GXX, CLANGXX = ("g++-12", *GCC[1:]), ("clang++-22", *CLANG[1:])
NVPTX = ("-fopenmp", "-foffload=nvptx-none", "-foffload-options=nvptx-none=-misa=sm_80")
NVPTX += ("-foffload-options=-lm", "-no-pie")
GFORTRAN_NVPTX = ("gfortran-12", "-O1", *NVPTX)
GCC_NVPTX = ("gcc-12", "-O1", *NVPTX, "-fcf-protection=none", "-fno-stack-protector")
# The environment in which idle threads sleep, and do not complain of being more than the cores.
QUIET = {"OMP_WAIT_POLICY": "passive", "KMP_WARNINGS": "0"}


def compilers_for(name):
    """Those that build a source for a CPU device. libgomp's needs `gomp_device()` too."""
    return {".c": (CLANG, GCC), ".cpp": (CLANGXX, GXX)}.get(Path(name).suffix, (GFORTRAN,))


def require(program):
    """Skip the test without `program`; in CI, fail it."""
    if not shutil.which(program):
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"{program} is not installed; .ci/run installs it")


def call(command, cwd, patience=240, **env):
    done = subprocess.run(
        [str(word) for word in command],
        cwd=cwd,
        env=os.environ | env,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=patience,
    )
    assert done.returncode == 0, f"{command} exits {done.returncode}\n{done.stdout}{done.stderr}"
    return done


def build(compiler, tree, names):
    """Build the named files of `tree`, after any shims in it, and return the program."""
    require(compiler[0])
    folder = Path(tempfile.mkdtemp(prefix="build-", dir=tree.parent))
    runtime = tree / "s2s_runtime"
    shims = sorted(runtime.glob("*.c"))
    if "++" in compiler[0]:
        shims = ["-xc++", *shims]
    elif not all(name.endswith(".c") for name in names):
        if shims:  # C takes none of a Fortran program's flags
            call([*(GCC_NVPTX if NVPTX[1] in compiler else GCC), "-c", *shims], folder)
        shims = [*sorted(folder.glob("*.o")), *sorted(runtime.glob("*.[fF]90"))]
    includes = [f"-I{each}" for each in (tree, runtime) if each.is_dir()]
    sources = [tree / name for name in names]
    call([*compiler, *includes, *shims, *sources, "-lm", "-o", "program"], folder)
    return folder / "program"


def execute(program, threads=1, **env):
    return call([program], program.parent, **QUIET | {"OMP_NUM_THREADS": str(threads)} | env)
