"""Random valid programs that use a device, in each language, as a differential test of all passes.

`model` is a program as data. `makers` grows one by putting statements in at random places, and
keeps each only if `machine`, which follows what is present and defined on each device, finds the
program still valid. `printers` spells it, and `judging` runs it before and after rewriting.

c.toml, cxx.toml and fortran.toml list the kinds of storage and the forms of statement. Most new
things to try are one more entry there; README.md explains the keys.
"""
