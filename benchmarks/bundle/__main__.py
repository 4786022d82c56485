"""Build all that is to be run on a GPU into one folder, whose run.py runs it there.

python -m benchmarks.bundle FOLDER [--programs MORE]
"""

import argparse
import json
import re
import shlex
import shutil
import tempfile
from pathlib import Path

from benchmarks.common import GPU_COMMAND, S2S, attempt, call
from benchmarks.workshare import __main__ as on_host
from s2s.driver.verify.cpu_device import install_plugin
from s2s.rewrites.registry import PASSES

HERE = Path(__file__).resolve().parent
BENCHMARKS = HERE.parent
CORPUS = [BENCHMARKS.parent / "corpus" / each.name for each in PASSES]
LIBRARIES = "-foffload-options=-lm -foffload-options=-latomic"
OF_THE_SYSTEM = re.compile(r"lib(?:c|m|dl|rt|pthread|cuda)\.so")
NEVER = str(10**18)
# Name: sources, pass, arguments on a GPU and on the CPU, and each form's options for s2s (None: as
# written) and for the compiler.
PLAIN = {"as written": (None, []), "s2s": ([], [])}
OVERLAP = {"as written": (None, []), "s2s": (["--compiler", "gcc"], [])}
TIMED = {
    "lanes": (["lanes/kernels.f90"], "use-lanes", "16000", "200", PLAIN),
    "device_arrays": (
        *(["device_arrays/arrays.F90"], "workshare", "16000", "200"),
        PLAIN | {"loops": (None, ["-DLOOPS"])},
    ),
    **{
        name: ([f"transfers/{name}.c"], "split-transfers", "67108864 -1", "100000 -1", OVERLAP)
        for name in ("work_after", "fill_then_map")
    },
    "device_memory": (
        *(["device_memory/tiles.c", "device_memory/main.c"], "hoist-shared", "4096", "64", PLAIN),
    ),
    "large_frame": (
        *(["large_frame/columns.c"], "spill-private", "16384", "32"),
        {"as written": (None, ["-DLEVELS=8192"]), "s2s": (["-DLEVELS=8192"], ["-DLEVELS=8192"])},
    ),
    "offload_sweep": (
        *(["offload_sweep/sweep.c"], "offload-guard", "25", "12"),
        PLAIN | {"host threads": (["--min-compute", NEVER, "--min-parallel", "0"], [])},
    ),
}


class Builder:
    def __init__(self, folder, scratch, cc, fc):
        self.folder, self.scratch = folder, scratch
        self.cc, self.fc = shlex.split(cc), shlex.split(fc)
        self.built = []

    def program(self, name, sources, options=None, flags=()):
        """Its path in the bundle, or None if it does not build. `options` are for s2s."""
        work = Path(tempfile.mkdtemp(dir=self.scratch))
        headers, runtime = sources[0].parent, work / "out" / "s2s_runtime"
        if options is not None:
            attempt(*S2S, "rewrite", *sources, "-o", work / "out", *options)
            sources = [work / "out" / each.name for each in sources]
        is_c = sources[0].suffix == ".c"
        helpers = [HERE / "probe.c", *runtime.glob("*.c")]
        if not is_c:  # gfortran compiles C too, and the probe needs its offloading
            helpers += runtime.glob("*.f90")
        program = self.folder / "bin" / re.sub(r"\W+", "-", name)
        words = [*(self.cc if is_c else self.fc), "-O2", *flags, f"-I{headers}", f"-I{runtime}"]
        done = attempt(
            *words, *helpers, *sources, "-lm", "-Wl,--wrap=main", "-o", program, cwd=work
        )
        print(name, "does not build:\n" + done.stderr if done.returncode else "built", flush=True)
        self.built += [] if done.returncode else [program]
        return None if done.returncode else f"bin/{program.name}"

    def case(self, name, source):
        """The keys in its comments, or else its folder's name, say how to rewrite it."""
        keys = dict(
            re.findall(r"(?m)^\W+(passes|options|flags): (.*?)(?: \*/)?$", source.read_text())
        )
        usual = source.parent.name if source.parent.name in {e.name for e in PASSES} else "all"
        options = ["--passes", keys.get("passes", usual), *shlex.split(keys.get("options", ""))]
        flags = shlex.split(keys.get("flags", ""))
        sides = {"before": None, "after": options}
        forms = {k: self.program(f"{name} {k}", [source], v, flags) for k, v in sides.items()}
        return {"name": name, "forms": forms}

    def benchmark(self, name, is_small):
        files, step, large, small, ways = TIMED[name]
        sources, forms = [BENCHMARKS / each for each in files], {}
        for form, (options, flags) in ways.items():
            words = None if options is None else ["--passes", step, *options]
            forms[form] = self.program(f"{name} {form}", sources, words, flags)
        return {"name": name, "forms": forms, "arguments": (small if is_small else large).split()}

    def host_benchmark(self, is_small):
        work = Path(tempfile.mkdtemp(dir=self.scratch))
        program = on_host.build(on_host.COMPILERS["gfortran"], work)
        self.built.append(shutil.copy(program, self.folder / "bin" / "host"))
        arguments = ["100" if is_small else "4000", "5", "1"]
        return {"name": "host", "forms": {"workshare": "bin/host"}, "arguments": arguments}

    def copy_libraries(self):
        for path in {p for e in self.built for p in re.findall(r"=> (/\S+)", call("ldd", e))}:
            plugins = Path(path).parent.glob("libgomp-plugin-*.so.1") if "libgomp" in path else ()
            for each in (Path(path), *plugins):
                if not OF_THE_SYSTEM.match(each.name):
                    shutil.copy(each, self.folder / "lib")


def programs_in(folder):
    """Each file that is a whole program with a kernel."""
    for path in sorted(folder.resolve().rglob("*")):
        text = (
            path.read_text(errors="replace") if path.suffix.lower() in (".c", ".f90", ".f") else ""
        )
        if re.search(r"(?i)omp +target", text) and re.search(r"(?im)\bmain *\(|^ *program ", text):
            yield str(path.relative_to(folder.resolve().parent)), path


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="a new one")
    parser.add_argument("--programs", type=Path, action="append", default=[], help="more of them")
    parser.add_argument("--only", default="", help="a pattern for the names to build")
    parser.add_argument("--cc", help="the C compiler with its offload flags")
    parser.add_argument("--fc", help="gfortran with its offload flags")
    parser.add_argument("--cpu", action="store_true", help="for the CPU device; no GPU figure")
    args = parser.parse_args()
    folder, host = args.folder.resolve(), "-fopenmp -foffload=disable -DCPU_DEVICE"
    if folder.exists():
        parser.error(f"{folder} exists")
    for each in ("bin", "lib"):
        (folder / each).mkdir(parents=True)
    cc = args.cc or (f"gcc-12 {host}" if args.cpu else f"{GPU_COMMAND} {LIBRARIES}")
    for_gpu = f"{GPU_COMMAND.replace('gcc', 'gfortran', 1)} {LIBRARIES}"
    fc = args.fc or (f"gfortran-12 {host}" if args.cpu else for_gpu)
    wanted = re.compile(args.only).search
    with tempfile.TemporaryDirectory() as scratch:
        builder = Builder(folder, scratch, cc, fc)
        found = (e for top in (*CORPUS, *args.programs) for e in programs_in(top))
        cases = [builder.case(name, path) for name, path in found if wanted(name)]
        timed = [builder.benchmark(name, args.cpu) for name in TIMED if wanted(name)]
        timed += [builder.host_benchmark(args.cpu)] if wanted("host") else []
        builder.copy_libraries()
    if args.cpu:
        install_plugin(folder / "lib")
    device = f"{'CPU, not GPU figures' if args.cpu else 'GPU'}\n{cc}\n{fc}"
    contents = {"device": device, "cases": cases, "benchmarks": timed}
    (folder / "contents.json").write_text(json.dumps(contents, indent=1))
    shutil.copy(HERE / "run.py", folder)
    print(f"Copy {folder} to the machine with the GPU, and run its run.py with python3.")


if __name__ == "__main__":
    main()
