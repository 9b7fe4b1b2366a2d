//! A model of a few kilobytes, which knows a few synonyms and nothing else.

use serde_json::{Map, json};
use sha2::{Digest, Sha256};

const SYNONYMS: [&[&str]; 4] =
    [&["login", "auth"], &["slow", "latency"], &["car", "vehicle"], &["cake", "pastry"]];
const WIDTH: usize = 2 * SYNONYMS.len();

/// Its files by name. They serve as both the embedder and the reranker.
///
/// Synonyms share a direction. The layer changes nothing, and the classifier always says 0.
pub fn files() -> [(&'static str, Vec<u8>); 3] {
    let (mut words, mut vectors) = (vec!["[UNK]", "[CLS]", "[SEP]"], vec![0.0f32; 3 * WIDTH]);
    for (meaning, synonyms) in SYNONYMS.iter().enumerate() {
        let mut vector = [0.0; WIDTH];
        vector[2 * meaning..][..2].copy_from_slice(&[1.0, -1.0]);
        words.extend(*synonyms);
        vectors.extend(vector.repeat(synonyms.len()));
    }
    let config = json!({
        "model_type": "bert", "hidden_act": "gelu", "hidden_size": WIDTH, "intermediate_size": WIDTH, "num_attention_heads": 2,
        "num_hidden_layers": 1, "max_position_embeddings": 512, "vocab_size": words.len(), "layer_norm_eps": 1e-12,
    });
    [
        ("config.json", config.to_string().into()),
        ("vocab.txt", words.join("\n").into()),
        ("model.safetensors", weights(&vectors)),
    ]
}

/// The value of `RECALL_MODEL_SHA256` that lets a mock hub serve it.
pub fn checksums() -> String {
    let hex = |bytes| Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    files().map(|(_, bytes)| hex(bytes)).join(",")
}

fn weights(vectors: &[f32]) -> Vec<u8> {
    let (mut header, mut data) = (Map::new(), Vec::new());
    let mut add = |name: String, shape: &[usize], values: &[f32]| {
        let start = data.len();
        data.extend(values.iter().cycle().take(shape.iter().product()).flat_map(|value| value.to_le_bytes()));
        header.insert(name, json!({"dtype": "F32", "shape": shape, "data_offsets": [start, data.len()]}));
    };
    for (table, rows, values) in
        [("word", vectors.len() / WIDTH, vectors), ("position", 512, &[0.0]), ("token_type", 2, &[0.0])]
    {
        add(format!("embeddings.{table}_embeddings.weight"), &[rows, WIDTH], values);
    }
    for norm in ["embeddings", "encoder.layer.0.attention.output", "encoder.layer.0.output"] {
        add(format!("{norm}.LayerNorm.weight"), &[WIDTH], &[1.0]);
        add(format!("{norm}.LayerNorm.bias"), &[WIDTH], &[0.0]);
    }
    let parts = "attention.self.query attention.self.key attention.self.value attention.output.dense intermediate.dense output.dense";
    let layer = parts.split(' ').map(|part| (format!("encoder.layer.0.{part}"), WIDTH));
    for (linear, outputs) in layer.chain([("pooler.dense".to_owned(), WIDTH), ("classifier".to_owned(), 1)]) {
        add(format!("{linear}.weight"), &[outputs, WIDTH], &[0.0]);
        add(format!("{linear}.bias"), &[outputs], &[0.0]);
    }
    let header = serde_json::to_vec(&header).unwrap();
    [&(header.len() as u64).to_le_bytes()[..], &header, &data].concat()
}
