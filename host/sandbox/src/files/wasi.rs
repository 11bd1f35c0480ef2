//! `wasi:filesystem` on top of grants, so that a guest can use its language's usual file calls.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use cap_std::fs::Metadata;
use wasmtime::component::{HasData, Linker, Resource, ResourceTable};
use wasmtime_wasi::p2::bindings::clocks::wall_clock::Datetime;
use wasmtime_wasi::p2::bindings::filesystem::preopens;
use wasmtime_wasi::p2::bindings::filesystem::types::ErrorCode;
use wasmtime_wasi::p2::bindings::sync::filesystem::types::{
    self, Advice, Descriptor, DescriptorFlags, DescriptorStat, DescriptorType, DirectoryEntry, DirectoryEntryStream,
    MetadataHashValue, NewTimestamp, OpenFlags, PathFlags,
};
use wasmtime_wasi::p2::{DynInputStream, DynOutputStream, FsError, FsResult};

use super::fault::machine_fault;
use super::grant::{Found, Grant, normalise};
use super::stream::{FileStream, read_at};
use crate::Recorder;

pub(crate) struct Files<'a> {
    pub(crate) table: &'a mut ResourceTable,
    pub(crate) grants: &'a [Arc<Grant>],
    pub(crate) recorder: &'a Recorder,
}

struct HasFiles;

impl HasData for HasFiles {
    type Data<'a> = Files<'a>;
}

pub(crate) fn add_to_linker<T: Send + 'static>(
    linker: &mut Linker<T>,
    files: fn(&mut T) -> Files<'_>,
) -> wasmtime::Result<()> {
    preopens::add_to_linker::<T, HasFiles>(linker, files)?;
    types::add_to_linker::<T, HasFiles>(linker, files)
}

/// What a descriptor stands for. A folder is only a path, looked up afresh on each use.
struct Node {
    grant: Arc<Grant>,
    path: PathBuf,
    file: Option<Arc<File>>,
}

type Listing = Box<dyn Iterator<Item = FsResult<DirectoryEntry>> + Send>;
type Fd = Resource<Descriptor>;

/// The bindings name wasmtime's types for handles, while the table holds ours. The table checks
/// the real type on every access.
fn retype<From: 'static, To: 'static>(handle: &Resource<From>) -> Resource<To> {
    Resource::new_own(handle.rep())
}

impl Files<'_> {
    fn node(&self, fd: &Fd) -> FsResult<&Node> {
        Ok(self.table.get(&retype(fd))?)
    }

    fn file(&self, fd: &Fd) -> FsResult<&Arc<File>> {
        Ok(self.node(fd)?.file.as_ref().ok_or(ErrorCode::IsDirectory)?)
    }

    fn find(&self, fd: &Fd, path: &str) -> FsResult<Found> {
        let node = self.node(fd)?;
        let (grant, path) = (&node.grant, node.path.join(path));
        grant.find(&path).map_err(|error| {
            self.recorder.record(|activity| {
                if !grant.is_merely_missing(&path) {
                    activity.add_path(grant.mounted(&path), false);
                }
            });
            absent(error)
        })
    }
}

/// Reports any error to the guest as a missing file, unless it is a system failure.
fn absent(error: io::Error) -> FsError {
    machine_fault(&error).map_or(ErrorCode::NoEntry.into(), FsError::trap)
}

fn unreadable(error: io::Error) -> FsError {
    machine_fault(&error).map_or_else(|| error.into(), FsError::trap)
}

fn type_of(metadata: &Metadata) -> DescriptorType {
    if metadata.is_dir() { DescriptorType::Directory } else { DescriptorType::RegularFile }
}

fn stat_of(metadata: &Metadata) -> DescriptorStat {
    let modified = metadata.modified().ok().and_then(|at| at.into_std().duration_since(std::time::UNIX_EPOCH).ok());
    DescriptorStat {
        type_: type_of(metadata),
        link_count: 1,
        size: metadata.len(),
        data_access_timestamp: None,
        data_modification_timestamp: modified
            .map(|since| Datetime { seconds: since.as_secs(), nanoseconds: since.subsec_nanos() }),
        status_change_timestamp: None,
    }
}

impl preopens::Host for Files<'_> {
    fn get_directories(&mut self) -> wasmtime::Result<Vec<(Fd, String)>> {
        let mount = |grant: &Arc<Grant>| {
            let node = Node { grant: Arc::clone(grant), path: PathBuf::new(), file: None };
            Ok((retype(&self.table.push(node)?), grant.mount().to_owned()))
        };
        self.grants.iter().map(mount).collect()
    }
}

impl types::Host for Files<'_> {
    fn convert_error_code(&mut self, error: FsError) -> wasmtime::Result<types::ErrorCode> {
        Ok(error.downcast()?.into())
    }

    fn filesystem_error_code(&mut self, _: Resource<wasmtime::Error>) -> wasmtime::Result<Option<types::ErrorCode>> {
        Ok(Some(types::ErrorCode::Io))
    }
}

/// Defines the calls that would write, so that each fails with a read-only error.
macro_rules! read_only {
    ($($name:ident($($argument:ty),*) -> $result:ty;)*) => {$(
        fn $name(&mut self, _: Fd, $(_: $argument),*) -> FsResult<$result> {
            Err(ErrorCode::ReadOnly.into())
        }
    )*};
}

impl types::HostDescriptor for Files<'_> {
    read_only! {
        append_via_stream() -> Resource<DynOutputStream>;
        create_directory_at(String) -> ();
        link_at(PathFlags, String, Fd, String) -> ();
        remove_directory_at(String) -> ();
        rename_at(String, Fd, String) -> ();
        set_size(u64) -> ();
        set_times(NewTimestamp, NewTimestamp) -> ();
        set_times_at(PathFlags, String, NewTimestamp, NewTimestamp) -> ();
        symlink_at(String, String) -> ();
        sync() -> ();
        sync_data() -> ();
        unlink_file_at(String) -> ();
        write(Vec<u8>, u64) -> u64;
        write_via_stream(u64) -> Resource<DynOutputStream>;
    }

    fn open_at(
        &mut self,
        fd: Fd,
        _: PathFlags,
        path: String,
        open: OpenFlags,
        access: DescriptorFlags,
    ) -> FsResult<Fd> {
        if open.intersects(OpenFlags::CREATE | OpenFlags::TRUNCATE) || access.contains(DescriptorFlags::WRITE) {
            return Err(ErrorCode::ReadOnly.into());
        }
        let found = self.find(&fd, &path)?;
        let grant = Arc::clone(&self.node(&fd)?.grant);
        let file = match found.metadata.is_dir() {
            true => None,
            false if open.contains(OpenFlags::DIRECTORY) => return Err(ErrorCode::NotDirectory.into()),
            false => {
                let opened = grant.open(&found);
                self.recorder.record(|activity| activity.add_path(grant.mounted(&found.path), opened.is_ok()));
                Some(Arc::new(opened.map_err(absent)?))
            }
        };
        Ok(retype(&self.table.push(Node { grant, path: found.path, file })?))
    }

    fn read(&mut self, fd: Fd, length: u64, offset: u64) -> FsResult<(Vec<u8>, bool)> {
        let bytes = read_at(self.file(&fd)?, length.try_into().unwrap_or(usize::MAX), offset).map_err(unreadable)?;
        let at_end = bytes.is_empty() && length > 0;
        Ok((bytes, at_end))
    }

    fn read_via_stream(&mut self, fd: Fd, offset: u64) -> FsResult<Resource<DynInputStream>> {
        let stream: DynInputStream = Box::new(FileStream { file: Arc::clone(self.file(&fd)?), offset });
        Ok(self.table.push(stream)?)
    }

    fn read_directory(&mut self, fd: Fd) -> FsResult<Resource<DirectoryEntryStream>> {
        let node = self.node(&fd)?;
        let (grant, folder) = (Arc::clone(&node.grant), node.path.clone());
        let listing: Listing = Box::new(grant.names_in(&folder).map_err(unreadable)?.filter_map(move |name| {
            match name.and_then(|name| Ok((grant.find(&folder.join(&name))?, name))) {
                Ok((found, name)) => Some(Ok(DirectoryEntry { type_: type_of(&found.metadata), name })),
                Err(error) => machine_fault(&error).map(|fault| Err(FsError::trap(fault))),
            }
        }));
        Ok(retype(&self.table.push(listing)?))
    }

    fn stat(&mut self, fd: Fd) -> FsResult<DescriptorStat> {
        match &self.node(&fd)?.file {
            Some(file) => Ok(stat_of(&Metadata::from_file(file)?)),
            None => Ok(stat_of(&self.find(&fd, ".")?.metadata)),
        }
    }

    fn stat_at(&mut self, fd: Fd, _: PathFlags, path: String) -> FsResult<DescriptorStat> {
        Ok(stat_of(&self.find(&fd, &path)?.metadata))
    }

    fn get_type(&mut self, fd: Fd) -> FsResult<DescriptorType> {
        Ok(match self.node(&fd)?.file {
            Some(_) => DescriptorType::RegularFile,
            None => DescriptorType::Directory,
        })
    }

    fn get_flags(&mut self, _: Fd) -> FsResult<DescriptorFlags> {
        Ok(DescriptorFlags::READ)
    }

    /// Guests see links as their targets, so nothing is a link.
    fn readlink_at(&mut self, fd: Fd, path: String) -> FsResult<String> {
        self.find(&fd, &path)?;
        Err(ErrorCode::Invalid.into())
    }

    fn metadata_hash(&mut self, fd: Fd) -> FsResult<MetadataHashValue> {
        self.metadata_hash_at(fd, PathFlags::empty(), String::new())
    }

    /// Guests use this as an inode number. Made from the name alone, it reveals nothing.
    fn metadata_hash_at(&mut self, fd: Fd, _: PathFlags, path: String) -> FsResult<MetadataHashValue> {
        let node = self.node(&fd)?;
        let mut hasher = DefaultHasher::new();
        (node.grant.mount(), normalise(&node.path.join(path))).hash(&mut hasher);
        Ok(MetadataHashValue { lower: hasher.finish(), upper: 0 })
    }

    fn is_same_object(&mut self, a: Fd, b: Fd) -> wasmtime::Result<bool> {
        let (a, b): (&Node, &Node) = (self.table.get(&retype(&a))?, self.table.get(&retype(&b))?);
        Ok(Arc::ptr_eq(&a.grant, &b.grant) && a.path == b.path)
    }

    fn advise(&mut self, _: Fd, _: u64, _: u64, _: Advice) -> FsResult<()> {
        Ok(())
    }

    fn drop(&mut self, fd: Fd) -> wasmtime::Result<()> {
        self.table.delete::<Node>(retype(&fd))?;
        Ok(())
    }
}

impl types::HostDirectoryEntryStream for Files<'_> {
    fn read_directory_entry(&mut self, stream: Resource<DirectoryEntryStream>) -> FsResult<Option<DirectoryEntry>> {
        self.table.get_mut::<Listing>(&retype(&stream))?.next().transpose()
    }

    fn drop(&mut self, stream: Resource<DirectoryEntryStream>) -> wasmtime::Result<()> {
        drop(self.table.delete::<Listing>(retype(&stream))?);
        Ok(())
    }
}
