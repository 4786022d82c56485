// Each thread needs a column of 160,000 bytes, which a GPU's stack does not hold.
#include <cstdio>

namespace physics {
constexpr int levels = 20000;

#pragma omp declare target
template <int n> double ends(const double (&values)[n]) { return values[0] + values[n - 1]; }

inline double column(int at, double offset = 1) {
  double work[levels];
  for (double &each : work) each = at + offset;
  return ends(work);
}
#pragma omp end declare target
} // namespace physics

int main() {
  double out[16];
#pragma omp target teams distribute parallel for map(from: out)
  for (int c = 0; c < 16; c++) out[c] = physics::column(c);
  std::puts(out[15] == 32 && physics::column(1, 2) == 6 ? "ok" : "wrong");
}
