//! The few operations that inference is made of, once for each instruction set.
//!
//! All sums wrap, so their order does not matter, and every back end gives the same bits on any input.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(target_arch = "aarch64")]
mod neon;
mod scalar;

use std::{fmt, sync::LazyLock};

pub(super) use scalar::Scalar;

use crate::{Square, text::excerpt};

/// The 16-bit numbers in a [`Cell`].
pub(super) const LANES: usize = 16;
/// The fixed-point one of the sums, at which the activation is clipped.
pub(super) const ACTIVATION_ONE: i16 = 255;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, align(32))]
pub(super) struct Cell(pub [i16; LANES]);

/// A value of such a type is proof that the processor has its instructions.
pub(super) trait Simd: Copy {
    /// A running sum, spread over lanes.
    type Total: Copy;

    /// One bit from each of eight bitboards, the first lowest.
    fn bits_at(self, bitboards: &[u64; 8], square: Square) -> u8;

    /// `sums += new - old`.
    fn replace<const N: usize>(self, sums: &mut [Cell; N], old: &[Cell; N], new: &[Cell; N]);

    fn zero(self) -> Self::Total;

    /// Adds `weight * clipped(sum)²` for every lane. `N` is even.
    fn add_activated<const N: usize>(self, total: Self::Total, sums: &[Cell; N], weights: &[Cell; N]) -> Self::Total;

    fn finish(self, total: Self::Total) -> i32;
}

/// Code that is compiled once for each back end. Mark `run` and all that it calls `#[inline(always)]`.
pub(super) trait Work {
    type Output;

    fn run(self, simd: impl Simd) -> Self::Output;
}

/// An instruction set that this processor has.
#[derive(Clone, Copy)]
pub struct Backend(Kind);

#[derive(Clone, Copy)]
enum Kind {
    Scalar,
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(avx512::Avx512),
    #[cfg(target_arch = "aarch64")]
    Neon(neon::Neon),
}

/// `OPPOSITION_SIMD` names no back end that can run here.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("OPPOSITION_SIMD={name} is no back end that runs here; unset it, or choose one of {available}")]
pub struct BackendError {
    name: String,
    available: String,
}

impl Backend {
    /// From the slowest to the fastest.
    pub fn available() -> Vec<Backend> {
        let kinds = [
            Some(Kind::Scalar),
            #[cfg(target_arch = "x86_64")]
            avx2::Avx2::detect().map(Kind::Avx2),
            #[cfg(target_arch = "x86_64")]
            avx512::Avx512::detect().map(Kind::Avx512),
            #[cfg(target_arch = "aarch64")]
            neon::Neon::detect().map(Kind::Neon),
        ];
        kinds.into_iter().flatten().map(Backend).collect()
    }

    /// The one that `OPPOSITION_SIMD` names, or else the fastest. A program should ask once, to report a bad name.
    pub fn chosen() -> Result<Backend, BackendError> {
        static CHOSEN: LazyLock<Result<Backend, BackendError>> = LazyLock::new(|| {
            Backend::named(&std::env::var_os("OPPOSITION_SIMD").unwrap_or_default().to_string_lossy())
        });
        CHOSEN.clone()
    }

    pub(super) fn fastest() -> Backend {
        Backend::available().pop().expect("the scalar back end runs everywhere")
    }

    pub(super) fn named(name: &str) -> Result<Backend, BackendError> {
        if name.trim().is_empty() {
            return Ok(Backend::fastest());
        }
        let available = Backend::available();
        available.iter().copied().find(|backend| backend.name().eq_ignore_ascii_case(name.trim())).ok_or_else(|| {
            let names: Vec<_> = available.iter().map(|backend| backend.name()).collect();
            BackendError { name: excerpt(name), available: names.join(", ") }
        })
    }

    pub fn name(self) -> &'static str {
        match self.0 {
            Kind::Scalar => "scalar",
            #[cfg(target_arch = "x86_64")]
            Kind::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Kind::Avx512(_) => "avx512",
            #[cfg(target_arch = "aarch64")]
            Kind::Neon(_) => "neon",
        }
    }

    #[inline(always)]
    pub(super) fn run<W: Work>(self, work: W) -> W::Output {
        match self.0 {
            Kind::Scalar => Scalar.run(work),
            #[cfg(target_arch = "x86_64")]
            Kind::Avx2(simd) => simd.run(work),
            #[cfg(target_arch = "x86_64")]
            Kind::Avx512(simd) => simd.run(work),
            #[cfg(target_arch = "aarch64")]
            Kind::Neon(simd) => simd.run(work),
        }
    }
}

impl fmt::Debug for Backend {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}
