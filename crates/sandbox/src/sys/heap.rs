//! Settings for glibc's allocator, whose defaults suit a process that allocates from many threads at once.

/// Comes before the first thread starts. If it fails, a launch is only slower.
pub fn tune_for_short_runs() {
    // SAFETY: the calls take no pointer, and no other thread is allocating.
    unsafe {
        // Each thread would map, trim and protect 128 MiB for a heap of its own.
        libc::mallopt(libc::M_ARENA_MAX, 1);
        // Left to adjust itself, this would move the git filter's 16 MiB buffer to the heap, and clear part of it.
        libc::mallopt(libc::M_MMAP_THRESHOLD, 8 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 8 << 20);
    }
}
