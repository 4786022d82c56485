! passes: keep-resident
! expect: correct
! flags: -DCHECKED
! Only the macros name the arrays after the kernel.
#define TOTAL sum(u)
#define SHOW_U print *, TOTAL
#define SHOW_V print *, sum(v)
subroutine step(n)
  integer :: n, i
  real(8) :: u(n), v(n)
  u = 1
  v = 2
  !$omp target teams distribute parallel do map(tofrom: u, v)
  do i = 1, n
    u(i) = u(i) + i
    v(i) = v(i) + i
  end do
  SHOW_U
#ifdef CHECKED
  SHOW_V
#endif
end subroutine

program main
  call step(1000)
end program
