"""Compare random device programs before and after rewriting: python -m tests.generators.device"""

import argparse
import gc
import os
import sys
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.generators.device.judging import FOCI, Judge, generate
from tests.support.rewriting import write_tree

_BATCH = 500
_VERDICTS = ("agreed", "unchanged", "dropped", "WRONG")
_SIDES = ("before", "after")


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--seeds", nargs=2, type=int, default=(0, 4999), metavar=("FIRST", "LAST"))
    add("--focus", nargs="+", choices=FOCI, default=tuple(FOCI), help="the foci to draw from")
    add("--cxx", action="store_true", help="write C++, in place of C and Fortran")
    add("--jobs", type=int, default=os.cpu_count(), help="default: one a core")
    add("--keep", type=Path, default=Path("s2s-out/generated"), help="where wrong cases go")
    add("--shrink", action="store_true", help="make wrong cases small before keeping them")
    add("--dropped", action="store_true", help="say why each original was taken for invalid")
    add("--more-bytes", action="store_true", help="name the cases that copy more than before")
    add("--show", type=int, metavar="SEED", help="print one program")
    return parser.parse_args()


@cache
def _judge(folder):
    gc.set_threshold(100_000)  # syntax trees live long
    return Judge(folder)


def judge_batch(args, folder, seeds):
    """The seed, the row of the summary and the verdict of each case."""
    judge = _judge(folder)
    cases = [generate(seed, args.focus, args.cxx) for seed in seeds]
    verdicts, results = judge.judge(cases), []
    for case in cases:
        seed = case.program.number
        if verdicts[seed].name == "WRONG":
            kept = judge.shrunk(case) if args.shrink else case
            note = f"{verdicts[seed].why}\noptions: {case.options}\nflags: {' '.join(case.flags)}\n"
            write_tree(args.keep / str(seed), judge.sources(kept) | {"why.txt": note})
        results.append((seed, f"{case.focus}, {case.program.language.name}", verdicts[seed]))
    return results


def print_summary(counts):
    print(f"{'':34}", *(f"{name:>9}" for name in (*_VERDICTS, "changed", "MB before", "MB after")))
    for row, count in [*sorted(counts.items()), ("total", sum(counts.values(), Counter()))]:
        changed = 1 - count["unchanged"] / max(sum(count[name] for name in _VERDICTS), 1)
        megabytes = (f"{count[side] / 1e6:9.1f}" for side in _SIDES)
        print(
            f"{row:34}", *(f"{count[name]:9}" for name in _VERDICTS), f"{changed:9.0%}", *megabytes
        )


def main():
    args = parse_arguments()
    if args.show is not None:
        case = generate(args.show, args.focus, args.cxx)
        print(*(f"==> {name} <==\n{text}" for name, text in case.files.items()), sep="\n")
        print(case.options, *case.flags)
        return 0
    seeds, counts = range(args.seeds[0], args.seeds[1] + 1), defaultdict(Counter)
    size = min(_BATCH, -(-len(seeds) // args.jobs))
    batches = [seeds[at : at + size] for at in range(0, len(seeds), size)]
    with TemporaryDirectory() as folder, ProcessPoolExecutor(args.jobs) as pool:
        for results in pool.map(partial(judge_batch, args, Path(folder)), batches):
            for seed, row, verdict in results:
                counts[row][verdict.name] += 1
                counts[row].update(dict(zip(_SIDES, verdict.copied, strict=True)))
                if args.more_bytes and verdict.copied[1] > verdict.copied[0]:
                    print(f"more bytes {seed} ({row}):", *verdict.copied)
                if verdict.name == "WRONG" or (args.dropped and verdict.name == "dropped"):
                    print(f"{verdict.name} {seed} ({row}): {verdict.why}", flush=True)
    print_summary(counts)
    if wrong := sum(count["WRONG"] for count in counts.values()):
        print(f"The sources of each wrong case are in {args.keep}/SEED.")
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main())
