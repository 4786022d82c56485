! Jacobi sweeps until the field is steady. No kernel has a map clause for its arrays.
module relaxation
  implicit none
contains
  subroutine sweep(t, t_new, change)
    real(8), intent(inout) :: t(:, :), t_new(:, :)
    real(8), intent(out) :: change
    integer :: i, j
    !$omp target teams distribute parallel do collapse(2)
    do j = 2, size(t, 2) - 1
      do i = 2, size(t, 1) - 1
        t_new(i, j) = (t(i - 1, j) + t(i + 1, j) + t(i, j - 1) + t(i, j + 1))/4
      end do
    end do
    change = 0
    !$omp target teams distribute parallel do collapse(2) reduction(max: change) map(tofrom: change)
    do j = 2, size(t, 2) - 1
      do i = 2, size(t, 1) - 1
        change = max(change, abs(t_new(i, j) - t(i, j)))
        t(i, j) = t_new(i, j)
      end do
    end do
  end subroutine
end module

program jacobi
  use relaxation
  implicit none
  real(8), allocatable :: t(:, :), t_new(:, :)
  real(8) :: change
  integer :: step
  allocate(t(200, 200), t_new(200, 200))
  t = 0
  t(:, 1) = 1
  do step = 1, 1000
    call sweep(t, t_new, change)
    if (mod(step, 50) == 0) print '(i5, f12.4)', step, sum(t)
    if (change < 2d-3) exit
  end do
  print '(a)', trim(merge('ok   ', 'wrong', step > 100 .and. t(100, 2) > 0.8d0))
end program
