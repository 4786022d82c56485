! passes: use-lanes
! expect: untouched
! remark: UL204
! gfortran takes `n` unlisted only while its loop is in the `collapse`.
program unlisted_bound
  implicit none
  integer :: a(64, 2000), i, j, n
  n = 64
  !$omp target parallel do collapse(2) default(none) shared(a)
  do j = 1, 2000
    do i = 1, n
      a(i, j) = i + j
    end do
  end do
  print *, sum(a)
end program
