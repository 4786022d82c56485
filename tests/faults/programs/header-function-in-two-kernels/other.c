#include "smooth.h"
void other(int n, double *out) {
#pragma omp target teams distribute parallel for map(out[0:8])
  for (int i = 0; i < 8; i++) out[i] += smooth(3 * n, i);
}
