real a(12)
twice(x) = 2*x
