def total() -> int:
    return sum(range(1000))
