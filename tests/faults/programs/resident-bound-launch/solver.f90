module solver
  type heat
    real(8), allocatable :: u(:)
  contains
    procedure :: step => heat_step
    procedure, pass(self) :: reset
  end type
contains
  subroutine relax(n, u)
    real(8) :: u(n)
    !$omp target teams distribute parallel do
    do i = 1, n
      u(i) = u(i)/2 + i
    end do
  end subroutine
  subroutine heat_step(self)
    class(heat) :: self
    call relax(1000, self%u)
  end subroutine
  subroutine reset(i, self)
    class(heat) :: self
    self%u(i) = -self%u(i + 1)
  end subroutine
end module
