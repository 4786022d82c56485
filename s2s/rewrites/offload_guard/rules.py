"""The remarks of offload-guard."""

from s2s.remarks import Rule

PASS = "offload-guard"


_LOOP = "#pragma omp target teams distribute parallel for"

HOST_COPY = Rule(
    "OG101",
    "applied",
    PASS,
    "A host copy of the loop runs when the device would not pay",
    "The region now counts its work just before it starts. If that is too little, and none of "
    "its data is on the device, a copy of the loop runs on the host's threads instead.",
    f"{_LOOP} map(tofrom: y[0:n])\nfor (int i = 0; i < n; i++) y[i] *= 2;",
)
IF_CLAUSE = Rule(
    "OG102",
    "applied",
    PASS,
    "An if clause keeps the region on the host when the device would not pay",
    "The region is guarded as under OG101, but a plain host loop would not mean the same, or the "
    "loop cannot be written twice, so the guard is an `if(target:)` clause. Under GCC that costs "
    "about 400 microseconds more than a host copy. The remark says what prevents the copy.",
    "!$omp target teams distribute parallel do map(tofrom: y)\n"
    "do 10 i = 1, n\n  y(i) = 2*y(i)\n10 continue",
)
WHOLE_LOOP = Rule(
    "OG103",
    "applied",
    PASS,
    "A loop of kernels is judged as a whole",
    "keep-resident has put a data region around the loop. The region tests whether all iterations "
    "together pay for its copies and their launches. If not, the data stays on the host, where "
    "the guards of the kernels find it.",
    "// s2s: off keep-resident (generated)\n#pragma omp target data map(tofrom: y[0:n])\n"
    f"for (int t = 0; t < 100; t++) {{\n  {_LOOP} map(tofrom: y[0:n])\n"
    "  for (int i = 0; i < n; i++) y[i] *= 2;\n}",
)
UNKNOWN_WORK = Rule(
    "OG201",
    "missed",
    PASS,
    "The work cannot be counted beforehand",
    "Every loop in the region, and in what it calls, must count between bounds that follow from "
    "values known at its start. A `while` loop, recursion or a bound that is read from an array "
    "leaves the region as it is.",
    f"{_LOOP}\nfor (int i = 0; i < n; i++)\n"
    "  for (int k = row[i]; k < row[i + 1]; k++) y[i] += a[k] * x[column[k]];",
)
UNKNOWN_RANGE = Rule(
    "OG202",
    "missed",
    PASS,
    "It cannot be tested whether the data is on the device",
    "An array may be mapped in part, so the guard tests an element that the region is sure to "
    "use. For data that no map clause of the region names, and that is used only under a "
    "condition, in a callee or through a table of pointers, there is no such element, and code "
    "elsewhere may have mapped any part. Name the section in a map clause; if it is already on "
    "the device, that copies nothing.",
    f"{_LOOP}\nfor (int i = 0; i < n; i++)\n  if (i >= first) y[i] = 0;",
)
DEVICE_WRITE = Rule(
    "OG203",
    "missed",
    PASS,
    "The region writes data that is not copied back",
    "What a region writes to `map(to:)` or `map(alloc:)` data stays on the device. On the host "
    "the same writes would change the original. If the host does not mind, map it `tofrom`.",
    f"{_LOOP} map(to: work[0:n])\nfor (int i = 0; i < n; i++) work[i] += i;",
)
DEVICE_DATA = Rule(
    "OG204",
    "missed",
    PASS,
    "The region uses data that lives on the device",
    "Device pointers, `present` data, `declare target` variables and static variables in device "
    "code have values that the host cannot see, so the region has to run on the device.",
    f"{_LOOP} is_device_ptr(y)\nfor (int i = 0; i < n; i++) y[i] = 0;",
)
DEFERRED = Rule(
    "OG205",
    "missed",
    PASS,
    "The region is a task that may run later",
    "With `nowait`, `depend` or `in_reduction`, other tasks may map or change the data between "
    "the guard's test and the start of the region.",
    f"{_LOOP} nowait depend(inout: y[0])\nfor (int i = 0; i < n; i++) y[i] = 0;",
)
PLACE_MATTERS = Rule(
    "OG206",
    "missed",
    PASS,
    "The region may behave differently on the host",
    "It asks where it runs, does input or output, has device variants, or calls a function whose "
    "source is not in sight. For the last, give s2s the folder that holds the function.",
    f"{_LOOP} map(from: y[0:n])\nfor (int i = 0; i < n; i++) y[i] = omp_get_team_num();",
)
CLAUSE = Rule(
    "OG207",
    "missed",
    PASS,
    "A clause stands in the way",
    "The clause has a side effect, uses a mapper or an iterator, is not known to s2s, or is an "
    "`if` for both the device and the threads of a region that can have no host copy.",
    f"{_LOOP} device(next++)\nfor (int i = 0; i < n; i++) y[i] = 0;",
)
TEXT = Rule(
    "OG208",
    "missed",
    PASS,
    "The region's text depends on the preprocessor, or was not understood",
    "A guard has to be right for every setting of the macros. Settle the conditionals with -D, "
    "-U or -p, and write the directive out if a macro makes it.",
    f"{_LOOP}\nfor (int i = 0; i < n; i++) {{\n#ifdef SCALE\n  y[i] *= s;\n#endif\n}}",
)
NAME = Rule(
    "OG209",
    "missed",
    PASS,
    "A name stands in the way",
    "The helpers that a guard calls, such as `s2s_max`, need their names for themselves. Rename "
    "the variable or function.",
    f"{_LOOP}\nfor (int i = 0; i < n; i++)\n  y[i] = s2s_max;",
)
TURNED_OFF = Rule(
    "OG401",
    "note",
    PASS,
    "The pass is turned off for this region",
    "A comment `s2s: off` on or just above the directive leaves the region as it is.",
    f"// s2s: off offload-guard\n{_LOOP}",
)
NOT_NEEDED = Rule(
    "OG402",
    "note",
    PASS,
    "The region needs no guard",
    "It has one from an earlier run or from --offload, or a data region or `enter data` keeps "
    "its data on the device wherever it is called from, so that a guard could never fire.",
    "if (s2s_use_device) then\n  !$omp target teams distribute parallel do",
)
