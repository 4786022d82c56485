// passes: spill-private
// expect: untouched
// remark: SP204
#include <cstdio>

static double column(int seed, int n) {
  double work[n];
  for (int k = 0; k < n; k++) work[k] = k + seed;
  return work[n - 1];
}

static void run(double *out, int n) {
  auto go = [&] {
#pragma omp target teams distribute parallel for map(from: out[0:8])
    for (int i = 0; i < 8; i++) out[i] = column(i, n);
  };
  go();
}

int main() {
  double out[8];
  run(out, 30);
  printf("%g\n", out[7]);
}
