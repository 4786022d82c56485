! options: --passes keep-resident,workshare --offload
! Heat flows in a plate. There is no directive, and the arrays still travel only once each way.
module plate
  implicit none
  integer, parameter :: dp = kind(1d0)
contains
  subroutine step(u, new, heating, rate)
    real(dp), intent(in) :: u(:,:), heating(:,:), rate
    real(dp), intent(inout) :: new(:,:)
    real(dp) :: bend(2:size(u,1)-1, 2:size(u,2)-1)
    integer :: n, m
    n = size(u,1)
    m = size(u,2)
    bend = u(1:n-2,2:m-1) + u(3:n,2:m-1) + u(2:n-1,1:m-2) + u(2:n-1,3:m) - 4*u(2:n-1,2:m-1)
    new(2:n-1,2:m-1) = u(2:n-1,2:m-1) + rate*bend + heating(2:n-1,2:m-1)
    ! No heat passes the edges.
    new(1,:) = new(2,:)
    new(n,:) = new(n-1,:)
    new(:,1) = new(:,2)
    new(:,m) = new(:,m-1)
  end subroutine
end module

program heat
  use plate
  implicit none
  integer, parameter :: n = 120, m = 90, steps = 50
  real(dp), allocatable :: u(:,:), new(:,:), heating(:,:)
  real(dp) :: change
  integer :: t
  allocate(u(n,m), new(n,m), heating(n,m), source=0.0_dp)
  heating(n/2,m/2) = 1
  do t = 1, steps
    call step(u, new, heating, 0.2_dp)
    change = maxval(abs(new - u))
    u = new
  end do
  if (abs(sum(u(2:n-1,2:m-1)) - steps) < 1d-9 .and. change < 0.01_dp) print '(a)', 'ok'
end program
