"""What OpenMP directives mean for data, in both languages."""
