! passes: use-lanes
! expect: untouched
! remark: UL203
! OpenMP forbids `t` in `private`, since a statement function uses it.
program statement_function
  implicit none
  real(8) :: a(64), b(64), t, x, scaled
  integer :: i
  scaled(x) = x*t
  b = 2
  !$omp target map(from: a) map(to: b)
  do i = 1, 64
    t = b(i)
    a(i) = scaled(2d0)
  end do
  !$omp end target
  print *, sum(a)
end program
