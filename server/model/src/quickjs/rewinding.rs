//! A context that is set up once, and is put back into that very state after each use.
//!
//! Making a context and loading Dataform's API into it takes longer than a definition runs. All of QuickJS's state is in
//! the blocks that it allocates, so copying their bytes back is as good as a new start, and takes microseconds.

use std::cell::RefCell;
use std::mem::MaybeUninit;
use std::ptr;
use std::rc::Rc;

use rquickjs::allocator::{Allocator, RustAllocator};
use rquickjs::{Context, Ctx, Result, Runtime, qjs};
use rustc_hash::FxHashSet;

pub(crate) struct RewindingContext {
    context: Context,
    heap: Heap,
}

impl RewindingContext {
    pub fn new(make: impl FnOnce(&Runtime) -> Result<Context>) -> Result<Self> {
        let heap = Heap::default();
        let context = make(&Runtime::new_with_alloc(heap.clone())?)?;
        heap.0.borrow_mut().save();
        Ok(Self { context, heap })
    }

    /// What `work` does stays for all later uses.
    pub fn set_up<T>(&mut self, work: impl FnOnce(Ctx) -> T) -> T {
        let result = self.enter(work);
        self.heap.0.borrow_mut().save();
        result
    }

    /// What `work` does is undone.
    ///
    /// # Safety
    ///
    /// `work` must let no value of the context outlive it, and must free no Rust function that `set_up` has made.
    pub unsafe fn borrow<T>(&mut self, work: impl FnOnce(Ctx) -> T) -> T {
        struct Rewind<'a>(&'a Heap);
        impl Drop for Rewind<'_> {
            fn drop(&mut self) {
                self.0.0.borrow_mut().rewind();
            }
        }
        let _after_a_panic_too = Rewind(&self.heap);
        self.enter(work)
    }

    fn enter<T>(&self, work: impl FnOnce(Ctx) -> T) -> T {
        self.context.with(|context| {
            // SAFETY: the runtime is alive and ours. Its limit on the stack counts from here.
            unsafe { qjs::JS_UpdateStackTop(qjs::JS_GetRuntime(context.as_raw().as_ptr())) };
            work(context)
        })
    }
}

#[derive(Clone, Default)]
struct Heap(Rc<RefCell<Blocks>>);

#[derive(Default)]
struct Blocks {
    /// Each with a copy of its bytes. They stay allocated even if QuickJS frees them, as it may get them back.
    saved: Vec<(*mut u8, Box<[MaybeUninit<u8>]>)>,
    /// Those allocated since the last save.
    fresh: FxHashSet<*mut u8>,
}

impl Blocks {
    fn save(&mut self) {
        let blocks: Vec<_> = self.saved.drain(..).map(|(block, _)| block).chain(self.fresh.drain()).collect();
        // SAFETY: each block came from `RustAllocator`, and has not been given back.
        let bytes = |block| unsafe { std::slice::from_raw_parts(block as _, RustAllocator::usable_size(block)) };
        self.saved = blocks.into_iter().map(|block| (block, bytes(block).into())).collect();
    }

    fn rewind(&mut self) {
        // SAFETY: as in `save`. Nothing points into a fresh block once the saved ones have their bytes back.
        unsafe {
            self.fresh.drain().for_each(|block| RustAllocator.dealloc(block));
            for (block, bytes) in &self.saved {
                ptr::copy_nonoverlapping(bytes.as_ptr(), block.cast(), bytes.len());
            }
        }
    }
}

impl Drop for Blocks {
    fn drop(&mut self) {
        for block in self.saved.drain(..).map(|(block, _)| block).chain(self.fresh.drain()) {
            // SAFETY: as in `save`. The runtime holds these blocks alive, so it is gone.
            unsafe { RustAllocator.dealloc(block) };
        }
    }
}

impl Heap {
    fn noted(&self, block: *mut u8) -> *mut u8 {
        self.0.borrow_mut().fresh.extend((!block.is_null()).then_some(block));
        block
    }
}

// SAFETY: every block is one of `RustAllocator`'s, which only gets it back later than asked.
unsafe impl Allocator for Heap {
    fn alloc(&mut self, size: usize) -> *mut u8 {
        self.noted(RustAllocator.alloc(size))
    }

    fn calloc(&mut self, count: usize, size: usize) -> *mut u8 {
        self.noted(RustAllocator.calloc(count, size))
    }

    unsafe fn dealloc(&mut self, block: *mut u8) {
        if self.0.borrow_mut().fresh.remove(&block) {
            // SAFETY: the block was allocated here, and is no longer listed.
            unsafe { RustAllocator.dealloc(block) };
        }
    }

    unsafe fn realloc(&mut self, block: *mut u8, size: usize) -> *mut u8 {
        let moved = self.alloc(size);
        if !moved.is_null() {
            // SAFETY: both blocks are alive and apart, and neither is shorter than what is copied.
            unsafe {
                ptr::copy_nonoverlapping(block, moved, size.min(Self::usable_size(block)));
                self.dealloc(block);
            }
        }
        moved
    }

    unsafe fn usable_size(block: *mut u8) -> usize {
        // SAFETY: as the caller promises.
        unsafe { RustAllocator::usable_size(block) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_of_one_use_is_left_for_the_next() {
        let mut context = RewindingContext::new(Context::full).unwrap();
        context.set_up(|context| context.eval::<(), _>("var list = [1], text = 'a'.repeat(9000);").unwrap());
        let mut run = |code: &str| unsafe { context.borrow(|context| context.eval::<String, _>(code).unwrap()) };
        let state = "JSON.stringify([list, text.length, typeof added, [].map.name, Object.keys(globalThis)])";
        let before = run(state);
        for _ in 0..20 {
            run("for (let i = 0; i < 20000; i++) list.push({ ['key' + i]: i });
                text = undefined; globalThis.added = 1; Array.prototype.map = null; Object.freeze(globalThis); ''");
            assert_eq!(run(state), before);
        }
    }
}
