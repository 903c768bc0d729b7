"""Rules, terms and values as frozen data. No I/O."""
