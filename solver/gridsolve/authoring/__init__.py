"""For games written against `Rules`: the base class, its checks, the loader and the compiler."""
