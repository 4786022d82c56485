! passes: share-arrays
! options: --offload --min-compute 0
! expect: applied
! In a block, gfortran takes the program's `omp_get_max_threads` for a variable.
program main
  implicit none
  integer :: omp_get_max_threads
  real :: a(80,80)
  a = 2
  print *, sum(a), omp_get_max_threads() > 0
end program
