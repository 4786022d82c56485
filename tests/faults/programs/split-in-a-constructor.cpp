// passes: split-transfers
// expect: correct
// g++ 12 crashes on `taskwait depend` in a constructor.
#include <cstdio>
constexpr int N = 40000;
struct Sum {
  double total = 0;
  Sum() {
    double *a = new double[N], *b = new double[N], s = 0;
    for (int i = 0; i < N; i++) a[i] = i;
    for (int i = 0; i < N; i++) b[i] = 2;
#pragma omp target enter data map(to: a[0:N], b[0:N])
#pragma omp target teams distribute parallel for reduction(+: s)
    for (int i = 0; i < N; i++) s += a[i] * b[i];
#pragma omp target exit data map(delete: a[0:N], b[0:N])
    total = s;
  }
};
int main() { std::printf("%.0f\n", Sum().total); }
