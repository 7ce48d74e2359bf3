"""The parts of whole_runs.py, some of which moments.py shares."""
