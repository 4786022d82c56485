"""Count launches and copies in what a CPU device reports: gomp_device.c, or clang's runtime."""

from __future__ import annotations

import re
from typing import NamedTuple

# The environment in which both report on standard error.
TRACE = {"GOMP_DEVICE_TRACE": "1", "LIBOMPTARGET_INFO": "48"}

_LAUNCH = re.compile(r"s2s-device: launch |Launching kernel ")
_TO, _FROM = (
    re.compile(rf"(?:s2s-device: {way} \d+ |Copying data from {ends}, .*? Size=)(\d+)")
    for way, ends in (("to", "host to device"), ("from", "device to host"))
)
_REPORT = re.compile(r'(?:s2s-device|(?:omptarget|"?PluginInterface"?) device \d+ info): .*\n')


class Traffic(NamedTuple):
    launches: int = 0
    copies: int = 0
    bytes_to_device: int = 0
    bytes_from_device: int = 0

    @property
    def bytes(self) -> int:
        return self.bytes_to_device + self.bytes_from_device


def traffic_in(trace: str) -> Traffic:
    sent, fetched = ([*map(int, each.findall(trace))] for each in (_TO, _FROM))
    return Traffic(len(_LAUNCH.findall(trace)), len(sent) + len(fetched), sum(sent), sum(fetched))


def without_trace(text: str) -> str:
    return _REPORT.sub("", text)
