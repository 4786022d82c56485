! passes: spill-private
! expect: applied
! flags: -fno-automatic -O0
! options: --private-limit 1K
! The flag makes the locals of a block static. Each thread must still find its own copies.
program main
  use omp_lib
  implicit none
  integer :: wrong, low(0:999), plain(1000)
  wrong = 0
  !$omp target map(wrong)
  !$omp parallel num_threads(3) private(low, plain) reduction(+: wrong)
  !$omp barrier
  low = omp_get_thread_num()
  plain = omp_get_thread_num()
  !$omp barrier
  if (low(0) /= omp_get_thread_num()) wrong = wrong + 1
  if (plain(1) /= omp_get_thread_num()) wrong = wrong + 10
  !$omp end parallel
  !$omp end target
  print *, wrong
end program
