"""s2s's output against each compiler's own workshare, plain loops and a plain copy.

    python -m benchmarks.workshare [--threads N] [--chart docs/workshare-speed.svg]
    python -m benchmarks.workshare --one-thread [--kernel NAME] [--compiler NAME] [-O LEVEL]

The builds take turns in one process, and each kernel's best time counts. The copy is scaled to
the bytes that a kernel has to move. `--one-thread` gives CPU time over the original's instead, for
arrays that fit the cache and for larger ones.
"""

import argparse
import math
import os
import platform
import sys
import tempfile
from itertools import product
from pathlib import Path
from statistics import geometric_mean

from benchmarks.common import (
    S2S,
    call,
)
from benchmarks.workshare.chart import bars

HERE = Path(__file__).parent
# Where a short loop happens to lie changes its time by up to half, so all are aligned.
ALIGNED = ("-mllvm", "-x86-experimental-pref-innermost-loop-alignment=6")
COMPILERS = {
    "gfortran": ("gfortran-12", "-fopenmp", "-foffload=disable", "-falign-loops=64"),
    "flang": ("flang-22", "-fopenmp", *ALIGNED * (platform.machine() == "x86_64")),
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
# These have no plain loops, and stay out of the mean.
SHAPES = {
    "components": "t%u = s*t%u + ..., rank 3",
    "assumed_shapes": "a = b + s*c, assumed shape",
    "short_first": "v(3,n)",
    "short_first_assumed": "v(3,n), assumed shape",
    "short_last_assumed": "v(n,3), assumed shape",
    "fill": "a = 0",
    "vector_copy": "x(1:n) = y(1:n)",
    "pointers": "p = p + s*q, pointers",
    "one_column": "v(n,1), assumed shape",
    "line_shifts": "two cshifts, rank 1",
    "masked_statement": "where (b > s) a = b",
}
NAMES = ["copy", *KERNELS, *SHAPES]  # as kernels.F90 numbers them
COPY_ARRAYS = 3


def build(compiler, folder):
    as_under_cmake = ("--tune", "--compiler", "gcc" if "gfortran" in compiler[0] else "llvm")
    call(*S2S, "rewrite", HERE / "kernels.F90", "-o", folder / "out")
    call(*S2S, "rewrite", HERE / "kernels.F90", "-o", folder / "long", *as_under_cmake)
    sources = {
        "own": [HERE / "kernels.F90"],
        "s2s": [folder / "out" / "kernels.F90"],
        "tuned": [folder / "long" / "kernels.F90"],
        "loops": ["-DLOOPS", HERE / "kernels.F90"],
    }
    call(*compiler, "-c", HERE / "fields.f90", cwd=folder)
    for name, words in sources.items():
        call(*compiler, "-c", f"-DKERNELS={name}", *words, "-o", f"{name}.o", cwd=folder)
    call(*compiler, HERE / "main.f90", *folder.glob("*.o"), "-o", "main", cwd=folder)
    return folder / "main"


def measure(program, arguments, threads, kernels, on_cpu=False):
    """For each build, each kernel's best time. Exits if s2s and the loops disagree."""
    best, checksums = {}, {}
    env = os.environ | {"OMP_NUM_THREADS": str(threads), "OMP_PROC_BIND": str(threads > 1)}
    numbers = [NAMES.index(each) + 1 for each in kernels]
    for line in call(program, *arguments, *numbers, env=env).splitlines():
        number, name, *seconds, checksum = line.split()
        best.setdefault(name, {})[NAMES[int(number) - 1]] = float(seconds[on_cpu])
        checksums[name, NAMES[int(number) - 1]] = float(checksum)
    for name, kernel in product(("s2s", "tuned"), kernels):
        if not math.isclose(checksums[name, kernel], checksums["loops", kernel], rel_tol=1e-10):
            sys.exit(f"{kernel}: s2s's output and the loops give different results")
    return best


def on_one_thread(args):
    kernels, columns = args.kernel or NAMES[1:], {}
    for name, level in product(args.compiler or COMPILERS, args.levels or "23"):
        with tempfile.TemporaryDirectory() as scratch:
            program = build((*COMPILERS[name], f"-O{level}"), Path(scratch))
            # Of many short turns, some go undisturbed.
            for size, rounds, calls in ((128, 10 * args.rounds, 8), (1200, args.rounds, 1)):
                best = measure(program, (size, rounds, calls), 1, kernels, on_cpu=True)
                columns[f"{name} -O{level}, {size}"] = best
    print("CPU time over the original's on one thread, without and with --tune\n")
    print(f"| kernel | {' | '.join(columns)} |\n" + "| --- " * (len(columns) + 1) + "|")
    for kernel in kernels:
        cells = (
            " ".join(f"{best[name][kernel] / best['own'][kernel]:.2f}" for name in ("s2s", "tuned"))
            for best in columns.values()
        )
        print(f"| {kernel} | {' | '.join(cells)} |")


def report(title, best, unit, with_copy):
    print(f"\n{title}\n")
    heads = "| kernel | own | short | tuned | loops | own / tuned | tuned / loops |"
    print(heads + " tuned / copy |" * with_copy)
    print("| --- " * (7 + with_copy) + "|")
    per_array = min(times["copy"] for times in best.values()) / COPY_ARRAYS
    gains = {}
    for kernel, (label, arrays) in KERNELS.items():
        own, short, ours, loops = (best[name][kernel] for name in ("own", "s2s", "tuned", "loops"))
        cells = [f"{each / unit:.3g}" for each in (own, short, ours, loops)]
        cells += [f"{own / ours:.2f}", f"{ours / loops:.2f}"]
        if with_copy:
            cells.append(f"{ours / (arrays * per_array):.2f}" if arrays else "")
        print(f"| {label} | {' | '.join(cells)} |")
        if arrays:
            gains[label] = own / ours
    for kernel, label in SHAPES.items():
        own, short, ours = (best[name][kernel] / unit for name in ("own", "s2s", "tuned"))
        print(f"| {label} | {own:.3g} | {short:.3g} | {ours:.3g} | | {own / ours:.2f} | |", end="")
        print(" |" * with_copy)
    print(f"\nGeometric mean gain, matmul aside: {geometric_mean(gains.values()):.2f}x.", end="")
    print(f" A plain copy takes {per_array * COPY_ARRAYS / unit:.3g}." if with_copy else "")
    return gains


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--compiler", choices=COMPILERS, action="append")
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--chart", type=Path, help="write the gains as an SVG bar chart")
    parser.add_argument("--one-thread", action="store_true", help="CPU time over the original's")
    parser.add_argument("--kernel", choices=NAMES[1:], action="append", help="with --one-thread")
    parser.add_argument("-O", dest="levels", choices="23", action="append", help="likewise")
    args = parser.parse_args()
    if args.one_thread:
        on_one_thread(args)
        return
    gains = {}
    for name in args.compiler or COMPILERS:
        with tempfile.TemporaryDirectory() as scratch:
            program = build((*COMPILERS[name], "-O3"), Path(scratch))
            large = measure(program, (2000, args.rounds, 1), args.threads, NAMES)
            small = measure(program, (10, args.rounds, 2000), args.threads, NAMES)
        gains[name] = report(f"{name}, 2000x2000, milliseconds", large, 1e-3, True)
        report(f"{name}, 100 elements, microseconds", small, 1e-6, False)
    if args.chart:
        args.chart.write_text(
            bars(gains, f"Gain over the compiler's own workshare, {args.threads} threads"), "utf-8"
        )


if __name__ == "__main__":
    main()
