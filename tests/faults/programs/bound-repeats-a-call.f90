! passes: share-arrays
! expect: applied
! options: --min-parallel 0
! flags: -O1
! gfortran 12 crashes on a directive's loop whose bound holds one call twice.
module grids
contains
  subroutine halves(u, a, n)
    integer :: n
    real(8) :: u(n,n)
    real(8), allocatable :: a(:,:)
    u(1::2,1::2) = u(1::2,1::2) + 1
    a(:,size(a,2)/2+1:) = 2*a(:,size(a,2)/2+1:)
    a(:size(a,1)/2,:) = a(:size(a,1)/2,:) - 3
  end subroutine
end module

program main
  use grids
  real(8) :: u(41,41)
  real(8), allocatable :: a(:,:)
  integer :: i
  u = reshape([(i, i = 1, 41*41)], [41, 41])
  allocate(a(0:40,41), source=u)
  call halves(u, a, 41)
  print *, sum(u*u), sum(a*u)
end program
