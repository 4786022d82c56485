! Each routine is one form of time loop. A comment names the remark that its loop gets.
module shapes
  implicit none
  integer, parameter :: n = 2000
  real(8), allocatable :: field(:)
  type pair
    real(8), allocatable :: now(:), next(:)
    real(8), pointer :: p(:)
  end type
contains
  subroutine show(x)
    real(8), intent(in) :: x(:)
    print '(2es20.10)', sum(x), sum(x(::3))
  end subroutine
  subroutine halve(x, m)
    integer, intent(in) :: m
    real(8), intent(inout) :: x(m)
    integer :: i
    !$omp target teams distribute parallel do map(tofrom: x)
    do i = 1, m
      x(i) = x(i)/2 + i
    end do
  end subroutine
  subroutine step(from, to)
    real(8), intent(in) :: from(:)
    real(8), intent(inout) :: to(:)
    integer :: i
    !$omp target teams distribute parallel do
    do i = 2, size(to)
      to(i) = from(i - 1)/2 + to(i)/4 + 1
    end do
  end subroutine
  subroutine returns(x, m, steps)
    integer, intent(in) :: m, steps
    real(8), intent(inout) :: x(m)
    integer :: t
    do t = 1, steps  ! KR101
      call halve(x, m)
      if (t == 5) return
    end do
    print *, 'to the end'
  end subroutine
  subroutine in_part(m, steps)
    integer, intent(in) :: m, steps
    real(8), allocatable :: x(:)
    integer :: t
    allocate(x(n), source=1d0)
    do t = 1, steps  ! KR101
      call halve(x, m)
      x(1) = x(m) + t
      if (mod(t, 4) == 0) call show(x)
    end do
    call show(x)
  end subroutine
  subroutine pointers()
    real(8), pointer :: a(:), b(:), old(:)
    integer :: t, i
    allocate(a(n), b(n), source=1d0)
    do t = 1, 7  ! KR101
      !$omp target teams distribute parallel do map(to: a) map(tofrom: b)
      do i = 2, n
        b(i) = a(i - 1) + b(i)/2
      end do
      old => a; a => b; b => old
      if (t == 4) call show(a)
    end do
    call show(a); call show(b)
  end subroutine
  subroutine moves()
    real(8), allocatable :: a(:), b(:), old(:)
    integer :: t, i
    allocate(a(n), b(n), source=2d0)
    do t = 1, 7  ! KR101
      !$omp target teams distribute parallel do
      do i = 2, n
        b(i) = a(i - 1) + b(i)/2
      end do
      call move_alloc(a, old)
      call move_alloc(b, a)
      call move_alloc(old, b)
    end do
    call show(a); call show(b)
  end subroutine
  subroutine components()
    type(pair) :: g
    integer :: t, i
    allocate(g%now(n), g%next(n), g%p(n), source=3d0)
    do t = 1, 6  ! KR101
      call step(g%now, g%next)
      if (t == 3) call show(g%next)
    end do
    call show(g%next)
  end subroutine
  subroutine snapshots()
    integer :: t
    do t = 1, 12  ! KR101
      call halve(field, size(field))
      if (mod(t, 6) == 0) call show(field)
    end do
  end subroutine
  subroutine shift(x, by)
    real(8) :: x(n), by
    integer :: i
    !$omp target teams distribute parallel do map(tofrom: x)
    do i = 1, n
      x(i) = x(i) + by
    end do
  end subroutine
  subroutine element_by_value()
    real(8) :: a(n), b(n)
    integer :: t
    a = 1; b = 2
    do t = 1, 3  ! KR201
      call step(b, a)
      call shift(b, a(5))
    end do
    call show(b)
  end subroutine
  subroutine refused(x)
    real(8), intent(inout) :: x(:)
    integer :: t
    do t = 1, 3  ! KR202
      call halve(field, n)
      field = [field, 1d0]
    end do
    call show(field)
    do t = 1, 3  ! KR202
      call halve(x, size(x))
    end do
  end subroutine
end module
program main
  use shapes
  implicit none
  real(8), save :: x(n) = 1
  call returns(x, n, 9); call show(x)
  call returns(x, n, 3); call show(x)
  call returns(x, n, 0); call show(x)
  call in_part(n, 9)
  call in_part(n/2, 9)
  call pointers()
  call moves()
  call components()
  call element_by_value()
  allocate(field(n), source=1d0)
  call snapshots()
  !$omp target enter data map(to: field)
  field = -1
  call snapshots()
  !$omp target exit data map(from: field)
  call refused(x(::2)); call show(x)
end program
