! passes: keep-resident
! expect: applied
! flags: -fcray-pointer
! No statement after the kernels reads these locals by name, yet their values are used.
module fields
  implicit none
  real(8), allocatable :: latest(:)
contains
  subroutine publish(x)
    real(8), allocatable :: x(:)
    call move_alloc(to=latest, from=x)
  end subroutine

  subroutine moved(answer, n)
    real(8), allocatable :: answer(:), u(:), v(:)
    integer :: n, t, i
    allocate(u(n), v(n))
    u = 1
    v = 2
    do t = 1, 4
      !$omp target teams distribute parallel do map(tofrom: u)
      do i = 1, n
        u(i) = u(i) + i
      end do
    end do
    call move_alloc(u, answer)
    !$omp target teams distribute parallel do map(tofrom: v)
    do i = 1, n
      v(i) = v(i) + i
    end do
    call publish(v)
  end subroutine

  subroutine by_address(n)
    integer :: n, i
    real(8) :: u(n), view(n)
    pointer (address, view)
    address = loc(u)
    u = 1
    !$omp target teams distribute parallel do map(tofrom: u)
    do i = 1, n
      u(i) = u(i) + i
    end do
    print *, view(2)
  end subroutine
end module

program main
  use fields
  real(8), allocatable :: answer(:)
  call moved(answer, 1000)
  print *, sum(answer), sum(latest)
  call by_address(1000)
end program
