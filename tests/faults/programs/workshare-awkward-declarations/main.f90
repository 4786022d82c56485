! passes: workshare
! options: --min-parallel 0
! expect: shared
! An include that ends in a statement function, a namelist member, a name from SELECT TYPE,
! and an undeclared variable that is named like an intrinsic.
module any_type
contains
  subroutine shift(g)
    class(*) :: g(:)
    select type (g)
    type is (real)
      !$omp parallel workshare
      g(2:) = g(:size(g) - 1)
      !$omp end parallel workshare
    end select
  end subroutine
end module
subroutine included
  use any_type
  include 'shared.inc'
  a = [(twice(real(i)), i = 1, 12)]
  call shift(a)
  !$omp parallel workshare
  a(2:) = a(:11)
  !$omp end parallel workshare
  print *, nint(a)
end
program main
  real b(12)
  namelist /out/ n
  b = 4
  call included
  !$omp parallel workshare
  n = count(b > 3)
  total = sum(b)
  !$omp end parallel workshare
  call report
contains
  subroutine report
    min = 3
    print *, n, nint(total), min
  end subroutine
end
