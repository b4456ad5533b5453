//! Run-time choice of instructions for code that is written once.

/// Runs `work`, compiled a second time for BMI where the processor has them. Results are the same.
///
/// Only code that is inlined into `work` gains, so mark the closure and what it calls `#[inline(always)]`.
#[inline(always)]
pub(crate) fn with_best_instructions<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "bmi1,bmi2")]
        fn widened<T>(work: impl FnOnce() -> T) -> T {
            work()
        }

        if is_x86_feature_detected!("bmi1") && is_x86_feature_detected!("bmi2") {
            // SAFETY: the processor has just been found to have these features.
            return unsafe { widened(work) };
        }
    }
    work()
}

/// Runs `work` with the widest vectors that the processor has and `OPPOSITION_SIMD` allows. Results are the same.
///
/// Only code that is inlined into `work` gains, so mark the closure and what it calls `#[inline(always)]`.
#[inline(always)]
pub fn with_widest_vectors<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx512f")]
        fn avx512<T>(work: impl FnOnce() -> T) -> T {
            work()
        }

        #[target_feature(enable = "avx2")]
        fn avx2<T>(work: impl FnOnce() -> T) -> T {
            work()
        }

        static ALLOWED_BITS: std::sync::LazyLock<u32> =
            std::sync::LazyLock::new(|| match crate::moe::Backend::chosen().map(crate::moe::Backend::name) {
                Ok("scalar") => 0,
                Ok("avx2") => 256,
                _ => 512,
            });
        if *ALLOWED_BITS >= 512 && is_x86_feature_detected!("avx512f") {
            // SAFETY: the processor has just been found to have this feature.
            return unsafe { avx512(work) };
        }
        if *ALLOWED_BITS >= 256 && is_x86_feature_detected!("avx2") {
            // SAFETY: the processor has just been found to have this feature.
            return unsafe { avx2(work) };
        }
    }
    work()
}
