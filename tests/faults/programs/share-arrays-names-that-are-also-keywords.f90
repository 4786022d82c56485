! passes: share-arrays
! expect: applied
! has: iand\(\w\w+, int\(z'0F'\)\)
! An iteration's own variables are renamed, but not the same letters elsewhere.
program main
  implicit none
  integer :: a(5000), x(3,5000), i, z, case, dim
  x = 2
  do concurrent (i=1:5000)
    z = iand(i, int(z'0F'))
    a(i) = z*z
  end do
  do concurrent (i=1:5000)
    case = mod(i, 3)
    select case (case)
    case (0)
      a(i) = -a(i)
    end select
  end do
  do concurrent (i=1:5000)
    do dim = 1, size(x, dim=1)
      a(i) = a(i) + dim*x(dim,i)
    end do
  end do
  print *, sum(a)
end program
