//! The two models: one places a text among others, and one judges whether it answers a query.

use std::cell::Cell;
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::bert::{Bert, Classifier, Mean, Sequence};
use super::hub::{EMBEDDER, RERANKER};
use crate::error::Result;
use crate::settings::Settings;

/// The most sequences that a thread takes at once. More would fall out of its cache.
const BATCH: usize = 16;
/// How many tokens of the message before a passage are read with it.
const LEAD_IN: usize = 48;

pub(super) struct Models {
    embedder: Bert<Mean>,
    reranker: Bert<Classifier>,
    spent: Cell<Duration>,
}

/// A passage, with what was said just before it.
pub(super) struct Reading {
    pub before: String,
    pub text: String,
}

impl Models {
    /// Opens both, after a download on first use.
    pub fn open(settings: &Settings) -> Result<Self> {
        let (embedder, reranker) = (EMBEDDER.fetch(settings)?, RERANKER.fetch(settings)?);
        let (embedder, reranker) =
            rayon::join(|| Bert::<Mean>::open(&embedder), || Bert::<Classifier>::open(&reranker));
        Ok(Self { embedder: embedder?, reranker: reranker?, spent: Cell::default() })
    }

    /// Makes embedding much quicker, and its vectors very slightly different.
    pub fn round(&mut self) {
        self.embedder.round();
    }

    /// What tells this embedder's vectors from another's, and their length.
    pub fn space(&self) -> (u64, usize) {
        (self.embedder.identity, self.embedder.width)
    }

    /// A vector of length 1 for each text.
    pub fn embed(&self, texts: &[&str]) -> Vec<Vec<f32>> {
        let (model, vocabulary) = (&self.embedder, &self.embedder.vocabulary);
        self.run(texts, |text| vocabulary.single(&vocabulary.tokens(text)), |batch| model.embed(batch))
    }

    /// How well each passage answers the query: from about -11 for not at all, to about 10.
    pub fn judge(&self, query: &str, readings: &[Reading]) -> Vec<f32> {
        let (model, vocabulary) = (&self.reranker, &self.reranker.vocabulary);
        let query = vocabulary.tokens(query);
        let encode = |Reading { before, text }: &Reading| {
            let before = vocabulary.tokens(before);
            vocabulary.pair(
                &query,
                &[&before[before.len().saturating_sub(LEAD_IN)..], &vocabulary.tokens(text)].concat(),
            )
        };
        self.run(readings, encode, |batch| model.classify(batch))
    }

    /// How long the models have run so far.
    pub fn spent(&self) -> Duration {
        self.spent.get()
    }

    fn run<In: Sync, Out: Send>(
        &self,
        inputs: &[In],
        encode: impl Fn(&In) -> Sequence + Sync,
        model: impl Fn(&[Sequence]) -> Vec<Out> + Sync,
    ) -> Vec<Out> {
        let (started, size) =
            (Instant::now(), inputs.len().div_ceil(rayon::current_num_threads()).clamp(1, BATCH));
        let batches = inputs.par_chunks(size);
        let outputs =
            batches.flat_map_iter(|batch| model(&batch.iter().map(&encode).collect::<Vec<_>>())).collect();
        self.spent.update(|spent| spent + started.elapsed());
        outputs
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::env::Env;

    const QUERY: &str = "login keeps timing out";
    const TEXTS: [&str; 3] = [
        "The auth token expiry was 30 seconds, so users were signed out.",
        "Café — naïve parseConfig(\"src/db/pool.rs\") → 缓冲区 E0502 🙂",
        "",
    ];

    /// The numbers are ONNX Runtime's, for each model's ONNX export and its own tokenizer.
    #[test]
    #[ignore = "needs RECALL_EMBED_MODEL and RECALL_RERANK_MODEL"]
    fn outputs_match_the_reference() {
        let env = Env::from_process();
        let folder = |variable| env.path(variable).expect("the variable names a model's folder");
        let mut models = Models {
            embedder: Bert::<Mean>::open(&folder("RECALL_EMBED_MODEL")).unwrap(),
            reranker: Bert::<Classifier>::open(&folder("RECALL_RERANK_MODEL")).unwrap(),
            spent: Cell::default(),
        };
        let is_close = |ours: &[f32], theirs: &[f32], margin| {
            ours.iter().zip(theirs).all(|(a, b)| (a - b).abs() < margin)
        };

        let starts = [
            [0.03786, 0.05992, -0.0265, 0.02664],
            [-0.02738, -0.05838, -0.07746, -0.01319],
            [-0.11884, 0.0483, -0.00255, -0.01101],
        ];
        for (vector, start) in models.embed(&TEXTS).iter().zip(starts) {
            assert!(is_close(vector, &start, 2e-5), "{:?} is not {start:?}", &vector[..4]);
        }
        let readings = TEXTS.map(|text| Reading { before: String::new(), text: text.to_owned() });
        let logits = models.judge(QUERY, &readings);
        assert!(is_close(&logits, &[-11.0241, -11.4115, -9.1476], 1e-3), "{logits:?}");

        let exact = models.embed(&TEXTS);
        models.round();
        // The empty text has only two tokens, over which the errors of rounding do not even out.
        for ((rounded, exact), least) in models.embed(&TEXTS).iter().zip(&exact).zip([0.995, 0.995, 0.98]) {
            let cosine: f32 = rounded.iter().zip(exact).map(|(a, b)| a * b).sum();
            assert!(rounded != exact && cosine > least, "{cosine}");
        }
    }
}
