// What bench/paired measures as a program with one thread and no runtime.
//
//   work cpu|cache|memory STEPS   STEPS is a number, or a file that holds one
//   work suite STEPS [-bench=PATTERN]
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum { SUITE_CASES = 30, TABLE_WORDS = 1 << 20, PAGE_WORDS = 512, BLOCK_WORDS = 1 << 20 };

static volatile uint64_t sink;

static uint64_t next(uint64_t x) { return x * 6364136223846793005u + 1442695040888963407u; }

static void spin(long steps) {
  uint64_t x = sink;
  while (steps-- > 0) x = next(x) ^ x >> 29;
  sink = x;
}

// Each address depends on the last load, in 8 MiB: more than a core's own caches hold, but not the shared one.
static void chase(long steps) {
  volatile uint64_t *table = calloc(TABLE_WORDS, sizeof *table);
  for (long i = 0; i < TABLE_WORDS; i += PAGE_WORDS) table[i] = 1;
  uint64_t x = sink;
  while (steps-- > 0) x = next(x + table[(x >> 40) % TABLE_WORDS]);
  sink = x;
}

// Fills fresh memory and reads it back, a block at a time.
static void stream(long words) {
  for (; words > 0; words -= BLOCK_WORDS) {
    long count = words < BLOCK_WORDS ? words : BLOCK_WORDS;
    uint64_t *block = mmap(NULL, count * sizeof *block, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), sum = 0;
    memset(block, (int)sink, count * sizeof *block);
    for (long i = 0; i < count; i += 8) sum += ((volatile uint64_t *)block)[i];
    sink = sum;
    munmap(block, count * sizeof *block);
  }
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
  else if (strcmp(args[1], "cache") == 0) chase(steps);
  else if (strcmp(args[1], "memory") == 0) stream(steps);
  else suite(steps, args[3]);
}
