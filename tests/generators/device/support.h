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
#endif
