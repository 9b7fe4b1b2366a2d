//! Prose and code to fill messages with. Words follow Zipf's law, and code repeats its own names.

use fastrand::Rng;

const COMMON: &str = "the of to a is and in for if be that this it not with as an or are by on from will value file name \
    return list when object can which no we use error all string set default type data test function method class path \
    given used empty parser module line first number result call should only each code buffer check read write retry";
const SHAPES: [&str; 14] = [
    "",
    "    def ~(self, ~):",
    "        self.~ = ~",
    "        if ~ is None:",
    "            return self.~(~, ~)",
    "        for ~ in self.~:",
    "            raise ValueError(\"@ @ @\")",
    "        self.assertEqual(~.~(~), #)",
    "        # @ @ @ @ @ @ @",
    "        ~ = ~.~(~, '@', #)",
    "            ~.append(~[#])",
    "        else:",
    "    @ @ @ @ @ @ @ @ @",
    "",
];

pub struct Text {
    pub rng: Rng,
    words: Vec<String>,
    sentences: Vec<String>,
    /// Each file's name and lines.
    files: Vec<(String, Vec<String>)>,
}

impl Text {
    pub fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let invent = |rng: &mut Rng| -> String {
            (0..rng.usize(2..5))
                .flat_map(|_| [b"bcdfghlmnprstv"[rng.usize(..14)], b"aeiou"[rng.usize(..5)]])
                .map(char::from)
                .collect()
        };
        let words = COMMON
            .split(' ')
            .map(str::to_owned)
            .chain(std::iter::repeat_with(|| invent(&mut rng)))
            .take(40_000)
            .collect();
        let mut text = Self { rng, words, sentences: Vec::new(), files: Vec::new() };
        text.sentences = (0..40_000).map(|_| text.sentence()).collect();
        text.files = (0..1100).map(|_| text.file()).collect();
        text
    }

    fn word(&mut self) -> &str {
        let rank = (self.words.len() as f64).powf(self.rng.f64().powf(1.25)) as usize;
        &self.words[rank - 1]
    }

    fn sentence(&mut self) -> String {
        (0..self.rng.usize(5..24)).map(|_| self.word().to_owned()).collect::<Vec<_>>().join(" ") + "."
    }

    fn name(&mut self) -> String {
        let (first, second) = (self.word().to_owned(), self.word().to_owned());
        match self.rng.u8(..10) {
            0..6 => first,
            6..9 => format!("{first}_{second}"),
            _ => format!("{first}{}{}", second[..1].to_uppercase(), &second[1..]),
        }
    }

    fn file(&mut self) -> (String, Vec<String>) {
        let (mut names, mut lines): (Vec<String>, Vec<String>) =
            ((0..12).map(|_| self.name()).collect(), Vec::new());
        for _ in 0..150 + self.about(600.0) {
            if self.rng.u8(..8) == 0 {
                let at = self.rng.usize(..names.len());
                names[at] = self.name();
            }
            let mut line = String::new();
            for c in SHAPES[self.rng.usize(..SHAPES.len())].chars() {
                match c {
                    '~' => line += &names[self.rng.usize(..names.len())],
                    '@' => line += self.word(),
                    '#' => line += &self.about(8.0).to_string(),
                    _ => line.push(c),
                }
            }
            // Real code says much of what it said a moment ago.
            let earlier = lines.len().checked_sub(self.rng.usize(1..40)).filter(|_| self.rng.u8(..4) == 0);
            lines.push(earlier.map_or(line, |at| lines[at].clone()));
        }
        (format!("{}/{}.py", self.name(), self.name()), lines)
    }

    /// A whole number from an exponential distribution with that mean.
    pub fn about(&mut self, mean: f64) -> usize {
        (-mean * (1.0 - self.rng.f64()).ln()) as usize
    }

    /// One more than about so many sentences.
    pub fn prose(&mut self, sentences: f64) -> String {
        (0..=self.about(sentences))
            .map(|_| &*self.sentences[self.rng.usize(..self.sentences.len())])
            .collect::<Vec<_>>()
            .join(" ")
    }

    /// A stretch of some file: its name, the first line's number and the lines.
    pub fn code(&mut self, lines: f64) -> (String, usize, Vec<String>) {
        let length = 1 + self.about(lines);
        let (name, all) = &self.files[self.rng.usize(..self.files.len())];
        let start = self.rng.usize(..all.len());
        (name.clone(), start, all[start..].iter().take(length).cloned().collect())
    }

    pub fn hex(&mut self, digits: usize) -> String {
        (0..digits).map(|_| self.rng.digit(16)).collect()
    }

    pub fn uuid(&mut self) -> String {
        [8, 4, 4, 4, 12].map(|digits| self.hex(digits)).join("-")
    }
}
