"""Reads an .onnx file as IR, and writes the IR back. It is imported only when such a file is met."""
