! passes: split-transfers
! expect: applied
! gfortran 12 cannot run `exit data` on a section of a pointer component, nor with `from` on all of it.
module m
  implicit none
  type box
    real(8), pointer :: a(:)
  end type
contains
  subroutine work(n)
    integer, intent(in) :: n
    type(box) :: h
    real(8) :: b(n)
    integer :: i
    allocate(h%a(n))
    h%a = 2
    do i = 1, n
      b(i) = sqrt(real(i, 8))
    end do
    !$omp target data map(to: h%a(1:n/2))
    !$omp target map(to: h%a(1:n/2)) map(tofrom: b)
    b(1) = b(1) + h%a(3)
    !$omp end target
    !$omp end target data
    do i = 2, n
      b(i) = sqrt(b(i))
    end do
    !$omp target data map(tofrom: h%a)
    !$omp target map(tofrom: h%a)
    h%a(3) = 7
    !$omp end target
    !$omp end target data
    print '(2f8.1)', b(1), h%a(3)
  end subroutine
end module
program main
  use m
  call work(100000)
end program
