from sums import total


def test_sum(benchmark):
    benchmark(total)
