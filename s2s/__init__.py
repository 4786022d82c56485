"""Source-to-source optimisations for OpenMP in Fortran, C and C++."""

from s2s.api import Texts, check, diff, explain, rewrite, rewrite_text, rewrite_texts
from s2s.driver.pipeline import Result
from s2s.errors import UsageError
from s2s.options import Options
from s2s.remarks import Remark, Rule

__version__ = "0.1.0"

__all__ = [
    "Options",
    "Remark",
    "Result",
    "Rule",
    "Texts",
    "UsageError",
    "check",
    "diff",
    "explain",
    "rewrite",
    "rewrite_text",
    "rewrite_texts",
]
