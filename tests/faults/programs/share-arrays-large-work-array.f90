! passes: share-arrays
! expect: correct
! remark: SA201
! `work` is static, but a private copy would lie on a thread's stack.
program main
  implicit none
  real(8), save :: work(1500000), r(20)
  integer :: j
  do concurrent (j=1:20)
    work = j
    r(j) = sum(work)
  end do
  print *, r
end program
