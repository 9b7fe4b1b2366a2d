//! The table, printed as Markdown while its rows are measured.

/// What a ratio should be.
#[derive(Clone, Copy)]
pub enum Target {
    AtMost(f64),
    AtLeast(f64),
    None,
}

pub struct Table {
    /// The megabytes of transcripts.
    pub size: f64,
}

impl Table {
    pub fn new(size: f64) -> Self {
        println!(
            "\n## {size:.0} MB of transcripts\n\n| Work | recall | Against | | Ratio | Target |\n|---|--:|---|--:|--:|---|"
        );
        Self { size }
    }

    /// A row of milliseconds.
    pub fn time(&self, work: &str, own: Option<f64>, against: (&str, Option<f64>), target: Target) {
        self.row(work, "ms", own, against, target);
    }

    /// A row of an amount with a fixed limit.
    pub fn limit(&self, work: &str, unit: &str, own: Option<f64>, limit: f64) {
        self.row(work, unit, own, ("the limit", Some(limit)), Target::AtMost(1.0));
    }

    pub fn row(
        &self,
        work: &str,
        unit: &str,
        own: Option<f64>,
        (peer, theirs): (&str, Option<f64>),
        target: Target,
    ) {
        let show = |value: Option<f64>| {
            value.map_or("skipped".to_owned(), |value| {
                format!("{value:.*} {unit}", usize::from(value < 100.0))
            })
        };
        let ratio = own.zip(theirs).map(|(own, theirs)| own / theirs);
        let verdict = |is_met: Option<bool>| if is_met == Some(false) { " **missed**" } else { "" };
        let target = match target {
            Target::AtMost(most) => format!("≤ {most:.2}{}", verdict(ratio.map(|ratio| ratio <= most))),
            Target::AtLeast(least) => format!("≥ {least:.2}{}", verdict(ratio.map(|ratio| ratio >= least))),
            Target::None => String::new(),
        };
        let ratio = ratio.map(|ratio| format!("{ratio:.2}")).unwrap_or_default();
        println!("| {work} | {} | {peer} | {} | {ratio} | {target} |", show(own), show(theirs));
    }
}
