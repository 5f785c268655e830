"""The models, their integration and calibration."""
