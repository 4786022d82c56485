! passes: offload-guard
! expect: applied
! flags: -Wall -Wextra -Werror -O2
! has: if \(s2s_offloads\(
#define work 1
#define bytes 2
program main
  implicit none
  integer(2) :: few
  integer :: j, a(4, 3)
  few = 3
  !$omp target teams distribute parallel do map(from: a)
  do j = 1, few
    a(:, j) = j
  end do
  print '(i0)', sum(a) + work + bytes
end program
