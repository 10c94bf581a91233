def hot_loop(count):
    total = 1
    for i in range(count):
        total = (total * 31 + (i ^ (total >> 7))) & 0xFFFFFFFF
    return total


print(hot_loop(3_000_000))
