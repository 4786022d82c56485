! No compiler reads this one.
real :: b
