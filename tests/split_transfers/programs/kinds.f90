! Items of many types, ranks and attributes. Each comes back as it was sent.
module kinds
  implicit none
  integer, parameter :: n = 40000
  type point
    real :: x, y(2)
  end type
  type table
    real(8) :: row(n)
  end type
  real(8) :: busy(n)
contains
  subroutine types
    character(3), allocatable :: words(:)
    complex(8), allocatable :: z(:, :, :)
    integer(1), allocatable :: bytes(:, :, :, :, :, :, :)
    logical, allocatable :: flags(:, :)
    type(point), allocatable :: points(:)
    type(table), save :: one
    allocate(words(n), z(-1:20, 0:30, 40), bytes(9, 9, 9, 9, 2, 3, 4), flags(1, n), points(n))
    !$omp target enter data map(alloc: words, z, bytes, flags, points, one)
    words = "abc"
    z = (1, 2)
    bytes = 3
    flags = .true.
    points = point(4, [5, 6])
    one%row = 7
    !$omp target update to(words, z, bytes, flags, points, one)  ! split
    busy = 1
    words(n) = ""
    z(20, 30, 40) = 0
    bytes(9, 9, 9, 9, 2, 3, 4) = 0
    flags(1, n) = .false.
    points(n)%y = 0
    one%row(n) = 0
    !$omp target exit data map(from: words, z, bytes, flags, points, one)
    print *, count(words == "abc"), count(z == (1, 2)), count(bytes == 3), count(flags)
    print *, count(points%y(2) == 6), count(one%row == 7)
  end subroutine

  subroutine part(p)
    real(8), pointer :: p(:, :)
    !$omp target update to(p)  ! split
    busy = 2
  end subroutine

  subroutine sections
    real(8), allocatable, target :: m(:, :)
    real(8), pointer :: p(:, :)
    allocate(m(n, 6))
    m = 1
    !$omp target enter data map(to: m) nowait
    !$omp taskwait
    m = 2
    !$omp target update to(m(5:n - 5, 2))  ! split
    busy = 3
    m(1, 1) = 0
    p => m(:, 4:5)
    call part(p)
    !$omp target exit data map(from: m)
    print *, count(m == 2, 1)
  end subroutine

  subroutine missing(x, y)
    real(8), optional :: x(n)
    real(8), allocatable :: y(:)
    !$omp target enter data map(to: x) if(present(x))  ! split
    busy = 5
    !$omp target exit data map(release: x) if(present(x))
    !$omp target enter data map(to: y) if(allocated(y))  ! split
    busy = 4
    !$omp target exit data map(release: y) if(allocated(y))
    print *, present(x), allocated(y)
  end subroutine
end module

program main
  use kinds
  implicit none
  real(8), allocatable :: y(:)
  call types
  call sections
  call missing(y=y)
  allocate(y(0))
  call missing(y=y)
end program
