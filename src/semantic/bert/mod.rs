//! BERT, as much of it as running a small encoder takes.
//!
//! The weights are mapped, not loaded, and the texts of a batch are laid end to end, not padded.

mod math;
mod rounded;
mod weights;
mod wordpiece;

use std::fs;
use std::ops::Range;
use std::path::Path;

use rayon::prelude::*;
use serde::Deserialize;
pub(super) use wordpiece::{Sequence, Vocabulary};

use self::math::Matrix;
use self::rounded::Rounded;
use self::weights::{Tensor, Weights};
use crate::error::{Error, ErrorKind, Result};

const CONFIG: &str = "config.json";
const VOCABULARY: &str = "vocab.txt";
const WEIGHTS: &str = "model.safetensors";
/// What a model's folder holds.
pub(super) const FILES: [&str; 3] = [CONFIG, VOCABULARY, WEIGHTS];

/// The most tokens in a sequence. The cost of attention grows with its square.
const LONGEST: usize = 192;

/// What is wrong with a model's files.
type Fault = Box<dyn std::error::Error>;

#[derive(Deserialize)]
struct Config {
    model_type: String,
    hidden_act: String,
    hidden_size: usize,
    intermediate_size: usize,
    num_attention_heads: usize,
    num_hidden_layers: usize,
    max_position_embeddings: usize,
    vocab_size: usize,
    layer_norm_eps: f32,
}

/// Whether each of a folder's files is of its kind. A checksum would take too long for every search.
pub(super) fn looks_whole(folder: &Path) -> bool {
    fs::read(folder.join(CONFIG)).is_ok_and(|bytes| serde_json::from_slice::<Config>(&bytes).is_ok())
        && fs::read_to_string(folder.join(VOCABULARY)).is_ok_and(|list| list.contains(wordpiece::UNKNOWN))
        && Weights::open(&folder.join(WEIGHTS)).is_ok()
}

/// An encoder, and what its kind of model puts on top.
pub(super) struct Bert<Head> {
    pub vocabulary: Vocabulary,
    /// How many numbers stand for a token.
    pub width: usize,
    /// Tells these weights from others.
    pub identity: u64,
    words: Tensor,
    positions: Tensor,
    segments: Tensor,
    norm: Norm,
    layers: Vec<Layer>,
    head: Head,
}

/// The head of a model that gives a vector: the mean of its tokens.
pub(super) struct Mean;

/// The head of a model that gives a score.
pub(super) struct Classifier {
    pooler: Linear,
    output: Linear,
}

impl Bert<Mean> {
    pub fn open(folder: &Path) -> Result<Self> {
        Self::load(folder, |_, _| Ok(Mean))
    }

    /// Goes on with [`Rounded`] weights, which pays for more than a few texts.
    pub fn round(&mut self) {
        self.layers.par_iter_mut().flat_map_iter(Layer::linears).for_each(Linear::round);
    }

    /// A vector of length 1 for each sequence.
    pub fn embed(&self, batch: &[Sequence]) -> Vec<Vec<f32>> {
        let (input, spans) = self.input(batch);
        let states =
            self.layers.iter().fold(input, |states, layer| layer.apply(&states, &spans, &states, &spans));
        spans.into_iter().map(|span| states.mean_direction(span)).collect()
    }
}

impl Bert<Classifier> {
    pub fn open(folder: &Path) -> Result<Self> {
        Self::load(folder, |weights, width| {
            Ok(Classifier {
                pooler: Linear::load(weights, "pooler.dense", width, width)?,
                output: Linear::load(weights, "classifier", width, 1)?,
            })
        })
    }

    /// A logit for each sequence.
    pub fn classify(&self, batch: &[Sequence]) -> Vec<f32> {
        let (input, spans) = self.input(batch);
        let Some((last, lower)) = self.layers.split_last() else { return vec![0.0; batch.len()] };
        let states = lower.iter().fold(input, |states, layer| layer.apply(&states, &spans, &states, &spans));
        // Only each first token is read, so the last layer need not work out the others.
        let firsts = states.select(spans.iter().map(|span| span.start));
        let singles: Vec<_> = (0..batch.len()).map(|at| at..at + 1).collect();
        let mut pooled = self.head.pooler.apply(&last.apply(&firsts, &singles, &states, &spans));
        pooled.values.iter_mut().for_each(|value| *value = value.tanh());
        self.head.output.apply(&pooled).values
    }
}

impl<Head> Bert<Head> {
    fn load(folder: &Path, head: fn(&Weights, usize) -> Result<Head, Fault>) -> Result<Self> {
        Self::read(folder, head).map_err(|fault| {
            Error::new(ErrorKind::Config, format!("cannot use the model in {}: {fault}", folder.display()))
        })
    }

    fn read(folder: &Path, head: fn(&Weights, usize) -> Result<Head, Fault>) -> Result<Self, Fault> {
        if let Some(name) = FILES.iter().find(|name| !folder.join(name).is_file()) {
            return Err(format!("it has no {name}").into());
        }
        let config: Config = serde_json::from_slice(&fs::read(folder.join(CONFIG))?)
            .map_err(|error| format!("{CONFIG}: {error}"))?;
        let (width, heads) = (config.hidden_size, config.num_attention_heads);
        let is_usable = (&*config.model_type, &*config.hidden_act) == ("bert", "gelu")
            && [width, config.intermediate_size, config.num_hidden_layers].iter().all(|size| *size > 0)
            && width.is_multiple_of(heads)
            && config.max_position_embeddings >= LONGEST;
        if !is_usable {
            return Err(format!("{CONFIG} does not describe a BERT encoder").into());
        }
        let weights = Weights::open(&folder.join(WEIGHTS)).map_err(|fault| format!("{WEIGHTS}: {fault}"))?;
        let table =
            |name, rows| weights.tensor(&format!("embeddings.{name}_embeddings.weight"), &[rows, width]);
        Ok(Self {
            vocabulary: Vocabulary::new(&fs::read_to_string(folder.join(VOCABULARY))?, config.vocab_size)?,
            width,
            identity: weights.identity(),
            words: table("word", config.vocab_size)?,
            positions: table("position", config.max_position_embeddings)?,
            segments: table("token_type", 2)?,
            norm: Norm::load(&weights, "embeddings", &config)?,
            layers: (0..config.num_hidden_layers)
                .map(|at| Layer::load(&weights, &format!("encoder.layer.{at}"), &config))
                .collect::<Result<_, _>>()?,
            head: head(&weights, width)?,
        })
    }

    /// A row for each token, and the rows of each sequence.
    fn input(&self, batch: &[Sequence]) -> (Matrix, Vec<Range<usize>>) {
        let (mut states, mut spans) = (Matrix { values: Vec::new(), width: self.width }, Vec::new());
        for Sequence { tokens, second } in batch {
            spans.push(states.height()..states.height() + tokens.len());
            for (at, &token) in tokens.iter().enumerate() {
                let mut row = self.words.row(token as usize).into_owned();
                math::add(&mut row, &self.positions.row(at));
                math::add(&mut row, &self.segments.row(usize::from(at >= *second)));
                states.values.extend_from_slice(&row);
            }
        }
        (self.norm.apply(states), spans)
    }
}

struct Layer {
    heads: usize,
    query: Linear,
    key: Linear,
    value: Linear,
    mix: Linear,
    mix_norm: Norm,
    widen: Linear,
    narrow: Linear,
    norm: Norm,
}

impl Layer {
    fn load(weights: &Weights, name: &str, config: &Config) -> Result<Self, Fault> {
        let (width, wide) = (config.hidden_size, config.intermediate_size);
        let linear =
            |part, inputs, outputs| Linear::load(weights, &format!("{name}.{part}"), inputs, outputs);
        Ok(Self {
            heads: config.num_attention_heads,
            query: linear("attention.self.query", width, width)?,
            key: linear("attention.self.key", width, width)?,
            value: linear("attention.self.value", width, width)?,
            mix: linear("attention.output.dense", width, width)?,
            mix_norm: Norm::load(weights, &format!("{name}.attention.output"), config)?,
            widen: linear("intermediate.dense", width, wide)?,
            narrow: linear("output.dense", wide, width)?,
            norm: Norm::load(weights, &format!("{name}.output"), config)?,
        })
    }

    fn linears(&mut self) -> [&mut Linear; 6] {
        [&mut self.query, &mut self.key, &mut self.value, &mut self.mix, &mut self.widen, &mut self.narrow]
    }

    /// The next state of the `wanted` tokens. Each of their spans attends to its span of `all`.
    fn apply(
        &self,
        wanted: &Matrix,
        wanted_spans: &[Range<usize>],
        all: &Matrix,
        spans: &[Range<usize>],
    ) -> Matrix {
        let (queries, keys, values) = (self.query.apply(wanted), self.key.apply(all), self.value.apply(all));
        let mut attended = Matrix::zeros(wanted.height(), wanted.width);
        let size = all.width / self.heads;
        for (asking, span) in wanted_spans.iter().zip(spans) {
            for head in (0..self.heads).map(|head| head * size..(head + 1) * size) {
                let (asked, known) = (queries.block(asking, &head), keys.block(span, &head));
                let mut shares = Matrix::product(asked, known.transposed(), 1.0 / (size as f32).sqrt());
                shares.softmax();
                let drawn = Matrix::product(shares.whole(), values.block(span, &head), 1.0);
                attended.set(asking.start, head.start, &drawn);
            }
        }
        let mut mixed = self.mix.apply(&attended);
        math::add(&mut mixed.values, &wanted.values);
        let mixed = self.mix_norm.apply(mixed);
        let mut wide = self.widen.apply(&mixed);
        wide.gelu();
        let mut next = self.narrow.apply(&wide);
        math::add(&mut next.values, &mixed.values);
        self.norm.apply(next)
    }
}

struct Linear {
    weight: Tensor,
    bias: Tensor,
    rounded: Option<Rounded>,
}

impl Linear {
    fn load(weights: &Weights, name: &str, inputs: usize, outputs: usize) -> Result<Self, Fault> {
        Ok(Self {
            weight: weights.tensor(&format!("{name}.weight"), &[outputs, inputs])?,
            bias: weights.tensor(&format!("{name}.bias"), &[outputs])?,
            rounded: None,
        })
    }

    fn round(&mut self) {
        self.rounded = Some(Rounded::new(&self.weight.values(), self.weight.row(0).len()));
    }

    fn apply(&self, input: &Matrix) -> Matrix {
        let bias = self.bias.values();
        if let Some(rounded) = &self.rounded {
            return rounded.apply(input, &bias);
        }
        let weight = self.weight.values();
        let mut output =
            Matrix::product(input.whole(), math::block_of(&weight, input.width).transposed(), 1.0);
        output.rows_mut().for_each(|row| math::add(row, &bias));
        output
    }
}

struct Norm {
    gain: Tensor,
    bias: Tensor,
    epsilon: f32,
}

impl Norm {
    fn load(weights: &Weights, name: &str, config: &Config) -> Result<Self, Fault> {
        let part = |part| weights.tensor(&format!("{name}.LayerNorm.{part}"), &[config.hidden_size]);
        Ok(Self { gain: part("weight")?, bias: part("bias")?, epsilon: config.layer_norm_eps })
    }

    fn apply(&self, mut states: Matrix) -> Matrix {
        states.normalize(&self.gain.values(), &self.bias.values(), self.epsilon);
        states
    }
}
