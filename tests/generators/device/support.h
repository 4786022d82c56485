#ifndef SUPPORT_H
#define SUPPORT_H
#include <omp.h>
#include <stdlib.h>
#include <string.h>
enum { n = 8192 };
extern long total;
extern int flag, dev, one;
void start(void);
void finish(void);
void fill(@cell *v, int count, long k);
long sum(const @cell *v, int count);
@cell *same(@cell *v);
void show(@cell *v, int count);

#ifdef __cplusplus
const int four[] = {1, 2, 3, 4};
inline void fail_if(bool fails) { if (fails) throw 2; }
struct Reader {
  const @cell *at;
  void peek() const { total = (total * 31 + *at) % 1000003; }
  ~Reader() { peek(); }
};
struct Writer {
  @cell *at;
  ~Writer() { *at += 7; }
};
struct Span {
  @cell *first;
  int count;
  @cell &operator[](int i) const { return first[i]; }
  @cell *begin() const { return first; }
  @cell *end() const { return first + count; }
};
#endif
#endif
