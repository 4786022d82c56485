! passes: workshare
! expect: correct
program main
  character(4) :: words(5000) = 'abcd'
  character(6) :: marked(5000)
  logical :: chosen(5000) = .true.
  !$omp parallel workshare
  marked = pack(words(:)(1:2), chosen)//'x'
  !$omp end parallel workshare
  print *, marked(1), marked(5000)
end
