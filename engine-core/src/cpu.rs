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
