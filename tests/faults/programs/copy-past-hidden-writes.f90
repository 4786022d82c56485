! passes: split-transfers
! expect: applied
! No copy of `a` may start above a statement that writes it out of sight.
module fields
  implicit none
  real(8), target :: a(40000)
  type bound
    integer :: unused
  contains
    procedure :: read_bound
    generic :: read(formatted) => read_bound
  end type
  interface
    subroutine fill(y, x)  ! the definition names these the other way round
      real(8) :: y(*), x(*)
    end subroutine
  end interface
contains
  function cell(i)
    integer, intent(in) :: i
    real(8), pointer :: cell
    cell => a(i)
  end function

  subroutine read_bound(self, unit, kind, sizes, status, message)
    class(bound), intent(inout) :: self
    integer, intent(in) :: unit, sizes(:)
    character(*), intent(in) :: kind
    integer, intent(out) :: status
    character(*), intent(inout) :: message
    read (unit, '(f3.1)', iostat=status) a(1)
  end subroutine

  subroutine show
    real(8) :: first
    !$omp target map(from: first)
    first = a(1)
    !$omp end target
    print *, first
  end subroutine
end module

subroutine fill(x, y)
  real(8) :: x(*), y(*)
  x(1) = y(1)
end subroutine

program main
  use fields
  implicit none
  real(8) :: work(40000), seed(1)
  type(bound) :: b
  character(3) :: line = '2.5'
  a = 0
  seed = 3
  !$omp target enter data map(to: a)
  call show
  work = 1
  cell(1) = 1
  work = work + 1
  !$omp target update to(a)
  call show
  work = work + 1
  read (line, '(dt)') b
  work = work + 1
  !$omp target update to(a)
  call show
  work = work + 1
  call fill(x=seed, y=a)
  work = work + 1
  !$omp target update to(a)
  call show
  print *, work(1)
end program
