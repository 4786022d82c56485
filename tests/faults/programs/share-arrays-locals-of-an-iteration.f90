! passes: share-arrays
! expect: applied
! has: flat\(\w\w+\) = merge
! A SELECT with a default sets `c`; MERGE reads it; `k` stands for both indices.
program main
  implicit none
  integer :: flat(6400), c, i, j, k
  do concurrent (j=1:80, i=1:80)
    select case (mod(i + j, 3))
    case (0)
      c = 1
    case default
      c = j
    end select
    k = i + 80*(j - 1)
    flat(k) = merge(c, -c, i > j)
  end do
  print *, sum(flat), flat(77), flat(6400)
end program
