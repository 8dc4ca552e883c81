"""Settings that apply across areas."""
