pub fn sum() -> u64 {
    (0..1000u64).map(std::hint::black_box).sum()
}
