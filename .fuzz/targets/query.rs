#![no_main]

libfuzzer_sys::fuzz_target!(|typed: &str| recall_fuzz::query(typed));
