! passes: share-arrays
! expect: applied
! The program never calls `omp_get_max_threads`, so in `step` gfortran takes it for a variable.
program main
  implicit none
  integer :: omp_get_max_threads
  real :: a(80,80)
  call step
  print *, sum(a)
contains
  subroutine step
    a = 2
  end subroutine
end program
