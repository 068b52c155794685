"""Results that earwitness computes from what is stored: vectors, measurements, scores and twins."""
