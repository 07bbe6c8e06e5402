//! The files that `menagerie bake --out` writes for one scenario.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Error, Result};
use menagerie_formats::interchange::fseq::ExportOptions;
use menagerie_formats::trace;
use menagerie_model::Invalid;
use menagerie_timeline::{Arguments, Query, Sampling, ScriptOptions, Timeline, UsdOptions};

use crate::show::BakeReport;

/// A file name for each of a user's names. None leads out of its folder, and no two are alike in any letter case.
pub fn file_names<'a>(names: impl Iterator<Item = &'a str>) -> BTreeMap<&'a str, String> {
    let plain = |name: &str| name.replace(|letter: char| !letter.is_alphanumeric() && letter != '-', "_");
    let (mut names, mut taken) = (Vec::from_iter(BTreeSet::from_iter(names)), BTreeSet::new());
    // Names that need no change go first, so that they keep their own.
    names.sort_by_key(|name| plain(name) != *name);
    let unique = |name| {
        let (mut file, mut number) = (plain(name), 1);
        while !taken.insert(file.to_lowercase()) {
            number += 1;
            file = format!("{}-{number}", plain(name));
        }
        (name, file)
    };
    names.into_iter().map(unique).collect()
}

/// Writes every file that it can, and gives what went wrong with the others.
pub fn write(
    folder: &Path,
    timeline: &Timeline,
    report: &BakeReport,
    script: Option<&ScriptOptions>,
) -> Vec<Error> {
    if let Err(cause) = std::fs::create_dir_all(folder) {
        return vec![Error::new(cause).context(format!("cannot create {}", folder.display()))];
    }
    let mut failures = Vec::new();
    let mut save = |name: &str, bytes: Result<Vec<u8>, Invalid>| {
        let path = folder.join(name);
        let saved = bytes.with_context(|| format!("cannot export {name}")).and_then(|bytes| {
            std::fs::write(&path, bytes).with_context(|| format!("cannot write {}", path.display()))
        });
        failures.extend(saved.err());
    };
    save("timeline.json", pretty(report));
    save(
        "joint_report.json",
        timeline.member(Query::JointReport, &Arguments::default()).and_then(|rows| pretty(&rows)),
    );
    save("chart.svg", Ok(timeline.chart().into()));
    save("trace.csv", Ok(trace::write(&timeline.trace()).into()));
    save("handshake.md", Ok(timeline.handshake_spec(&BTreeMap::new()).into()));
    save("show.usda", timeline.usd(&UsdOptions::default()).map(Into::into));
    if !timeline.universes.is_empty() {
        // Hours of many universes are too much for one file, and that is no fault of the show.
        match timeline.fseq(&ExportOptions::default()) {
            Err(cause) => eprintln!("warning: show.fseq is left out: {cause}"),
            bytes => save("show.fseq", bytes),
        }
    }
    let stems = file_names(timeline.figures.iter().map(|figure| figure.name.as_str()));
    for figure in
        timeline.figures.iter().filter(|figure| !figure.moves.is_empty() && !figure.joint_names.is_empty())
    {
        let given = Sampling { robot: Some(figure.name.clone()), dt: None };
        let stem = &stems[figure.name.as_str()];
        save(&format!("trajectory-{stem}.csv"), timeline.export_csv(&given));
        save(&format!("trajectory-{stem}.json"), timeline.export_json(&given));
    }
    if let Some(options) = script {
        let program = timeline.urscript(options);
        let warnings = program.iter().flat_map(|program| &program.warnings);
        warnings.for_each(|warning| eprintln!("warning: {warning}"));
        save("program.script", program.map(|program| program.script.into()));
    }
    failures
}

fn pretty(value: &impl serde::Serialize) -> Result<Vec<u8>, Invalid> {
    serde_json::to_vec_pretty(value).map_err(Invalid::new)
}
