#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| cortex_fuzz::check("definitions/order_items.js", text));
