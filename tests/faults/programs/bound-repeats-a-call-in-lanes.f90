! passes: use-lanes
! expect: correct
! flags: -O1
! gfortran 12 crashes on a directive's loop whose bound holds one call twice.
program main
  real(8), allocatable :: a(:)
  integer :: i
  allocate(a(1001), source=1d0)
  !$omp target map(a)
  do i = 1, size(a) - size(a)/2
    a(i) = a(i) + i
  end do
  !$omp end target
  print *, sum(a)
end program
