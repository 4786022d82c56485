// One template serves a short vector of floats and a long one of doubles.
// options: --min-compute 100000
#include <cstdio>

namespace blas {
template <typename T> void axpy(int n, T a, const T *x, T *y) {
#pragma omp target teams distribute parallel for map(to: x[0:n]) map(tofrom: y[0:n])
  for (int i = 0; i < n; i++) y[i] += a * x[i];
}
} // namespace blas

int main() {
  const int n = 200000;
  float few[4] = {1, 2, 3, 4}, sum[4] = {};
  double *x = new double[n](), *y = new double[n]();
  x[n - 1] = 4;
  blas::axpy(4, 2.0f, few, sum);
  blas::axpy(n, 2.0, x, y);
  std::puts(sum[3] == 8 && y[n - 1] == 8 ? "ok" : "wrong");
  delete[] x;
  delete[] y;
}
