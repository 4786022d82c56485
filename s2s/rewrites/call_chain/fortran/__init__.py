"""The edits that pass storage through Fortran procedures."""

from s2s.emit.templating import Template

spell = Template("call_chain/fortran")
