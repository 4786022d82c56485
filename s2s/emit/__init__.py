"""Turn a pass's plan into edits: the Editor, the templates and the layout of new lines."""

from s2s.emit.templating import Template

common = Template("editing")
