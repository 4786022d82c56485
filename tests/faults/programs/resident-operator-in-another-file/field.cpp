#include "field.hpp"
Field &Field::operator += (double x) {
  double *p = u;
#pragma omp target teams distribute parallel for map(tofrom: p[0:n])
  for (int i = 0; i < n; i++) p[i] += x;
  return *this;
}
