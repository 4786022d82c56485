#include "smooth.h"
#pragma omp declare target
double column(int n, double x) {
  double work[20000];
  for (int k = 0; k < 20000; k++) work[k] = x * k;
  return work[n] + smooth(2 * n, x);
}
#pragma omp end declare target
