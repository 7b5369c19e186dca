"""The handbook of an imaginary team, on which `freshwiki demo` runs."""

from pathlib import Path

HANDBOOK = Path(__file__).with_name("handbook")
