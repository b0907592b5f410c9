; inherits: _javascript,ecma
