use criterion::{criterion_group, criterion_main, Criterion};

fn benches(c: &mut Criterion) {
    c.bench_function("sum", |b| b.iter(sums::sum));
}

criterion_group!(all, benches);
criterion_main!(all);
