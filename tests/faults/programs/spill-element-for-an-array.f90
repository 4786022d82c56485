! passes: spill-private
! options: --private-limit 256
! expect: applied
! remark: SP204
! An element may stand for the rest of a private array, but not for the rest of a pointer.
module columns
  implicit none
contains
  subroutine add(x, n)
    !$omp declare target
    integer, intent(in) :: n
    real(8), intent(inout) :: x(n)
    x = x + 1
  end subroutine

  subroutine halve(x)
    !$omp declare target
    real(8), intent(inout) :: x
    x = x/2
  end subroutine

  subroutine run(nz, total)
    integer, intent(in) :: nz
    real(8), intent(out) :: total(100)
    real(8) :: faces(0:nz), cells(nz, 2), halo(-1:nz)
    integer :: i
    !$omp target teams distribute parallel do private(faces, cells, halo)
    do i = 1, 100
      faces = i
      cells = 2*i
      halo = 3*i
      call add(faces(1), nz)
      call add(n=nz, x=cells(1, 2))
      call halve(halo(0))
      total(i) = sum(faces) + sum(cells) + sum(halo)
    end do
  end subroutine
end module

program main
  use columns
  implicit none
  real(8) :: total(100)
  call run(50, total)
  print *, sum(total)
end program
