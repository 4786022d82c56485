// passes: hoist-shared
// expect: applied
// has: char s2s_tile\w*\[512\]
#include <cstdio>

constexpr int N = 64;

static double total(int seed) {
  double tile[N], sum = 0;
#pragma omp parallel for
  for (int k = 0; k < N; k++) tile[k] = k + seed;
  for (int k = 0; k < N; k++) sum += tile[k];
  return sum;
}

template <int N> void run(double (&out)[8]) {
#pragma omp target teams distribute num_teams(2) map(from: out)
  for (int i = 0; i < 8; i++) out[i] = total(i) + N;
}

int main() {
  double out[8];
  run<2>(out);
  printf("%g\n", out[7]);
}
