"""Settings that people type, as YAML files and KEY=VALUE overrides."""
