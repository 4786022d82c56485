"""The remarks of keep-resident."""

from s2s.remarks import Rule

PASS = "keep-resident"

_KERNEL = "#pragma omp target teams distribute parallel for"
_STEPS = "for (int t = 0; t < 100; t++) {"
_DOUBLE = f"{_KERNEL} map(tofrom: y[0:n])\n  for (int i = 0; i < n; i++) y[i] *= 2;"

KEPT = Rule(
    "KR101",
    "applied",
    PASS,
    "Data stays on the device across a loop, or a run of kernels",
    "A data region holds the arrays, so the kernels find them there and copy nothing. Where the "
    "host uses one in between, it travels at that statement.",
    f"{_STEPS}\n{_DOUBLE}\n}}",
)
NARROWED = Rule(
    "KR102",
    "applied",
    PASS,
    "An array is copied one way only",
    "What the kernel only reads is not copied back, nor is a local array that nothing reads "
    "afterwards. What it sets in every element, and never reads, is not copied in.",
    f"{_KERNEL} map(tofrom: x[0:n], y[0:n])\nfor (int i = 0; i < n; i++) y[i] = 2 * x[i];",
)
HOST_USES = Rule(
    "KR201",
    "missed",
    PASS,
    "The host uses the array between kernels",
    "It would have to travel as often as before, or the host uses it where no update can stand: "
    "in the loop's test, or in a procedure that also launches kernels. Do that work in a kernel, "
    "or in a statement of the loop itself.",
    f"{_STEPS}\n  for (int i = 0; i < n; i++) y[i] += t;\n{_DOUBLE}\n}}",
)
CHANGES = Rule(
    "KR202",
    "missed",
    PASS,
    "The memory that is mapped cannot be named before the loop",
    "A data region needs the same memory on every trip. The array is allocated anew, its pointer "
    "or bounds change other than by a swap, or it is local to a procedure that the loop calls. "
    "Allocate it once, before the loop.",
    f"{_STEPS}\n  n--;\n{_DOUBLE}\n}}",
)
MEANING = Rule(
    "KR203",
    "missed",
    PASS,
    "The program would mean something else with the array on the device",
    "A kernel writes to an item that it does not copy back, so each launch starts afresh; or the "
    "loop holds another directive, map or pointer that acts on the same memory once it is there.",
    f"{_STEPS}\n{_DOUBLE.replace('tofrom', 'to')}\n}}",
)
UNKNOWN = Rule(
    "KR204",
    "missed",
    PASS,
    "The loop holds code whose effects are not known",
    "Code that s2s cannot see, and other threads or tasks, may use the host's copy or choose "
    "another device. Add the missing source with --context, or name the build's macros with -D "
    "or -p.",
    f"void report(double *);\n{_STEPS}\n{_DOUBLE}\n  report(y);\n}}",
)
NOT_SURE = Rule(
    "KR205",
    "missed",
    PASS,
    "It cannot be told beforehand that a kernel maps the array",
    "Where no kernel runs, the array may not exist, and a data region would copy it for nothing. "
    "Some kernel has to map it on the first trip, and the loop's test must have no side effect.",
    f"{_STEPS}\n  if (t < first) continue;\n{_DOUBLE}\n}}",
)
MEMORY = Rule(
    "KR206",
    "missed",
    PASS,
    "Keeping the array would take more device memory",
    "It would be on the device during a kernel that does not map it, and no other kernel needs "
    "as much. If the device has room, use --more-device-memory.",
    f"{_STEPS}\n{_DOUBLE}\n{_KERNEL} map(tofrom: x[0:n])\n"
    "  for (int i = 0; i < n; i++) x[i] += 1;\n}",
)
TEXT = Rule(
    "KR207",
    "missed",
    PASS,
    "No directive can be put where one is needed",
    "The loop, or a way out of it, comes from a macro, is cut by `#if`, has a label, or lies in a "
    "parallel region.",
    f"again:\n{_STEPS}\n{_DOUBLE}\n}}\nif (y[0] < 1) goto again;",
)
TURNED_OFF = Rule(
    "KR401",
    "note",
    PASS,
    "A comment turns the pass off",
    "The loop stays as it is. Above a kernel, the comment leaves that kernel's data alone.",
    f"// s2s: off keep-resident\n{_STEPS}\n{_DOUBLE}\n}}",
)
