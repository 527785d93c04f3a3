//! Fetching the publishers' files, on request only.

use std::{
    error::Error,
    fs::{self, File},
    io::{Read, Write},
    path::Path,
    sync::Arc,
    time::Duration,
};

use houdini_data::DataError;
use sha2::digest::DynDigest;

use crate::Source;

/// A file that a data set is made of.
#[derive(Clone, Copy, Debug)]
pub struct RemoteFile<'a> {
    /// Its name, on the server and on disk.
    pub name: &'a str,
    /// Its SHA-256 in hexadecimal, or its MD5 where no other is published.
    pub checksum: &'a str,
}

impl Source {
    /// The folder on the publisher's server.
    pub fn address(self) -> &'static str {
        match self {
            Self::Mnist => "https://ossci-datasets.s3.amazonaws.com/mnist/",
            Self::Norb => "https://cs.nyu.edu/~ylclab/data/norb-v1.0-small/",
            Self::Gtsrb => "https://sid.erda.dk/public/archives/daaeac0d7ce1152aea9b61d9f1e19370/",
        }
    }

    /// Who made it, and on what terms it may be used.
    pub fn credit(self) -> &'static str {
        match self {
            Self::Mnist => "LeCun, Cortes and Burges; CC BY-SA 3.0",
            Self::Norb => "LeCun, Huang and Bottou, 2004; for research only",
            Self::Gtsrb => "Stallkamp, Schlipsing, Salmen and Igel, 2011; free to use, with citation",
        }
    }

    /// Its files, with the checksums that tensorflow-datasets, torchvision and other loaders publish.
    pub fn files(self) -> Vec<RemoteFile<'static>> {
        let files: &[(&str, &str)] = match self {
            Self::Mnist => &[
                ("train-images-idx3-ubyte.gz", "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609"),
                ("train-labels-idx1-ubyte.gz", "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c"),
                ("t10k-images-idx3-ubyte.gz", "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6"),
                ("t10k-labels-idx1-ubyte.gz", "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6"),
            ],
            Self::Norb => &[
                (
                    "smallnorb-5x46789x9x18x6x2x96x96-training-dat.mat.gz",
                    "5ffd6272a07d32695ee1082a26a41a93a37aab8c28da047f8c34ed348d214873",
                ),
                (
                    "smallnorb-5x46789x9x18x6x2x96x96-training-cat.mat.gz",
                    "2784e542c1922060691090952b6cd6278879a216c90f81476f0f00256d42cdaa",
                ),
                (
                    "smallnorb-5x46789x9x18x6x2x96x96-training-info.mat.gz",
                    "de7eb932ebe7a4ee16217fead60660d0eb3d23632c2f4d1c51f88c501c17bf32",
                ),
                (
                    "smallnorb-5x01235x9x18x6x2x96x96-testing-dat.mat.gz",
                    "cf7104eed3e51174d2f65b66d1e5878b9da233b886f161b0d88f4510ba2c7474",
                ),
                (
                    "smallnorb-5x01235x9x18x6x2x96x96-testing-cat.mat.gz",
                    "ecaf6d5bb8c3bc5eab9cf0258f6d2198dd474e016e374836fc097f2e5ff509ff",
                ),
                (
                    "smallnorb-5x01235x9x18x6x2x96x96-testing-info.mat.gz",
                    "16adf314226327ee006d1a44db8cfef52773c06c829951d5653a9f6f310248a2",
                ),
            ],
            Self::Gtsrb => &[
                ("GTSRB_Final_Training_Images.zip", "f33fd80ac59bff73c82d25ab499e03a3"),
                ("GTSRB_Final_Test_Images.zip", "c7e4e6327067d32654124b0fe9e82185"),
                ("GTSRB_Final_Test_GT.zip", "fe31e9c9270bbcd7b84b7f21a9d9d9e5"),
            ],
        };
        files.iter().map(|&(name, checksum)| RemoteFile { name, checksum }).collect()
    }
}

/// Fetches `file` from the folder at `address` into `folder`, unless it is there already, and unpacks it if it is a zip.
///
/// A file gets its name only once its checksum is right. `on_bytes` is told of progress.
pub fn download(address: &str, file: RemoteFile<'_>, folder: &Path, on_bytes: &dyn Fn(u64)) -> Result<(), DataError> {
    let (url, path) = (format!("{}/{}", address.trim_end_matches('/'), file.name), folder.join(file.name));
    fs::create_dir_all(folder).map_err(|error| DataError::at(folder, error))?;
    match File::open(&path) {
        Ok(present) => copy_checked(present, std::io::sink(), file.checksum, on_bytes)
            .map_err(|error| DataError::at(&path, format!("{error}; move it away to fetch it again")))?,
        Err(_) => fetch(&url, &path, file.checksum, on_bytes).map_err(|error| DataError::new(&url, error))?,
    }
    if file.name.ends_with(".zip") {
        let unpack = || zip::ZipArchive::new(File::open(&path)?)?.extract(folder);
        unpack().map_err(|error| DataError::at(&path, error))?;
    }
    Ok(())
}

#[allow(
    deprecated,
    reason = "ring builds far faster than the other provider, and the files are public and checksummed"
)]
fn fetch(url: &str, path: &Path, checksum: &str, on_bytes: &dyn Fn(u64)) -> Result<(), Box<dyn Error>> {
    let tls = ureq::tls::TlsConfig::builder()
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let wait = Some(Duration::from_secs(60));
    let agent: ureq::Agent = ureq::Agent::config_builder()
        .tls_config(tls.build())
        .timeout_connect(wait)
        .timeout_recv_response(wait)
        .build()
        .into();
    let body = agent.get(url).call()?.into_body().into_reader();
    let mut partial = tempfile::Builder::new().make_in(path.parent().unwrap_or(path), |path| File::create_new(path))?;
    copy_checked(body, &mut partial, checksum, on_bytes)?;
    partial.persist(path)?;
    Ok(())
}

fn copy_checked(
    mut from: impl Read,
    mut to: impl Write,
    checksum: &str,
    on_bytes: &dyn Fn(u64),
) -> Result<(), Box<dyn Error>> {
    let mut hasher: Box<dyn DynDigest> =
        if checksum.len() == 32 { Box::new(md5::Md5::default()) } else { Box::new(sha2::Sha256::default()) };
    let mut buffer = vec![0; 1 << 16];
    while let count @ 1.. = from.read(&mut buffer)? {
        hasher.update(&buffer[..count]);
        to.write_all(&buffer[..count])?;
        on_bytes(count as u64);
    }
    let found: String = hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
    if found == checksum { Ok(()) } else { Err(format!("its checksum is {found}, but should be {checksum}").into()) }
}
