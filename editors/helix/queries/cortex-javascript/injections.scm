; inherits: javascript,_cortex
