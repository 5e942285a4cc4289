"""The paper's networks: a plain convolutional encoder and decoder, with one secret bit for each 2 x 2 pixels."""
