module solvers
  type on_host
  contains
    procedure :: step => host_step
  end type
  type, extends(on_host) :: on_device
  contains
    procedure :: step => device_step
  end type
contains
  subroutine host_step(self, u)
    class(on_host) :: self
    real(8) :: u(900)
    u = u + 1
  end subroutine
  subroutine device_step(self, u)
    class(on_device) :: self
    real(8) :: u(900)
    !$omp target teams distribute parallel do
    do i = 1, 900
      u(i) = u(i) + i
    end do
  end subroutine
end module
