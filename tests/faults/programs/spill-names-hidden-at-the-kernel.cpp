// passes: spill-private
// expect: applied
#include <cstdio>

constexpr int N = 20000;
using T = double;

static double column(int seed) {
  T work[N];
  for (int k = 0; k < N; k++) work[k] = (k + seed) % 13;
  double sum = 0;
  for (int k = 0; k < N; k++) sum += work[k] * (k % 5);
  return sum;
}

template <class T, int N> void in_template(double *out) {
#pragma omp target teams distribute parallel for map(from: out[0:8])
  for (int i = 0; i < 8; i++) out[i] = column(i) + N;
}

int main() {
  double out[8];
  in_template<char, 2>(out);
  printf("%g\n", out[7]);
  const int N = 1;
  auto in_lambda = [](double *out) {
#pragma omp target teams distribute parallel for map(from: out[0:8])
    for (int i = 0; i < 8; i++) out[i] = column(i);
  };
  in_lambda(out);
  printf("%g\n", out[N]);
}
