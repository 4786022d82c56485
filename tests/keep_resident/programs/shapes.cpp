// A remark's code marks the line that it is given on.
#include <cstdio>
#include <utility>
#include <vector>
constexpr int size = 2000;
struct Field {
  double *u;
  int n;
  void step() {
#pragma omp target teams distribute parallel for map(tofrom: u[0:n])
    for (int i = 0; i < n; i++) u[i] += i;
  }
};
class Grid {
  std::vector<double> cells;

public:
  explicit Grid(int n) : cells(n) {}
  double *data() { return cells.data(); }
  int count() const { return cells.size(); }
};
static void by_reference(double *&a, const int &n) {
#pragma omp target teams distribute parallel for map(tofrom: a[0:n])
  for (int i = 0; i < n; i++) a[i] += 1;
}
template <class T> void smooth(const T *from, T *to, int n) {
#pragma omp target teams distribute parallel for map(tofrom: from[0:n], to[0:n])
  for (int i = 0; i < n; i++) to[i] = from[i] + from[n - 1 - i] / 2;
}
int main() {
  Field field{new double[size](), size};
  for (int t = 0; t < 9; t++) field.step(); // KR101
  double *a = new double[size](), *b = new double[size]();
  int n = size;
  for (int t = 0; t < 9; t++) by_reference(a, n); // KR101
  for (int t = 0; t < 9; t++) { // KR101
    smooth(a, b, n);
    std::swap(a, b);
  }
  std::vector<float> x(size, 1), y(size);
  for (int t = 0; t < 9; t++) { // KR101
    smooth(x.data(), y.data(), size);
    smooth(y.data(), x.data(), size);
    if (t % 4 == 0) for (float &each : x) each /= 2;
  }
  auto shift = [&](double by) {
    double *p = a; // g++ 12 fails on a kernel that uses captures
#pragma omp target teams distribute parallel for map(tofrom: p[0:size])
    for (int i = 0; i < size; i++) p[i] += by;
  };
  for (int t = 0; t < 9; t++) shift(t); // KR101
  for (int t = 0; t < 9; t++) { // KR101
    smooth(x.data(), y.data(), size);
    std::swap(x, y);
  }
  Grid one(size), other(size);
  for (int t = 0; t < 9; t++) { // KR101
    smooth(one.data(), other.data(), one.count());
    smooth(other.data(), one.data(), one.count());
    if (t == 3) one.data()[1] = 5;
  }
  std::printf("%g %g %g %g %g %g\n", one.data()[1], field.u[7], a[1], b[2], x[3], y[4]);
}
