"""C++ syntax, from libclang. Tokens and `#if` are read as in C."""
