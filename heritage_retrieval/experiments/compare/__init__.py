"""Methods that learn styles in steps, compared under one protocol."""
