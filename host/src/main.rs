#[cfg(target_os = "linux")]
mod heap;

#[cfg(target_os = "linux")]
#[global_allocator]
static HEAP: heap::Heap = heap::Heap::new();

fn main() {
    #[cfg(target_os = "linux")]
    heap::grow_in_large_steps();
    // Not a return: an abandoned guest's thread may never end, and nothing here needs dropping.
    std::process::exit(subwarden::cli::run(std::env::args_os().collect()));
}
