"""The encoder on people who wear IMUs. There are no joint encoders and no filter, and a recording is read whole."""
