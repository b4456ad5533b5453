//! The instructions that this machine's processor has.

use opposition_model::cpu_feature_key;

/// Declares the features of one architecture: their names everywhere, and their detection where it can be done.
macro_rules! features {
    ($names:ident, $architecture:literal, $is_detected:ident: $($name:tt)*) => {
        const $names: &[&str] = &[$($name),*];

        /// Each feature's name, and whether this machine has it.
        #[cfg(target_arch = $architecture)]
        fn detected() -> Vec<(&'static str, bool)> {
            vec![$(($name, std::arch::$is_detected!($name))),*]
        }
    };
}

features! {
    X86_64, "x86_64", is_x86_feature_detected:
    "sse" "sse2" "sse3" "ssse3" "sse4.1" "sse4.2" "sse4a" "popcnt" "lzcnt" "bmi1" "bmi2" "tbm" "adx" "movbe" "aes"
    "pclmulqdq" "sha" "f16c" "fma" "avx" "avx2" "avxvnni" "gfni" "vaes" "vpclmulqdq" "avx512f" "avx512cd" "avx512bw"
    "avx512dq" "avx512vl" "avx512ifma" "avx512vbmi" "avx512vbmi2" "avx512vnni" "avx512bitalg" "avx512vpopcntdq"
    "avx512bf16" "avx512fp16"
}

features! {
    AARCH64, "aarch64", is_aarch64_feature_detected:
    "neon" "crc" "lse" "rdm" "rcpc" "fp16" "dotprod" "i8mm" "bf16" "sha2" "sha3" "sve" "sve2"
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
fn detected() -> Vec<(&'static str, bool)> {
    Vec::new()
}

/// The features that a run can require, of any architecture. Compare names through [`cpu_feature_key`].
pub fn cpu_feature_names() -> Vec<&'static str> {
    [X86_64, AARCH64].concat()
}

/// The features of this machine, as a worker offers them.
pub fn cpu_features() -> Vec<String> {
    present().into_iter().map(cpu_feature_key).collect()
}

/// The features of this machine.
pub(crate) fn present() -> Vec<&'static str> {
    detected().into_iter().filter_map(|(name, is_present)| is_present.then_some(name)).collect()
}
