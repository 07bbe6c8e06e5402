//! Open Sound Control packets: each message's address and first argument.

/// Bundles within bundles.
const NESTING: usize = 8;

const BUNDLE: &[u8] = b"#bundle\0";
const TIME_TAG_BYTES: usize = 8;

#[derive(Debug, PartialEq)]
pub struct Message<'a> {
    pub address: &'a str,
    pub argument: Argument<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Argument<'a> {
    /// There is none, or it is nil or an impulse.
    Absent,
    /// True is 1, and false is 0.
    Number(f64),
    Text(&'a str),
    /// A blob, a colour or the like, by its type tag.
    Other(char),
}

/// Every message of a datagram in order, or what is wrong with it. Time tags are passed over.
pub fn decode(packet: &[u8]) -> Result<Vec<Message<'_>>, &'static str> {
    let mut messages = Vec::new();
    Reader(packet).packet(NESTING, &mut messages)?;
    Ok(messages)
}

/// What is still to be read.
struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn packet(mut self, nesting: usize, messages: &mut Vec<Message<'a>>) -> Result<(), &'static str> {
        if self.0.starts_with(b"/") {
            messages.push(Message { address: self.text()?, argument: self.first_argument()? });
            return Ok(());
        }
        self.0 = self.0.strip_prefix(BUNDLE).ok_or("it starts with neither / nor #bundle")?;
        let nesting = nesting.checked_sub(1).ok_or("its bundles are nested too deeply")?;
        self.bytes::<TIME_TAG_BYTES>()?;
        while !self.0.is_empty() {
            let size = u32::from_be_bytes(self.bytes()?) as usize;
            let (element, rest) = self.0.split_at_checked(size).ok_or("a bundle is cut short")?;
            Reader(element).packet(nesting, messages)?;
            self.0 = rest;
        }
        Ok(())
    }

    fn first_argument(&mut self) -> Result<Argument<'a>, &'static str> {
        // The oldest senders write no type tags.
        if self.0.is_empty() {
            return Ok(Argument::Absent);
        }
        let tags = self.text()?.strip_prefix(',').ok_or("its type tags do not start with a comma")?;
        Ok(match tags.chars().find(|tag| !matches!(tag, '[' | ']')) {
            None | Some('N' | 'I') => Argument::Absent,
            Some('T') => Argument::Number(1.0),
            Some('F') => Argument::Number(0.0),
            Some('i') => Argument::Number(i32::from_be_bytes(self.bytes()?).into()),
            Some('h') => Argument::Number(i64::from_be_bytes(self.bytes()?) as f64),
            Some('f') => Argument::Number(f32::from_be_bytes(self.bytes()?).into()),
            Some('d') => Argument::Number(f64::from_be_bytes(self.bytes()?)),
            Some('s' | 'S') => Argument::Text(self.text()?),
            Some(tag) => Argument::Other(tag),
        })
    }

    /// A string ends in a zero, and is padded to a multiple of four bytes.
    fn text(&mut self) -> Result<&'a str, &'static str> {
        let length = self.0.iter().position(|byte| *byte == 0).ok_or("a string has no end")?;
        let text = str::from_utf8(&self.0[..length]).map_err(|_| "a string is not UTF-8")?;
        self.0 = self.0.get((length + 1).next_multiple_of(4)..).unwrap_or_default();
        Ok(text)
    }

    fn bytes<const COUNT: usize>(&mut self) -> Result<[u8; COUNT], &'static str> {
        let (bytes, rest) = self.0.split_first_chunk().ok_or("a number is cut short")?;
        self.0 = rest;
        Ok(*bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GO: &[u8] = b"/go\0,i\0\0\0\0\0\x07";

    fn bundle(elements: &[&[u8]]) -> Vec<u8> {
        let sized = elements.iter().map(|element| [&(element.len() as u32).to_be_bytes(), *element].concat());
        [BUNDLE, &1_u64.to_be_bytes(), &sized.flatten().collect::<Vec<_>>()].concat()
    }

    #[test]
    fn every_kind_of_argument_is_read() {
        for (tail, argument) in [
            (&b""[..], Argument::Absent),
            (b",\0\0\0", Argument::Absent),
            (b",I\0\0", Argument::Absent),
            (b",T\0\0", Argument::Number(1.0)),
            (b",Fi\0\0\0\0\x01", Argument::Number(0.0)),
            (b",i\0\0\xFF\xFF\xFF\xFE", Argument::Number(-2.0)),
            (b",h\0\0\0\0\0\0\0\0\0\x03", Argument::Number(3.0)),
            (b",f\0\0\x3F\0\0\0", Argument::Number(0.5)),
            (b",[f]\0\0\0\0\x3F\0\0\0", Argument::Number(0.5)),
            (b",d\0\0\x3F\xD0\0\0\0\0\0\0", Argument::Number(0.25)),
            (b",s\0\0off\0", Argument::Text("off")),
            (b",b\0\0\0\0\0\0", Argument::Other('b')),
        ] {
            assert_eq!(
                decode(&[b"/a b\0\0\0\0", tail].concat()),
                Ok(vec![Message { address: "/a b", argument }])
            );
        }
    }

    #[test]
    fn bundles_keep_their_order_and_nest_only_so_far() {
        let packet = bundle(&[b"/a\0\0", &bundle(&[GO, &bundle(&[])]), b"/b\0\0"]);
        let addresses: Vec<_> = decode(&packet).unwrap().iter().map(|message| message.address).collect();
        assert_eq!(addresses, ["/a", "/go", "/b"]);

        let nested = |depth| (0..depth).fold(GO.to_vec(), |inner, _| bundle(&[&inner]));
        assert_eq!(decode(&nested(NESTING)), decode(GO));
        for depth in [NESTING + 1, 3000] {
            assert_eq!(decode(&nested(depth)), Err("its bundles are nested too deeply"));
        }
    }

    #[test]
    fn a_damaged_packet_never_yields_more_than_it_held() {
        let packet = bundle(&[GO, &bundle(&[GO])]);
        assert_eq!(decode(&packet[..packet.len() - 1]), Err("a bundle is cut short"));
        for (offset, value) in
            (0..packet.len()).flat_map(|offset| [(offset, 0), (offset, b'/'), (offset, 255)])
        {
            let mut damaged = packet.clone();
            damaged[offset] = value;
            assert!(
                (0..=packet.len()).flat_map(|length| decode(&damaged[..length])).all(|all| all.len() <= 2)
            );
        }
    }
}
