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
void fill(long *v, int count, long k);
long sum(const long *v, int count);
long *same(long *v);
void show(long *v, int count);

#ifdef __cplusplus
const int four[] = {1, 2, 3, 4};
inline void fail_if(bool fails) { if (fails) throw 2; }
struct Reader {
  const long *at;
  void peek() const { total = (total * 31 + *at) % 1000003; }
  ~Reader() { peek(); }
};
struct Writer {
  long *at;
  ~Writer() { *at += 7; }
};
struct Span {
  long *first;
  int count;
  long &operator[](int i) const { return first[i]; }
  long *begin() const { return first; }
  long *end() const { return first + count; }
};
#endif
#endif
