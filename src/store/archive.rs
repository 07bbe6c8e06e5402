//! A plain tar file that ends with the checksums of its members, as `sha256sum` lists them.
//!
//! Nothing is compressed, sparse or linked, so a member cannot be larger than the file. Everything here blocks.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};

use menagerie_model::json::excerpt;
use menagerie_model::limits;
use ring::digest::{Context, SHA256};
use tar::{EntryType, Header};

const CHECKSUMS: &str = "SHA256SUMS";

/// Room for the longest id or file name with every byte escaped.
const PATH_BYTES: u64 = 1024;

/// A SHA-256 digest in hexadecimal.
pub type Checksum = String;

pub struct ArchiveWriter<W: Write> {
    tar: tar::Builder<W>,
    checksums: String,
}

/// An archive whose members all match their checksums.
pub struct Archive {
    file: File,
    pub members: BTreeMap<String, Member>,
}

pub struct Member {
    start: u64,
    pub size: u64,
    /// Seconds since 1970.
    pub modified: u64,
    pub checksum: Checksum,
}

/// Takes the checksum of what is read through it.
struct Hashing<R>(R, Context);

impl<R: Read> Read for Hashing<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|count| self.1.update(&buffer[..*count]))
    }
}

impl<R> Hashing<R> {
    fn checksum(self) -> Checksum {
        self.1.finish().as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

pub fn checksum_of(contents: impl Read) -> io::Result<Checksum> {
    let mut hashing = Hashing(contents, Context::new(&SHA256));
    io::copy(&mut hashing, &mut io::sink())?;
    Ok(hashing.checksum())
}

fn flaw(message: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message.into())
}

impl<W: Write> ArchiveWriter<W> {
    pub fn new(writer: W) -> Self {
        Self { tar: tar::Builder::new(writer), checksums: String::new() }
    }

    pub fn add(&mut self, path: &str, modified: u64, bytes: &[u8]) -> io::Result<()> {
        self.add_from(path, modified, bytes.len() as u64, bytes)
    }

    pub fn add_from(&mut self, path: &str, modified: u64, size: u64, contents: impl Read) -> io::Result<()> {
        let mut header = Header::new_gnu();
        header.set_entry_type(EntryType::Regular);
        header.set_mode(0o644);
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(modified);
        header.set_size(size);
        let mut hashing = Hashing(contents.take(size), Context::new(&SHA256));
        self.tar.append_data(&mut header, path, &mut hashing)?;
        if hashing.0.limit() > 0 {
            return Err(flaw(format!("{path} shrank while it was being copied")));
        }
        self.checksums += &format!("{}  {path}\n", hashing.checksum());
        Ok(())
    }

    /// An archive that is not finished reads as cut short.
    pub fn finish(mut self, now: u64) -> io::Result<()> {
        let checksums = std::mem::take(&mut self.checksums);
        self.add(CHECKSUMS, now, checksums.as_bytes())?;
        self.tar.into_inner()?.flush()
    }
}

impl Archive {
    /// Reads the whole file once.
    pub fn open(mut file: File) -> io::Result<Self> {
        file.rewind()?;
        let mut archive = Self { members: index(&file)?, file };
        let listing = archive.members.remove(CHECKSUMS);
        archive.check(&listing.ok_or_else(|| flaw(format!("it is cut short, or has no {CHECKSUMS}")))?)?;
        Ok(archive)
    }

    /// Only one member can be read at a time.
    pub fn read(&self, member: &Member) -> io::Result<impl Read> {
        (&self.file).seek(SeekFrom::Start(member.start))?;
        Ok((&self.file).take(member.size))
    }

    fn check(&self, listing: &Member) -> io::Result<()> {
        let (mut lines, mut unlisted) =
            (BufReader::new(self.read(listing)?), self.members.iter().collect::<BTreeMap<_, _>>());
        let mut bytes = Vec::new();
        while (&mut lines).take(2 * PATH_BYTES).read_until(b'\n', &mut bytes)? > 0 {
            let line = String::from_utf8_lossy(&bytes);
            let (checksum, path) =
                line.trim_end().split_once("  ").ok_or_else(|| flaw(format!("{CHECKSUMS} is damaged")))?;
            match unlisted.remove(&path.to_owned()) {
                Some(member) if member.checksum == checksum => bytes.clear(),
                Some(_) => return Err(flaw(format!("{:?} does not match its checksum", excerpt(path)))),
                None => return Err(flaw(format!("{:?} is missing", excerpt(path)))),
            }
        }
        unlisted
            .keys()
            .next()
            .map_or(Ok(()), |path| Err(flaw(format!("{:?} has no checksum", excerpt(path)))))
    }
}

fn index(file: &File) -> io::Result<BTreeMap<String, Member>> {
    let (length, mut tar) = (file.metadata()?.len(), tar::Archive::new(BufReader::new(file)));
    let (mut members, mut long_path, mut end) = (BTreeMap::new(), None, 0);
    // Raw, or the crate would read a long name of any size into memory.
    for entry in tar.entries()?.raw(true) {
        let unreadable = |_| match end {
            0 => flaw("it is not an uncompressed tar file"),
            _ => flaw(format!("it is damaged or cut short after byte {end}")),
        };
        let mut entry = entry.map_err(unreadable)?;
        let (start, size) = (entry.raw_file_position(), entry.size());
        let path =
            long_path.take().unwrap_or_else(|| String::from_utf8_lossy(&entry.path_bytes()).into_owned());
        let refuse = |cause: &str| flaw(format!("{:?} {cause}", excerpt(&path)));
        end = start.saturating_add(size);
        match entry.header().entry_type() {
            _ if end > length => return Err(refuse("is cut short")),
            EntryType::Directory => {}
            EntryType::GNULongName if size <= PATH_BYTES => {
                long_path = Some(io::read_to_string(&mut entry)?.trim_end_matches('\0').to_owned());
            }
            EntryType::Regular if members.len() == limits::BACKUP_MEMBERS => {
                return Err(flaw(format!("it holds more than {} files", limits::BACKUP_MEMBERS)));
            }
            EntryType::Regular => {
                let modified = entry.header().mtime().unwrap_or(0);
                let member = Member { start, size, modified, checksum: checksum_of(&mut entry)? };
                if members.insert(path.trim_start_matches("./").to_owned(), member).is_some() {
                    return Err(refuse("is there twice"));
                }
            }
            _ => return Err(refuse("is not a plain file")),
        }
    }
    // A tar file ends with two empty blocks.
    if length < end.next_multiple_of(512) + 1024 {
        return Err(flaw("it is cut short"));
    }
    Ok(members)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn opened(bytes: &[u8]) -> io::Result<Vec<(String, String)>> {
        let mut file = tempfile::tempfile()?;
        file.write_all(bytes)?;
        let archive = Archive::open(file)?;
        let read =
            |(path, member): (&String, _)| Ok((path.clone(), io::read_to_string(archive.read(member)?)?));
        archive.members.iter().map(read).collect()
    }

    #[test]
    fn no_cut_and_no_changed_byte_gives_other_contents() {
        let members = [("a".to_owned(), "owl".to_owned()), ("long/".repeat(40) + "b", "bat".repeat(200))];
        let mut bytes = Vec::new();
        let mut writer = ArchiveWriter::new(&mut bytes);
        members.iter().for_each(|(path, text)| writer.add(path, 7, text.as_bytes()).unwrap());
        writer.finish(7).unwrap();
        assert_eq!(opened(&bytes).unwrap(), members);
        for place in (0..bytes.len()).step_by(3) {
            assert!(opened(&bytes[..place]).is_err(), "cut at {place}");
            let mut damaged = bytes.clone();
            damaged[place] ^= 0x55;
            assert!(opened(&damaged).ok().is_none_or(|read| read == members), "changed at {place}");
        }
    }

    #[test]
    fn links_sparse_files_and_huge_names_are_refused() {
        for kind in [EntryType::Symlink, EntryType::Link, EntryType::GNUSparse, EntryType::GNULongName] {
            let (mut tar, mut header) = (tar::Builder::new(Vec::new()), Header::new_gnu());
            header.set_entry_type(kind);
            header.set_size(2000);
            tar.append_data(&mut header, "x", &[b'x'; 2000][..]).unwrap();
            let refusal = opened(&tar.into_inner().unwrap()).unwrap_err().to_string();
            assert_eq!(refusal, "\"x\" is not a plain file");
        }
    }

    #[test]
    fn a_file_that_shrinks_fails_the_archive() {
        assert!(ArchiveWriter::new(Vec::new()).add_from("a", 0, 4, &b"owl"[..]).is_err());
    }
}
