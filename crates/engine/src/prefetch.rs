//! Asks for memory before it is needed.
//!
//! After 20 ms of sleep little is left in the processor's caches, and a large show's tick is mostly waiting for memory.

const CACHE_LINE: usize = 64;

/// The cache that is asked to hold the lines.
const SECOND_LEVEL: i32 = 1;

/// This is only a hint, and changes nothing but timing.
#[inline]
pub fn prefetch<T: ?Sized>(value: &T) {
    let start = std::ptr::from_ref(value).cast::<i8>();
    let (mut line, end) =
        (start.map_addr(|address| address & !(CACHE_LINE - 1)), start.wrapping_add(size_of_val(value)));
    while line < end {
        branches::prefetch_read_data::<_, SECOND_LEVEL>(line);
        line = line.wrapping_add(CACHE_LINE);
    }
}
