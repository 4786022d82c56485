"""Count the bytes that time loops copy, before and after keep-resident. It needs no GPU."""

import argparse
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import S2S, attempt, call
from tests.support.gomp_device import TRACE, bytes_copied, gomp_device

CORPUS = Path(__file__).parents[1] / "corpus/keep-resident"


def measured(source, folder):
    """What the program prints, and the megabytes that it copies."""
    compiler = "gcc-12" if source.suffix == ".c" else "gfortran-12"
    call(compiler, "-O2", "-fopenmp", "-foffload=disable", source, "-lm", "-o", "run", cwd=folder)
    done = attempt(folder / "run", env=os.environ | gomp_device() | TRACE, check=True)
    return done.stdout, bytes_copied(done.stderr) / 1e6


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    print("| Program | MB as written | With keep-resident |\n| --- | ---: | ---: |")
    with TemporaryDirectory() as name:
        folder = Path(name)
        for source in sorted(each for each in CORPUS.iterdir() if each.suffix != ".diff"):
            out = folder / source.stem
            call(*S2S, "rewrite", source, "-o", out, "--passes", "keep-resident")
            (want, before), (got, after) = (
                measured(e, folder) for e in (source, out / source.name)
            )
            if got != want:
                sys.exit(f"{source.name} prints something else after the rewrite")
            print(f"| {source.name} | {before:.1f} | {after:.1f} |")


if __name__ == "__main__":
    main()
