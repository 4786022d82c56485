// A member function of a class template, whose kernel has neither teams nor lanes.
#include <cstdio>

template <typename T> class Image {
public:
  Image(T *pixels, int count) : pixels_(pixels), count_(count) {}
  void scale(T by) {
    T *p = pixels_;
    const int n = count_;
#pragma omp target parallel for map(tofrom: p[0:n])
    for (int i = 0; i < n; i++) p[i] *= by;
  }

private:
  T *pixels_;
  int count_;
};

int main() {
  static int grey[4096] = {1};
  static float depth[4096] = {2};
  Image<int>(grey, 4096).scale(3);
  Image<float>(depth, 4096).scale(4);
  std::puts(grey[0] == 3 && depth[0] == 8 ? "ok" : "wrong");
}
