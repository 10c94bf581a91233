#include <stdio.h>

#define STAGE __attribute__((noinline)) static
enum { N = 4096 };
static unsigned values[N], scaled[N];
unsigned buckets = 64;

static inline unsigned decode(unsigned value) {
  for (int bit = 0; bit < 8; bit++)
    value = (value >> 1) ^ (-(value & 1) & 0xedb88320u);
  return value;
}

STAGE unsigned decode_all(void) {
  unsigned sum = 0;
  for (int i = 0; i < N; i++)
    sum += decode(values[i]);
  return sum;
}

STAGE void scale(unsigned factor) {
  for (int pass = 0; pass < 8; pass++)
    for (int i = 0; i < N; i++)
      scaled[i] += (values[i] >> pass) + factor;
}

STAGE unsigned bucket(void) {
  unsigned sum = 0;
  for (int i = 0; i < N; i++)
    sum += (values[i] + sum) & (buckets - 1);
  return sum;
}

STAGE unsigned checksum(void) {
  unsigned sum = 1;
  for (int pass = 0; pass < 6; pass++)
    for (int i = 0; i < N; i++)
      sum = sum * 31 + (values[i] ^ (sum >> 7));
  return sum;
}

int main(void) {
  unsigned total = 0;
  for (int i = 0; i < N; i++)
    values[i] = i * 2654435761u;
  for (int round = 0; round < 3000; round++) {
    values[round % N] ^= total;
    scale(round);
    total += decode_all() + bucket() + checksum() + scaled[round % N];
  }
  printf("%u\n", total);
}
