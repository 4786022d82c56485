- id: s2s-check
  name: s2s check
  description: Warn of OpenMP constructs that are wrong or are known to be miscompiled.
  entry: s2s check --quiet --context .
  language: python
  additional_dependencies: [libclang]
  files: (?i)\.(c|cc|cpp|cxx|c\+\+|h|hh|hpp|hxx|inc|f|for|ftn|fpp|f77|f90|f95|f03|f08|f18|fypp)$
  require_serial: true
- id: s2s-rewrite
  name: s2s rewrite
  description: Rewrite the OpenMP constructs in place.
  entry: s2s rewrite --in-place --quiet --context .
  language: python
  additional_dependencies: [libclang]
  files: (?i)\.(c|cc|cpp|cxx|c\+\+|h|hh|hpp|hxx|inc|f|for|ftn|fpp|f77|f90|f95|f03|f08|f18|fypp)$
  require_serial: true
