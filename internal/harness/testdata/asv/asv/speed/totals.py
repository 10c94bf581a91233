from sums import total


def time_total():
    total()
