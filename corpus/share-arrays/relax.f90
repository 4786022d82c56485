! Red-black relaxation with no directive: array statements, a WHERE and DO CONCURRENT.
module relaxation
  implicit none
  integer, parameter :: dp = kind(1d0)
contains
  subroutine sweep(u, colour)
    real(dp), intent(inout) :: u(:,:)
    integer, intent(in) :: colour
    real(dp) :: mean
    integer :: i, j
    do concurrent (j = 2:size(u,2)-1, i = 2:size(u,1)-1, mod(i + j, 2) == colour)
      mean = (u(i-1,j) + u(i+1,j) + u(i,j-1) + u(i,j+1))/4
      u(i,j) = u(i,j) + 1.9_dp*(mean - u(i,j))
    end do
  end subroutine

  subroutine measure(u, old, change)
    real(dp), intent(inout) :: u(:,:), old(:,:)
    real(dp), intent(out) :: change
    where (u > 1) u = 1
    change = maxval(abs(u - old))
    old = u
  end subroutine
end module

program relax
  use relaxation
  implicit none
  integer, parameter :: n = 80
  real(dp) :: u(n,n), old(n,n), change
  integer :: step
  u = 1
  u(2:n-1,2:n-1) = 0
  old = u
  do step = 1, 400
    call sweep(u, 0)
    call sweep(u, 1)
    call measure(u, old, change)
  end do
  if (change < 1d-6 .and. u(n/2,n/2) > 0.999_dp) print '(a)', 'ok'
end program
