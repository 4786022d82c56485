! passes: keep-resident
! expect: applied
! What one statement wrote is sent before the next one of its line fetches it.
program main
implicit none
integer, parameter :: n = 1000
real(8) :: u(n)
integer :: i, t
u = 1
do t = 1, 8
!$omp target teams distribute parallel do map(tofrom: u)
do i = 1, n
u(i) = u(i) + i
end do
u(1) = 0; u(n) = u(1); print *, u(n)
end do
print *, sum(u)
end program
