! passes: workshare
! expect: shared
! flang at -O2 reads outside a slice that is shifted by -1, if it does not know the extent.
module periodic
  implicit none
contains
  subroutine step(a, b, c)
    integer, allocatable :: a(:,:), b(:,:), c(:,:)
    integer :: back
    back = -1
    !$omp parallel workshare
    b = cshift(a, -1) + 2*cshift(a, -2) + 3*cshift(a, 1)
    c = cshift(a, back) + 2*cshift(a, -7)
    !$omp end parallel workshare
  end subroutine
end module

program main
  use periodic
  implicit none
  integer, allocatable :: a(:,:), b(:,:), c(:,:)
  integer :: i, n
  do n = 0, 9
    allocate(a(n,5), b(n,5), c(n,5))
    a = reshape([(i*i, i = 1, 5*n)], [n, 5])
    call step(a, b, c)
    print '(*(i0,1x))', b, c
    deallocate(a, b, c)
  end do
end program
