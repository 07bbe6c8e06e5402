//! Asks for memory before it is needed.
//!
//! After 20 ms of sleep little is left in the processor's caches, and a large show's tick is mostly waiting for memory.

const CACHE_LINE: usize = 64;

/// Only a hint: it changes nothing but timing.
#[inline]
pub fn prefetch<T: ?Sized>(value: &T) {
    let start = std::ptr::from_ref(value).cast::<i8>();
    let (mut line, end) =
        (start.map_addr(|address| address & !(CACHE_LINE - 1)), start.wrapping_add(size_of_val(value)));
    while line < end {
        #[cfg(target_arch = "x86_64")]
        #[expect(unsafe_code)]
        // SAFETY: every x86-64 processor has the instruction, and it cannot fault.
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(line);
        }
        line = line.wrapping_add(CACHE_LINE);
    }
}
