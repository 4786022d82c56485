// passes: hoist-shared
// expect: applied
// prints: 2016 2016 1
// has: aligned\(32\)
// C++ takes `alignas` before a declaration or after its name, but not after `static`.
#include <cstdio>

double total(const double *x, int *aligned) {
  alignas(64) static double tile[64];
#pragma omp groupprivate(tile)
  double copy alignas(32)[64];
#pragma omp parallel for
  for (int i = 0; i < 64; i++) tile[i] = copy[i] = x[i];
  *aligned &= (unsigned long)&tile[0] % 64 == 0;
  double sum = 0;
  for (int i = 0; i < 64; i++) sum += (tile[i] + copy[i]) / 2;
  return sum;
}

int main() {
  double x[64], sum;
  int aligned = 1;
  for (int i = 0; i < 64; i++) x[i] = i;
#pragma omp target teams num_teams(1) map(to: x) map(from: sum) map(tofrom: aligned)
  sum = total(x, &aligned);
  double on_host = total(x, &aligned);
  std::printf("%.0f %.0f %d\n", sum, on_host, aligned);
}
