//! A log of on-off signals as CSV: a row for each sample, with its time, name and value.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use menagerie_model::json::excerpt;
use menagerie_model::{Id, Invalid, limits};

use super::table::{Numbers, Row, Table, name_cell};
use super::text;

/// For each name, the first entry is its initial level and each of the others a change.
pub type Trace = BTreeMap<String, Vec<(f64, bool)>>;

type Sample = (f64, bool);

/// The headings of the time, the name and the value. Of two in one file, the one that is listed first counts.
const HEADINGS: [&[&str]; 3] =
    [&["t", "time", "timestamp"], &["name", "signal", "tag", "point"], &["value", "state", "level", "v"]];

/// A time of more seconds than this is surely in some smaller unit.
const LATEST: f64 = 1e11;

pub fn read(bytes: &[u8]) -> Result<Trace, Invalid> {
    // The header is the first row with most headings.
    let rank =
        |row: &Row| Some((HEADINGS.iter().filter_map(|words| column(row, words)).count(), Reverse(row.line)));
    let table = Table::find(&text::decode_any(bytes), rank)
        .ok_or_else(|| Invalid::new("the trace is empty; it needs a header such as t,name,value"))?;
    let columns = columns(&table.header).map_err(|cause| table.header.error(cause))?;
    let (mut times, mut samples) = (table.numbers(), BTreeMap::<String, (String, Vec<_>)>::new());
    for row in table.rows() {
        if let Some((name, sample)) = sample(&row, columns, &mut times).map_err(|cause| row.error(cause))? {
            samples.entry(Id::key_of(name)).or_insert_with(|| (name.to_owned(), Vec::new())).1.push(sample);
            Invalid::check_count("signals", samples.len(), limits::SIGNALS)?;
        }
    }
    Ok(samples.into_values().map(|(name, samples)| (name, changes(samples))).collect())
}

/// Times get six decimals, and rows are grouped by name.
pub fn write(trace: &Trace) -> String {
    let mut text = String::from("t,name,value\n");
    for (name, samples) in trace {
        let cell = name_cell(name);
        text.extend(samples.iter().map(|(time, level)| format!("{time:.6},{cell},{}\n", u8::from(*level))));
    }
    text
}

fn column(header: &Row, words: &[&str]) -> Option<usize> {
    words.iter().find_map(|word| header.cells.iter().position(|cell| cell.eq_ignore_ascii_case(word)))
}

fn columns(header: &Row) -> Result<[usize; 3], String> {
    let [time, name, value] = HEADINGS.map(|words| {
        column(header, words).ok_or_else(|| {
            format!("expected a header such as t,name,value, but no column is headed {}", words.join(" or "))
        })
    });
    Ok([time?, name?, value?])
}

/// The sort is stable, so that a pulse within one tick keeps its order.
fn changes(mut samples: Vec<Sample>) -> Vec<Sample> {
    samples.sort_by(|one, other| one.0.total_cmp(&other.0));
    samples.dedup_by_key(|(_, level)| *level);
    samples
}

/// A row without a name or a value has no sample.
fn sample<'a>(
    row: &'a Row,
    [time, name, value]: [usize; 3],
    times: &mut Numbers,
) -> Result<Option<(&'a str, Sample)>, String> {
    // An open quote would swallow the rows after it without a word.
    if row.cells.iter().any(|cell| cell.contains('\n')) {
        return Err("a quote is not closed on its line".into());
    }
    if row.cell(name).is_empty() || row.cell(value).is_empty() {
        return Ok(None);
    }
    let (time, name) = (row.cell(time), row.name(name));
    if time.is_empty() {
        return Err("the row has a name and a value, but no time".into());
    }
    // The sensor at a mover's stop has two names in its own.
    if name.trim().is_empty() || name.len() > 2 * limits::NAME_BYTES + 1 || name.contains(char::is_control) {
        return Err(format!("{:?} cannot be a signal's name", excerpt(name)));
    }
    let Some(seconds) = times.read(time, row.line).ok().filter(|seconds| seconds.abs() <= LATEST) else {
        return Err(format!("{:?} is not a time in seconds, like 1{}25", excerpt(time), times.mark()));
    };
    // Adding 0 turns -0 into 0, which would sort apart from it.
    Ok(Some((name, (seconds + 0.0, level(row.cell(value))?))))
}

fn level(cell: &str) -> Result<bool, String> {
    match cell.to_ascii_lowercase().as_str() {
        "true" | "on" | "high" | "t" | "yes" => Ok(true),
        "false" | "off" | "low" | "f" | "no" => Ok(false),
        other => match other.replace(',', ".").parse::<f64>() {
            Ok(number) if number.is_finite() => Ok(number != 0.0),
            _ => Err(format!("{:?} is not a level; use 1 or 0, true or false, or on or off", excerpt(cell))),
        },
    }
}

#[cfg(test)]
mod tests {
    use menagerie_testing::seeded;
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_dialects_of_loggers_and_spreadsheets_read_the_same() {
        let expected = Trace::from([("DB1.eye".into(), vec![(0.0, false), (1.5, true)])]);
        for text in [
            "t,name,value\n0,DB1.eye,0\n1.5,DB1.eye,1\n2,DB1.eye,1",
            "\u{FEFF}\r\nState,Note,TAG,Time\r\nON,\"a, b\",DB1.eye,1.5\r\n\r\nshort,row\r\nlow,,db1.EYE,0\r\n",
            "Log of cell 4\ntimestamp;signal;level;a, b, c, d, e\n0;DB1.eye;0,0\n1,5;DB1.eye;-2\n;;\n",
            "t\tpoint\tv\r0\t DB1.eye \tno\r1.5\tDB1.eye\tYes\r",
        ] {
            assert_eq!(read(text.as_bytes()).unwrap(), expected, "{text}");
        }
    }

    #[test]
    fn samples_at_one_time_keep_the_order_of_the_file() {
        let trace = read(b"t,name,value\n1,a,1\n1,a,0\n0,a,0\n-0,a,1\n0.5,a,0").unwrap();
        assert_eq!(trace["a"], [(0.0, false), (0.0, true), (0.5, false), (1.0, true), (1.0, false)]);
    }

    #[test]
    fn errors_name_the_line_and_the_cause() {
        for (text, cause) in [
            (" \n", "the trace is empty"),
            (
                "\nt;name\n",
                "line 2: expected a header such as t,name,value, but no column is headed value or",
            ),
            ("t,name,value\n\n\n0,a,maybe", "line 4: \"maybe\" is not a level"),
            ("t,name,value\r\n0,a,nan", "line 2: \"nan\" is not a level"),
            ("t,name,value\n12:00:01,a,1", "line 2: \"12:00:01\" is not a time"),
            ("t,name,value\n,a,1", "line 2: the row has a name and a value, but no time"),
            ("t,name,value\nnan,a,1", "line 2: \"nan\" is not a time"),
            ("t;name;value\n0.5;a;1\n1,000;a;0", "line 3: \"1,000\" is not a time in seconds, like 1.25"),
            ("t,name,value\n0,\"a,1\n1,a,0", "line 2: a quote is not closed"),
            ("t,name,value\n0,a\u{1b}[2J,1", "line 2: \"a\\u{1b}[2J\" cannot be"),
        ] {
            let error = read(text.as_bytes()).unwrap_err().to_string();
            assert!(error.starts_with(cause), "{error}");
        }
    }

    #[test]
    fn a_name_is_never_written_as_a_formula() {
        let trace = ["=1+1", "a;=b"].map(|name| (name.to_owned(), vec![(0.0, true)])).into();
        assert_eq!(write(&trace), "t,name,value\n0.000000,'=1+1,1\n0.000000,\"a;=b\",1\n");
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn what_is_written_reads_back(
            lanes in prop::collection::btree_map(
                "[-=+@'\",;aé]([-=+@'\",; aé]{0,4}[z'\"])?", (any::<bool>(), prop::collection::vec(0..50_u32, 1..8)), 0..5),
        ) {
            let lane = |(name, (first, mut ticks)): (String, (bool, Vec<u32>))| {
                ticks.sort_unstable();
                let levels = [first, !first].into_iter().cycle();
                (name, ticks.iter().map(|tick| f64::from(*tick) / 50.0).zip(levels).collect())
            };
            let trace: Trace = lanes.into_iter().map(lane).collect();
            prop_assert_eq!(read(write(&trace).as_bytes()).unwrap(), trace);
        }

        #[test]
        fn any_rows_give_an_error_or_changes_in_order(rows in "([-0-2.e\"]{0,3},[ab'\"]?,[01t\"]?[\r\n]){0,8}") {
            for samples in read(format!("t,name,value\n{rows}").as_bytes()).unwrap_or_default().values() {
                prop_assert!(samples.windows(2).all(|pair| pair[0].0 <= pair[1].0 && pair[0].1 != pair[1].1));
            }
        }
    }
}
