! passes: keep-resident
! expect: applied
! flags: -DCELL=real
! s2s is not told the macro, so it cannot read the declaration of the dummy.
module fields
  implicit none
contains
  subroutine show(v)
    CELL v(8192)
    print *, v(1)
  end subroutine
  subroutine run()
    real :: a(8192)
    integer :: i, k
    a = 1
    do k = 1, 5
      !$omp target teams distribute parallel do
      do i = 1, 8192
        a(i) = a(i) + 1
      end do
    end do
    call show(a)
  end subroutine
end module

use fields
call run()
end
