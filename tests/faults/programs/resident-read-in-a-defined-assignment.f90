! passes: keep-resident
! expect: applied
! The callees use the array only inside an operand of a defined assignment or operator.
module totals
  implicit none
  type total
    real :: value
  end type
  interface assignment(=)
    module procedure set
  end interface
  interface operator(+)
    module procedure add
  end interface
contains
  subroutine set(t, value)
    type(total), intent(out) :: t
    real, intent(in) :: value
    t%value = value
  end subroutine
  real function add(t, value)
    type(total), intent(in) :: t
    real, intent(in) :: value
    add = t%value + value
  end function
  subroutine assigned(v)
    real, intent(in) :: v(8192)
    type(total) :: t
    t = sum(v)
    print *, t%value
  end subroutine
  subroutine added(v)
    real, intent(in) :: v(8192)
    print *, total(1) + 2*v(3)
  end subroutine
  subroutine run()
    real :: a(8192), b(8192)
    integer :: i, k
    a = 1
    b = 2
    do k = 1, 5
      !$omp target teams distribute parallel do
      do i = 1, 8192
        a(i) = a(i) + 1
        b(i) = b(i) + 1
      end do
    end do
    call assigned(a)
    call added(b)
  end subroutine
end module

use totals
call run()
end
