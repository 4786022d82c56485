real :: b(5000)
