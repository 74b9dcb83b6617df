"""What runs inside the sandbox: an OpenCL driver, or clang."""
