// passes: spill-private
// expect: untouched
// remark: missed
// flags: -DLARGE
// The number of threads in the arm that s2s reads gives too few slots for the other.
#include <stdio.h>

static double column(int seed) {
  double work[20000], sum = 0;
  for (int k = 0; k < 20000; k++) work[k] = seed + k;
  for (int k = 0; k < 20000; k++) sum += work[k];
  return sum;
}

static void columns(double *out) {
#ifdef LARGE
  const int threads = 4;
#else
  const int threads = 2;
#endif
#pragma omp parallel for num_threads(threads)
  for (int i = 0; i < 40; i++) out[i] = column(i);
}

int main(void) {
  double out[40];
#pragma omp target map(from: out)
  columns(out);
  printf("%.0f %.0f\n", out[0], out[39]);
}
