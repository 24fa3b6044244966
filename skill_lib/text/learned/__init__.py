"""What small trained models make of a text. They need no package; benchmarks/train fits them."""
