"""Just enough OpenCL C to edit it safely: tokens, brackets, macros, declarations and build options.

Nothing here preprocesses or type-checks, and any text is accepted, since the input is by definition broken.
Each layer takes time linear in its input and never recurses on it.
"""
