"""How s2s's own time and memory grow when its input grows ten times.

    python -m benchmarks.growth [SHAPE...] [--scale 2]

Linear growth is a ratio near 10 for time, and memory that does not depend on the number of files
is one near 1. The time leaves out start-up: each process first does the same shape at size 3.
"""

import argparse
import io
import resource
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from pathlib import Path
from typing import NamedTuple

FACTOR = 10


def each(template, count, separator=""):
    return separator.join(template.format(i=i, next=i + 1) for i in range(count))


def triples(count):
    triple = """\
  double *a{i} = malloc(n * sizeof(double));
  for (int i = 0; i < n; i++) a{i}[i] = i + {i};
#pragma omp target enter data map(to: a{i}[0:n])
"""
    return {
        "main.c": f"""\
#include <stdlib.h>
void run(int n) {{
{each(triple, count)}#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; i++) a0[i] *= 2;
}}
"""
    }


def array_routine(arrays, directive, body):
    declarations = each("  real :: a{i}(n)\n", arrays)
    return {
        "run.f90": f"""\
subroutine run(n)
  implicit none
  integer :: n
{declarations}  !$omp {directive}
{body}  !$omp end {directive}
end subroutine
"""
    }


def statements(count):
    body = each("  a0 = a1 + {i}\n  a1 = a0 * a2\n", (count + 1) // 2)
    return array_routine(3, "parallel workshare", body)


def arrays(count):
    return array_routine(count + 1, "parallel workshare", each("  a{next} = a{i} + 1\n", count))


def shifts(count):
    nest = "cshift(&\n" * count + "a1" + ", 1)&\n" * count
    return array_routine(2, "parallel workshare", f"  a0 = {nest} + 1\n")


def map_items(count):
    items = each("a{i}[0:n]", count, ", \\\n  ")
    return {
        "main.c": f"""\
void run(int n, double *restrict b, {each("double *restrict a{i}", count, ", ")}) {{
#pragma omp target enter data map(to: {items})
  for (int i = 0; i < n; i++) b[i] = i;
#pragma omp target teams distribute parallel for map(tofrom: {items})
  for (int i = 0; i < n; i++) {{
{each("    a{i}[i] *= 2;" + chr(10), count)}  }}
}}
"""
    }


def modules(count):
    def module(i):
        uses = "".join(f"  use m{other}\n" for other in range(max(0, i - 6), i))
        return f"""\
module m{i}
{uses}  implicit none
  real :: a{i}(1000)
contains
  subroutine run{i}
    !$omp parallel workshare
    a{i} = a{max(0, i - 1)} + sqrt(a0)
    !$omp end parallel workshare
  end subroutine
end module
"""

    return {f"m{i}.f90": module(i) for i in range(count)}


def c_files(count, suffix="c"):
    headers = "".join(
        f"#include <{name}.h>\n" for name in ("math", "omp", "stdio", "stdlib", "string", "unistd")
    )
    text = """\
void run{i}(int n, double *__restrict a, double *__restrict b) {{
#pragma omp target enter data map(to: a[0:n])
  for (int i = 0; i < n; i++) b[i] = sqrt(i);
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; i++) a[i] = fabs(a[i]) + {i};
}}
"""
    return {f"f{i}.{suffix}": headers + text.format(i=i) for i in range(count)}


def fortran_files(count):
    routine = """\
subroutine run{file}_{{i}}(n, a, b)
  integer :: n, i
  real :: a(n), b(n)
  !$omp parallel workshare
  b = 2 * b
  !$omp end parallel workshare
  !$omp target teams distribute parallel do map(tofrom: a)
  do i = 1, n
    a(i) = a(i) + {{i}}
  end do
end subroutine
"""
    return {f"f{file}.f90": each(routine.format(file=file), 5) for file in range(count)}


def time_loops(count):
    """A whole-program pass rewrites each of these files, so it holds them all."""
    routine = """\
subroutine run{file}_{{i}}(n, a)
  integer :: n, i, step
  real :: a(n)
  do step = 1, 100
    !$omp target teams distribute parallel do map(tofrom: a)
    do i = 1, n
      a(i) = a(i) + {{i}}
    end do
  end do
end subroutine
"""
    return {f"f{file}.f90": each(routine.format(file=file), 5) for file in range(count)}


class Shape(NamedTuple):
    files: Callable[[int], dict[str, str]]
    size: int
    flags: tuple[str, ...] = ("--passes", "all")


def device_arrays(declaration):
    """Each kernel calls a function of its own, which has one array."""
    function = "static double f{i}(int n) {{\n" + declaration + "\n  return w[0] = n;\n}}\n"
    kernel = "#pragma omp target teams map(out[0:1])\n  out[0] = f{i}(n);\n"
    run = "void run(int n, double *out) {\n"
    return lambda count: {"main.c": each(function, count) + run + each(kernel, count) + "}\n"}


SHAPES = {
    "triples": Shape(triples, 8),
    "statements": Shape(statements, 40),
    "arrays": Shape(arrays, 20, ("--offload",)),
    "map-items": Shape(map_items, 20),
    "modules": Shape(modules, 20),
    "cshift": Shape(shifts, 2),
    "private-arrays": Shape(device_arrays("double w[n];"), 20),
    "team-arrays": Shape(device_arrays("static double w[8];\n#pragma omp groupprivate(w)"), 20),
    "c-files": Shape(c_files, 5),
    "cxx-files": Shape(lambda count: c_files(count, "cpp"), 5),
    "fortran-files": Shape(fortran_files, 10),
    "time-loops": Shape(time_loops, 10),
}


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def check(shape, size):
    from s2s.cli import main

    with tempfile.TemporaryDirectory() as folder, redirect_stdout(io.StringIO()):
        for name, text in shape.files(size).items():
            Path(folder, name).write_text(text)
        if main(["check", "--quiet", "--no-config", "-j", "1", *shape.flags, folder]) > 1:
            raise RuntimeError("s2s failed")


def cpu_seconds():
    """With those of child processes. `os.times` is too coarse for the small sizes."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(each.ru_utime + each.ru_stime for each in usages)


def cost_after_start_up(name, size, limit):
    resource.setrlimit(resource.RLIMIT_CPU, (limit, limit))
    resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
    check(SHAPES[name], 3)
    started = cpu_seconds()
    check(SHAPES[name], size)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return Cost(cpu_seconds() - started, peak / 1024)


def measure(name, size, args):
    """The best of some runs, each in a process of its own."""
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        runs = [pool.submit(cost_after_start_up, name, size, args.limit) for _ in range(args.runs)]
        return min(run.result() for run in runs)


def row(name, args):
    size = SHAPES[name].size * args.scale
    try:
        small, large = (measure(name, count, args) for count in (size, FACTOR * size))
    except (RuntimeError, MemoryError):
        return f"| {name} | {size} | failed, or took over {args.limit} s |"
    return (
        f"| {name} | {size} | {small.seconds:.2f} | {large.seconds:.2f} "
        f"| {large.seconds / small.seconds:.1f} | {small.megabytes:.0f} | {large.megabytes:.0f} "
        f"| {large.megabytes / small.megabytes:.1f} |"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", help=", ".join(SHAPES))
    parser.add_argument("--scale", type=int, default=1, help="multiplies every size")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--limit", type=int, default=60, help="CPU seconds for one run")
    args = parser.parse_args()
    if unknown := set(args.shapes) - set(SHAPES):
        sys.exit(f"no shape is called {min(unknown)}")
    print("| shape | n | seconds, n | 10 n | ratio | MB, n | 10 n | ratio |")
    print("| --- " * 8 + "|")
    for name in args.shapes or SHAPES:
        print(row(name, args), flush=True)


if __name__ == "__main__":
    main()
