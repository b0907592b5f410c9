//! What rquickjs lacks: compiling a script without running it, the position of an error, and a context that rewinds.

mod rewinding;

use std::ffi::CString;

use rquickjs::{Coerced, Ctx, Error, Result, Value, qjs};

pub(crate) use self::rewinding::RewindingContext;
use crate::text::{BYTE_ORDER_MARK, Lines};

/// Compiles `body` as a function, which is how Dataform reads a file. Running the result gives that function.
pub(crate) fn compile_function<'js>(
    context: &Ctx<'js>,
    file: &str,
    parameters: &str,
    body: &str,
) -> Result<Value<'js>> {
    let body = body.strip_prefix(BYTE_ORDER_MARK).unwrap_or(body);
    // The wrapper has a line of its own, so that columns stay as they are. In brackets, it would be scanned twice.
    let source = format!("0, function ({parameters}) {{\n{body}\n}}\0");
    let file = CString::new(file)?;
    let flags = (qjs::JS_EVAL_TYPE_GLOBAL | qjs::JS_EVAL_FLAG_COMPILE_ONLY) as i32;
    // SAFETY: `source` has the terminating zero that QuickJS reads, and the result is an owned value.
    unsafe {
        let length = (source.len() - 1) as _;
        owned(context, qjs::JS_Eval(context.as_raw().as_ptr(), source.as_ptr().cast(), length, file.as_ptr(), flags))
    }
}

pub(crate) fn run<'js>(compiled: &Value<'js>) -> Result<Value<'js>> {
    let context = compiled.ctx().as_raw().as_ptr();
    // SAFETY: `JS_EvalFunction` checks the kind of its argument and consumes it, so it gets its own reference.
    unsafe { owned(compiled.ctx(), qjs::JS_EvalFunction(context, qjs::JS_DupValue(context, compiled.as_raw()))) }
}

/// Makes an object count as false and as loosely equal to `undefined`, as browsers do for `document.all`.
pub(crate) fn as_false(object: Value<'_>) -> Value<'_> {
    // SAFETY: the value is alive and belongs to that context. QuickJS ignores one that is no object.
    unsafe { qjs::JS_SetIsHTMLDDA(object.ctx().as_raw().as_ptr(), object.as_raw()) };
    object
}

/// # Safety
///
/// `value` must belong to `context`, and the caller must own a reference to it.
unsafe fn owned<'js>(context: &Ctx<'js>, value: qjs::JSValue) -> Result<Value<'js>> {
    // SAFETY: as the caller promises.
    let value = unsafe { Value::from_raw(context.clone(), value) };
    if value.is_exception() { Err(Error::Exception) } else { Ok(value) }
}

/// Whatever a script threw.
pub(crate) struct Thrown {
    pub message: String,
    stack: String,
}

/// A place in the body of a compiled function.
pub(crate) struct Frame<'a> {
    pub file: &'a str,
    /// From 1, as is the column, which counts bytes.
    pub line: usize,
    column: usize,
}

impl From<&Value<'_>> for Thrown {
    fn from(value: &Value) -> Self {
        let exception = value.as_exception();
        let message = exception.and_then(|it| it.message()).or_else(|| Some(value.get::<Coerced<String>>().ok()?.0));
        Self { message: message.unwrap_or_default(), stack: exception.and_then(|it| it.stack()).unwrap_or_default() }
    }
}

impl Thrown {
    /// Innermost first, from lines such as `at name (file:3:14)` and `at file:3:14`.
    pub fn frames(&self) -> impl Iterator<Item = Frame<'_>> {
        self.stack.lines().filter_map(|line| {
            let place = line.trim().strip_prefix("at ")?;
            let place = place.split_once(" (").map_or(place, |(_, place)| place.trim_end_matches(')'));
            let mut fields = place.rsplitn(3, ':');
            let (column, line) = (fields.next()?.parse().ok()?, fields.next()?.parse::<usize>().ok()?);
            Some(Frame { file: fields.next()?, line: line.saturating_sub(1), column })
        })
    }
}

impl Frame<'_> {
    pub fn offset_in(&self, body: &str) -> usize {
        let line = Lines::new(body).range(body, self.line.saturating_sub(1));
        (usize::from(line.start()) + self.column.saturating_sub(1)).min(line.end().into())
    }
}
