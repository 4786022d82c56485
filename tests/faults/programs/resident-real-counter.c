// passes: keep-resident
// expect: applied
// remark: KR205
// The first loop does not run, though `1 / 2` is less than its limit. The second is kept.
#include <stdio.h>

int main(int argc, char **argv) {
  double v[1000], limit = 0.25 * argc;
  for (int i = 0; i < 1000; i++) v[i] = 7;
  for (double h = 1; h / 2 < limit; h += 0.1) {
#pragma omp target teams distribute parallel for map(from: v)
    for (int i = 0; i < 1000; i++) v[i] = h;
  }
  for (double t = 0; t < limit / 2; t += 0.01) {
#pragma omp target teams distribute parallel for map(tofrom: v)
    for (int i = 0; i < 1000; i++) v[i] += 1;
  }
  printf("%f\n", v[5]);
  return 0;
}
