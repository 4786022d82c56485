"""What array lowering finds. Each pass reports these verdicts under codes of its own."""

from s2s.remarks import Kind, Rule

STAYS = "the construct stays as it is: "
PREPROCESS = "run s2s on the preprocessor's output"


def _verdict(kind: Kind, title: str) -> Rule:
    return Rule("", kind, "", title, "")


SHARED = _verdict("applied", "The team shares it")
ONE_UNIT = _verdict("applied", "It has no work to share")
OFFLOADED = _verdict("applied", "The device shares it")
UNANALYSED = _verdict("missed", "It cannot be analysed")
ON_ONE_THREAD = _verdict("missed", "It cannot be shared")
UNCLEAR_STRUCTURE = _verdict("missed", "The region stays as it is")
PRIVATE_TARGET = _verdict("warning", "It assigns a private variable")
CONTROL_FLOW = _verdict("warning", "It is control flow")
STAYS_ON_HOST = _verdict("note", "The region gets no kernels")
