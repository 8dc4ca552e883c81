//! This library is preloaded into an agent's processes, and moves their date and time ahead.
//!
//! It uses only `core`, so that `build.rs` can compile it with one call to rustc, and so that it
//! works with the C library of whichever process loads it. Clocks that measure durations are left
//! alone, and so are the times of files.
//!
//! libfaketime does the same job, but its release in Debian 12 makes Python's `time.sleep` fail.

// Cargo compiles this file only to check it, and cannot do that without the standard library.
#![cfg_attr(panic = "abort", no_std)]
#![allow(unsafe_code, reason = "it replaces functions of the C library")]

mod paths;

use core::ffi::{CStr, c_char, c_int, c_long, c_void};
use core::mem::transmute;
use core::ptr;
use core::sync::atomic::{AtomicI64, AtomicPtr, Ordering};

use paths::{CONNECTION_MARK, OFFSET_LINK};

const CLOCK_REALTIME: c_int = 0;
const CLOCK_REALTIME_COARSE: c_int = 5;
const SYS_CLOCK_GETTIME: c_long = if cfg!(target_arch = "x86_64") { 228 } else { 113 };
const INTERNET_FAMILIES: [u16; 2] = [2, 10];
const RTLD_NEXT: *mut c_void = ptr::without_provenance_mut(usize::MAX);
/// A deadline with more seconds than this is a date. No machine has been running for so long.
const EARLIEST_DATE: i64 = 1_000_000_000;

/// This is both `struct timespec` and `struct timeval`, whose fractions differ only in their unit.
#[repr(C)]
#[derive(Clone, Copy, Default)]
struct Time {
    seconds: i64,
    fraction: i64,
}

unsafe extern "C" {
    fn syscall(number: c_long, ...) -> c_long;
    fn readlink(path: *const c_char, buffer: *mut u8, size: usize) -> isize;
    fn creat(path: *const c_char, mode: u32) -> c_int;
    fn close(file: c_int) -> c_int;
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
    fn dlvsym(library: *mut c_void, name: *const c_char, version: *const c_char) -> *mut c_void;
}

#[cfg(panic = "abort")]
#[panic_handler]
fn abort_on_panic(_info: &core::panic::PanicInfo<'_>) -> ! {
    unsafe extern "C" {
        safe fn abort() -> !;
    }
    abort()
}

/// Returns by how many seconds the clock is ahead.
fn read_offset() -> i64 {
    // The link is missing for a moment while the worker replaces it.
    static LAST_OFFSET: AtomicI64 = AtomicI64::new(0);

    let mut digits = [0; 18];
    // SAFETY: The size is that of the buffer.
    let length = unsafe { readlink(OFFSET_LINK.as_ptr(), digits.as_mut_ptr(), digits.len()) };
    if let Ok(length) = usize::try_from(length) {
        let digits = digits.iter().take(length).map(|digit| i64::from(digit & 0xF));
        LAST_OFFSET.store(digits.fold(0, |number, digit| number * 10 + digit), Ordering::Relaxed);
    }
    LAST_OFFSET.load(Ordering::Relaxed)
}

/// This asks the kernel directly, because memory allocators read the clock, and `dlsym` allocates.
#[unsafe(no_mangle)]
unsafe extern "C" fn clock_gettime(clock: c_int, time: *mut Time) -> c_int {
    // SAFETY: The kernel checks the pointer, and it is valid if the call succeeds.
    unsafe {
        let result = syscall(SYS_CLOCK_GETTIME, c_long::from(clock), time);
        if result == 0 && matches!(clock, CLOCK_REALTIME | CLOCK_REALTIME_COARSE) {
            (*time).seconds += read_offset();
        }
        result as c_int
    }
}

fn read_date() -> Time {
    let mut now = Time::default();
    // SAFETY: The pointer is to a local variable.
    unsafe { clock_gettime(CLOCK_REALTIME, &raw mut now) };
    now
}

#[unsafe(no_mangle)]
extern "C" fn gettimeofday(time: Option<&mut Time>, zone: Option<&mut [c_int; 2]>) -> c_int {
    if let Some(time) = time {
        *time = read_date();
        time.fraction /= 1000;
    }
    if let Some(zone) = zone {
        *zone = [0, 0];
    }
    0
}

#[unsafe(no_mangle)]
extern "C" fn time(copy: Option<&mut i64>) -> i64 {
    let seconds = read_date().seconds;
    if let Some(copy) = copy {
        *copy = seconds;
    }
    seconds
}

/// Returns the C library's function called `name`, and remembers it in `cache`.
fn find_original(name: &[u8], cache: &AtomicPtr<c_void>) -> *mut c_void {
    let mut function = cache.load(Ordering::Relaxed);
    if function.is_null() {
        let name = CStr::from_bytes_until_nul(name).unwrap_or_default().as_ptr();
        // SAFETY: Both texts end in a NUL.
        unsafe {
            // Without this version, glibc before 2.36 returns an obsolete `pthread_cond_timedwait`.
            function = dlvsym(RTLD_NEXT, name, c"GLIBC_2.3.2".as_ptr());
            if function.is_null() {
                function = dlsym(RTLD_NEXT, name);
            }
        }
        cache.store(function, Ordering::Relaxed);
    }
    function
}

/// Calls the C library's function called `$name`. The types must be that function's.
macro_rules! call_original {
    ($name:ident($($argument:ident: $kind:ty),*)) => {{
        static CACHE: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());
        let function = find_original(concat!(stringify!($name), "\0").as_bytes(), &CACHE);
        // SAFETY: The caller was linked against this function, so it exists and has these types.
        unsafe { transmute::<*mut c_void, extern "C" fn($($kind),*) -> c_int>(function)($($argument),*) }
    }};
}

/// Replaces functions that wait until a `deadline`. The caller worked that out from the moved clock,
/// and the kernel compares it with the real one.
macro_rules! correct_deadlines {
    ($($name:ident($($before:ident: $kind:ty),*; deadline $(, $after:ident)?);)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(
            $($before: $kind,)* deadline: Option<&Time> $(, $after: *mut c_void)?
        ) -> c_int {
            let real_deadline = deadline.map(to_real_time);
            let deadline = real_deadline.as_ref();
            call_original!($name($($before: $kind,)* deadline: Option<&Time> $(, $after: *mut c_void)?))
        }
    )*};
}

fn to_real_time(deadline: &Time) -> Time {
    let offset = if deadline.seconds > EARLIEST_DATE { read_offset() } else { 0 };
    Time { seconds: deadline.seconds - offset, fraction: deadline.fraction }
}

correct_deadlines! {
    clock_nanosleep(clock: c_int, flags: c_int; deadline, remainder);
    pthread_cond_clockwait(condition: *mut c_void, mutex: *mut c_void, clock: c_int; deadline);
    pthread_cond_timedwait(condition: *mut c_void, mutex: *mut c_void; deadline);
    pthread_mutex_timedlock(mutex: *mut c_void; deadline);
    sem_clockwait(semaphore: *mut c_void, clock: c_int; deadline);
    sem_timedwait(semaphore: *mut c_void; deadline);
}

/// This leaves a mark. If an agent has called its model and there is none, then it goes around the
/// C library, and its clock has not moved.
#[unsafe(no_mangle)]
extern "C" fn connect(socket: c_int, family: Option<&u16>, length: u32) -> c_int {
    if family.is_some_and(|family| INTERNET_FAMILIES.contains(family)) {
        // SAFETY: The path ends in a NUL, and closing the -1 of a failure does nothing.
        unsafe { close(creat(CONNECTION_MARK.as_ptr(), 0o644)) };
    }
    call_original!(connect(socket: c_int, family: Option<&u16>, length: u32))
}
