cmake_minimum_required(VERSION 3.16)
project(sums CXX)
add_subdirectory(bench)
