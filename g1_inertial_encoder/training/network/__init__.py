"""The encoder in torch. One forward pass serves whole sequences in training and single steps in the ONNX file."""
