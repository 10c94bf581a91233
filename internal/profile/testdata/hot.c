#include <stdio.h>
#include <stdlib.h>

static inline unsigned mix(unsigned sum, unsigned value) {
  return sum * 31 + (value ^ (sum >> 7));
}

__attribute__((noinline)) unsigned hot_loop(unsigned count) {
  unsigned sum = 1;
  for (unsigned i = 0; i < count; i++)
    sum = mix(sum, i);
  return sum;
}

__attribute__((noinline)) unsigned warm_loop(unsigned count) {
  unsigned sum = 2;
  for (unsigned i = 0; i < count; i++)
    sum = mix(sum, i);
  return sum;
}

/* All of warm_loop's work comes first, and is a third of hot_loop's. */
__attribute__((noinline)) unsigned work(unsigned count) {
  volatile unsigned first = warm_loop(count);
  return first + hot_loop(3 * count);
}

#ifndef LIBRARY
int main(int argc, char **argv) {
  printf("sum %u\n", work(argc > 1 ? atoi(argv[1]) : 50000000));
  return argc > 2 ? atoi(argv[2]) : 0;
}
#endif
