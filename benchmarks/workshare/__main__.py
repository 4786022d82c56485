"""s2s's output against each compiler's own workshare, plain loops and a plain copy.

    python -m benchmarks.workshare [--threads N] [--chart docs/workshare-speed.svg]

The builds take turns in one process, and each kernel's best time counts. The copy is scaled to
the bytes that a kernel has to move.
"""

import argparse
import math
import os
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

from benchmarks.common import (
    S2S,
    call,
)
from benchmarks.workshare.chart import bars

HERE = Path(__file__).parent
COMPILERS = {
    "gfortran": ("gfortran-12", "-O3", "-fopenmp", "-foffload=disable"),
    "flang": ("flang-22", "-O3", "-fopenmp"),
}
# The statement, and how many arrays of n*n elements pass through memory (a store also loads).
KERNELS = {
    "triad": ("a = b + s*c", 4),
    "three_columns": ("v(1:n,1:3)", 3 * 15 / 16),
    "allocatable_axpy": ("x = x + s*y, allocatable", 3 * 15 / 16),
    "three_statements": ("three dependent statements", 6),
    "stencil": ("5-point stencil in place", 2),
    "sum_of_products": ("sum(b*c)", 2),
    "largest_difference": ("maxval(abs(b-c))", 2),
    "masked": ("where/elsewhere", 3.5),
    "indexed": ("forall", 3),
    "two_cshifts": ("two cshifts", 3),
    "transposed": ("transpose", 3),
    "matrix_product": ("matmul, at most 600x600", None),
}
COPY_ARRAYS = 3


def build(compiler, folder):
    call(*S2S, "rewrite", HERE / "kernels.F90", "-o", folder / "out")
    sources = {
        "own": [HERE / "kernels.F90"],
        "s2s": [folder / "out" / "kernels.F90"],
        "loops": ["-DLOOPS", HERE / "kernels.F90"],
    }
    call(*compiler, "-c", HERE / "fields.f90", cwd=folder)
    for name, words in sources.items():
        call(*compiler, "-c", f"-DKERNELS={name}", *words, "-o", f"{name}.o", cwd=folder)
    call(*compiler, HERE / "main.f90", *folder.glob("*.o"), "-o", "main", cwd=folder)
    return folder / "main"


def measure(program, arguments, threads):
    """For each build, each kernel's best time. Exits if s2s and the loops disagree."""
    best, checksums = {}, {}
    env = os.environ | {"OMP_NUM_THREADS": str(threads), "OMP_PROC_BIND": "true"}
    for line in call(program, *arguments, env=env).splitlines():
        kernel, name, seconds, checksum = line.split()
        best.setdefault(name, {})[kernel] = float(seconds)
        checksums[name, kernel] = float(checksum)
    for kernel in KERNELS:
        if not math.isclose(checksums["s2s", kernel], checksums["loops", kernel], rel_tol=1e-10):
            sys.exit(f"{kernel}: s2s's output and the loops give different results")
    return best


def report(title, best, unit, with_copy):
    print(f"\n{title}\n")
    print("| kernel | own | s2s | loops | own / s2s | s2s / loops |" + " s2s / copy |" * with_copy)
    print("| --- " * (6 + with_copy) + "|")
    per_array = min(times["copy"] for times in best.values()) / COPY_ARRAYS
    gains = {}
    for kernel, (label, arrays) in KERNELS.items():
        own, ours, loops = (best[name][kernel] for name in ("own", "s2s", "loops"))
        cells = [f"{each / unit:.3g}" for each in (own, ours, loops)]
        cells += [f"{own / ours:.2f}", f"{ours / loops:.2f}"]
        if with_copy:
            cells.append(f"{ours / (arrays * per_array):.2f}" if arrays else "")
        print(f"| {label} | {' | '.join(cells)} |")
        if arrays:
            gains[label] = own / ours
    print(f"\nGeometric mean gain, matmul aside: {geometric_mean(gains.values()):.2f}x.", end="")
    print(f" A plain copy takes {per_array * COPY_ARRAYS / unit:.3g}." if with_copy else "")
    return gains


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--compiler", choices=COMPILERS, action="append")
    parser.add_argument("--rounds", type=int, default=25)
    parser.add_argument("--chart", type=Path, help="write the gains as an SVG bar chart")
    args = parser.parse_args()
    gains = {}
    for name in args.compiler or COMPILERS:
        with tempfile.TemporaryDirectory() as scratch:
            program = build(COMPILERS[name], Path(scratch))
            large = measure(program, (4000, args.rounds, 1), args.threads)
            small = measure(program, (10, args.rounds, 2000), args.threads)
        gains[name] = report(f"{name}, 4000x4000, milliseconds", large, 1e-3, True)
        report(f"{name}, 100 elements, microseconds", small, 1e-6, False)
    if args.chart:
        args.chart.write_text(
            bars(gains, f"Gain over the compiler's own workshare, {args.threads} threads"), "utf-8"
        )


if __name__ == "__main__":
    main()
