! passes: offload-guard
! expect: applied
! options: --min-compute 1000000
! The region has its own `i`, but a host loop would keep the last value from the `simd`.
program main
  real(8) :: a(9, 9)
  i = -1
  !$omp target teams distribute map(from: a)
  do j = 1, 9
    !$omp simd
    do i = 1, 9
      a(i, j) = i + j
    end do
  end do
  print *, i, sum(a)
end program
