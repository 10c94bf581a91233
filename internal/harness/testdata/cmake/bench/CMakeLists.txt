find_package(benchmark REQUIRED)
add_executable(sums_bench sums.cpp)
target_link_libraries(sums_bench
  PRIVATE benchmark::benchmark_main)
