/// musl's own allocator makes a hook call about a quarter slower.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    // A write past `ulimit -f` must fail as on a full disk. By default it kills the process.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::default());
    // Exit directly, because an abandoned guest's thread may never end and nothing here needs dropping.
    std::process::exit(subwarden::cli::run(std::env::args_os().collect()));
}
