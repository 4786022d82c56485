! passes: use-lanes
! expect: untouched
! A loop may have its directive already, from a macro.
#define OMP(text) !$omp text
program main
  integer :: a(64, 8, 4), i, j, k
  !$omp target teams distribute parallel do collapse(2)
  do k = 1, 4
    do j = 1, 8
      OMP(simd)
      do i = 1, 64
        a(i, j, k) = i + j + k
      end do
    end do
  end do
  !$omp target teams distribute
  do k = 1, 4
    OMP(parallel do collapse(2))
    do j = 1, 8
      do i = 1, 64
        a(i, j, k) = 2*a(i, j, k)
      end do
    end do
  end do
  print *, sum(a)
end program
