"""The remarks of share-arrays."""

from s2s.remarks import Rule

PASS = "share-arrays"

SHARED = Rule(
    "SA101",
    "applied",
    PASS,
    "A statement without a directive is shared by a new team",
    "The team starts only if none is running and the arrays are large; otherwise the original "
    "runs. The message gives what `s2s check` ranks it by.",
    "a = b + s*c",
)
OFFLOADED = Rule(
    "SA102",
    "applied",
    PASS,
    "A statement without a directive is spread over the device",
    "Under `--offload` it became a `target teams distribute parallel do` kernel.",
    "a = b + s*c",
)
NOT_SHARED = Rule(
    "SA201",
    "missed",
    PASS,
    "A statement cannot be shared",
    "It cannot be analysed or computed element by element, a new team would see other data, or "
    "iterations of a `do concurrent` may use one variable. The message names the obstacle.",
    "kept = pack(a, a > 0)",
)
INEXACT = Rule(
    "SA202",
    "missed",
    PASS,
    "Sharing a statement could change its last digits",
    "A real sum would be grouped differently. Or gfortran could pick another version of `exp`, "
    "`sin`, `**` or the like, as it does for each loop that it vectorises. `--inexact` allows "
    "both, and `--compiler llvm` the second.",
    "s = sum(a)",
)
TURNED_OFF = Rule(
    "SA401",
    "note",
    PASS,
    "A comment turns the pass off for a statement",
    "The statement stays as it is.",
    "! s2s: off share-arrays\na = 0",
)
STAYS_ON_HOST = Rule(
    "SA402",
    "note",
    PASS,
    "`--offload` leaves statements on the host",
    "Their data cannot be mapped safely, or they need something that a device lacks. A team on "
    "the host shares them.",
    "a = 1 + pack(b, b > 0)",
)
NO_TEAM = Rule(
    "SA403",
    "note",
    PASS,
    "A procedure cannot start a team",
    "It is pure, may run on a device or in a `simd` lane, or sets or tests the floating-point "
    "state. Its statements stay as they are, and the first of them gets this note.",
    "!$omp declare target\na = 0",
)
