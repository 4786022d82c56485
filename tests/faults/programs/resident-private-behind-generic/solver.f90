module solver
  implicit none
  private
  public :: advance, warm_up
  interface advance
    module procedure steps
  end interface
contains
  subroutine steps(u)
    real(8) :: u(1000)
    integer :: t, i
    do t = 1, 9
      !$omp target teams distribute parallel do map(tofrom: u)
      do i = 1, 1000
        u(i) = u(i) + i
      end do
      if (t == 5) u(3) = 0
    end do
  end subroutine
  subroutine warm_up()
    real(8) :: w(1000)
    w = 0
    call steps(w)
    print *, sum(w)
  end subroutine
end module
