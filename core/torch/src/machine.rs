//! The hardware, and how it is set up.

use std::{fmt, num::NonZeroUsize, str::FromStr, sync::Once};

/// The folder of the libtorch that this build links.
pub const LIBTORCH: &str = env!("HOUDINI_LIBTORCH");

/// Where tensors live.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Device {
    /// The processor.
    #[default]
    Cpu,
    /// The first CUDA device.
    Cuda,
}

/// CUDA was asked for and cannot be used.
#[derive(Debug, thiserror::Error)]
#[error(
    "CUDA is not available: {0}; use --device cpu, or point LIBTORCH at a full CUDA install of PyTorch 2.11.0 and build again"
)]
pub struct DeviceError(String);

impl Device {
    pub(crate) fn open(self) -> Result<tch::Device, DeviceError> {
        if self == Self::Cpu {
            return Ok(tch::Device::Cpu);
        }
        // The linker drops libtorch's CUDA half, so that one binary also starts where there is no CUDA.
        // SAFETY: it is part of the libtorch that is already loaded, and it is never unloaded.
        let cuda = unsafe { libloading::Library::new(libloading::library_filename("torch_cuda")) };
        std::mem::forget(
            cuda.map_err(|error| DeviceError(std::error::Error::source(&error).unwrap_or(&error).to_string()))?,
        );
        if tch::Cuda::is_available() {
            Ok(tch::Device::Cuda(0))
        } else {
            Err(DeviceError("no device was found".into()))
        }
    }
}

impl FromStr for Device {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "cpu" => Ok(Self::Cpu),
            "cuda" => Ok(Self::Cuda),
            _ => Err("the devices are cpu and cuda".into()),
        }
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Cpu { "cpu" } else { "cuda" })
    }
}

/// How the back end uses the machine.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// Where tensors live.
    pub device: Device,
    /// How many cores are kept busy. The default is all of them.
    pub jobs: NonZeroUsize,
    /// Whether convolutions train in bfloat16. The default is to, if the processor has it.
    pub bf16: bool,
    /// The most memory that the cache may take: the results of frozen prefixes, and any items.
    pub cache_bytes: usize,
    /// Whether the items themselves are cached as tensors. On a GPU they always are.
    pub caches_items: bool,
}

impl Default for Settings {
    fn default() -> Self {
        let jobs = std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
        Self { device: Device::Cpu, jobs, bf16: has_bf16(), cache_bytes: 512 << 20, caches_items: false }
    }
}

fn has_bf16() -> bool {
    #[cfg(target_arch = "x86_64")]
    return std::arch::is_x86_feature_detected!("avx512bf16");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// Stops glibc from handing each step's tensors back to the kernel, only to fault them in again.
pub(crate) fn tune_allocator() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        for (parameter, bytes) in
            [(libc::M_MMAP_THRESHOLD, 32 << 20), (libc::M_TRIM_THRESHOLD, 256 << 20), (libc::M_TOP_PAD, 64 << 20)]
        {
            // SAFETY: mallopt only sets a number.
            unsafe { libc::mallopt(parameter, bytes) };
        }
    });
}
