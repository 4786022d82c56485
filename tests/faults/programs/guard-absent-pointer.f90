! passes: offload-guard
! flags: -fcheck=all -O2
! expect: correct
! remark: OG202
module kernels
  implicit none
contains
  subroutine raise(n, x, extra)
    integer :: n, i
    real(8) :: x(n)
    real(8), pointer, optional :: extra(:)
    !$omp target teams distribute parallel do map(x, extra)
    do i = 1, n
      x(i) = x(i) + i
    end do
  end subroutine
end module

program absent_pointer
  use kernels
  implicit none
  real(8) :: x(9) = 1
  call raise(9, x)
  print *, sum(x)
end program
