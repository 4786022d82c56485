// The threads of a team share a tile that a function declares.
#include <cstdio>

namespace tiles {
#pragma omp declare target
constexpr int width = 128;

void reverse(int *row, const int &shift) {
  int tile[width];
#pragma omp parallel for
  for (int i = 0; i < width; i++) tile[i] = row[i] + shift;
#pragma omp parallel for
  for (int i = 0; i < width; i++) row[i] = tile[width - 1 - i];
}
#pragma omp end declare target
} // namespace tiles

int main() {
  static int rows[8][tiles::width] = {{5}};
#pragma omp target teams distribute map(tofrom: rows)
  for (int r = 0; r < 8; r++) tiles::reverse(rows[r], r + 1);
  std::puts(rows[0][tiles::width - 1] == 6 && rows[7][0] == 8 ? "ok" : "wrong");
}
