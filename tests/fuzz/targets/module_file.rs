#![no_main]

const NAMES: [&str; 5] = [
    "manifest.yaml",
    "table_settings.default.yaml",
    "annotations/order_items.yaml",
    "/workspace/config/config.yaml",
    "/workspace/cortex-lsp.yaml",
];

libfuzzer_sys::fuzz_target!(|text: &str| cortex_fuzz::check(NAMES[cortex_fuzz::pick(text, NAMES.len())], text));
