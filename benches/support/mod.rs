//! Timing one whole process.

use std::io::{Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

pub struct Sample {
    pub time: Duration,
    /// Of all its threads, in the kernel too.
    pub cpu: Duration,
    pub megabytes: f64,
}

/// Times are in milliseconds.
pub struct Summary {
    pub median: f64,
    pub p99: f64,
    pub median_cpu: f64,
    pub megabytes: f64,
}

impl Summary {
    pub fn of(samples: &mut [Sample]) -> Self {
        samples.sort_by_key(|sample| sample.cpu);
        let median_cpu = samples[samples.len() / 2].cpu.as_secs_f64() * 1e3;
        samples.sort_by_key(|sample| sample.time);
        let percentile = |percent: usize| samples[samples.len() * percent / 100].time.as_secs_f64() * 1e3;
        let megabytes = samples.iter().map(|sample| sample.megabytes).fold(0.0, f64::max);
        Self { median: percentile(50), p99: percentile(99), median_cpu, megabytes }
    }
}

/// The build to time. `SUBWARDEN_MEASURED` names one in place of cargo's, such as a package's.
pub fn subwarden() -> String {
    std::env::var("SUBWARDEN_MEASURED").unwrap_or(env!("CARGO_BIN_EXE_subwarden").into())
}

pub fn verdict(met: bool) -> &'static str {
    if met { "met" } else { "missed" }
}

/// From before the process is started until it has been reaped. It must exit with 0 or 1.
#[expect(unsafe_code, reason = "only wait4 gives the peak memory of one child")]
#[expect(clippy::zombie_processes, reason = "wait4 reaps it")]
pub fn time(command: &mut Command, home: &Path, input: &[u8]) -> (Sample, String) {
    command.env("HOME", home).stdin(Stdio::piped()).stdout(Stdio::piped());
    let started = Instant::now();
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    let mut said = String::new();
    child.stdout.take().unwrap().read_to_string(&mut said).unwrap();
    let mut status = 0;
    // SAFETY: `rusage` is plain integers, for which zero is valid, and both pointers outlive the call.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        assert!(libc::wait4(child.id().cast_signed(), &mut status, 0, &mut usage) > 0);
        usage
    };
    let time = started.elapsed();
    assert!(libc::WIFEXITED(status) && libc::WEXITSTATUS(status) <= 1, "{command:?} failed");
    let unit = if cfg!(target_os = "macos") { 1.0 } else { 1024.0 };
    let spent = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    let cpu = spent(usage.ru_utime) + spent(usage.ru_stime);
    (Sample { time, cpu, megabytes: usage.ru_maxrss as f64 * unit / 1e6 }, said)
}
