! passes: keep-resident
! expect: applied
! has: update to\(u\(3:3, 2\)\)
! Elements of 4 and 16 bytes travel alone and in full, also the last of an array.
program main
  implicit none
  integer, parameter :: n = 40
  integer :: i, t, hits(n)
  real(4) :: u(n, n)
  complex(8) :: psi(n)
  u = 1
  hits = 0
  psi = (1, 2)
  do t = 1, 8
    !$omp target teams distribute parallel do map(tofrom: u, hits, psi)
    do i = 1, n
      u(i, 2) = u(i, 2) + i
      hits(i) = hits(i) + 1
      psi(i) = psi(i) + (1, 1)
    end do
    u(3, 2) = 0
    hits(n) = hits(1) + 5
    psi(n) = conjg(psi(2))
  end do
  print *, sum(u), sum(hits), sum(psi)
end program
