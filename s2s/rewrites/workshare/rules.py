"""The remarks of the workshare pass are those of array lowering."""

from s2s.rewrites.array_code.rules import *  # noqa: F403
