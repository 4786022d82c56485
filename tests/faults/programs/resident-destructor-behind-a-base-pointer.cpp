// passes: keep-resident
// expect: correct
// The destructor that reads the array is not that of the class which the pointer names.
#include <cstdio>
#include <memory>
constexpr int N = 1024;
struct Output { virtual ~Output() = default; };
struct Probe : Output {
  double *seen;
  Probe(double *p) : seen(p) {}
  ~Probe() { std::printf("%.0f\n", seen[3]); }
};
int main() {
  double *a = new double[N]();
  std::unique_ptr<Output> output(new Probe(a));
  for (int t = 0; t < 12; t++) {
#pragma omp target teams distribute parallel for map(tofrom: a[0:N])
    for (int i = 0; i < N; i++) a[i] += 1;
    if (t == 5) {
      std::unique_ptr<Output> last;
      last.swap(output);
    }
  }
  std::printf("%.0f\n", a[0]);
}
