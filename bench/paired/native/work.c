// The work of ../work in one thread, with no runtime beside it.
//
//   work cpu|memory STEPS   STEPS is a number, or a file that holds one
//   work suite STEPS [-bench=PATTERN]
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { SUITE_CASES = 30, TABLE_WORDS = 1 << 20, PAGE_WORDS = 512 };

static volatile uint64_t sink;

static uint64_t next(uint64_t x) { return x * 6364136223846793005u + 1442695040888963407u; }

static void spin(long steps) {
  uint64_t x = sink;
  while (steps-- > 0) x = next(x) ^ x >> 29;
  sink = x;
}

static void chase(long steps) {
  volatile uint64_t *table = calloc(TABLE_WORDS, sizeof *table);
  for (long i = 0; i < TABLE_WORDS; i += PAGE_WORDS) table[i] = 1;
  uint64_t x = sink;
  while (steps-- > 0) x = next(x + table[(x >> 40) % TABLE_WORDS]);
  sink = x;
}

static long long now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void suite(long steps, const char *filter) {
  for (int i = 0; i < SUITE_CASES; i++) {
    char pattern[32];
    snprintf(pattern, sizeof pattern, "^BenchmarkCase%d$", i);
    if (!filter || strstr(filter, pattern)) {
      long long started = now();
      spin(steps);
      printf("BenchmarkCase%d 1 %lld ns/op\n", i, now() - started);
    }
  }
}

int main(int count, char **args) {
  if (count < 3) return 2;
  long steps = atol(args[2]);
  if (steps == 0) {
    FILE *file = fopen(args[2], "r");
    if (!file || fscanf(file, "%ld", &steps) != 1) return 2;
  }
  if (strcmp(args[1], "cpu") == 0) spin(steps);
  else if (strcmp(args[1], "memory") == 0) chase(steps);
  else suite(steps, args[3]);
}
