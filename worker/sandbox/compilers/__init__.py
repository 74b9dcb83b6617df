"""What runs inside the sandbox: an OpenCL driver, a vendor's compiler, or clang.

Each handler answers with `status`, and with `log` unless its compiler prints that. `crashed` says that a program which
it started died. Run as a program, a module describes the compiler at the path that it is given.
"""
