"""Kernels without simd or teams, as written and as use-lanes rewrites them.

python -m benchmarks.lanes
"""

import argparse
import shlex
import sys
import tempfile
from pathlib import Path

from benchmarks.common import NVPTX, S2S, add_device_arguments, call, device_command
from benchmarks.device_arrays.__main__ import measure

SOURCE = Path(__file__).with_name("kernels.f90")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_device_arguments(parser)
    args = parser.parse_args()
    on_gpu, on_cpu = f"gfortran-12 {NVPTX}", "gfortran-12 -fopenmp -foffload=disable"
    compiler, size = shlex.split(device_command(args, on_gpu, on_cpu)), 500 if args.cpu else 16000
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "out")
        call(*S2S, "rewrite", SOURCE, "-o", out, "--passes", "use-lanes")
        (before, _), (after, place) = (
            measure([*compiler, each], size, out / "run") for each in (SOURCE, out / SOURCE.name)
        )
    if place == "host" and not args.cpu:
        sys.exit("not measured: the kernels ran on the host")
    print(f"| {size} x {size}, ms | as written | s2s | gain |\n| --- | --- | --- | --- |")
    for kernel, (written, wanted) in before.items():
        ours, got = after[kernel]
        if got != wanted:  # the values are whole numbers, so sums are exact
            sys.exit(f"{kernel}: the results differ")
        print(f"| {kernel} | {1000 * written:.2f} | {1000 * ours:.2f} | {written / ours:.2f} |")


if __name__ == "__main__":
    main()
