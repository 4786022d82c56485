// passes: keep-resident
// expect: applied
// has: (?s)if\(0 < steps\).*u\[0:n \+ 
#include <cstdio>
static void step(double *u, int n) {
#pragma omp target teams distribute parallel for map(tofrom: u[0:n])
  for (int i = 0; i < n; i++) u[i] += i;
}
static void padded(double *u, int n) {
  const int pad{}, more = {}, none = int(), one{1}, two(2);
  step(u, n + pad + more + none + one + two);
}
static void unless(double *u, int n, bool skips) {
  const bool no{};
  double *nothing{};
  if (skips == no && u != nothing) step(u, n);
}
void counted(double *u, int steps) {
  for (int t{}; t < steps; ++t) step(u, 64);
}
void widened(double *u, int n) {
  for (int t = 0; t < 9; ++t) padded(u, n);
}
void tested(double *u, int n, bool skips) {
  for (int t = 0; t < 9; ++t) unless(u, n, skips);
}
int main() {
  static double u[64];
  counted(u, 9);
  widened(u, 60);
  tested(u, 64, false);
  std::printf("%g %g\n", u[3], u[62]);
}
