// passes: keep-resident
// expect: correct
#include <cstdio>
constexpr int N = 1024;
struct Sample {
  double x;
  Sample(const double *p) : x(p[3]) {}
};
struct Probe : Sample { using Sample::Sample; };
int main() {
  double *a = new double[N]();
  for (int t = 0; t < 12; t++) {
#pragma omp target teams distribute parallel for map(tofrom: a[0:N])
    for (int i = 0; i < N; i++) a[i] += 1;
    if (t == 5) {
      Probe probe(a);
      std::printf("%.0f\n", probe.x);
    }
  }
}
