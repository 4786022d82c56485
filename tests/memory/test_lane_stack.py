"""What a `simd` loop calls has a stack of its own under GCC on NVIDIA."""

import json
import re

import pytest

from s2s.analysis.devices import PROFILES
from s2s.analysis.lane_stack import library_stack
from tests.support.rewriting import rewrite, run_s2s, write_tree
from tests.support.toolchains import GCC_NVPTX, build


def program(elements=400, directive="simd", value="column(i)"):
    return f"""\
#include <math.h>
#pragma omp declare target
__attribute__((noinline)) double column(int seed) {{
  volatile double work[{elements}];
  for (int k = 0; k < {elements}; k++) work[k] = seed + k;
  return work[seed % {elements}];
}}
#pragma omp end declare target
int main(void) {{
  double out[64];
#pragma omp target teams distribute parallel for {directive} map(from: out)
  for (int i = 0; i < 64; i++) out[i] = {value};
  return out[1] < 0;
}}
"""


def codes(text, **options):
    return rewrite(text, "main.c", passes="spill-private", **options).codes


@pytest.mark.parametrize(
    ("text", "options", "warns"),
    [
        (program(17), {}, True),
        (program(16), {}, False),
        (program(directive=""), {}, False),
        (program(directive="simd safelen(1)"), {}, False),
        (program(), {"compiler": "llvm"}, False),
        (program(), {"device_profile": "clang-nvidia"}, False),
        (program(100000), {}, False),  # the array moves to a buffer
    ],
    ids=["over", "fits", "no-simd", "one-lane", "llvm", "clang-nvidia", "spilled"],
)
def test_the_warning(text, options, warns):
    assert ("SP302" in codes(text, **options)) == warns


def lanes(text, folder):
    write_tree(folder, {"main.c": text})
    done = run_s2s("memory", "main.c", "--format", "json", cwd=folder)
    (kernel,) = json.loads(done.stdout)["kernels"]
    assert kernel["status"] == "over"
    return kernel["lanes"]


def linked_ptx(tree, *flags):
    return build((*GCC_NVPTX, *flags), tree, ["main.c"]).read_bytes().decode("latin-1")


def reserve(ptx):
    """One word of the array holds the outer stack pointer."""
    return int(re.search(r"%simtstack_ar\[(\d+)\]", ptx)[1]) - 8


def stack(ptx, *path):
    frame = r"FUNCTION DEF: {}\n(?:(?!// BEGIN).*\n)*?.*sub\.u64 %frame,\s*%sspprev,\s*(\d+)"
    return sum(int(found[1]) for name in path if (found := re.search(frame.format(name), ptx)))


def test_the_figures_are_those_of_the_linked_ptx(tmp_path):
    tree = tmp_path / "src"
    (need,) = lanes(program(value="column(i) + sin(i)"), tree)
    ptx = linked_ptx(tree)
    assert reserve(ptx) == PROFILES["gcc-nvidia"].lane_stack
    assert (need["calls"], need["size"]) == (["column"], stack(ptx, "column"))
    assert library_stack("sin") == stack(ptx, "sin", "__ieee754_rem_pio2", "__kernel_rem_pio2")
    assert reserve(linked_ptx(tree, need["option"])) >= need["size"]


def test_the_library_counts(tmp_path):
    (need,) = lanes(program(value="cos(i)"), tmp_path)
    assert (need["calls"], need["size"]) == (["cos"], 608)
