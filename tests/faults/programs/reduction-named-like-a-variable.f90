! passes: workshare
! expect: offloaded
! A variable hides the intrinsic that the kernel's reduction clause names.
program main
  implicit none
  integer :: a(100), top, max
  max = 7
  a = max
  !$omp target map(from: top)
  !$omp parallel workshare
  top = maxval(a)
  !$omp end parallel workshare
  !$omp end target
  print *, top
end program
