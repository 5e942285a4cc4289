"""The CIFAR-10 study of steganography as an augmentation: what to train, how, and the report of the saved runs."""
