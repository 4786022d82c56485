"""Run the bundle that this file lies in. It needs only Python, and the GPU's driver."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean

HERE = Path(__file__).resolve().parent
ON_HOST = 77  # the exit status of probe.c


def run(program, arguments):
    """What went wrong or "", what it printed, and its seconds."""
    if not program:
        return "does not build", "", None
    folders = filter(None, (str(HERE / "lib"), os.environ.get("LD_LIBRARY_PATH")))
    env = os.environ | {"LD_LIBRARY_PATH": os.pathsep.join(folders)}
    command, text = [HERE / program, *arguments], {"text": True, "errors": "replace"}
    try:
        done = subprocess.run(command, cwd=HERE, env=env, capture_output=True, timeout=300, **text)
    except subprocess.TimeoutExpired:
        return "hangs", "", None
    (HERE / f"{program}.log").write_text(done.stdout + done.stderr)
    trouble = {0: "", ON_HOST: "RAN ON THE HOST"}.get(done.returncode, f"exits {done.returncode}")
    seconds = re.search(r"bundle-seconds (\S+)", done.stderr)
    return trouble, done.stdout, seconds and max(float(seconds[1]), 1e-6)


def compare(cases):
    """Prints a table, and returns how many rewritten programs fail."""
    print("| program | before, ms | after, ms | gain | result |\n|" + " --- |" * 5)
    failures, gains = 0, {}
    for case in cases:
        (old, wanted, before), (new, got, after) = (run(e, []) for e in case["forms"].values())
        wrong = new or ("DIFFERS" if not old and got != wanted else "")
        failures += bool(wrong) and (new != old or "HOST" in new or not old)
        cells = " | | "
        if not (old or new):
            cells = f"{1000 * before:.2f} | {1000 * after:.2f} | {before / after:.2f}"
            gains.setdefault(case["name"].rpartition("/")[0], []).append(before / after)
        result = wrong or (f"the original {old}" if old else "the same")
        print(f"| {case['name']} | {cells} | {result} |", flush=True)
    for group, each in gains.items():
        print(f"{group}: geometric mean {geometric_mean(each):.2f}, least {min(each):.2f}")
    return failures


def show(benchmark):
    """Prints each form's own output, and returns how many fail that should not."""
    failures = 0
    for form, program in benchmark["forms"].items():
        trouble, printed, _ = run(program, benchmark["arguments"])
        print(f"\n## {benchmark['name']}, {form}\n{printed}{trouble}", flush=True)
        failures += "HOST" in trouble or (bool(trouble) and form != "as written")
    return failures


def main():
    contents = json.loads((HERE / "contents.json").read_text())
    print(contents["device"], end="\n\n")
    failures = compare(contents["cases"]) + sum(map(show, contents["benchmarks"]))
    print(f"\n{failures} failed. Each program's output is in a .log file beside it.")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
