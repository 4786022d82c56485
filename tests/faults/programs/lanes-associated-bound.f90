! passes: use-lanes
! expect: applied
! No clause may list an associate name, so `default(none)` does not ask for one.
program associated_bound
  implicit none
  integer :: a(64, 2000), i, j, extent
  extent = 64
  associate (n => extent)
    !$omp target parallel do collapse(2) default(none) shared(a)
    do j = 1, 2000
      do i = 1, n
        a(i, j) = i + j
      end do
    end do
  end associate
  print *, sum(a)
end program
