"""A CPU device with memory of its own for gcc and gfortran; see gomp_device.c."""

import re
import tempfile
from functools import cache
from pathlib import Path

from tests.support.toolchains import GCC, call, require

# The environment in which this device and clang's report each launch and copy.
TRACE = {"GOMP_DEVICE_TRACE": "1", "LIBOMPTARGET_INFO": "48"}
_COPY = re.compile(r"^(?:(?:to|from) \d+ |omptarget .* Copying data .* Size=)(\d+)", re.MULTILINE)
_REPORT = re.compile(
    r"^(?:(?:to|from|within|launch|left) \d.*|.* device \d+ info: .*)\n", re.MULTILINE
)


@cache
def _plugin_folder():
    require(GCC[0])
    folder = tempfile.TemporaryDirectory(prefix="gomp-device-")
    source = Path(__file__).with_suffix(".c")
    call([GCC[0], "-shared", "-fPIC", source, "-o", "libgomp-plugin-nvptx.so.1"], folder.name)
    return folder


def gomp_device():
    """The environment in which a program that uses libgomp finds two such devices."""
    return {"LD_LIBRARY_PATH": _plugin_folder().name, "OMP_TARGET_OFFLOAD": "mandatory"}


def bytes_copied(stderr):
    return sum(map(int, _COPY.findall(stderr)))


def without_trace(stderr):
    return _REPORT.sub("", stderr)
