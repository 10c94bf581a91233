use std::hint::black_box;

#[inline(always)]
fn mix(sum: u32, value: u32) -> u32 {
    sum.wrapping_mul(31).wrapping_add(value ^ (sum >> 7))
}

#[inline(never)]
fn hot_loop(count: u32) -> u32 {
    (0..count).fold(1, mix)
}

fn main() {
    println!("{}", hot_loop(black_box(150_000_000)));
}
