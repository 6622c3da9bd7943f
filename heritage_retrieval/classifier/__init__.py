"""The closed-form head that names styles, and its calibration."""
