// passes: keep-resident
// expect: correct
#include <cstdio>
#include <memory>
constexpr int N = 1024;
struct Tap {
  double taken;
  Tap(double *p) : taken(p[3]) { p[3] = 0; }
};
int main() {
  double *a = new double[N]();
  for (int t = 0; t < 12; t++) {
#pragma omp target teams distribute parallel for map(tofrom: a[0:N])
    for (int i = 0; i < N; i++) a[i] += 1;
    if (t == 5) {
      auto tap = std::make_unique<Tap>(a);
      std::printf("%.0f\n", tap->taken);
    }
  }
  std::printf("%.0f\n", a[3]);
}
