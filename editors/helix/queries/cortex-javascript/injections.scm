; inherits: _javascript,ecma,_cortex
