use std::hint::black_box;

#[inline(never)]
fn gather(table: &[u8], keys: &[u8]) -> u32 {
    let table: &[u8; 256] = table[..256].try_into().unwrap();
    let mut sum = 0u32;
    for &key in keys {
        sum = sum.wrapping_add(table[table[key as usize] as usize] as u32);
    }
    sum
}

#[inline(never)]
fn initials(words: &[String]) -> u32 {
    words.iter().map(|word| word.as_bytes()[0].to_ascii_uppercase() as u32).sum()
}

#[inline(never)]
fn checksum(keys: &[u8]) -> u32 {
    keys.iter().fold(1u32, |sum, &key| sum.wrapping_mul(31).wrapping_add(key as u32 ^ (sum >> 7)))
}

fn main() {
    let table: Vec<u8> = (0..256).map(|i| (i * 7) as u8).collect();
    let keys: Vec<u8> = (0..32768u32).map(|i| (i.wrapping_mul(2654435761) >> 24) as u8).collect();
    let words: Vec<String> = (0..1024).map(|i| format!("word {i}")).collect();
    let mut total = 0;
    for _ in 0..3000 {
        total ^= gather(black_box(&table), black_box(&keys)) ^ initials(black_box(&words)) ^ checksum(black_box(&keys));
    }
    println!("{total}");
}
