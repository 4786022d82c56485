"""Compare random programs before and after rewriting: python -m tests.generators.workshare"""

import argparse
import re
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.generators.workshare.cases import FORMS, generate
from tests.generators.workshare.judging import BUILDS, Judge, Report, shrink
from tests.generators.workshare.support import MODULE

_BATCH = 50
# Batches take these in turn. With the default threshold, small arrays take another path.
_OPTIONS = (
    {"min_parallel": 0},
    {"min_parallel": 0, "tune": True},
    {},
    {"min_parallel": 0, "compiler": "gcc", "tune": True},
    {"min_parallel": 0, "compiler": "gcc"},
    {"tune": True},
    {"min_parallel": 0, "compiler": "llvm", "tune": True},
    {"compiler": "llvm"},
)


def options_for(seed, mode):
    """The values are whole numbers, so that sums are the same in any order."""
    options = _OPTIONS[seed // _BATCH % len(_OPTIONS)]
    is_inexact = mode in ("bare", "bare-offload") and "tune" in options
    return options | {"inexact": True} if is_inexact else options


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--seeds", nargs=2, type=int, default=(0, 4999), metavar=("FIRST", "LAST"))
    add("--mode", choices=FORMS, default="host")
    add("--builds", nargs="+", choices=BUILDS, help="default: all, but no flang for a device")
    add("--sample", type=int, default=1, metavar="N", help="all builds on every Nth batch only")
    add("--missed", action="store_true", help="list the reasons why statements were not shared")
    add("--show", type=int, metavar="SEED", help="print one program")
    add("--rewritten", action="store_true", help="with --show or --shrink, print its output too")
    add("--shrink", type=int, metavar="SEED", help="print a smaller case that fails as well")
    args = parser.parse_args()
    args.builds = args.builds or [
        b for b in BUILDS if b != "flang" or args.mode in ("host", "bare")
    ]
    return args


def show(judge, args):
    seed = args.shrink if args.show is None else args.show
    case = generate(seed, args.mode)
    if args.show is None:
        case = shrink(judge, case, args.builds, **options_for(seed, args.mode))
        report = judge.judge([case], args.builds, **options_for(seed, args.mode))
        print(f"! {report.faults.get(seed, 'passes')}")
        print(case.text())
    else:
        print(MODULE + case.text() + f"call case{seed}\nend")
    if args.rewritten:
        print(*judge.rewritten([case], Report(), **options_for(seed, args.mode)).values())


def run(judge, args):
    first, last = args.seeds
    agreed, missed, examples, faults, dropped = Counter(), Counter(), {}, [], []
    for batch in range(first // _BATCH, last // _BATCH + 1):
        seeds = range(max(first, batch * _BATCH), min(last + 1, (batch + 1) * _BATCH))
        builds = args.builds if batch % args.sample == 0 else args.builds[:1]
        options = options_for(seeds[0], args.mode)
        if options.get("compiler") == "gcc":
            builds = [build for build in builds if build != "flang"]
        cases = [generate(seed, args.mode) for seed in seeds]
        report = judge.judge(cases, builds, **options)
        agreed += report.agreed
        faults += report.faults
        dropped += report.dropped
        for seed, remark in report.remarks:
            if remark.kind in ("missed", "note"):
                reason = re.sub(r"`.*`|\d+", "_", remark.message)
                missed[reason] += 1
                examples[reason] = seed
        for seed, problem in report.faults.items():
            print(f"seed {seed}: {problem}")
        counts = f"{len(faults)} fail, {len(dropped)} dropped, agree: {dict(agreed)}"
        print(f"up to {seeds[-1]}: {counts}", flush=True)
    print(f"dropped, as the serial builds disagree: {dropped}")
    for reason, count in missed.most_common() if args.missed else ():
        print(f"{count:5} {reason} (seed {examples[reason]})")
    return bool(faults)


def main():
    args = parse_arguments()
    with TemporaryDirectory() as folder:
        judge = Judge(Path(folder), args.mode)
        return run(judge, args) if args.show is None and args.shrink is None else show(judge, args)


if __name__ == "__main__":
    sys.exit(main())
