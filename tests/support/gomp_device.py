"""The CPU device of `s2s verify`, for gcc and gfortran."""

import tempfile
from functools import cache
from pathlib import Path

from s2s.driver.verify.cpu_device import install_plugin
from s2s.driver.verify.traffic import TRACE, traffic_in
from tests.support.toolchains import GCC, require

__all__ = ["TRACE", "bytes_copied", "device_for", "gomp_device"]


@cache
def _installed():
    require(GCC[0])
    folder = tempfile.TemporaryDirectory(prefix="gomp-device-")
    return folder, install_plugin(Path(folder.name))


def gomp_device():
    """The environment in which a program that uses libgomp finds two such devices."""
    return _installed()[1] | {"OMP_TARGET_OFFLOAD": "mandatory"}


def device_for(compiler):
    """The environment for a program from that compiler. LLVM's bring their own devices."""
    return gomp_device() if compiler[0].startswith("g") and "-fopenmp" in compiler else {}


def bytes_copied(stderr):
    return traffic_in(stderr).bytes
