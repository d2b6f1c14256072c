"""The full model: pulses without the rotating-wave or the Lamb–Dicke approximation."""
