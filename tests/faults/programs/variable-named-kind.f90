! passes: workshare
! options: --min-parallel 0
! expect: shared
program main
  implicit none
  integer :: kind, at(2)
  real(8) :: a(40,40), s
  kind = 2
  a = 1
  !$omp parallel workshare
  a(2:40,2:40) = a(1:39,1:39) + kind
  s = sum(a)*kind
  at = maxloc(a)
  !$omp end parallel workshare
  print *, s, at
end program
