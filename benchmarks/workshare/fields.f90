! The arrays that all builds of the kernels work on.
module fields
  implicit none
  integer, parameter :: dp = kind(1d0)
  integer :: n, long
  real(dp), allocatable, target :: e(:,:), f(:,:)
  real(dp), allocatable :: a(:,:), b(:,:), c(:,:), d(:,:), v(:,:), w(:,:), x(:), y(:)
  real(dp) :: s = 0.5_dp, total = 0
  type bundle
    real(dp), allocatable :: u(:,:,:), f(:,:,:)
  end type
  type(bundle) :: new, old
  real(dp), pointer :: p(:,:), q(:,:)
end module
