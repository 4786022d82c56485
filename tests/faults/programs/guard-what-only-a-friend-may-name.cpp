// passes: offload-guard
// expect: correct
#include <cstdio>
class Q { int m = 4; friend double sum(const Q &q, int i); };
double sum(const Q &q, int i) { double s = 0; for (int k = 0; k < q.m; k++) s += k + i; return s; }
int main() {
  double o[64]; Q q;
#pragma omp target teams distribute parallel for map(from: o) map(to: q)
  for (int i = 0; i < 64; ++i) o[i] = sum(q, i);
  printf("%g\n", o[3]);
}
