"""A CPU device with memory of its own: gomp_device.c for GCC, and clang's own."""

from __future__ import annotations

import os
import re
import shutil
from pathlib import Path

from s2s.driver.verify.building import Words, execute
from s2s.errors import UsageError

ON_HOST = {"OMP_TARGET_OFFLOAD": "disabled"}

_TARGET_FLAGS = ("-fopenmp-targets=", "--offload-arch=", "--offload-targets=")


def install_plugin(folder: Path) -> dict[str, str]:
    """Builds it there, and returns the environment in which libgomp finds it."""
    compiler = next(filter(shutil.which, ("cc", "gcc", "clang")), "cc")
    source = Path(__file__).with_name("gomp_device.c")
    flags = ("-O2", "-shared", "-fPIC", "-pthread", "-ldl", "-o", "libgomp-plugin-nvptx.so.1")
    folder.mkdir(parents=True, exist_ok=True)
    done = execute([compiler, str(source), *flags], folder)
    if done.failure:
        raise UsageError(f"the CPU device does not build: {compiler} {done.failure}\n{done.errors}")
    folders = filter(None, (str(folder), os.environ.get("LD_LIBRARY_PATH")))
    # Under "mandatory", libgomp would end a program at a kernel whose `if` clause is false.
    return {"LD_LIBRARY_PATH": os.pathsep.join(folders), "OMP_TARGET_OFFLOAD": "default"}


def for_cpu_device(compiler: Words) -> Words:
    """The command with what it needs to build kernels for that device."""
    plain = [word for word in compiler if not word.startswith(_TARGET_FLAGS)]

    def answer(flag: str) -> str:
        return execute([*plain, flag], Path.cwd()).output.decode(errors="replace").strip()

    version = answer("--version").partition("\n")[0]
    if re.search(r"\bflang(-new)? version", version):
        raise UsageError("flang cannot build for a CPU device; give --fc gfortran")
    if "clang version" not in version:
        return compiler
    libraries = Path(answer("-print-resource-dir")).parent.parent
    return [*plain, f"-fopenmp-targets={answer('-dumpmachine')}", f"-Wl,-rpath,{libraries}"]
