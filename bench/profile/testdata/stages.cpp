#include <cstdio>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#define STAGE __attribute__((noinline))

STAGE size_t measure(const std::vector<std::string> &words) {
  size_t sum = 0;
  for (const auto &word : words)
    sum += word.size() + word[3];
  return sum;
}

STAGE size_t tally(const std::vector<unsigned> &keys) {
  static std::unordered_map<unsigned, unsigned> counts;
  for (unsigned key : keys)
    counts[key]++;
  return counts.size();
}

STAGE unsigned checksum(const std::vector<unsigned> &keys) {
  unsigned sum = 1;
  for (int pass = 0; pass < 24; pass++)
    for (unsigned key : keys)
      sum = sum * 31 + (key ^ (sum >> 7));
  return sum;
}

int main() {
  std::vector<std::string> words;
  std::vector<unsigned> keys;
  for (unsigned i = 0; i < 1024; i++) {
    keys.push_back(i * 2654435761u);
    words.push_back("a word too long to be stored in place " + std::to_string(i));
  }
  size_t total = 0;
  for (int round = 0; round < 3000; round++) {
    words[round % 1024][3] = 'a' + round % 26;
    total += measure(words) + tally(keys) + checksum(keys);
  }
  std::printf("%zu\n", total);
}
