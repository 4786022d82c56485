"""The edits that pass storage through C functions."""

from s2s.emit.templating import Template

spell = Template("call_chain/c")
