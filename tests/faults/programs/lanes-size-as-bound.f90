! passes: use-lanes
! expect: applied
! has: omp simd private\(i\)
! Writing to an array does not change its size.
program main
  integer, allocatable :: a(:, :)
  integer :: i, j
  allocate (a(70, 9))
  !$omp target teams distribute parallel do
  do j = 1, size(a, 2)
    do i = 1, size(a, 1)
      a(i, j) = i*j
    end do
  end do
  print *, sum(a)
end program
