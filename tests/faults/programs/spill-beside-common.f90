! passes: spill-private
! options: --private-limit 512
! expect: untouched
! remark: missed
! With one more item to copy, libgomp may write garbage into the block.
program p
  implicit none
  integer :: a(64), work(300), i
  common /block/ a
  a = 1
  !$omp target teams distribute parallel do private(work) map(tofrom: a)
  do i = 1, 64
    work = i
    a(i) = a(i) + sum(work)
  end do
  print *, sum(a)
end program
