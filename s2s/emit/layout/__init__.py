"""Set generated lines into a file so that they look like the lines around them.

Templates write lower-case, free-form lines of any length, nested by two spaces a level.
"""

from s2s.emit.layout.c import CStyle
from s2s.emit.layout.fortran import FortranStyle
from s2s.emit.layout.text import fresh_name, labelled, untouched, verbatim

__all__ = ["CStyle", "FortranStyle", "fresh_name", "labelled", "untouched", "verbatim"]
