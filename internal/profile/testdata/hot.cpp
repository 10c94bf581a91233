#include <cstdio>
#include <thread>

unsigned work_in_library(unsigned count) asm("work");

namespace demo {
template <typename T> struct Key {
  T rounds;
  __attribute__((noinline)) bool operator<(const Key &other) const {
    unsigned sum = 1;
    for (T i = 0; i < rounds; i++)
      sum = sum * 31 + (i ^ (sum >> 7));
    return sum < other.rounds;
  }
};
} // namespace demo

int main(int argc, char **) {
  demo::Key<unsigned> key{160000000u * argc};
  std::thread other([&] { std::printf("%d\n", key < key); });
  std::printf("%u\n", work_in_library(20000000));
  other.join();
}
