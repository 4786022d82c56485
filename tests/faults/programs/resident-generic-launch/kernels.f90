module kernels
  interface relax
    module procedure relax_line
  end interface
contains
  subroutine relax_line(a)
    real(8) :: a(1000)
    !$omp target teams distribute parallel do
    do i = 1, 1000
      a(i) = a(i)/2 + i
    end do
  end subroutine
end module
