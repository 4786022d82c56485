! passes: workshare
! options: --offload --min-compute 0
! expect: correct
module state
  real(8) :: level = 6
end module

program p
  use state, only: level, height => level
  real(8) :: a(5000), b(5000)
  b = 1
  !$omp parallel workshare
  a = b + level
  height = 27
  b = a*level
  !$omp end parallel workshare
  print *, sum(b), level
end
