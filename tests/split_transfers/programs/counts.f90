! Regions that count on the number of references, and directives in an `if` of their own.
module counts
  implicit none
  integer, parameter :: n = 50000
  real(8) :: a(n), b(n)
contains
  subroutine fetch
    !$omp target exit data map(from: a)
  end subroutine

  subroutine exit_in_a_callee
    a = 1
    b = 2
    !$omp target data map(to: a, b)
    !$omp target
    a(3) = 42
    !$omp end target
    call fetch
    print *, a(3)
    !$omp end target data
  end subroutine

  subroutine exit_of_another_reference(x, y)
    real(8), allocatable :: x(:), y(:)
    x = 1
    y = 2
    !$omp target data map(tofrom: x) map(to: y)
    !$omp target enter data map(alloc: x)
    !$omp target
    x(3) = 42 + y(3)
    !$omp end target
    !$omp target exit data map(from: x)
    print *, x(3)
    !$omp end target data
    print *, x(3)
  end subroutine

  subroutine own_if(wanted)
    logical, intent(in) :: wanted
    a = 3
    b = 4
    if (wanted .and. &
        n > 0) then  ! on the device
      !$omp target enter data map(to: a, b)  ! split
    end if
    a(3) = 5
    if (wanted) then
      !$omp target update to(a)  ! split
    end if
    b = 6
    a(3) = 7
    !$omp target exit data map(from: a, b)
    print *, a(3), b(3)
  end subroutine
end module

program main
  use counts
  implicit none
  real(8), allocatable :: x(:), y(:)
  allocate(x(n), y(n))
  call exit_in_a_callee
  call exit_of_another_reference(x, y)
  call own_if(.false.)
  call own_if(.true.)
end program
