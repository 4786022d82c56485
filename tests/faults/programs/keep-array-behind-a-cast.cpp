// passes: keep-resident
// expect: applied
// has: (?s)= \*\(reinterpret_cast.*= \*rows;
#include <cstdio>
static void step(double *u, int n) {
#pragma omp target teams distribute parallel for map(tofrom: u[0:n])
  for (int i = 0; i < n; i++) u[i] += i;
}
static void advance(double (&u)[64]) { step(u, 64); }
static void whole(double (&u)[64]) {
#pragma omp target teams distribute parallel for map(tofrom: u)
  for (int i = 0; i < 64; i++) u[i] += 1;
}
void cast(double *u) {
  for (int t = 0; t < 9; t++) advance(*reinterpret_cast<double (*)[64]>(u));
}
void follow(double (*rows)[64]) {
  for (int t = 0; t < 19; t++) {
    step(*rows, 64);
    if (t == 4) std::printf("%g\n", (*rows)[5]);
  }
}
void follow_whole(double (*rows)[64]) {
  for (int t = 0; t < 9; t++) whole(*rows);
}
int main() {
  static double a[64];
  cast(a);
  follow(&a);
  follow_whole(&a);
  std::printf("%g\n", a[3]);
}
