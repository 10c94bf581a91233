#!/bin/sh
# Builds the project's libraries, with CMake or else from its sources, and links the snippet to them.
set -e
here=stepwatch_snippet
flags="-O2 -g -DNDEBUG -I. -Iinclude -Isrc -I$here/build -I$here/build/include"
mkdir -p $here/build
if [ -f CMakeLists.txt ]; then
	cmake -S . -B $here/build -DCMAKE_BUILD_TYPE=RelWithDebInfo -DBUILD_SHARED_LIBS=OFF -DBUILD_TESTING=OFF
	cmake --build $here/build --parallel "$(nproc)"
else
	count=0
	for source in *.c *.cc *.cpp src/*.c src/*.cc src/*.cpp; do
		if [ ! -f "$source" ] || grep -Eq 'int +main *\(|BENCHMARK_MAIN' "$source"; then continue; fi
		count=$((count + 1))
		case $source in
		*.c) ${CC:-cc} $flags $CFLAGS -c "./$source" -o $here/build/$count.o ;;
		*) ${CXX:-c++} -std=c++20 $flags $CXXFLAGS -c "./$source" -o $here/build/$count.o ;;
		esac
		ar rcs $here/build/project.a $here/build/$count.o
	done
fi
${CXX:-c++} -std=c++20 $flags $CXXFLAGS $here/snippet.cc -o $here/snippet \
	-Wl,--start-group $(find $here/build -name '*.a') -Wl,--end-group $LDFLAGS -lbenchmark -pthread
