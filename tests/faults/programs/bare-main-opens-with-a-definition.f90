! passes: offload-guard
! expect: applied
  interface
    subroutine unused()
    end subroutine
  end interface
  integer :: i
  real :: a(1000)
  !$omp target teams distribute parallel do map(from: a)
  do i = 1, 1000
    a(i) = i
  end do
  print *, sum(a)
end
