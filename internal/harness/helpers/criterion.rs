//! Added to a copy of Criterion, whose test mode then serves stepwatch's requests to run a case so many times.

use crate::measurement::Measurement;
use crate::Throughput;
use serde_json::{json, Value};
use std::cell::{Cell, RefCell};
use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, Write};
use std::mem::ManuallyDrop;
use std::os::raw::{c_int, c_long};
use std::os::unix::io::FromRawFd;
use std::time::{Duration, Instant};

const REQUESTS: c_int = 3;
const REPLIES: c_int = 4;
const PROCESS_CLOCK: c_int = if cfg!(target_os = "linux") { 2 } else { 12 };
const THREAD_CLOCK: c_int = if cfg!(target_os = "linux") { 3 } else { 16 };

extern "C" {
    fn clock_gettime(clock: c_int, time: *mut [c_long; 2]) -> c_int;
}

thread_local! {
    static ONCE: Option<String> = std::env::var("STEPWATCH_REQUEST").ok();
    static SOURCE: RefCell<Box<dyn BufRead>> = RefCell::new(match ONCE.with(Option::clone) {
        Some(request) => Box::new(Cursor::new(request)),
        None => Box::new(BufReader::new(unsafe { File::from_raw_fd(REQUESTS) })),
    });
    /// A request for a case that the program has yet to reach.
    static PENDING: Cell<Option<String>> = Cell::new(None);
    /// The wall and CPU time of the parts that Criterion timed.
    static TIMED: Cell<(f64, f64)> = Cell::new((0.0, 0.0));
    static STARTED: Cell<f64> = Cell::new(0.0);
}

fn cpu_time(clock: c_int) -> f64 {
    let mut time = [0; 2];
    unsafe { clock_gettime(clock, &mut time) };
    time[0] as f64 * 1e9 + time[1] as f64
}

/// Stands in for the start of Criterion's wall clock.
pub fn start() -> Instant {
    STARTED.with(|started| started.set(cpu_time(PROCESS_CLOCK)));
    Instant::now()
}

/// Stands in for the end of Criterion's wall clock.
pub fn end(start: Instant) -> Duration {
    let elapsed = start.elapsed();
    let used = cpu_time(PROCESS_CLOCK) - STARTED.with(Cell::get);
    let (wall, cpu) = TIMED.with(Cell::get);
    TIMED.with(|timed| timed.set((wall + elapsed.as_nanos() as f64, cpu + used)));
    elapsed
}

/// The thread's wait for a core, and how often it has blocked.
fn scheduling() -> Option<(f64, f64)> {
    let status = std::fs::read_to_string("/proc/thread-self/status").ok()?;
    let switches = status.split("\nvoluntary_ctxt_switches:").nth(1)?.split_whitespace().next()?;
    let schedule = std::fs::read_to_string("/proc/thread-self/schedstat").ok()?;
    Some((schedule.split_whitespace().nth(1)?.parse().ok()?, switches.parse().ok()?))
}

fn measure<M: Measurement>(measurement: &M, iterations: u64, run: &mut dyn FnMut(u64) -> f64) -> Value {
    TIMED.with(|timed| timed.set((0.0, 0.0)));
    let before = scheduling();
    let (wall, cpu, own) = (Instant::now(), cpu_time(PROCESS_CLOCK), cpu_time(THREAD_CLOCK));
    let mut total = [run(iterations)];
    let (own, cpu, wall) = (cpu_time(THREAD_CLOCK) - own, cpu_time(PROCESS_CLOCK) - cpu, wall.elapsed());
    let change = before.and_then(|before| scheduling().map(|after| (after.0 - before.0, after.1 > before.1)));
    let timed = TIMED.with(Cell::get);
    let unit = measurement.formatter().scale_for_machines(&mut total);
    // iter_custom and other measurements than time keep a clock of their own.
    let value = if timed.0 == 0.0 { Some(total[0] / iterations as f64) } else { None };
    json!({
        "iterations": iterations, "value": value, "detail": {"unit": unit},
        "timed": {"wall": timed.0, "cpu": timed.1}, "whole": {"wall": wall.as_nanos() as f64, "cpu": cpu},
        "queued": change.map(|change| change.0), "blocked": change.map(|change| change.1), "others": cpu - own,
    })
}

fn next_request() -> String {
    PENDING.with(Cell::take).unwrap_or_else(|| {
        let mut line = String::new();
        if SOURCE.with(|source| source.borrow_mut().read_line(&mut line)).unwrap_or(0) == 0 {
            std::process::exit(0);
        }
        line
    })
}

fn answer(reply: Value) {
    if ONCE.with(Option::is_none) {
        let mut replies = ManuallyDrop::new(unsafe { File::from_raw_fd(REPLIES) });
        replies.write_all(format!("{}\n", reply).as_bytes()).expect("stepwatch has gone");
    }
}

/// Serves the requests for one case, and returns at the first for another.
pub fn serve<M: Measurement>(id: &str, amount: &Option<Throughput>, measurement: &M, run: &mut dyn FnMut(u64) -> f64) {
    loop {
        let request = next_request();
        match request.trim_end_matches('\n').splitn(3, ' ').collect::<Vec<_>>()[..] {
            ["list", ..] => println!("\nstepwatch case {}", json!(id)),
            ["end", ..] => {
                answer(json!({}));
                continue;
            }
            [_, iterations, wanted] if wanted == id.replace('\n', " ") => {
                let mut reply = measure(measurement, iterations.parse().expect("a count"), run);
                reply["detail"]["throughput"] = json!(amount);
                answer(reply);
                continue;
            }
            _ => {}
        }
        PENDING.with(|pending| pending.set(Some(request)));
        return;
    }
}
