"""Lower a region of Fortran array statements, for the passes that find such regions.

`body` divides a construct into units, and `legality` checks it as a whole. `planning` turns each
unit into steps, through `assignments`, `where` and `forall`, whose expressions `translator`
takes apart. `schedule` orders the steps, and `on_host` or `device` renders them as a tree
of emit/code, whose variables `declaring` gives a home.
"""
